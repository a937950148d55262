package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// ordered has a StatefulSet that comes after a ConfigMap.
const ordered = appRule + `
steps:
  - name: config
    when: ${self.spec.enabled}
    apply: ${configMap(name, {})}
  - name: database
    when: ${self.spec.enabled}
    after: [config]
    apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: "${name}", finalizers: [example.com/slow]}}`

func TestChildThatIsNoLongerNamedIsPruned(t *testing.T) {
	f := start(t, listedChildren+"\n    when: ${!has(self.spec.disabled)}")
	f.put("App/a", `spec: {names: [x, z]}`)
	f.put("App/b", `spec: {names: [other]}`)
	f.put("App/a", `spec: {names: [z]}`)
	f.wantAll("ConfigMap", "other", "z")
	f.put("App/a", `spec: {disabled: true}`)
	f.wantAll("ConfigMap", "other")
}

func TestKeptChildIsNeverPruned(t *testing.T) {
	f := start(t, listedChildren+"\n    keep: true")
	f.put("App/a", `spec: {names: [x]}`)
	f.put("App/a", `spec: {names: []}`)
	f.load(appRule + "\nsteps: [{name: other, apply: \"${configMap('z', {})}\"}]")
	f.wantAll("ConfigMap", "x", "z")
}

func TestUnknownIsNotEmpty(t *testing.T) {
	const perNode = appRule + `
steps:
  - {name: gate, require: "${!has(self.spec.closed)}", message: closed}
  - name: perNode
    after: [gate]
    when: ${self.spec.enabled}
    forEach: {node: "${machines.list().filter(n, self.spec.wanted)}"}
    apply: ${configMap(node.metadata.name, self.spec.data)}` + library + "\nsources:\n  machines: "
	const cached, live = `{apiVersion: v1, kind: Node}`, `{apiVersion: v1, kind: Node, live: true}`
	for name, c := range map[string]struct {
		source, state string
		trouble       func(*fixture)
	}{
		"when fails":    {cached, "failed", func(f *fixture) { f.put("App/a", `spec: {enabled: null}`) }},
		"forEach fails": {cached, "failed", func(f *fixture) { f.put("App/a", `spec: {wanted: null}`) }},
		"an item fails": {cached, "failed", func(f *fixture) { f.put("App/a", `spec: {data: null}`) }},
		"a gate closes": {cached, "blocked", func(f *fixture) { f.put("App/a", `spec: {closed: true}`) }},
		"the source may not be listed": {cached, "failed", func(f *fixture) {
			f.refuse("list nodes", errForbidden)
			f.must(f.Restart())
		}},
		"a live source fails": {live, "failed", func(f *fixture) {
			f.refuse("list nodes", errServer)
			f.put("App/a", `spec: {touched: true}`)
		}},
		"the source is not served": {cached, "waiting", func(f *fixture) { f.load(perNode + `{apiVersion: example.com/v1, kind: Machine}`) }},
		"the source is off": {cached, "waiting", func(f *fixture) {
			f.load(perNode + `{apiVersion: v1, kind: Node, when: "${secrets.get('a', 'b').hasValue()}"}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, perNode+c.source)
			f.put("Node/n", "")
			f.put("App/a", `spec: {enabled: true, wanted: true, data: {}}`)
			defer f.unchanged("ConfigMap/n")()
			c.trouble(f)
			f.advance(time.Minute)
			f.wantStep("perNode", c.state)
		})
	}
}

func TestGateDelaysCreationAndNeverDeletes(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: head, apply: {apiVersion: v1, kind: Pod, metadata: {name: head}}}
  - {name: headReady, require: "${steps.head.ready}", reason: HeadNotReady, message: waiting for the head}
  - {name: workers, after: [headReady], apply: {apiVersion: v1, kind: Pod, metadata: {name: worker}}}
status: {why: "${steps.workers.reason}: ${steps.workers.message}"}`)
	f.put("App/a", "")
	f.wantAll("Pod", "head")
	f.put("Pod/head", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	defer f.unchanged("Pod/worker")()
	f.put("Pod/head", `status: {conditions: [{type: Ready, status: "False"}]}`)
	f.advance(30 * time.Second)
	f.want("App/a", "status.why", `"HeadNotReady: waiting for the head"`)
}

func TestLaterStepsChildrenGoFirst(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"turned off":     func(f *fixture) { f.put("App/a", `spec: {enabled: false}`) },
		"parent deleted": func(f *fixture) { f.remove("App/a") },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, ordered)
			f.put("App/a", `spec: {enabled: true}`)
			end(f)
			f.must(f.Restart())
			f.advance(time.Minute)
			f.wantAll("ConfigMap", "a")
			if f.get("StatefulSet/a").GetDeletionTimestamp() == nil {
				t.Error("the StatefulSet is not being deleted")
			}
			f.put("StatefulSet/a", `metadata: {finalizers: null}`)
			f.wantAll("ConfigMap")
			if app := f.find("App/a"); app != nil && app.GetDeletionTimestamp() != nil {
				t.Errorf("the App still has the finalizers %q", app.GetFinalizers())
			}
		})
	}
}

func TestRemovedStepsChildrenArePrunedAfterACleanPass(t *testing.T) {
	const next = appRule + `
steps: [{name: gate, require: "${has(self.spec.open)}", message: closed}]`
	for name, stop := range map[string]bool{"on a reload": false, "while operon is down": true} {
		t.Run(name, func(t *testing.T) {
			f := start(t, listedChildren)
			f.put("App/a", `spec: {names: [x]}`)
			if stop {
				f.Stop()
			}
			f.load(next)
			f.advance(time.Hour)
			f.must(f.Restart())
			f.wantAll("ConfigMap", "x")
			f.put("App/a", `spec: {open: true}`)
			f.wantAll("ConfigMap")
		})
	}
}

func TestKindThatNoStepMakesIsWatchedUntilLateChildrenHaveShown(t *testing.T) {
	f := start(t, listedChildren)
	deliver := f.hold(configMaps)
	f.refuse("create configmaps/x", sim.LostReply{Err: errServer})
	f.put("App/a", `spec: {names: [x]}`)
	f.load(appRule + "\nstatus: {x: 1}")
	f.wantAll("ConfigMap", "x")
	deliver()
	f.wantAll("ConfigMap")

	f.advance(time.Hour)
	listed := f.countLists()
	f.must(f.Restart())
	if got := listed(); !slices.Equal(got, []string{"apps"}) {
		t.Errorf("%q are still listed, want only apps", got)
	}
}

func TestChildMovesToAnotherStepOrRuleInPlace(t *testing.T) {
	const steps = "\nsteps: [{name: renamed, apply: \"${self.spec.names.map(n, configMap(n, {'of': name}))}\"}]"
	for _, next := range []string{appRule, anyRule + "\nname: renamed\nwatch: {apiVersion: example.com/v1, kind: App}"} {
		f := start(t, listedChildren)
		f.put("App/a", `spec: {names: [x]}`)
		uid := f.get("ConfigMap/x").GetUID()
		f.load(next + steps)
		f.want("ConfigMap/x", "metadata.uid", string(uid))
		f.put("App/a", `spec: {names: []}`)
		f.wantAll("ConfigMap")
	}
}

func TestKindThatMayNotBeListedIsNotWrittenAndTheMissingRightIsNamed(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.refuse("list configmaps", errForbidden)
	f.load(oneChild)
	f.Writes()
	f.put("App/a", `spec: {}`)
	f.wantEvent("RuleFailed", "resources: [configmaps], verbs: [list, watch]")
	f.wantWrites()
}
