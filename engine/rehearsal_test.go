package engine_test

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
)

// otherStep is a rule with a step that makes nothing of interest. More steps may follow.
const otherStep = appRule + `
steps:
  - {name: account, apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}}`

func (f *fixture) wantHeldFor(deletion string) {
	f.t.Helper()
	found := f.wantState(engine.StateHeld).Next.Rehearsal.Deletions
	if found.Count != 1 || !strings.Contains(found.Examples[0], deletion) {
		f.t.Errorf("the deletions are %+v, want one, of %s", found, deletion)
	}
}

func TestRevisionThatWouldDeleteASharedChildIsHeld(t *testing.T) {
	const shared = otherStep + `
  - {name: common, shared: true, when: "${name != 'nobody'}", apply: "${configMap('common', {})}"}`
	f := startFleet(t, shared, 3)
	f.load(strings.Replace(shared, "nobody", "a0", 1))
	f.wantState(engine.StateRunning) // two parents still share it

	f.load(otherStep)
	f.wantHeldFor("ConfigMap/default/common")
	f.wantAll("ConfigMap", "common")
	f.approve("")
	f.advance(time.Minute)
	f.wantAll("ConfigMap")
}

func TestPauseHidesNoDeletionFromARehearsal(t *testing.T) {
	for _, paused := range []string{"App/a0", "ServiceAccount/a0"} {
		t.Run(paused, func(t *testing.T) {
			f := startFleet(t, firstVersion.text(), 1)
			f.put(paused, `metadata: {annotations: {operon.dev/paused: "true"}}`)
			f.load(cutVersion.text())
			f.wantHeldFor("ServiceAccount/default/a0")
			f.put(paused, `metadata: {annotations: {operon.dev/paused: null}}`)
			f.advance(time.Hour)
			f.wantAll("ServiceAccount", "a0")
		})
	}
}

func TestPausedParentIsNoCanary(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.put("App/a0", `metadata: {labels: {stage: canary, operon.dev/paused: "true"}}`)
	f.load("rollout: {canary: stage=canary}" + nextVersion.text())
	f.wantTagged("next", 1)
}

func TestClusterOutOfReachHidesNoDeletionFromARehearsal(t *testing.T) {
	const far = otherStep + `
  - {name: far, cluster: {name: edge, key: config}, apply: "${configMap(name, {})}"}`
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.load(far)
	edge := f.addCluster("edge")
	f.put("App/a", `spec: {}`)
	f.put("Secret/edge", `data: {config: bm9uc2Vuc2U=}`)

	f.load(far + "\n# The step stays.")
	f.wantState(engine.StateRunning)
	f.load(otherStep)
	f.wantHeldFor(`step "far"`)
	f.addCluster("edge")
	f.advance(time.Hour)
	edge.wantAll("ConfigMap", "a")
}

func TestRuleThatFailsHidesNoDeletionOfAnother(t *testing.T) {
	const failing = anyRule + `
name: failing
watch: {apiVersion: example.com/v1, kind: App}
steps: [{name: other, apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${self.spec.other}"}}}]`
	f := startFleet(t, firstVersion.text()+failing, 1)
	f.load(cutVersion.text() + failing)
	f.wantHeldFor("ServiceAccount/default/a0")
}

func TestRevisionMayDropASourceThatNeverFills(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.write("App/a", `spec: {}`)
	f.refuse("list nodes", apierrors.NewNotFound(schema.GroupResource{Resource: "nodes"}, ""))
	f.load(otherStep + "\n  - {name: census, require: \"${nodes.list().size() > 0}\", message: no nodes}")
	f.load(otherStep)
	if got, want := f.status(), compile(t, "test", otherStep).Revision; got.Revision != want {
		t.Errorf("the status is %+v, want the revision %s", got, want)
	}
}

func TestTakingAMarkOffPodsGoesInWaves(t *testing.T) {
	const marks = otherStep + `
  - name: note
    mark: {apiVersion: apps/v1, kind: Deployment, metadata: {name: "${name}"}}
    with: {spec: {template: {metadata: {annotations: {note: ours}}}}}`
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	for _, name := range []string{"a", "b"} {
		f.write("App/"+name, `spec: {}`)
		f.write("Deployment/"+name, `spec: {template: {spec: {containers: [{name: main, image: theirs}]}}}`)
	}
	f.load(marks)
	f.load(otherStep)
	if restarts := f.wantState(engine.StateRollingOut).Next.Rehearsal.Restarts; restarts.Count != 2 {
		t.Errorf("the restarts are %+v, want both Deployments", restarts)
	}
}

func TestHoldOutlastsTheLossOfTheLastGoodRevision(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	good := f.status().Revision
	f.load(cutVersion.text())
	f.Stop()
	f.remove("Secret/operon-system/operon-revision-test-" + good)
	f.must(f.Restart())
	f.wantEvent("BundleFailed", "is lost", "operon approve test")
	f.wantAll("ServiceAccount", "a0")
	f.wantState(engine.StateHeld)
	f.approve("")
	f.wantState(engine.StateRunning)
	f.wantAll("ServiceAccount")
}
