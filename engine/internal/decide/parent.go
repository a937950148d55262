package decide

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Lineage tells which claims are a rule's, although rules and steps are renamed and moved.
type Lineage struct {
	Bundle *rules.Bundle
	Rule   *rules.Rule
	// ID is bundle/rule, as in a claim.
	ID string
	// Forebears are the IDs of the rules whose place it has taken.
	Forebears []string
	// Renamed are the former IDs of the bundle's other rules.
	Renamed []string
	// Strangers are the IDs of the bundle's rules that watch, or watched, another kind.
	// A claim does not give its parent's group, so it may only seem to name this rule's object.
	Strangers []string
}

// StepOf says whether a claim on an object is the rule's, and of which step. The step is nil if the rule no longer has it.
func (l Lineage) StepOf(claim object.Claim, on object.Ref) (step *rules.Step, ours bool) {
	step = namedStep(l.Rule, claim)
	if claim.Rule == l.ID {
		return step, true
	}
	if step != nil && !step.Covers(on.Group(), on.Kind) {
		step = nil
	}
	if slices.Contains(l.Forebears, claim.Rule) {
		// The other children of a rule that is gone stay for good, but its marks come off.
		return step, step != nil || claim.Mark
	}
	if step == nil || slices.Contains(l.Strangers, claim.Rule) {
		return nil, false
	}
	if slices.Contains(l.Renamed, claim.Rule) {
		return step, true // the step has moved here as its rule was renamed
	}
	for _, sibling := range l.Bundle.Rules {
		if l.Bundle.Name+"/"+sibling.Name == claim.Rule && namedStep(sibling, claim) == nil {
			return step, true // the step has moved here
		}
	}
	return nil, false
}

func namedStep(rule *rules.Rule, claim object.Claim) *rules.Step {
	for _, s := range rule.AllSteps {
		if s.Name == claim.Step && s.Claims() && (s.Verb == rules.Mark) == claim.Mark {
			return s
		}
	}
	return nil
}

// Parent is the object of one pass, as far as deciding needs it.
type Parent struct {
	Lineage      Lineage
	Installation object.Installation
	// Key is as in a claim. Object is nil in a rule without watch, and if the parent is gone.
	Key    string
	Object *object.Object
	// Histories has the parent's earlier writes.
	Histories *Histories
	// InRollout says that the bundle's parents are under two revisions, and OnTrial that this one is under the newer.
	InRollout, OnTrial bool
	// Foreseeing says that nothing is sent, and asks for what would follow the pause of a child.
	Foreseeing bool

	// Alive reports whether the parent of another claim still exists.
	Alive func(object.Claim) bool
	// Doomed reports whether a child is to go with the earlier parent of this name that made it.
	Doomed func(Child) bool
}

// UID returns the parent's UID, or "" if there is no object.
func (p *Parent) UID() types.UID {
	if p.Object == nil {
		return ""
	}
	return p.Object.GetUID()
}

// newClaim returns the parent's claim for a step.
func (p *Parent) newClaim(step *rules.Step, hash string) object.Claim {
	return object.Claim{
		Rule: p.Lineage.ID, Step: step.Name, Parent: p.Key, UID: p.UID(), Hash: hash,
		Mark: step.Verb == rules.Mark, Keep: step.Keep, Shared: step.Shared,
	}
}

// stamp adds the label and the claim by which an object is found again.
func (p *Parent) stamp(body map[string]any, on object.Ref, claim object.Claim) {
	object.Set(body, "", "metadata", "labels", object.BundleLabel(p.Lineage.Bundle.Name))
	object.Set(body, claim.Encode(), "metadata", "annotations", claim.Key(on))
}

// isStamped reports whether an object has that label and claim.
func (p *Parent) isStamped(live *object.Object, on object.Ref, claim object.Claim) bool {
	return object.LabelsOf(live.Object).Has(object.BundleLabel(p.Lineage.Bundle.Name)) && live.Annotation(claim.Key(on)) == claim.Encode()
}

// ownerReference returns the controller reference to the parent.
func (p *Parent) ownerReference() map[string]any {
	return map[string]any{
		"apiVersion": p.Object.GetAPIVersion(), "kind": p.Object.GetKind(), "name": p.Object.GetName(), "uid": string(p.UID()),
		"controller": true, "blockOwnerDeletion": true,
	}
}
