package rehearsal

import (
	"errors"
	"slices"
	"sync"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// maxRounds is how often a parent's rules are played while they keep changing the parent itself.
const maxRounds = 3

// performance is what one revision would do for one parent.
type performance struct {
	intents  []decide.Intent
	failures []pass.Failure
	troubles []string
	// unshared are the shared children that the parent would leave to others.
	unshared []decide.Child
	// prospects are the children of the steps that have not run cleanly.
	prospects []pass.Prospect
	// unseen are the children that a step would prune, or could not render, in a pass that lacked the reply to a call.
	unseen []decide.Intent
	// finalizeSteps counts the finalize steps of the rules that watch the parent.
	finalizeSteps int
	// remoteSteps names the steps that are on, and keep something in another cluster.
	remoteSteps []string
	// unlisted says that some children may not have been found.
	unlisted bool
	// readsSteps says that a step reads another's outcome, or that a status may pass one on.
	readsSteps bool
	// guessed says that some outcome was made up.
	guessed bool
	// redacts take the secrets that the passes met out of a message.
	redacts []func(string) string

	// self is the parent as the caches have it, or nil.
	self *object.Object
	// holds says that the parent is being deleted, and that a rule would still hold it.
	holds bool
}

// add takes in one pass.
func (p *performance) add(report *pass.Report, intents []decide.Intent) {
	p.intents = append(p.intents, intents...)
	p.failures = append(p.failures, report.Failures...)
	p.troubles = append(p.troubles, report.Troubles...)
	p.unshared = append(p.unshared, report.Unshared...)
	p.prospects = append(p.prospects, report.Prospects...)
	p.unlisted = p.unlisted || report.Unlisted
	p.guessed = p.guessed || report.Guessed
	p.redacts = append(p.redacts, report.Redact)
	for s := range report.Leaves {
		if s.Step.Verb == rules.Apply && s.Step.Cluster != nil && !s.Step.Keep && s.Outcome.State != plan.Off {
			p.remoteSteps = append(p.remoteSteps, s.Step.Name)
		}
	}
	if report.Unanswered {
		p.addUnseen(report, intents)
	}
}

func (p *performance) redact(message string) string {
	for _, redact := range p.redacts {
		message = redact(message)
	}
	return message
}

// isQuiet reports whether nothing would happen that could differ from what another revision does.
func (p *performance) isQuiet() bool {
	if p.self == nil || p.self.Deleting() || len(p.failures) > 0 || len(p.unseen) > 0 || len(p.prospects) > 0 || p.unlisted {
		return false
	}
	return !slices.ContainsFunc(p.intents, func(i decide.Intent) bool {
		if i.Verb == decide.Export || i.Verb == decide.Tell {
			return false
		}
		return i.Verb != decide.Leave || (isCreateOnce(i) && !wasMadeFrom(i.Live, i.Template))
	})
}

func isCreateOnce(i decide.Intent) bool {
	return i.Template != nil && i.Template.Step.Update == rules.UpdateNever && i.Live != nil
}

func wasMadeFrom(live *object.Object, t *decide.Template) bool {
	return slices.ContainsFunc(live.UncheckedClaims(), func(c object.Claim) bool { return c.Hash == t.Hash })
}

// scene says how a parent is to be played.
type scene struct {
	parent string
	// self, if set, stands in for the parent as the caches have it.
	self *object.Object
	// assess asks for the parent's troubles.
	assess bool
	// createdIsReady is that of pass.Input.
	createdIsReady bool
}

// play runs all of a revision's rules for a parent.
func (r *Rehearsal) play(of *revision.Revision, s scene) *performance {
	p := r.playRounds(of, s)
	if !s.assess && p.createsAndReads() {
		// A child may be dropped once its successor is ready.
		s.createdIsReady = true
		later := r.playRounds(of, s)
		p.intents = append(p.intents, later.intents...)
		p.unshared = append(p.unshared, later.unshared...)
		p.redacts = append(p.redacts, later.redacts...)
	}
	return p
}

// createsAndReads reports whether a child is created, and any step may go by whether that is ready.
func (p *performance) createsAndReads() bool {
	return p.readsSteps && slices.ContainsFunc(p.intents, func(i decide.Intent) bool { return i.Verb == decide.Create })
}

func (r *Rehearsal) playRounds(of *revision.Revision, s scene) *performance {
	reader := watch.NewReader(func() {})
	defer reader.Close()
	p := &performance{finalizeSteps: r.finalizeSteps(of, s.parent)}
	// The parent as each rule has left it. Rules may watch different versions of its kind.
	selves := map[*revision.Rule]*object.Object{}
	for range maxRounds {
		p.failures = nil
		p.prospects = nil
		p.holds = false
		changed := false
		for _, rule := range of.AllRules() {
			changed = r.playRule(p, rule, s, selves, r.reads(of, reader)) || changed
		}
		if !changed || s.assess {
			break
		}
	}
	return p
}

// finalizeSteps counts the steps that a revision would run for a parent that is deleted. Their names and rules may change.
func (r *Rehearsal) finalizeSteps(of *revision.Revision, key string) (count int) {
	for _, rule := range of.Rules {
		if len(rule.Spec.Finalize) == 0 || rule.Spec.Watch == nil {
			continue
		}
		if _, _, err := input(rule, key, r.reads(of, r.reader)); errors.Is(err, errNotWatched) {
			continue
		}
		for _, top := range rule.Spec.Finalize {
			count += len(slices.DeleteFunc(top.Flatten(), func(s *rules.Step) bool { return s.Verb == rules.Stage }))
		}
	}
	return count
}

// playRule runs one pass, and reports whether it would change the parent.
func (r *Rehearsal) playRule(p *performance, rule *revision.Rule, s scene, selves map[*revision.Rule]*object.Object, reads *world.Reads) (changed bool) {
	in, rehearsed, err := input(rule, s.parent, reads)
	// A parent that has left the watch loses its marks.
	isLeft := errors.Is(err, errNotWatched) && rehearsed != nil && !rule.Observes()
	if err != nil && !isLeft {
		return false // a cache that cannot be read has been reported
	}
	if in.Self != nil {
		p.self = in.Self
	}
	if predicted := selves[rule]; predicted != nil {
		in.Self = predicted
	} else if s.self != nil && in.Self != nil && s.self.GetAPIVersion() == in.Self.GetAPIVersion() {
		in.Self = s.self
	}
	neighbours := sync.OnceValue(func() *Neighbours { return NeighboursOf(rule, r.options.Others, s.parent, reads) })
	in.InRollout = s.assess
	in.Foresee = !s.assess
	in.CreatedIsReady = s.createdIsReady
	in.Elsewhere = func(c decide.Child) decide.Interest { return neighbours().InterestIn(c) }
	// Another bundle may have a revision that lets go of the child, and that waits for this one to run.
	in.StillNamed = func(c decide.Child) bool {
		return c.Claim.Bundle() == rule.Revision.Bundle.Name && neighbours().StillName(c)
	}
	in.StepOf = func(claim object.Claim) *rules.Step { return revision.StepOf(r.options.Others, claim) }

	var report *pass.Report
	switch {
	case rule.Departs, isLeft:
		report = pass.Depart(in)
	case rule.Observes():
		event := pass.Event{Operation: firstOperation(rule.Spec)}
		report = pass.Observe(in, event, func(e pass.Event) pass.Event { return e })
	default:
		report = pass.Converge(in)
	}
	p.add(report, rehearsed.Intents)
	p.readsSteps = p.readsSteps || readsSteps(rule.Spec)
	if in.Self == nil {
		return false
	}
	after := report.Self
	if after.Deleting() && slices.ContainsFunc(after.GetFinalizers(), func(f string) bool { return slices.Contains(rule.Pass.Finalizers, f) }) {
		p.holds = true
	}
	selves[rule] = after
	return !rule.Observes() && after != in.Self && (!object.SameWish(in.Self, after) || !object.Equal(in.Self.Object["status"], after.Object["status"]))
}

func readsSteps(rule *rules.Rule) bool {
	hasStatus := len(rule.Status)+len(rule.Conditions) > 0
	return hasStatus || slices.ContainsFunc(rule.AllSteps, func(s *rules.Step) bool { return s.ReadsSteps })
}

// firstOperation returns the event that a rule with operations would get for an object that exists, without anyone changing it.
func firstOperation(rule *rules.Rule) string {
	for _, timed := range []string{"tick", "snapshot"} {
		if slices.Contains(rule.Operations, timed) {
			return timed
		}
	}
	return "add"
}

var errNotWatched = errors.New("the rule has no such object")

// input returns the input of a rehearsed pass, and its gate. With errNotWatched, it gives them if the rule watches the kind.
func input(rule *revision.Rule, key string, reads *world.Reads) (in pass.Input, rehearsed *gate.Rehearsal, err error) {
	target, isWatched := rule.Target(object.ParseParentKey(key))
	if !isWatched {
		return in, nil, errNotWatched
	}
	// Both revisions get the same text, so that a template with random() differs only where it has changed.
	reads.Random = func() string { return "rehearsal" }
	rehearsed = &gate.Rehearsal{}
	in = pass.Input{Rule: &rule.Pass, Reads: reads, Gate: rehearsed, Memory: &pass.Memory{}, Target: target, Rehearsing: true}
	if rule.Spec.Watch == nil {
		return in, rehearsed, nil
	}
	in.Self, err = reads.One(rule.Pass.Caches, target)
	if in.Self == nil && err == nil {
		err = errNotWatched
	}
	return in, rehearsed, err
}
