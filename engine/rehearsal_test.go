package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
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

func TestRevisionThatGivesASharedChildToOneParentIsHeld(t *testing.T) {
	f := startFleet(t, volumeWith("name: volume, shared: true"), 2)
	unchanged := f.unchanged("PersistentVolumeClaim/data")
	f.load(volumeWith("name: volume"))
	if found := f.wantState(engine.StateHeld).Next.Rehearsal.Failures; found.Count != 2 {
		t.Errorf("the failures are %+v, want those of both Apps", found)
	}
	unchanged()

	f.remove("App/a1")
	f.advance(2 * time.Minute)
	f.wantState(engine.StateRunning)
	f.wantOwner("PersistentVolumeClaim/data", "App/a0")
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

const noteStep = `
  - name: note
    mark: {apiVersion: apps/v1, kind: Deployment, metadata: {name: "${name}"}}
    with: {spec: {template: {metadata: {annotations: {note: ours}}}}}`

// startNoted runs a bundle for two Apps, each with someone else's healthy Deployment.
func startNoted(t *testing.T, documents string) *fixture {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	for _, name := range []string{"a", "b"} {
		f.write("App/"+name, `spec: {}`)
		f.write("Deployment/"+name, `spec: {replicas: 1, template: {spec: {containers: [{name: main, image: theirs}]}}}`)
	}
	f.load(documents)
	f.endWave()
	return f
}

func (f *fixture) wantNoted(want int) {
	f.t.Helper()
	got := 0
	for _, o := range f.Objects() {
		if object.At(o.Object, "spec", "template", "metadata", "annotations", "note") != nil {
			got++
		}
	}
	if got != want {
		f.t.Errorf("%d Deployments have the note, want %d", got, want)
	}
}

func TestTakingAMarkOffPodsGoesInWaves(t *testing.T) {
	for name, next := range map[string]string{"its step goes": otherStep, "its rule goes": "", "its rule is off": otherStep + noteStep + "\nwhen: false"} {
		t.Run(name, func(t *testing.T) {
			f := startNoted(t, otherStep+noteStep)
			f.load(next)
			f.advance(time.Minute)
			if restarts := f.wantState(engine.StateRollingOut).Next.Rehearsal.Restarts; restarts.Count != 2 {
				t.Errorf("the restarts are %+v, want both Deployments", restarts)
			}
			f.wantNoted(1)
			f.advance(engine.DefaultRolloutDeadline)
			f.wantState(engine.StateRolledBack)
			f.wantNoted(2)

			f.endWave()
			f.approve("")
			f.endWave()
			f.endWave()
			f.wantState(engine.StateRunning)
			f.wantNoted(0)
		})
	}
}

func TestTakingOneFieldOfAMarkOffPodsGoesInWaves(t *testing.T) {
	f := startNoted(t, otherStep+strings.Replace(noteStep, "note: ours", "note: ours, other: ours", 1))
	f.load(otherStep + strings.Replace(noteStep, "note: ours", "other: ours", 1))
	f.wantState(engine.StateRollingOut)
	f.wantNoted(1)
}

func TestNarrowedWatchTakesMarksOffPodsInWaves(t *testing.T) {
	f := startNoted(t, otherStep+noteStep)
	f.load(strings.Replace(otherStep+noteStep, "kind: App", "kind: App, labels: chosen", 1))
	f.wantState(engine.StateRollingOut)
	f.wantNoted(1)
}

func TestMarkThatMovesOutOfARuleThatGoesRestartsNothing(t *testing.T) {
	f := startNoted(t, otherStep+ruleWith("notes", noteStep))
	f.Intercept(func(engine.Request) error {
		f.wantNoted(2)
		return nil
	})
	f.load(otherStep + noteStep)
	f.wantState(engine.StateRunning)
	f.advance(time.Minute)
	f.wantNoted(2)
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

func TestRevisionThatLosesFinalizeStepsIsHeld(t *testing.T) {
	const (
		drain = "\n  - {name: drain, require: \"${has(self.spec.drained)}\", message: draining}"
		save  = "\n  - {name: save, require: \"${has(self.spec.saved)}\", message: saving}"
		whole = otherStep + "\nfinalize:" + drain + save
	)
	for name, next := range map[string]string{
		"its last step":              otherStep + "\nfinalize:" + drain,
		"the block":                  otherStep,
		"the block, not a finalizer": otherStep + "\nfinalizer: operon.dev/test.app",
		"the rule":                   "",
		"the parent":                 strings.Replace(whole, "kind: App", "kind: App, labels: chosen", 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, whole, 1)
			f.load(next)
			f.advance(time.Hour)
			if found := f.wantState(engine.StateHeld).Next.Rehearsal.Unfinalized; found.Count != 1 {
				t.Errorf("the findings are %+v, want the App", found)
			}
			f.remove("App/a0")
			f.put("App/a0", `spec: {drained: true}`)
			f.wantAll("ServiceAccount", "a0")
			f.approve("")
			f.advance(time.Minute)
			f.wantAll("App")
		})
	}

	f := startFleet(t, whole, 1)
	f.load(strings.NewReplacer("name: app", "name: renamed", "name: save", "name: backup").Replace(whole))
	f.wantState(engine.StateRunning)
}

func TestRevisionThatLetsAMarkedObjectGoIsHeld(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.write("App/a", `spec: {}`)
	f.write("ConfigMap/a", "")
	f.load(otherStep + "\n  - {name: use, mark: \"${configMaps.get(name)}\", with: {metadata: {finalizers: [example.com/in-use]}}}")
	f.remove("ConfigMap/a")
	for _, next := range []string{otherStep, ""} {
		f.load(next)
		f.wantHeldFor("ConfigMap/default/a")
	}
}

func TestMakingAChildAnewIsADeletion(t *testing.T) {
	const job = appRule + `
steps:
  - name: job
    update: recreate
    apply: {apiVersion: batch/v1, kind: Job, metadata: {name: "${name}"}, spec: {template: {spec: {containers: [{name: main, image: first}]}}}}`
	f := startFleet(t, job, 1)
	unchanged := f.unchanged("Job/a0")
	next := strings.Replace(job, "first", "next", 1)
	f.load(next)
	f.wantHeldFor("Job/default/a0")
	unchanged()

	f.load("rollout: {mayDelete: [Job.batch]}" + next)
	f.wantState(engine.StateRollingOut)
}

func TestStepThatIsStuckUnderBothRevisionsHidesNoDeletion(t *testing.T) {
	const gate = appRule + `
steps:
  - {name: gate, require: "${self.spec.tier != ''}", message: no tier}`
	const failing = gate + `
  - name: settings
    forEach: {part: [first, second]}
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}-${part}"}, data: {tier: "${self.spec.tier}"}}`
	const blocked = gate + `
  - {name: settings, after: [gate], when: "${name != 'nobody'}", apply: "${configMap(name + '-second', {})}"}`
	const partly = gate + `
  - name: settings
    forEach: {part: [first, second]}
    apply: "${configMap(name + '-' + part, {'tier': part == 'first' ? self.spec.tier : ''})}"`
	for name, c := range map[string]struct{ old, from, to string }{
		"its template fails":      {failing, "[first, second]", "[first]"},
		"another item fails":      {partly, "[first, second]", "[first]"},
		"blocked, and renamed":    {blocked, "-second", "-other"},
		"blocked, and turned off": {blocked, "nobody", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{Guarded: true})
			f.load(c.old)
			f.put("App/a", `spec: {tier: gold}`)
			f.put("App/a", `spec: {tier: null}`)
			f.load(c.old + "\n# It names the same children.")
			f.wantState(engine.StateRunning)

			f.load(strings.Replace(c.old, c.from, c.to, 1))
			f.wantHeldFor("ConfigMap/default/a-second")
			f.put("App/a", `spec: {tier: gold}`)
			f.get("ConfigMap/a-second")
		})
	}
}

func TestRevisionInWhichASecondRuleNamesAChildIsHeld(t *testing.T) {
	f := startFleet(t, ruleWith("app", settingsStep), 1)
	f.load(ruleWith("app", settingsStep) + ruleWith("copy", settingsStep))
	if found := f.wantState(engine.StateHeld).Next.Rehearsal.Failures; found.Count != 1 || !strings.Contains(found.Examples[0], "names it too") {
		t.Errorf("the failures are %+v, want that of the second rule", found)
	}
}

func TestDeletionThatWaitsForANewChildToGetReadyIsHeld(t *testing.T) {
	const successor = appRule + `
steps:
  - name: successor
    apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: "${name}"}, spec: {replicas: 1, template: {spec: {containers: [{name: main, image: next}]}}}}
  - {name: account, when: "${WHEN}", apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}}`
	for _, when := range []string{"!steps.successor.ready", "steps.successor.ready"} {
		f := startFleet(t, otherStep, 1)
		f.load(strings.Replace(successor, "WHEN", when, 1))
		f.wantHeldFor("ServiceAccount/default/a0")
	}
}

func TestRevisionThatNoLongerProtectsAChildsContentIsHeld(t *testing.T) {
	const settings = appRule + `
steps:
  - name: settings
    apply: "${configMap(name, {'size': 'small'})}"`
	for _, protection := range []string{"retain: true", "update: never"} {
		f := startFleet(t, settings+"\n    "+protection, 1)
		f.put("ConfigMap/a0", `data: {size: large}`)
		unchanged := f.unchanged("ConfigMap/a0")
		f.load(settings)
		f.wantHeldFor("ConfigMap/default/a0")
		unchanged()
	}
}

func TestPausedChildOrBlockedStepHidesNoLossOfContent(t *testing.T) {
	withKeys := func(keys, value string) string {
		return appRule + `
steps:
  - {name: settings, apply: "${configMap(name, {'tier': self.spec.tier})}"}
  - {name: secret, after: [settings], ` + keys + `, apply: {apiVersion: v1, kind: Secret, metadata: {name: "${name}"}, stringData: {key: ` + value + `}}}`
	}
	for change, c := range map[string]struct{ old, next string }{
		"no longer retained": {withKeys("retain: true", "first"), withKeys("retain: false", "first")},
		"overwritten":        {withKeys("update: never", `"${random(8)}"`), withKeys("update: apply", "next")},
		"made anew":          {withKeys("update: recreate", "first"), withKeys("update: recreate", "next")},
	} {
		for ref, obstacle := range map[string]string{"Secret/a": pause, "App/a": `spec: {tier: null}`} {
			t.Run(change+", "+ref, func(t *testing.T) {
				f := newFixture(t, engine.SimulationOptions{Guarded: true})
				f.load(c.old)
				f.put("App/a", `spec: {tier: gold}`)
				f.put(ref, obstacle)
				f.load(c.old + "\n# Nothing changes.")
				f.wantState(engine.StateRunning)
				f.load(c.next)
				f.wantHeldFor("Secret/default/a")
			})
		}
	}
}

func TestStepThatReadsAReplyHidesNoRestartAndNoDeletion(t *testing.T) {
	const asking = appRule + `
steps:
  - {name: ask, call: {url: "https://registry.invalid/", allow: [registry.invalid], every: 1h}}
  - name: deployment
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "${name}", labels: {zone: "${steps.ask.object.zone}"}}
      spec: {replicas: 1, template: {spec: {containers: [{name: main, image: first}]}}}`
	const account = `
  - {name: account, when: "${has(steps.ask.object)}", apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}}`
	f := newFixture(t, engine.SimulationOptions{Guarded: true, Get: func(string) ([]byte, error) { return []byte(`{"zone": "a"}`), nil }})
	f.write("App/a", `spec: {}`)
	f.load(asking + account)
	f.endWave()
	f.load(asking)
	f.wantHeldFor("ServiceAccount/default/a")

	f.load(asking + account)
	f.put("App/b", `spec: {}`)
	f.endWave()
	f.load(strings.Replace(asking, "first", badTag, 1) + account)
	f.advance(time.Minute)
	f.wantState(engine.StateRollingOut)
	bad := slices.DeleteFunc(f.Objects(), func(o *unstructured.Unstructured) bool { return tagOf(o) != badTag })
	if len(bad) != 1 {
		t.Errorf("%d Deployments have the new image, want 1", len(bad))
	}
}

func TestChangeIsFollowedThroughAChildThatALaterStepReads(t *testing.T) {
	for _, read := range []string{"steps.settings.object", "steps.settings.children[0]", "configMaps.get(name).value()"} {
		t.Run(read, func(t *testing.T) {
			documents := appRule + `
steps:
  - {name: settings, apply: "${configMap(name, {'image': 'first', 'disk': 'wanted'})}"}
  - {name: volume, when: "${has(` + read + `.data.disk)}", apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "${name}"}}}
  - name: deployment
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "${name}"}
      spec: {replicas: 1, template: {spec: {containers: [{name: main, image: "${` + read + `.data.image}"}]}}}`
			f := startFleet(t, documents, 1)
			f.load(strings.Replace(documents, ", 'disk': 'wanted'", "", 1))
			f.wantHeldFor("PersistentVolumeClaim/default/a0")
			f.load(strings.Replace(documents, "first", "next", 1))
			f.wantState(engine.StateRollingOut)
		})
	}
}

func TestChangeIsFollowedThroughAChildThatIsAParent(t *testing.T) {
	const outer = appRule + `
steps:
  - name: part
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}", labels: {part: ""}}, data: {image: first, account: wanted}}`
	const inner = anyRule + `
name: part
watch: {apiVersion: v1, kind: ConfigMap, labels: part}
steps:
  - name: deployment
    apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: "${name}"}, spec: {replicas: 1, template: {spec: {containers: [{name: main, image: "${self.data.image}"}]}}}}
  - {name: account, when: "${has(self.data.account)}", apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}}`
	for name, load := range map[string]func(f *fixture, outer string){
		"in one bundle": func(f *fixture, outer string) { f.load(outer + inner) },
		"in two":        func(f *fixture, outer string) { f.must(f.Load(compile(t, "test", outer), compile(t, "parts", inner))) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{Guarded: true})
			f.write("App/a", `spec: {}`)
			load(f, outer)
			f.endWave()
			load(f, strings.Replace(outer, ", account: wanted", "", 1))
			f.wantHeldFor("ServiceAccount/default/a")

			load(f, strings.Replace(outer, "image: first, ", "", 1))
			if found := f.wantState(engine.StateHeld).Next.Rehearsal.Failures; found.Count != 1 {
				t.Errorf("the failures are %+v, want that of the part", found)
			}

			load(f, strings.Replace(outer, "image: first", "image: first, note: harmless", 1))
			f.wantState(engine.StateRunning)

			load(f, strings.Replace(outer, "first", "next", 1))
			if found := f.wantState(engine.StateRollingOut).Next.Rehearsal.Restarts; found.Count != 1 {
				t.Errorf("the restarts are %+v, want the Deployment", found)
			}
		})
	}
}
