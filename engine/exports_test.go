package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

// mirror exports the ConfigMaps of the namespace default, and snapshots of them.
const mirror = anyRule + `
name: changes
watch: {apiVersion: v1, kind: ConfigMap, namespace: default}
exclude: [{name: hidden}]
operations: [add, update, delete]
remember: true
steps: [{name: send, export: {is: "${operation} ${name} ${last.hasValue()}"}}]` + anyRule + `
name: all
operations: [snapshot]
steps: [{name: send, export: {is: "snapshot ${configMaps.list('default').map(c, c.metadata.name).join(',')}"}}]`

// wantBySink compares the records since the last call, each as "SINK: IS", in any order.
func (f *fixture) wantBySink(want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.Records() {
		got = append(got, r.Sink+": "+object.Text(r.Data.(map[string]any), "is"))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.t.Errorf("the records are %q, want %q", got, want)
	}
}

func TestReceiverThatIsNewGetsWhatAStartWouldSend(t *testing.T) {
	const (
		clock  = anyRule + "\nname: clock\noperations: [tick]\nevery: 1h\nsteps: [{name: send, export: {is: tick}}]"
		second = "\n---\nkind: Sink\nname: second\nfile: "
	)
	f := newFixture(t, engine.SimulationOptions{})
	f.put("ConfigMap/a", "")
	f.put("ConfigMap/hidden", "")
	f.load(sink + mirror + clock)
	f.wantBySink("out: add a false", "out: snapshot a,hidden", "out: tick")

	for _, file := range []string{"added", "moved"} {
		f.load(sink + mirror + clock + second + file)
		f.wantBySink("second: add a false", "second: snapshot a,hidden", "second: tick")
	}
	f.load(sink + mirror + clock + second + "moved\nbatchSize: 7")
	f.wantBySink()
	f.put("ConfigMap/a", "data: {x: z}")
	f.wantBySink("out: update a true", "second: update a true")
}

func TestSnapshotTellsOfDeletionsThatNoRuleSaw(t *testing.T) {
	switched := sink + anyRule + `
name: nodes
when: ${configMaps.get('default', 'on').hasValue()}
watch: {apiVersion: v1, kind: Node}
operations: [delete]
steps: [{name: send, export: {is: gone}}]` + anyRule + `
name: all
operations: [snapshot]
every: 1h
steps: [{name: send, export: {is: "${nodes.list().size()} nodes"}}]`
	f := start(t, switched)
	f.wantBySink("out: 0 nodes")
	f.put("Node/n", "")
	f.advance(time.Hour)
	f.wantBySink("out: 1 nodes")
	f.remove("Node/n")
	f.put("ConfigMap/on", "")
	f.wantBySink("out: 0 nodes")
	f.must(f.Restart())
	f.wantBySink("out: 0 nodes")
}

func TestIncompleteSnapshotIsTakenAgainLessAndLessOften(t *testing.T) {
	f := start(t, sink+anyRule+`
name: all
operations: [snapshot]
steps:
  - {name: first, export: {is: first}}
  - {name: second, require: "${configMaps.get('default', 'late').hasValue()}", message: it is late}`)
	f.advance(time.Minute)
	f.wantBySink("out: first", "out: first", "out: first")
	f.put("ConfigMap/late", "")
	f.advance(time.Hour)
	f.wantBySink("out: first")
}

func TestSnapshotWithAGapIsNotSent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records")
	f := newFixture(t, engine.SimulationOptions{Deliver: true})
	f.load("\n---\nkind: Sink\nname: out\nfile: " + path + anyRule + `
name: all
operations: [snapshot]
steps:
  - {name: part, export: {is: "${configMaps.get('default', 'late').value().metadata.name}"}}
  - {name: end, export: {is: complete}}`)
	f.put("ConfigMap/late", "")
	f.advance(time.Minute)
	f.Stop()
	const want = `{"is":"late"}` + "\n" + `{"is":"complete"}` + "\n"
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("the file has %q, %v, want %q", got, err, want)
	}
}

func TestSinkThatOptsInGetsOnlyWhatNamesIt(t *testing.T) {
	f := start(t, sink+"\n---\nkind: Sink\nname: pulse\noptIn: true\nfile: '-'"+appRule+`
operations: [add]
steps:
  - {name: all, export: {is: any}}
  - {name: one, sink: pulse, export: {is: named}}`)
	f.put("App/a", "")
	f.wantBySink("out: any", "pulse: named")
}

func TestRecordsWaitForTheSettingsOfTheirSink(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Deliver: true})
	err := f.Load(compile(t, "test", `
---
kind: Sink
name: out
file: ${configMaps.get('default', 'settings').value().data.path}`+appRule+`
operations: [add]
steps: [{name: send, export: {name: "${name}"}}]`))
	if err == nil {
		t.Error("the sink's settings cannot be worked out, and nothing says so")
	}
	f.put("App/early", "")
	path := filepath.Join(t.TempDir(), "records")
	f.put("ConfigMap/settings", "data: {path: "+path+"}")
	f.put("App/late", "")
	f.Stop()
	const want = `{"name":"early"}` + "\n" + `{"name":"late"}` + "\n"
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("the file has %q, %v, want %q", got, err, want)
	}
}
