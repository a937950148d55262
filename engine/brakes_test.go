package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

const (
	pause  = `metadata: {annotations: {operon.dev/paused: "true"}}`
	resume = `metadata: {annotations: {operon.dev/paused: null}}`
)

func TestPausedParentGetsNoWriteUntilItIsResumed(t *testing.T) {
	f := start(t, oneChild+"\nstatus: {x: \"${self.spec.x}\"}")
	f.put("App/a", `spec: {x: "1"}`)
	f.put("App/a", pause)
	f.Writes()
	f.put("App/a", `spec: {x: "2"}`)
	f.remove("ConfigMap/a")
	f.advance(time.Hour)
	f.wantWrites()
	f.put("App/a", resume)
	f.want("ConfigMap/a", "data.x", `"2"`)
}

func TestPausedChildIsNeitherRepairedNorPruned(t *testing.T) {
	f := start(t, oneChild+"\n    when: ${has(self.spec.x)}")
	f.put("App/a", `spec: {x: "1"}`)
	f.put("ConfigMap/a", pause)
	f.put("ConfigMap/a", `data: {x: mine}`)
	f.put("App/a", `spec: {x: null}`)
	f.advance(time.Hour)
	f.want("ConfigMap/a", "data.x", "mine")
	f.put("ConfigMap/a", resume)
	f.wantAll("ConfigMap")
}

func TestPausedBundleStaysSoAcrossARestart(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.load(oneChild)
	f.must(f.Installation().Pause(t.Context(), "test"))
	f.must(f.Settle())
	f.put("App/a", `spec: {}`)
	f.must(f.Restart())
	f.advance(time.Hour)
	f.wantAll("ConfigMap")
	f.wantState(engine.StatePaused)
	f.must(f.Installation().Resume(t.Context(), "test"))
	f.must(f.Settle())
	f.wantAll("ConfigMap", "a")
}

const manyChildren = appRule + `
steps:
  - name: many
    forEach: {i: "${lists.range(self.spec.count)}"}
    apply: "${configMap(name + '-' + string(i), {'of': name})}"`

func TestPassEndsWhenItsParentGoes(t *testing.T) {
	f := start(t, manyChildren)
	f.Intercept(func(r engine.Request) error {
		switch {
		case describe(r) == "create configmaps/a-0":
			f.must(f.Delete(f.build("App/a", "")))
		case r.Verb == "create":
			time.Sleep(10 * time.Millisecond) // for the event to overtake the pass
		}
		return nil
	})
	f.put("App/a", `spec: {count: 1000}`)
	if writes := len(f.writes()); writes >= 1000 {
		t.Errorf("operon has sent %d writes for a parent that was deleted after the first", writes)
	}
}

func TestRefusedStepStopsEarlyAndStillReachesEveryItem(t *testing.T) {
	f := start(t, manyChildren)
	f.Intercept(func(r engine.Request) error {
		if r.Verb == "create" && r.Resource == "configmaps" && r.Name != "a-29" {
			return errForbidden
		}
		return nil
	})
	f.Writes()
	f.put("App/a", `spec: {count: 30}`)
	if writes := f.writes(); len(writes) != 10 {
		t.Errorf("the first pass sends %q, want it to stop after ten refusals", writes)
	}
	f.advance(time.Minute)
	f.get("ConfigMap/a-29")
}

func TestRuleThatDoesNotSettleIsSlowedDownAndNamed(t *testing.T) {
	f := start(t, appRule+"\nstatus:\n  count: \"${has(self.spec.calm) ? 0 : self.?status.count.orValue(0) + 1}\"")
	f.write("App/a", `spec: {}`)
	if err := f.Settle(); err == nil || !containsAll(err.Error(), []string{"App/default/a", "does not settle", "status.count"}) {
		t.Errorf("Settle() = %v, want an error that names the object and the field", err)
	}
	f.wantEvent("NotSettling", "status.count")
	f.Writes()
	for range 600 {
		f.SetTime(f.Now().Add(time.Second))
		_ = f.Settle() // as above
	}
	if writes := len(f.writes()); writes == 0 || writes > 20 {
		t.Errorf("there are %d writes in ten minutes, want about one a minute", writes)
	}
	f.put("App/a", `spec: {calm: true}`)
	f.want("App/a", "status.count", "0")
}

func TestLastingFailureAndLongWaitAreToldBeforeTheirEventsExpire(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: gate, require: "${self.spec.open}", message: closed}`)
	f.put("App/failing", `spec: {}`)
	f.put("App/waiting", `spec: {open: false}`)
	if events := f.events("RuleWaiting"); len(events) > 0 {
		t.Errorf("a wait is told at once: %q", events)
	}
	f.advance(59 * time.Minute)
	for _, reason := range []string{"RuleFailed", "RuleWaiting"} {
		if events := f.events(reason); len(events) != 2 {
			t.Errorf("the Events %s of an hour are %q, want two", reason, events)
		}
	}
}

func TestEveryDeletionIsLoggedWithItsReason(t *testing.T) {
	f := start(t, manyChildren)
	f.put("App/a", `spec: {count: 1}`)
	f.put("App/a", `spec: {count: 0}`)
	entries := f.logs.FilterMessage("deleted").All()
	want := parse(`{bundle: test, rule: app, step: many, parent: App/default/a, object: ConfigMap/default/a-0, why: no step names it any more}`)
	if len(entries) != 1 || !object.Equal(entries[0].ContextMap(), want) {
		t.Errorf("the log has %v, want one entry with %v", entries, want)
	}
}

func TestLimitOutlastsARestart(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: evict, forEach: {pod: "${pods.list()}"}, limit: {count: 1, per: 1h}, delete: "${pod}"}`)
	f.put("Pod/x1", "")
	f.put("Pod/x2", "")
	f.put("App/a", "")
	f.must(f.Restart())
	f.advance(59 * time.Minute)
	f.wantAll("Pod", "x2")
	f.advance(time.Minute)
	f.wantAll("Pod")
}

func TestLimitGivesEveryItemItsTurnAndHoldsTheFinalizer(t *testing.T) {
	for name, items := range map[string]string{"objects": "pods.list()", "values": "['x0', 'x1', 'x2']"} {
		t.Run(name, func(t *testing.T) {
			f := start(t, appRule+`
finalize:
  - name: tell
    forEach: {item: "${`+items+`}"}
    limit: {count: 1, per: 1m}
    event: {reason: Farewell, message: "${type(item) == string ? item : dyn(item).metadata.name}"}`)
			for i := range 3 {
				f.put(fmt.Sprint("Pod/x", i), "")
			}
			f.put("App/a", "")
			f.remove("App/a")
			f.advance(90 * time.Second)
			f.wantAll("App", "a")
			f.advance(time.Minute)
			f.wantAll("App")
			if got := strings.Join(f.events("Farewell"), ", "); got != "a: x0, a: x1, a: x2" {
				t.Errorf("the Events are %q, want one for each item", got)
			}
		})
	}
}
