package engine_test

import "testing"

func TestSourceWithoutStatusWakesForAllElse(t *testing.T) {
	f := start(t, library+`
sources:
  specs: {apiVersion: v1, kind: Node, withoutStatus: true}`+appRule+`
status:
  cordoned: ${specs.get('n').?spec.unschedulable.orValue(false)}
  hasStatus: ${specs.get('n').?status.hasValue()}`)
	f.put("Node/n", "{status: {phase: Pending}}")
	f.put("App/a", "{}")
	f.want("App/a", "status", "{cordoned: false, hasStatus: false}")

	f.passes()
	f.put("Node/n", "{status: {phase: Running}}")
	if got := f.passes(); len(got) > 0 {
		t.Errorf("a change of the status has given passes to %q", got)
	}
	f.put("Node/n", "{spec: {unschedulable: true}}")
	f.want("App/a", "status.cordoned", "true")
}
