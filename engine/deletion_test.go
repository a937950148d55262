package engine_test

import (
	"testing"
	"time"

	"github.com/operon-dev/operon/engine/internal/sim"
)

// looseChild gives each App a ConfigMap that the garbage collector does not know of.
const looseChild = appRule + `
steps:
  - name: loose
    crossNamespace: true
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}", namespace: other}}`

// guarded holds a finalizer on the Apps with a label, and a mark on every Node.
const guarded = anyRule + `
name: guard
watch: {apiVersion: example.com/v1, kind: App, labels: guarded}
finalizer: example.com/guard
steps:
  - {name: config, apply: "${configMap(name, {})}"}
  - {name: pin, crossNamespace: true, mark: "${nodes.list()}", with: {spec: {unschedulable: true}}}`

func TestFinalizerComesBeforeTheFirstWrite(t *testing.T) {
	f := start(t, ordered)
	mend := f.refuse("patch apps/a", errServer)
	f.put("App/a", `spec: {enabled: true}`)
	f.wantAll("ConfigMap")
	mend()
	f.advance(time.Second)
	f.want("App/a", "metadata.finalizers", `[operon.dev/test.app]`)
	f.wantAll("ConfigMap", "a")
}

func TestFinalizerWriteKeepsOneThatIsAddedMeanwhile(t *testing.T) {
	f := start(t, ordered)
	f.before("patch apps/a", func() { f.write("App/a", `metadata: {finalizers: [example.com/other]}`) })
	f.put("App/a", `spec: {enabled: false}`)
	f.want("App/a", "metadata.finalizers", `[example.com/other, operon.dev/test.app]`)
}

func TestFinalizeRunsInPlaceOfTheSteps(t *testing.T) {
	f := start(t, looseChild+`
finalize:
  - {name: drained, require: "${has(self.spec.drained)}", message: "${steps.loose.children.size()} left"}
  - {name: farewell, event: {reason: Farewell, message: bye}}
status: {note: "${steps.loose.state}: ${steps.farewell.message}"}`)
	f.put("App/a", `spec: {}`)
	f.remove("App/a")
	f.want("App/a", "status.note", `"blocked: 1 left"`)
	f.wantAll("ConfigMap", "other/a")

	f.put("App/a", `spec: {drained: true}`)
	f.wantAll("App")
	f.wantAll("ConfigMap")
	f.wantEvent("Farewell", "a: bye")
}

func TestTeardownNeedsNoTemplate(t *testing.T) {
	f := start(t, appRule+`
finalizer: example.com/clean-up
steps:
  - name: members
    crossNamespace: true
    forEach: {member: "${configMaps.get('pool').value().data.keys()}"}
    apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${member}", namespace: other}}`)
	f.put("ConfigMap/pool", `data: {one: "", two: "", three: ""}`)
	f.refuse("create serviceaccounts/three", errServer)
	f.put("App/a", "")
	f.wantAll("ServiceAccount", "other/one", "other/two")
	f.remove("ConfigMap/pool")
	f.remove("App/a")
	f.wantAll("ServiceAccount")
	f.wantAll("App")
}

func TestFinalizerStaysUntilTheChildrenAreDeleted(t *testing.T) {
	f := start(t, looseChild+"\nfinalizer: example.com/clean-up")
	f.put("App/a", "")
	mend := f.refuse("delete configmaps", errServer)
	f.remove("App/a")
	f.wantAll("App", "a")
	mend()
	f.advance(time.Second)
	f.wantAll("App")
	f.wantAll("ConfigMap")
}

func TestChildWithoutOwnerReferenceGoesWithItsParent(t *testing.T) {
	for name, remove := range map[string]func(*fixture){
		"while operon runs": func(f *fixture) { f.remove("App/a") },
		"while operon is down": func(f *fixture) {
			f.Stop()
			f.remove("App/a")
			f.must(f.Restart())
		},
		"when the first try fails": func(f *fixture) {
			mend := f.refuse("delete", errServer)
			f.remove("App/a")
			mend()
			f.advance(time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, looseChild)
			f.put("App/a", "")
			f.put("App/b", "")
			remove(f)
			f.wantAll("ConfigMap", "other/b")
		})
	}
}

func TestChildThatIsFirstSeenAfterItsParentHasGoneIsDeleted(t *testing.T) {
	f := start(t, looseChild)
	deliver := f.hold(configMaps)
	f.refuse("create configmaps/a", sim.LostReply{Err: errServer})
	f.put("App/a", "")
	f.remove("App/a")
	f.wantAll("ConfigMap", "other/a")
	deliver()
	f.wantAll("ConfigMap")
}

func TestNamesakeOfAParentThatWasSeenToGoGetsItsOwnChild(t *testing.T) {
	f := start(t, looseChild)
	f.put("App/a", "")
	old := f.get("ConfigMap/other/a").GetUID()
	deliver := f.hold(apps)
	f.remove("App/a")
	f.put("App/a", "")
	deliver()
	if f.get("ConfigMap/other/a").GetUID() == old {
		t.Error("the new App has the child of the old one")
	}
	if events := f.events(""); len(events) > 0 {
		t.Errorf("the events are %q, want none", events)
	}
}

func TestObjectThatLeavesTheWatchKeepsChildrenAndLosesFinalizerAndMarks(t *testing.T) {
	const unlabelled = `metadata: {labels: null}`
	for name, leave := range map[string]func(*fixture){
		"while operon runs": func(f *fixture) { f.put("App/a", unlabelled) },
		"while operon is down": func(f *fixture) {
			f.Stop()
			f.put("App/a", unlabelled)
			f.must(f.Restart())
		},
		"having no mark, while operon is down": func(f *fixture) {
			f.Stop()
			f.remove("Node/n")
			f.put("Node/n", "")
			f.put("App/a", unlabelled)
			f.must(f.Restart())
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, guarded)
			f.put("Node/n", "")
			f.put("App/a", `metadata: {labels: {guarded: ""}}`)
			f.want("App/a", "metadata.finalizers", `[example.com/guard]`)
			f.want("Node/n", "spec.unschedulable", "true")
			leave(f)
			f.want("App/a", "metadata.finalizers", "null")
			f.want("Node/n", "spec.unschedulable", "null")
			f.wantAll("ConfigMap", "a")
		})
	}
}

func TestParentThatTheCacheLacksIsNotTakenForGone(t *testing.T) {
	f := start(t, looseChild)
	f.put("App/a", "")
	defer f.unchanged("ConfigMap/other/a")()
	f.load(anyRule + "\nname: app\nwatch: {apiVersion: example.com/v1, kind: App, labels: chosen}" + looseChild[len(appRule):])
	f.must(f.Restart())
}

func TestExcludedObjectIsFrozen(t *testing.T) {
	for _, filter := range []string{`{labels: paused}`, `{namespace: "def*", name: [a], when: "${has(self.metadata.labels)}"}`} {
		f := start(t, oneChild+"\nfinalizer: example.com/ours\nexclude: ["+filter+"]")
		f.put("App/a", `spec: {x: "1"}`)
		f.Writes()
		f.put("App/a", `{metadata: {labels: {paused: ""}}, spec: {x: "2"}}`)
		f.remove("ConfigMap/a")
		f.remove("App/a")
		f.wantWrites()
		f.put("App/a", `metadata: {labels: null}`)
		f.wantAll("App")
	}
}

func TestRuleWithoutWatchRunsOnceAndFinalizesOnACleanStop(t *testing.T) {
	f := start(t, anyRule+`
name: presence
steps: [{name: flag, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: running, namespace: default}}}]
finalize: [{name: leave, delete: "${steps.flag.children}"}]`)
	f.wantAll("ConfigMap", "running")
	f.Stop()
	f.wantAll("ConfigMap")
}

func TestItemsOfABlockedStepPruneNothing(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: gate, require: "${!has(self.spec.closed)}", message: closed}
  - {name: settings, after: [gate], apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: data}}}
  - name: volumes
    forEach: {item: "${steps.settings.items}"}
    apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "${item.object.metadata.name}"}}`)
	f.put("App/a", `spec: {}`)
	unchanged := f.unchanged("PersistentVolumeClaim/data")
	f.put("App/a", `spec: {closed: true}`)
	unchanged()
	f.wantStep("volumes", "blocked", "closed")
}

func TestSelectorTreeWhoseEntriesAreAbsentFindsNothing(t *testing.T) {
	for _, selector := range []string{`{app: "${self.spec.?app}"}`, `{matchLabels: {app: "${self.spec.?app}"}}`, `{matchLabels: "${self.spec.?labels}"}`} {
		t.Run(selector, func(t *testing.T) {
			f := start(t, appRule+"\nlet: {selector: "+selector+`}
steps: [{name: sweep, delete: "${secrets.list(self.metadata.namespace, selector)}"}]`)
			f.put("Secret/other", "metadata: {labels: {app: other}}")
			f.put("App/a", `spec: {}`)
			f.get("Secret/other")
		})
	}
}

func TestMapWhoseEntriesAreAbsentIsOtherwiseEmpty(t *testing.T) {
	f := start(t, appRule+`
let:
  labels: {app: "${self.spec.?app}"}
status:
  map: ${labels}
  isEmpty: ${[labels == {}, empty(labels), !optional.ofNonZeroValue(labels).hasValue(), labels.all(key, value, false), toJSON(labels) == '{}']}
  merged: "${merge(labels, {'a': 'b'})}"`)
	f.put("App/a", `spec: {}`)
	f.want("App/a", "status", `{map: {}, isEmpty: [true, true, true, true, true], merged: {a: b}}`)
}
