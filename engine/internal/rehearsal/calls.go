package rehearsal

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/rules"
)

// A rehearsal makes no call. A step that reads a reply then fails, or is off, under
// both revisions alike, which must not be taken to mean that they do the same.

// addUnseen notes the children that a pass without replies has not rendered.
func (p *performance) addUnseen(report *pass.Report, intents []decide.Intent) {
	for _, prospect := range report.Prospects {
		c := prospect.Child
		p.unseen = append(p.unseen, decide.Intent{Verb: decide.Leave, Target: c.Target, Step: c.Claim.Step, Live: c.Object})
	}
	for _, intent := range intents {
		if intent.Verb == decide.Delete {
			p.unseen = append(p.unseen, intent)
		}
	}
}

// dropGuessedPrunes takes back the deletions that may only be for want of a reply, where the next revision has no such step.
func (p *performance) dropGuessedPrunes(next *revision.Revision) {
	p.intents = slices.DeleteFunc(p.intents, func(i decide.Intent) bool {
		isUnseen := slices.ContainsFunc(p.unseen, func(unseen decide.Intent) bool { return unseen.Target.Ref == i.Target.Ref })
		return i.Verb == decide.Delete && isUnseen && !hasStep(next, i.Step)
	})
}

func hasStep(of *revision.Revision, name string) bool {
	return slices.ContainsFunc(of.Rules, func(rule *revision.Rule) bool {
		return slices.ContainsFunc(rule.Spec.AllSteps, func(s *rules.Step) bool { return s.Name == name })
	})
}
