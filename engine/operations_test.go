package engine_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
)

const (
	sink = "\n---\nkind: Sink\nname: out\nfile: '-'"
	// journal exports each event of an App. More keys of the rule may follow.
	journal = sink + appRule + `
steps:
  - name: send
    export: {is: "${operation} ${self.spec.x} ${oldObject == null ? 'none' : string(oldObject.spec.x)}"}`
)

func TestEachEventGetsOnePassInOrder(t *testing.T) {
	f := start(t, journal+"\noperations: [add, update, delete]")
	deliver := f.hold(apps)
	f.put("App/a", `spec: {x: 1}`)
	f.put("App/a", `spec: {x: 2}`)
	f.put("App/a", `spec: {x: 3}`)
	f.remove("App/a")
	f.put("App/a", `spec: {x: 4}`)
	deliver()
	f.wantRecords(`[{is: add 1 none}, {is: update 2 1}, {is: update 3 2}, {is: delete 3 3}, {is: add 4 none}]`)
}

func TestReloadRepeatsNoEventButARestartAddsAgain(t *testing.T) {
	f := start(t, journal+"\noperations: [add, update]")
	f.put("App/a", `spec: {x: 1}`)
	f.Records()
	f.load(journal + "\noperations: [add, update, delete]")
	f.wantRecords(`[]`)
	f.must(f.Restart())
	f.wantRecords(`[{is: add 1 none}]`)
}

func TestObjectThatStopsBeingExcludedIsAdded(t *testing.T) {
	f := start(t, journal+`
operations: [add, update, delete]
exclude: [{when: "${configMaps.get('mute').hasValue()}"}]`)
	f.put("ConfigMap/mute", "")
	f.put("App/a", `spec: {x: 1}`)
	f.put("App/a", `spec: {x: 2}`)
	f.wantRecords(`[]`)
	f.remove("ConfigMap/mute")
	f.wantRecords(`[{is: add 2 none}]`)
}

func TestTicksComeWithEvery(t *testing.T) {
	f := start(t, journal+"\noperations: [tick]\nevery: 1m"+anyRule+`
name: clock
operations: [tick]
every: 100s
steps: [{name: send, export: {is: "${now()}"}}]`)
	f.put("App/a", `spec: {x: 1}`)
	f.advance(30 * time.Second)
	f.put("App/a", `spec: {x: 2}`)
	f.advance(90 * time.Second)
	f.wantRecords(`[{is: "2030-01-01T00:00:00Z"}, {is: tick 2 none}, {is: "2030-01-01T00:01:40Z"}, {is: tick 2 none}]`)
}

func TestNeitherAReadNorAFailureRepeatsAnEvent(t *testing.T) {
	f := start(t, sink+appRule+`
operations: [add]
steps:
  - {name: send, export: {nodes: "${nodes.list().size()}"}}
  - {name: broken, export: {x: "${self.nothing}"}}`)
	f.put("App/a", "")
	f.put("Node/n", "")
	f.advance(time.Hour)
	f.wantRecords(`[{nodes: 0}]`)
	f.wantEvent("RuleFailed", "broken")
}

func TestFloodOfUpdatesIsFoldedIntoTheNewest(t *testing.T) {
	const flood = 300
	f := newFixture(t, engine.SimulationOptions{Workers: 1})
	f.load(journal + "\noperations: [add, update]" + anyRule + `
name: witness
watch: {apiVersion: example.com/v1, kind: App}
steps: [{name: last, when: "${self.spec.x == 300}", apply: "${configMap('last', {})}"}]` + anyRule + `
name: blocker
watch: {apiVersion: v1, kind: Node}
operations: [add]
steps: [{name: note, patch: "${self}", with: {spec: {unschedulable: true}}}]`)
	// The one worker of the rules with operations is busy until the whole flood has arrived.
	arrived := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	f.Intercept(func(r engine.Request) error {
		switch describe(r) {
		case "patch nodes/n":
			for i := 1; i <= flood; i++ {
				f.write("App/a", fmt.Sprintf("spec: {x: %d}", i))
			}
			<-arrived
		case "apply configmaps/last":
			arrive()
		}
		return nil
	})
	f.put("Node/n", "")
	records := f.Records()
	var x, old int
	if _, err := fmt.Sscanf(fmt.Sprint(records[len(records)-1].Data), "map[is:update %d %d]", &x, &old); err != nil || x != flood || len(records) == flood {
		t.Errorf("there are %d records and the last is %v, want fewer than %d and the newest", len(records), records[len(records)-1].Data, flood)
	}
}

func TestRecordGoesToTheSinksThatAreNamedAndOn(t *testing.T) {
	f := start(t, sink+`
---
kind: Sink
name: optional
file: '-'
when: ${configMaps.get('default', 'enabled').hasValue()}`+appRule+`
operations: [add]
steps:
  - {name: all, export: {to: all}}
  - {name: one, sink: optional, export: [{to: one}]}`)
	f.put("App/a", "")
	f.put("ConfigMap/enabled", "")
	want := "[{test out map[to:all]} {test optional map[to:all]} {test optional map[to:one]}]"
	if got := fmt.Sprint(f.Records()); got != want {
		t.Errorf("the records are %s, want %s", got, want)
	}
}
