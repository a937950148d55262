package pass

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// A step that fails, waits or is blocked prunes nothing. It does once the cause has
// gone, long after its revision was let through. So a rehearsal asks what it would name.

// Prospect is a child of a step that has not run cleanly, and whether the step would name it.
type Prospect struct {
	Child    decide.Child
	Interest decide.Interest
	Step     *rules.Step
	// Hash identifies as much of the template as can be worked out, or is "".
	Hash string
}

// foresight is what a step would name. Unless it is complete, the step may name more.
type foresight struct {
	named    map[object.Ref]bool
	hashes   map[object.Ref]string
	complete bool
}

// prospects returns those of the children that a step could still prune or change.
func (p *pass) prospects(children []child) (prospects []Prospect) {
	var foresights map[*rules.Step]foresight
	for _, c := range children {
		if c.step == nil || c.Claim.Mark || c.Object.Deleting() || p.eval.Outcome(c.step).Clean() {
			continue
		}
		if _, isKnown := foresights[c.step]; !isKnown {
			put(&foresights, c.step, p.foresee(c.step))
		}
		f := foresights[c.step]
		ref := c.Target.Unversioned()
		interest := decide.Unwanted
		switch {
		case c.step.Keep, f.named[ref], p.named[naming{ref: ref}], p.in.Elsewhere(c.Child) == decide.Wanted:
			interest = decide.Wanted
		case !f.complete:
			interest = decide.Unknown
		}
		prospects = append(prospects, Prospect{c.Child, interest, c.step, f.hashes[ref]})
	}
	return prospects
}

func (p *pass) foresee(s *rules.Step) (f foresight) {
	eval := p.eval.Sketch()
	for _, around := range p.rule.AllSteps {
		if !slices.Contains(around.Flatten(), s) {
			continue
		}
		// A when that cannot be worked out may yet hold.
		if on, err := eval.Holds(around.When); !on && err == nil {
			return foresight{complete: true}
		}
	}
	items, err := eval.Items(s)
	f = foresight{named: map[object.Ref]bool{}, complete: err == nil}
	for _, item := range items {
		bodies, err := item.Named()
		f.complete = f.complete && err == nil
		for _, body := range bodies {
			t, err := p.locate(s, item, body)
			f.complete = f.complete && err == nil
			f.named[t.Unversioned()] = true
			if err != nil {
				continue
			}
			if template, err := p.parent.Want(s, t, body); err == nil {
				put(&f.hashes, t.Unversioned(), template.HashWithoutParent())
			}
		}
	}
	return f
}
