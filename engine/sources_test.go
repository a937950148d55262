package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
)

const widgetCRD = `spec: {group: example.io, scope: %s, names: {kind: Widget, plural: widgets, singular: widget, listKind: WidgetList},
 versions: [{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`

const widgetDefinition = "CustomResourceDefinition/widgets.example.io"

// found puts the names of what an expression lists into the status.
func found(list string) string {
	return appRule + "\nstatus:\n  found: >-\n    ${" + list + ".map(o, o.metadata.name)}"
}

func TestChangeWakesExactlyItsReaders(t *testing.T) {
	for _, read := range []string{
		`[?pods.get(name)].filter(p, p.label('app').hasValue())`,
		`pods.list({'app': name})`,
		`pods.list('default', 'app in (' + name + ', z)')`,
		`pods.where('metadata.labels.app', name)`,
	} {
		t.Run(read, func(t *testing.T) {
			f := start(t, found(read))
			f.put("App/a", "")
			f.put("App/b", "")
			f.passes()
			f.put("Pod/unrelated", `metadata: {labels: {app: c}}`)
			if passes := f.passes(); len(passes) > 0 {
				t.Errorf("an unrelated Pod woke %q", passes)
			}
			f.put("Pod/a", `metadata: {labels: {app: a}}`)
			f.want("App/a", "status.found", "[a]")
			f.put("Pod/a", `metadata: {labels: null}`)
			f.want("App/a", "status.found", "[]")
			f.put("Pod/a", `metadata: {labels: {app: a}}`)
			f.remove("Pod/a")
			f.want("App/a", "status.found", "[]")
			if passes := f.passes(); slices.Contains(passes, "b") {
				t.Errorf("the passes are %q, want only those of a", passes)
			}
		})
	}
}

func TestWhatIsNoLongerReadWakesNothing(t *testing.T) {
	f := start(t, found(`[?pods.get(self.spec.pod)]`))
	f.put("App/a", `spec: {pod: first}`)
	f.put("App/a", `spec: {pod: second}`)
	f.passes()
	f.put("Pod/first", "")
	if len(f.passes()) > 0 {
		t.Error("a Pod that the last pass did not read woke the App")
	}
}

func TestChangeDuringAPassBringsAnother(t *testing.T) {
	f := start(t, appRule+`
steps: [{name: copy, apply: "${configMap(name, {'nodes': string(nodes.list().size())})}"}]`)
	f.before("create configmaps/a", func() { f.write("Node/n", "") })
	f.put("App/a", "")
	f.want("ConfigMap/a", "data.nodes", `"1"`)
}

func TestListIsSorted(t *testing.T) {
	f := start(t, found(`pods.list()`))
	for _, pod := range []string{"z/a", "a/z", "m/c", "m/b", "a/d"} {
		f.write("Pod/"+pod, "")
	}
	f.put("App/a", "")
	f.want("App/a", "status.found", "[d, z, b, c, a]")
}

func TestPassSeesItsOwnWritesBeforeTheCacheDoes(t *testing.T) {
	f := start(t, appRule+`
let: {alive: "${pods.list().filter(p, !p.deleting())}"}
steps:
  - name: grow
    keep: true
    when: ${alive.size() < self.spec.size}
    apply: {apiVersion: v1, kind: Pod, metadata: {name: "pod-${self.metadata.generation}"}}
  - {name: shrink, when: "${alive.size() > self.spec.size}", delete: "${alive[0]}"}`)
	deliver := f.hold(configMaps.GroupVersion().WithResource("pods"))
	f.Writes()
	for _, spec := range []string{"{size: 1}", "{poke: 1}", "{size: 0}", "{poke: 2}"} {
		f.put("App/a", "spec: "+spec)
	}
	deliver()
	f.wantWrites("create pods/pod-1", "delete pods/pod-1")
}

func TestSelectionNarrowsASource(t *testing.T) {
	for keys, want := range map[string]string{
		"namespace: other": "[c]", "name: b": "[b]", "labels: tier=web": "[a]", "fields: spec.nodeName=n1": "[b]",
	} {
		f := start(t, found(`some.list()`)+library+"\nsources: {some: {apiVersion: v1, kind: Pod, "+keys+"}}")
		f.put("Pod/a", `metadata: {labels: {tier: web}}`)
		f.put("Pod/b", `spec: {nodeName: n1}`)
		f.put("Pod/other/c", "")
		f.put("App/a", "")
		f.want("App/a", "status.found", want)
	}
}

func TestLiveSourceAsksTheServerAndWakesNothing(t *testing.T) {
	f := start(t, found(`fresh.list()`)+library+"\nsources: {fresh: {apiVersion: v1, kind: Pod, live: true}}")
	f.put("App/a", "")
	f.put("Pod/p", "")
	f.want("App/a", "status.found", "[]")
	f.put("App/a", `spec: {poke: 1}`)
	f.want("App/a", "status.found", "[p]")
}

func TestGetPollsASourceThatMayNotBeWatched(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.refuse("list secrets", errForbidden)
	f.load(found(`[?secrets.get('s')]`))
	f.put("App/a", "")
	f.want("App/a", "status.found", "[]")
	f.put("Secret/s", "")
	f.advance(30 * time.Second)
	f.want("App/a", "status.found", "[s]")
}

func TestRuleWaitsForItsKindAndFollowsANewDefinition(t *testing.T) {
	f := start(t, oneChild+`
status: {widgets: "${widgets.served ? widgets.list().size() : -1}"}`+anyRule+`
name: widget
watch: {apiVersion: example.io/*, kind: Widget}
steps: [{name: note, patch: "${self}", with: {seen: true}}]`+library+`
sources: {widgets: {apiVersion: example.io/*, kind: Widget}}`)
	f.put("App/a", `spec: {}`)
	f.wantAll("ConfigMap", "a")
	if f.logs.FilterMessageSnippet("waits for its kind").Len() != 1 {
		t.Errorf("the log does not say once that the rule waits: %v", f.logs.All())
	}
	for _, definition := range [][]any{{"Namespaced", "v1"}, {"Cluster", "v2"}} {
		f.want("App/a", "status.widgets", "-1")
		f.put(widgetDefinition, fmt.Sprintf(widgetCRD, definition...))
		f.put("Widget/w", "")
		f.want("Widget/w", "seen", "true")
		f.want("App/a", "status.widgets", "1")
		f.remove(widgetDefinition)
	}
}

func TestStepWaitsForTheKindOfItsChild(t *testing.T) {
	f := start(t, appRule+`
steps: [{name: widget, apply: {apiVersion: example.io/v1, kind: Widget, metadata: {name: w}}}]`)
	f.put("App/a", "")
	f.wantStep("widget", "waiting", "Widget")
	f.put(widgetDefinition, fmt.Sprintf(widgetCRD, "Namespaced", "v1"))
	f.wantAll("Widget", "w")
}

func TestOwnersFollowsTheChain(t *testing.T) {
	f := start(t, appRule+`
status: {chain: "${owners(self, [configMaps, pods]).map(o, o.name)}"}`)
	ownedBy := func(ref string) string {
		kind, name, _ := strings.Cut(ref, "/")
		return fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: v1, kind: %s, name: %s, uid: %s}]}`, kind, name, f.get(ref).GetUID())
	}
	f.put("ConfigMap/root", "")
	f.put("Pod/middle", "")
	f.put("App/a", ownedBy("Pod/middle"))
	f.want("App/a", "status.chain", "[middle]")
	f.put("Pod/middle", ownedBy("ConfigMap/root"))
	f.want("App/a", "status.chain", "[middle, root]")
	f.put("ConfigMap/root", ownedBy("Pod/middle"))
	f.want("App/a", "status.chain", "[middle, root]")
}

func TestReachedBringsAPassOnTimeEvenAfterARestart(t *testing.T) {
	f := start(t, appRule+`
steps: [{name: expire, when: "${reached(timestamp(self.metadata.creationTimestamp) + duration('1h'))}", delete: "${self}"}]`)
	f.put("App/a", "")
	f.advance(30 * time.Minute)
	f.must(f.Restart())
	f.passes()
	f.advance(30*time.Minute - time.Second)
	if len(f.passes()) > 0 {
		t.Error("the App had a pass before its time")
	}
	f.advance(time.Second)
	f.wantAll("App")
}

func TestEveryRepeatsThePass(t *testing.T) {
	f := start(t, appRule+"\nevery: 1m\nstatus: {at: \"${now()}\"}")
	f.put("App/a", "")
	f.advance(150 * time.Second)
	f.want("App/a", "status.at", `"2030-01-01T00:02:00Z"`)
}

func TestRememberSurvivesAReloadButNotARestart(t *testing.T) {
	const bundle = appRule + `
let: {first: "${last.orValue(self.spec.x)}"}
remember: ${first}
status: {first: "${first}"}`
	f := start(t, bundle)
	f.put("App/a", `spec: {x: 1}`)
	f.put("App/a", `spec: {x: 2}`)
	f.load(bundle + "\n# reloaded")
	f.want("App/a", "status.first", "1")
	f.must(f.Restart())
	f.want("App/a", "status.first", "2")
}

func TestNamesakeOfAnObjectRemembersNothing(t *testing.T) {
	f := start(t, appRule+`
let: {first: "${last.orValue(self.spec.x)}"}
remember: ${first}
status: {first: "${first}"}`)
	f.put("App/a", `spec: {x: 1}`)
	f.before("patch apps/busy/status", func() {
		_ = f.Delete(f.build("App/a", "")) // the check below fails if this does
		f.write("App/a", `spec: {x: 2}`)
		time.Sleep(20 * time.Millisecond) // with luck, both events come before the next pass
	})
	f.put("App/busy", `spec: {x: 0}`)
	f.want("App/a", "status.first", "2")
}
