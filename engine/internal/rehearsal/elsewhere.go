package rehearsal

import (
	"errors"
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Neighbours tells a rule's pass what the other rules want for the same parent: those of its own revision, and of other
// bundles. So a step can move between rules, whichever has its pass first. Each rule that is asked is rehearsed, once.
type Neighbours struct {
	rules   []*revision.Rule
	parent  string
	reads   *world.Reads
	answers map[*revision.Rule]*answer
}

// NeighboursOf returns the neighbours of one pass.
func NeighboursOf(asker *revision.Rule, others []*revision.Revision, parent string, reads *world.Reads) *Neighbours {
	n := &Neighbours{parent: parent, reads: reads, answers: map[*revision.Rule]*answer{}}
	for _, of := range append([]*revision.Revision{asker.Revision}, others...) {
		for _, rule := range of.Rules {
			if rule != asker {
				n.rules = append(n.rules, rule)
			}
		}
	}
	return n
}

// InterestIn says whether another rule wants a child that is about to be pruned.
func (n *Neighbours) InterestIn(c decide.Child) decide.Interest {
	interest := decide.Unwanted
	for _, rule := range n.rules {
		if !mayTake(rule, c) {
			continue
		}
		switch n.answerOf(rule).interestIn(c) {
		case decide.Wanted:
			return decide.Wanted
		case decide.Unknown:
			interest = decide.Unknown
		}
	}
	return interest
}

// StillName reports whether the rule in a child's claim runs, and names the child.
func (n *Neighbours) StillName(c decide.Child) bool {
	return slices.ContainsFunc(n.rules, func(rule *revision.Rule) bool {
		return rule.Pass.Lineage.ID == c.Claim.Rule && n.answerOf(rule).interestIn(c) == decide.Wanted
	})
}

func (n *Neighbours) answerOf(rule *revision.Rule) *answer {
	if n.answers[rule] == nil {
		n.answers[rule] = ask(rule, n.parent, n.reads.Through(rule.Revision.Binding))
	}
	return n.answers[rule]
}

// mayTake reports whether a rule has a step for such a child or mark, and no claim of its own on it yet.
func mayTake(rule *revision.Rule, c decide.Child) bool {
	hasClaim := slices.ContainsFunc(c.Object.Claims(c.Target.Cluster), func(other object.Claim) bool {
		return other.Rule == rule.Pass.Lineage.ID && other.Parent == c.Claim.Parent && other.Mark == c.Claim.Mark
	})
	return !hasClaim && slices.ContainsFunc(rule.Spec.Steps, func(top *rules.Step) bool {
		return slices.ContainsFunc(top.Flatten(), func(s *rules.Step) bool { return isFor(s, c) })
	})
}

func isFor(s *rules.Step, c decide.Child) bool {
	return s.Claims() && (s.Verb == rules.Mark) == c.Claim.Mark && s.Covers(c.Target.Group(), c.Target.Kind)
}

// answer is what a rule's steps came to. The zero value is that of a rule which does not watch the parent.
type answer struct {
	// unknown says that they could not be run.
	unknown bool
	steps   []pass.StepReport
}

func ask(rule *revision.Rule, parent string, reads *world.Reads) *answer {
	in, _, err := input(rule, parent, reads)
	if err != nil {
		return &answer{unknown: !errors.Is(err, errNotWatched)}
	}
	report := pass.Converge(in)
	return &answer{unknown: report.ExcludedBy != nil, steps: slices.Collect(report.Leaves)}
}

func (a *answer) interestIn(c decide.Child) decide.Interest {
	interest := decide.Unwanted
	if a.unknown {
		interest = decide.Unknown
	}
	for _, s := range a.steps {
		if !isFor(s.Step, c) {
			continue
		}
		for _, result := range s.Outcome.Results {
			if result.Ref.Unversioned() == c.Target.Unversioned() {
				return decide.Wanted
			}
		}
		if !s.Outcome.Clean() {
			interest = decide.Unknown
		}
	}
	return interest
}
