package engine_test

import (
	"testing"
	"time"
)

const readyCondition = appRule + `
conditions:
  Ready: {status: "${self.spec.missing == 0}", message: {$if: "${self.spec.missing > 0}", $then: "${self.spec.missing} workers missing"}}`

func TestConditionChangesInOneWriteAndKeepsItsTransitionTime(t *testing.T) {
	f := start(t, readyCondition)
	f.put("App/a", `spec: {missing: 3}`)
	f.advance(time.Minute)
	f.put("App/a", `spec: {missing: 2}`)
	f.want("App/a", "status.conditions",
		`[{type: Ready, status: "False", reason: NotReady, message: 2 workers missing, observedGeneration: 2, lastTransitionTime: "2030-01-01T00:00:00Z"}]`)

	f.advance(time.Minute)
	f.Writes()
	f.put("App/a", `spec: {missing: 0}`)
	f.want("App/a", "status.conditions",
		`[{type: Ready, status: "True", reason: Ready, message: "", observedGeneration: 3, lastTransitionTime: "2030-01-01T00:02:00Z"}]`)
	f.wantWrites("patch apps/a/status")
}

func TestStatusValueReplacesNullRemovesAndAbsentLeaves(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: gate, require: "${has(self.spec.open)}", message: closed}
  - {name: config, after: [gate], apply: "${configMap(name, {})}"}
status:
  replaced: {ours: true}
  removed: null
  absent: ${self.spec.?nothing}
  blocked: ${steps.config.object.metadata.name}
  broken: ${self.spec.nothing}`)
	f.Stop()
	f.put("App/a", `{spec: {}, status: {replaced: {old: true}, removed: old, absent: old, blocked: old, broken: old, theirs: old}}`)
	f.must(f.Restart())
	f.want("App/a", "status", `{replaced: {ours: true}, absent: old, blocked: old, broken: old, theirs: old}`)
	f.wantEvent("RuleFailed", "status.broken", "nothing")
	if len(f.events("")) != 1 {
		t.Errorf("the events are %q, want one", f.events(""))
	}
}

func TestConditionThatAnotherWriterAddsMeanwhileStays(t *testing.T) {
	f := start(t, readyCondition)
	f.before("patch apps/a/status", func() { f.as("other").write("App/a", `status: {conditions: [{type: Theirs, status: "True"}]}`) })
	f.put("App/a", `spec: {missing: 0}`)
	f.want("App/a", "status.conditions", `[{type: Theirs, status: "True"},
 {type: Ready, status: "True", reason: Ready, message: "", observedGeneration: 1, lastTransitionTime: "2030-01-01T00:00:00Z"}]`)
}

func TestConditionReadsThoseAboveAndNullRemovesIt(t *testing.T) {
	f := start(t, appRule+`
conditions:
  First: {$if: "${self.spec.wanted}", $then: {status: Unknown}, $else: null}
  Second: {status: true, reason: "${conditions.?First.status.orValue('Gone')}"}`)
	f.put("App/a", `spec: {wanted: true}`)
	const stamp = `message: "", lastTransitionTime: "2030-01-01T00:00:00Z"`
	f.want("App/a", "status.conditions", `[{type: First, status: Unknown, reason: Unknown, observedGeneration: 1, `+stamp+`},
 {type: Second, status: "True", reason: Unknown, observedGeneration: 1, `+stamp+`}]`)
	f.put("App/a", `spec: {wanted: false}`)
	f.want("App/a", "status.conditions", `[{type: Second, status: "True", reason: Gone, observedGeneration: 2, `+stamp+`}]`)
}

func TestStatusThatKeepsChangingIsNotTakenForAFight(t *testing.T) {
	f := start(t, appRule+"\nstatus: {x: \"${self.spec.x}\"}")
	for range 10 {
		for _, x := range []string{"1", "2"} {
			f.put("App/a", "spec: {x: "+x+"}")
			f.want("App/a", "status.x", x)
		}
	}
}
