package pass

import (
	"slices"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// ReadyTrouble is the trouble of a parent that has no true Ready condition.
const ReadyTrouble = "the Ready condition"

// assess reports what a rollout waits for: the steps that fail, the objects that are not ready, and the parent itself.
func (p *pass) assess() {
	var troubles []string
	for _, failure := range p.report.Failures {
		troubles = append(troubles, failure.Trouble())
	}
	self := p.parent.Object
	if self != nil && self.Deleting() {
		return
	}
	if self != nil && !IsReadyParent(self) {
		troubles = append(troubles, ReadyTrouble)
	}
	for s := range p.report.Leaves {
		troubles = append(troubles, unreadyResults(s)...)
	}
	// These include the children of steps that wait.
	children, _ := p.claimed() // a step has reported any error
	for _, c := range children {
		if !c.Claim.Mark && !c.Object.Deleting() && !isReady(c.Object.Object) {
			troubles = append(troubles, c.Target.String())
		}
	}
	for ref := range p.memory.unmarked {
		if unmarked, err := p.reads.Pinned(ref); err != nil || (unmarked != nil && !isReady(unmarked.Object)) {
			troubles = append(troubles, ref.String())
		}
	}
	slices.Sort(troubles)
	p.report.Troubles = slices.Compact(troubles)
}

func unreadyResults(s StepReport) (unready []string) {
	if s.Step.Verb != rules.Apply && s.Step.Verb != rules.Patch && s.Step.Verb != rules.Mark {
		return nil
	}
	for _, r := range s.Outcome.Results {
		data, _ := r.Object.(map[string]any)
		if r.Reason == decide.AwaitingDeletion || (data != nil && !isReady(data)) {
			unready = append(unready, r.Ref.String())
		}
	}
	return unready
}

func isReady(data map[string]any) bool {
	ready, err := celfuncs.Ready(data)
	return ready && err == nil
}

// IsReadyParent reports whether an object has a Ready condition that is true.
func IsReadyParent(o *object.Object) bool {
	conditions, _ := object.At(o.Object, "status", "conditions").([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Ready" && condition["status"] == "True"
	})
}
