package controller

import (
	"context"
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// outcome is what others need to know of an object's last pass. It is not changed. nil says that there is nothing to tell.
type outcome struct {
	failures []pass.Failure
	// waiting and unsettled are messages, if the object is in those states.
	waiting, unsettled string
	// under is set during a rollout, to the revision that the pass has run to its end, and then troubles are the report's.
	under    *rules.Bundle
	troubles []string
}

func (v *visit) outcomeOf(in pass.Input, report *pass.Report) *outcome {
	o := outcome{failures: report.Failures, waiting: report.Waiting}
	if in.InRollout && (!report.Retry || report.Failed()) {
		o.under = v.rule.Revision.Bundle
		o.troubles = report.Troubles
	}
	if len(o.failures) == 0 && o.waiting == "" && o.under == nil {
		return nil
	}
	return new(o)
}

func (r *runner) setOutcome(s *state, next *outcome) {
	if last := s.outcome.Swap(next); !last.same(next) {
		r.bundle.config.Changed(r.bundle.name)
	}
}

func (o *outcome) same(other *outcome) bool {
	if o == nil || other == nil {
		return o == other
	}
	return o.waiting == other.waiting && o.unsettled == other.unsettled && o.under == other.under &&
		slices.Equal(o.failures, other.failures) && slices.Equal(o.troubles, other.troubles)
}

// failure says why the object fails, or is "".
func (o *outcome) failure() string {
	if len(o.failures) > 0 {
		return o.failures[0].Message
	}
	return o.unsettled
}

func (t task) describe(message string) string {
	if t.name == "" {
		return message
	}
	return t.parent().String() + ": " + message
}

// eachOutcome visits the outcomes of a bundle's objects, under their runner's lock.
func (b *bundle) eachOutcome(visit func(task, *outcome)) {
	if active := b.active.Load(); active != nil {
		for _, key := range active.order {
			active.runners[key].eachOutcome(visit)
		}
	}
}

func (r *runner) eachOutcome(visit func(task, *outcome)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t, s := range r.objects {
		if o := s.outcome.Load(); o != nil {
			visit(t, o)
		}
	}
}

// Summary is how a bundle's objects fare. One that fails does not count as waiting too.
type Summary struct {
	Failing, Waiting rollout.Findings
	// Unpicked are the overlays that have seen children, and picked none.
	Unpicked []string
	// Err says why the bundle does not run as it was assigned.
	Err error
}

// Summary says how a bundle's objects fare.
func (c *Controller) Summary(name string) (s Summary) {
	b := c.bundle(name)
	if b == nil {
		return s
	}
	if tried := b.tried.Load(); tried != nil {
		s.Err = tried.err
	}
	if active := b.active.Load(); active != nil {
		s.Unpicked = b.overlays.unpicked(active.stable.Bundle.Revision)
	}
	failing := map[task]string{}
	waiting := map[task]string{}
	b.eachOutcome(func(t task, o *outcome) {
		if t.name != "" {
			t.runner = nil // an object counts once, however many rules watch it
		}
		if message := o.failure(); message != "" {
			failing[t] = message
		} else if o.waiting != "" {
			waiting[t] = o.waiting
		}
	})
	maps.DeleteFunc(waiting, func(t task, _ string) bool { return failing[t] != "" })
	s.Failing = findingsOf(failing)
	s.Waiting = findingsOf(waiting)
	return s
}

func findingsOf(messages map[task]string) (f rollout.Findings) {
	var lines []string
	for t, message := range messages {
		lines = append(lines, t.describe(message))
	}
	slices.Sort(lines)
	for _, line := range lines {
		f.Add(func() string { return line })
	}
	return f
}

// IsCatchingUp reports whether a bundle's objects may be still to have their first pass under its assignment.
func (c *Controller) IsCatchingUp(name string) bool {
	b := c.bundle(name)
	if b == nil {
		return false
	}
	tried := b.tried.Load()
	if tried == nil || !tried.assignment.same(b.assigned.Load()) {
		return true
	}
	active := b.active.Load()
	return c.converging.Len() > 0 || (active != nil && active.stable.Binding.Filling() != nil)
}

// EachFailure visits what fails for a bundle's objects, as the troubles of a rollout name it.
func (c *Controller) EachFailure(name string, visit func(parent, trouble string)) {
	if b := c.bundle(name); b != nil {
		b.eachOutcome(func(t task, o *outcome) {
			for _, failure := range o.failures {
				visit(object.ParentKey(t.parent()), failure.Trouble())
			}
		})
	}
}

// Awaited names something that the wave under way waits for, or is "" if its parents are healthy under the next revision.
func (c *Controller) Awaited(ctx context.Context, name string, inWave func(parent string) bool, excused func(parent, trouble string) bool) string {
	const notStarted = "the revision has not started"
	b := c.bundle(name)
	if b == nil {
		return notStarted
	}
	active := b.active.Load()
	if active == nil || active.next == nil || !active.assignment.same(b.assigned.Load()) {
		return notStarted
	}
	reader := watch.NewReader(func() {})
	defer reader.Close()
	reads := active.next.Binding.Reads(ctx, reader, nil, c.config.Clock.Now())
	reads.Unrecorded()

	var awaited []string
	for _, rule := range active.next.AllRules() {
		if rule.Observes() {
			continue
		}
		r := active.runners[keyOf(rule)]
		err := rule.Parents(reads, func(key string, _ *object.Object) {
			if !inWave(key) {
				return
			}
			t := r.taskFor(object.ParseParentKey(key))
			if message := r.outcomeFor(t).awaited(active.next.Bundle, func(trouble string) bool { return excused(key, trouble) }); message != "" {
				awaited = append(awaited, t.describe(message))
			}
		})
		if err != nil {
			return err.Error()
		}
	}
	if len(awaited) == 0 {
		return ""
	}
	return slices.Min(awaited)
}

func (r *runner) outcomeFor(t task) *outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.objects[t]; s != nil {
		return s.outcome.Load()
	}
	return nil
}

// awaited says what keeps an object from being healthy under a revision, or is "".
func (o *outcome) awaited(under *rules.Bundle, excused func(trouble string) bool) string {
	if o == nil || o.under != under {
		return "it is still to have its pass"
	}
	for _, failure := range o.failures {
		if !excused(failure.Trouble()) {
			return failure.Message
		}
	}
	for _, trouble := range o.troubles {
		switch {
		case excused(trouble):
		case trouble == pass.ReadyTrouble:
			return "its Ready condition is not true"
		default:
			return trouble + " is not ready"
		}
	}
	return o.unsettled
}
