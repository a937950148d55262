package decide

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Nobody approves a rollback, so it may only delete what a template can make again. A child that
// holds more says so in its claim, from its creation in a wave until a last good revision names it.

// isOnTrial reports whether the child has to outlast the end of the rollout that its parent is in.
func (t *Template) isOnTrial(live *object.Object) bool {
	if !t.parent.OnTrial || !t.holdsData() {
		return false
	}
	return live == nil || slices.ContainsFunc(live.UncheckedClaims(), func(c object.Claim) bool { return c.Trial != "" })
}

// holdsData reports whether more is lost with the child than its template: what is stored in it, or what was generated for it.
func (t *Template) holdsData() bool {
	switch t.Target.Kind {
	case "PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition":
		return true
	}
	return t.Step.Update == rules.UpdateNever && len(PodTemplates(t.Steady)) == 0
}
