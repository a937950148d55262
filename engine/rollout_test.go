package engine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
)

func TestHarmlessRevisionRunsAtOnce(t *testing.T) {
	f := startFleet(t, cutVersion.text(), 3)
	f.load(firstVersion.text())
	f.wantState(engine.StateRunning)
	f.wantAll("ServiceAccount", "a0", "a1", "a2")
}

func TestRevisionThatWouldDeleteIsHeldUntilItIsApproved(t *testing.T) {
	cut := compile(t, "test", cutVersion.text()).Revision
	for name, approve := range map[string]func(*fixture){
		"by the command":  func(f *fixture) { f.approve("") },
		"by its revision": func(f *fixture) { f.approve(cut) },
		"in Git":          func(f *fixture) { f.put("ConfigMap/operon-system/operon-approvals", `data: {test: "`+cut+`"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, firstVersion.text(), 3)
			f.approve("0123456789ab") // that of another revision counts for nothing
			f.Writes()
			f.load(cutVersion.text())
			f.advance(time.Hour)
			f.must(f.Restart())
			f.wantNoWritesBeyondState()
			verdict := f.wantState(engine.StateHeld).Next.Rehearsal
			if verdict.Deletions.Count != 3 || !strings.Contains(verdict.Deletions.Examples[0], "ServiceAccount/default/a") {
				t.Errorf("the verdict is %+v, want the three ServiceAccounts", verdict)
			}
			f.wantEvent("Held", "operon approve test")

			approve(f)
			f.wantState(engine.StateRollingOut)
			if left := f.count("ServiceAccount"); left != 2 {
				t.Errorf("the first wave leaves %d ServiceAccounts, want 2", left)
			}
			f.advance(time.Minute)
			f.wantState(engine.StateRunning)
			f.wantAll("ServiceAccount")
		})
	}
}

func TestHeldRevisionLeavesTheLastGoodOneAtWork(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.load(cutVersion.text())
	f.put("App/late", `spec: {note: new}`)
	f.wantAll("ServiceAccount", "a0", "late")
	f.load(firstVersion.text())
	f.wantState(engine.StateRunning)
}

func TestRevisionThatWouldNewlyFailIsHeldUntilTheCauseHasGone(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.load(strings.Replace(firstVersion.text(), "self.?spec.note.orValue('')", "self.spec.note", 1))
	if verdict := f.wantState(engine.StateHeld).Next.Rehearsal; verdict.Failures.Count != 1 {
		t.Errorf("the verdict is %+v, want one failure", verdict)
	}
	f.put("App/a0", `spec: {note: given}`)
	f.advance(time.Minute)
	f.wantState(engine.StateRunning)
}

func TestBundleMayDeleteTheKindsThatItNames(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load("rollout: {mayDelete: [ServiceAccount]}" + cutVersion.text())
	f.wantState(engine.StateRunning)
	f.wantAll("ServiceAccount")
}

func TestRestartsGoInWavesThatEachWaitForTheLast(t *testing.T) {
	for keys, reached := range map[string][]int{"": {1, 2, 10, 20}, `rollout: {waves: [3, "25%"]}`: {3, 5, 20}} {
		f := startFleet(t, firstVersion.text(), 20)
		f.load(keys + nextVersion.text())
		for _, want := range reached {
			f.advance(time.Minute)
			f.must(f.Restart())
			f.wantState(engine.StateRollingOut)
			f.wantTagged("next", want)
			f.endWave()
		}
		f.wantState(engine.StateRunning)
	}
}

func TestCanariesGoFirst(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 8)
	for _, app := range []string{"App/a3", "App/a5"} {
		f.put(app, `metadata: {labels: {stage: canary}}`)
	}
	f.load(`rollout: {canary: stage=canary}` + nextVersion.text())
	if got := f.tagged("next"); !slices.Equal(got, []string{"a3", "a5"}) {
		t.Errorf("the first wave is %q, want the canaries", got)
	}
}

func TestParentThatNoWaveHasReachedFollowsItsOwner(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load(nextVersion.text())
	name := f.tagged("first")[0]
	f.put("App/"+name, `spec: {note: edited}`)
	f.want("ConfigMap/"+name, "data", `{tag: first, note: edited}`)
}

func TestUnhealthyWaveIsTakenBackAndTriedAgainOnlyOnRequest(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load("rollout: {deadline: 2m}" + badVersion.text())
	f.advance(119 * time.Second)
	f.wantTagged(badTag, 1)
	f.advance(2 * time.Second)
	f.wantTagged("first", 3)
	if reason := f.wantState(engine.StateRolledBack).Next.Reason; !strings.Contains(reason, "Deployment/default/a") {
		t.Errorf("the reason is %q, want it to name the Deployment", reason)
	}
	f.heal()
	f.Writes()
	f.must(f.Restart())
	f.advance(time.Hour)
	f.wantNoWritesBeyondState()
	f.approve("")
	f.wantTagged(badTag, 1)
}

func TestWaveDoesNotWaitForWhatWasUnhealthyBeforeIt(t *testing.T) {
	f := startFleet(t, badVersion.text(), 3)
	f.load(nextVersion.text())
	f.advance(time.Minute)
	f.wantState(engine.StateRunning)
}

func TestPauseStopsTheClockOfAWave(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load(nextVersion.text())
	f.must(f.Installation().Pause(t.Context(), "test"))
	f.advance(time.Hour)
	f.must(f.Installation().Resume(t.Context(), "test"))
	f.advance(time.Minute)
	f.wantState(engine.StateRollingOut)
	f.wantTagged("next", 1)
}

func TestRevertTakesBackTheParentsOfARollout(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load(nextVersion.text())
	f.load(firstVersion.text())
	f.wantState(engine.StateRunning)
	f.wantTagged("first", 3)
}

func TestLastGoodRevisionRunsAfterARestartOnBrokenFiles(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.Stop()
	f.must(f.LoadBroken("test", errors.New("bundle.yaml:3: no such key")))
	if message := f.wantState(engine.StateBroken).Message; !strings.Contains(message, "bundle.yaml:3") {
		t.Errorf("the message is %q, want that of the files", message)
	}
	f.put("App/late", `spec: {}`)
	f.wantTagged("first", 2)
}

func TestBundleWhoseFilesAreGoneStopsAfterAGrace(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.must(f.Load())
	f.put("App/early", `spec: {}`)
	f.advance(time.Minute)
	f.wantState(engine.StateMissing)
	f.put("App/late", `spec: {}`)
	f.wantAll("ServiceAccount", "a0", "early")
}

func TestDeletedStateIsPutBackWithItsHold(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.load(cutVersion.text())
	f.remove("ConfigMap/operon-system/operon-state-test")
	f.advance(time.Minute)
	f.wantState(engine.StateHeld)
	f.wantAll("ServiceAccount", "a0")
}

func TestStatusCountsAndNamesWhatFailsAndWaits(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.load(appRule + "\nsteps: [{name: gate, require: \"${self.spec.open}\", message: closed}]")
	f.put("App/failing", `spec: {}`)
	f.put("App/waiting", `spec: {open: false}`)
	f.put("App/fine", `spec: {open: true}`)
	f.advance(time.Minute)
	status := f.wantState(engine.StateRunning)
	if status.Failing != 1 || !containsAll(status.Failures[0], []string{"App/default/failing", "open"}) {
		t.Errorf("the failures are %q, want that of App/failing", status.Failures)
	}
	if status.Waiting != 1 || !containsAll(status.Waits[0], []string{"App/default/waiting", "closed"}) {
		t.Errorf("the waits are %q, want that of App/waiting", status.Waits)
	}
}

func TestFirstWaveIsOfAParentThatCanShowHarm(t *testing.T) {
	for _, sound := range []string{"a0", "a1", "a2"} {
		f := startFleet(t, firstVersion.text(), 3)
		f.put("App/ailing", `metadata: {labels: {stage: canary}}`)
		for _, name := range []string{"a0", "a1", "a2"} {
			if name != sound {
				f.put("Deployment/"+name, `status: {readyReplicas: 0, availableReplicas: 0}`)
			}
		}
		f.load(badVersion.text())
		f.advance(time.Minute)
		if got := f.tagged(badTag); !slices.Equal(got, []string{sound}) {
			t.Errorf("the revision has reached %q, want only %s", got, sound)
		}

		f.load(firstVersion.text())
		f.endWave()
		f.put("Deployment/ailing", `status: {readyReplicas: 0, availableReplicas: 0}`)
		f.load("rollout: {canary: stage=canary}" + badVersion.text())
		f.advance(time.Minute)
		if got := f.tagged(badTag); len(got) != 2 || !slices.Contains(got, "ailing") {
			t.Errorf("the revision has reached %q, want the canary and one more", got)
		}
	}
}

func TestWaveWaitsForPodsThatComeUnderANewName(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	f.load(strings.Replace(badVersion.text(), `      metadata: {name: "${name}"}`, `      metadata: {name: "${name}-web"}`, 1))
	f.approve("")
	f.advance(engine.DefaultRolloutDeadline + time.Minute)
	f.wantState(engine.StateRolledBack)
	f.wantAll("Deployment", "a0", "a1", "a2")
}

func TestWaveIsTakenBackWhileANewerRevisionCannotBeRehearsed(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	const quick = "rollout: {deadline: 20s}"
	f.load(quick + badVersion.text())
	f.refuse("list nodes", apierrors.NewNotFound(schema.GroupResource{Resource: "nodes"}, ""))
	f.load(quick + nextVersion.text() + "\n  - {name: census, require: \"${nodes.list().size() > 0}\", message: no nodes}")
	f.wantTagged(badTag, 1)
	f.advance(30 * time.Second)
	f.wantTagged("first", 3)
	if message := f.wantState(engine.StateRolledBack).Message; !strings.Contains(message, "the rehearsal has to wait") {
		t.Errorf("the message is %q, want that of the newer revision", message)
	}
}

// dataSteps give each App two children that hold data, and one that does not.
const dataSteps = passwordStep + `
  - {name: volume, apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "${name}"}}}
  - {name: service, apply: {apiVersion: v1, kind: Service, metadata: {name: "${name}"}}}`

func TestRolloutThatDoesNotEndDeletesNoData(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"it is taken back": func(f *fixture) { f.advance(engine.DefaultRolloutDeadline + time.Minute) },
		"it is reverted":   func(f *fixture) { f.load(firstVersion.text()) },
		"it is superseded": func(f *fixture) { f.load(nextVersion.text()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, firstVersion.text(), 1)
			f.load(badVersion.text() + dataSteps)
			f.wantAll("Service", "a0")
			end(f)
			f.must(f.Restart())
			f.wantAll("Service")
			f.wantAll("PersistentVolumeClaim", "a0")
			f.wantAll("Secret", "a0")
			f.remove("App/a0")
			f.wantAll("PersistentVolumeClaim")
		})
	}
}

func TestDataThatARolloutHasMadeIsPrunedLikeAnyOnceItHasEnded(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 1)
	f.load(nextVersion.text() + dataSteps)
	f.endWave()
	f.endWave()
	f.wantState(engine.StateRunning)
	f.load(nextVersion.text())
	f.approve("")
	f.wantAll("PersistentVolumeClaim")
	f.wantAll("Secret")
}

func TestWaveIsHeldIfItsParentsHaveChangedSoThatItWouldDeleteOrFail(t *testing.T) {
	const extra = "\n  - {name: extra, when: \"${has(self.spec.extra)}\", apply: {apiVersion: v1, kind: Secret, metadata: {name: \"${name}\"}}}"
	const failing = "\n  - {name: check, when: \"${has(self.spec.extra)}\", require: \"${self.spec.tier != ''}\", message: no tier}"
	for name, next := range map[string]string{"delete": nextVersion.text(), "fail": nextVersion.text() + extra + failing} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, firstVersion.text()+extra, 3)
			f.load(next)
			edited := f.tagged("first")[0]
			f.put("App/"+edited, `spec: {extra: true}`)
			unchanged := f.unchanged("Secret/" + edited)
			f.endWave()
			f.endWave()
			f.advance(time.Hour)
			if found := f.wantState(engine.StateHeld).Next.Rehearsal; !strings.Contains(found.String(), "App/default/"+edited) {
				t.Errorf("the verdict is %q, want it to name App/%s", found, edited)
			}
			f.wantTagged("first", 3)
			unchanged()

			f.approve("")
			for range 3 {
				f.endWave()
			}
			f.wantState(engine.StateRunning)
		})
	}
}
