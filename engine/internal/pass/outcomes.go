package pass

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// Most passes come from a status that has moved, or from the echo of our own
// writes. An apply step that reads only the object need not be evaluated in
// those: while its input and its children are as they were, so is its outcome.

type settledStep struct {
	revision, input string
	children        []settledChild
}

type settledChild struct {
	ref     object.Ref
	version uint64
}

// inputOf identifies all that a step reads, or is "" if nothing does.
func (p *pass) inputOf(s *rules.Step) string {
	switch {
	case s.Input == rules.InputWorld, p.in.Self == nil, p.in.Rehearsing, p.in.OnTrial:
		return ""
	case s.Input == rules.InputSelf:
		return p.in.Self.GetResourceVersion()
	case p.wishHash == "":
		p.wishHash = object.Hash(object.WithoutBookkeeping(p.in.Self.Object))
	}
	return p.wishHash
}

// saveOutcome keeps a step's outcome for the next pass, if that may reuse it.
func (p *pass) saveOutcome(s *rules.Step, o *plan.Outcome) {
	delete(p.memory.outcomes, s.Name)
	settled := settledStep{revision: p.parent.Lineage.Bundle.Revision, input: p.inputOf(s)}
	// An overlay may read anything.
	isOverlaid := slices.ContainsFunc(p.parent.Lineage.Bundle.Overlaid(), func(o *rules.Overlay) bool { return s.Applies(o.Kind) })
	if settled.input == "" || o.State != plan.Done || isOverlaid {
		return
	}
	for _, r := range o.Results {
		data, _ := r.Object.(map[string]any)
		version := object.VersionOf(data)
		if version == 0 {
			return
		}
		settled.children = append(settled.children, settledChild{r.Ref, version})
	}
	put(&p.memory.outcomes, s.Name, settled)
}

// savedOutcome returns the outcome that a step is bound to have, or nil if it has to run.
func (p *pass) savedOutcome(s *rules.Step) *plan.Outcome {
	settled, isSaved := p.memory.outcomes[s.Name]
	if !isSaved || settled.revision != p.parent.Lineage.Bundle.Revision || settled.input != p.inputOf(s) {
		return nil
	}
	o := &plan.Outcome{Verdict: plan.Verdict{State: plan.Done}}
	for _, c := range settled.children {
		t, err := p.reads.Resolve(c.ref, "")
		if err != nil || p.named[naming{ref: c.ref.Unversioned()}] {
			return nil
		}
		live, err := p.reads.Child(s.Kinds, t)
		if err != nil || live == nil || live.Version != c.version || live.Deleting() {
			return nil
		}
		o.Results = append(o.Results, plan.Result{Verdict: o.Verdict, Ref: c.ref, Action: decide.Unchanged, Each: map[string]any{}, Object: live.Object})
	}
	for _, c := range settled.children {
		p.named[naming{ref: c.ref.Unversioned()}] = true
	}
	return o
}
