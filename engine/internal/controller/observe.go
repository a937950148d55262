package controller

import (
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// maxPending is how many events of one object may wait before the newest are folded.
const maxPending = 64

// stream is what a rule with operations knows of one object, or of itself if it has no watch.
type stream struct {
	pending []watch.Event // guarded by the runner's mu

	seen *object.Object
	// caches are those that the rule had when it last saw the object.
	caches []*watch.Cache
	// included says that the rule has had the object's add, and no filter has excluded it since.
	included bool
	// sentAsOf is the latest demand of a sink as of the last add, or without a watch the last tick or snapshot.
	sentAsOf uint64

	every    time.Duration
	nextTick time.Time
	// retryAt is when an incomplete snapshot is taken again, and retryDelay how long after the last.
	retryAt    time.Time
	retryDelay time.Duration
}

func (s *stream) push(e watch.Event) {
	last := len(s.pending) - 1
	if len(s.pending) >= maxPending && !s.pending[last].Deleted && !e.Deleted {
		e.Reverted = e.Reverted || s.pending[last].Reverted
		s.pending[last] = e
		return
	}
	s.pending = append(s.pending, e)
}

// observe gives a pass to each waiting event, to a tick that is due, and to what a sink is owed.
func (v *visit) observe() (keep bool) {
	if !v.runner.bundle.config.Outlet.Lease() {
		v.retry = true // the gate would lose the events
		return true
	}
	if takesSnapshots(v.rule.Spec) {
		v.snapshot()
		return true
	}

	s := &v.state.stream
	v.runner.mu.Lock()
	events := s.pending
	s.pending = nil
	v.runner.mu.Unlock()

	passes := 0
	for _, e := range events {
		passes += v.replay(e)
	}
	if v.hasVanished() {
		passes += v.replay(watch.Event{Object: s.seen, Deleted: true})
	}
	if v.rule.Spec.Watch != nil && s.seen == nil {
		v.wakeAt = time.Time{}
		return false
	}

	if v.takeTick() {
		v.event("tick", s.seen, nil)
	} else if passes == 0 {
		v.event("", s.seen, nil) // something that the filters read may have changed
	}
	v.wakeAt = earliest(v.wakeAt, s.nextTick)
	v.resend()
	return true
}

// takeTick reports whether a tick is due, and sets the time of the next.
func (v *visit) takeTick() bool {
	s := &v.state.stream
	if every := v.rule.Settings.Every; s.every != every {
		s.every = every
		s.nextTick = v.now // without a watch there is no add, so the first tick comes at once
		if s.seen != nil {
			s.nextTick = v.now.Add(every)
		}
	}
	if s.every == 0 {
		s.nextTick = time.Time{}
		return false
	}
	if v.now.Before(s.nextTick) {
		return false
	}
	s.nextTick = s.nextTick.Add(s.every)
	if !s.nextTick.After(v.now) {
		s.nextTick = v.now.Add(s.every) // missed ticks are not made up for
	}
	return true
}

// hasVanished reports whether the rule has other caches now, which lack the object. No event will say so.
func (v *visit) hasVanished() bool {
	s := &v.state.stream
	caches := v.rule.Pass.Caches
	if s.seen == nil || slices.Equal(s.caches, caches) {
		return false
	}
	in, isWatched := v.input()
	if !isWatched {
		return false // no pass can be made until its kind is served again
	}
	found, err := in.Reads.One(caches, in.Target)
	if err != nil {
		return false // the cache wakes it when it can be read
	}
	s.caches = caches
	return found == nil
}

// replay turns a watch event into the operations that it stands for, and returns their number.
func (v *visit) replay(e watch.Event) (passes int) {
	s := &v.state.stream
	if s.seen != nil && s.seen.GetUID() != e.Object.GetUID() {
		// The watch missed a deletion, and found another object of that name.
		passes += v.replay(watch.Event{Object: s.seen, Deleted: true})
	}
	old := s.seen
	switch {
	case e.Deleted && old != nil:
		v.event("delete", e.Object, old)
		s.seen = nil
		s.included = false
		v.state.memory = pass.Memory{}
	case e.Deleted, old != nil && repeats(e, old):
		return passes
	case old == nil:
		s.seen = e.Object
		s.caches = v.rule.Pass.Caches
		v.event("add", e.Object, nil)
	default:
		s.seen = e.Object
		v.event("update", e.Object, old)
	}
	return passes + 1
}

// repeats reports whether an event tells of a state that is no newer than one that has been seen.
func repeats(e watch.Event, seen *object.Object) bool {
	if e.Object == seen {
		return true
	}
	return !e.Reverted && e.Object.Version != 0 && e.Object.Version <= seen.Version
}

// event makes the pass of one operation. An object that no filter excludes any longer gets an add instead.
func (v *visit) event(operation string, self, old *object.Object) {
	s := &v.state.stream
	in, isWatched := v.input()
	if !isWatched {
		return
	}
	in.Self = self
	isAdd := !s.included && self != nil && operation != "delete"
	v.active.waitForRoom(v.ctx)
	v.routing = routing{deletion: operation == "delete"}
	report := v.run(in, func(in pass.Input) *pass.Report {
		return pass.Observe(in, pass.Event{Operation: operation, Old: old}, func(e pass.Event) pass.Event {
			if isAdd {
				return pass.Event{Operation: "add"}
			}
			return e
		})
	})
	v.noteLoss(report)
	s.included = report.Included
	if !s.included {
		v.wakeAt = earliest(v.wakeAt, in.Reads.NextWake())
	}
	if isAdd || (self == nil && operation == "tick") {
		s.sentAsOf = v.latestDemand
	}
}

// resend makes the pass that a start of operon would, for the sinks that are owed it.
func (v *visit) resend() {
	s := &v.state.stream
	operation := "add"
	if s.seen == nil {
		operation = "tick"
	}
	owed := v.owed()
	if owed == nil || !s.included || !slices.Contains(v.rule.Spec.Operations, operation) {
		return
	}
	in, isWatched := v.input()
	if !isWatched {
		return
	}
	in.Self = s.seen
	in.Memory = &pass.Memory{} // what the rule remembers is about what the other sinks have got
	v.active.waitForRoom(v.ctx)
	v.routing = routing{only: owed}
	v.noteLoss(v.run(in, observing(pass.Event{Operation: operation})))
	s.sentAsOf = v.latestDemand
}

// observing returns a pass for an event, whatever the filters have said before.
func observing(event pass.Event) func(pass.Input) *pass.Report {
	return func(in pass.Input) *pass.Report {
		return pass.Observe(in, event, func(e pass.Event) pass.Event { return e })
	}
}

// noteLoss tells the rule's sinks if the gate has cut a pass short, since no event has a second pass.
func (v *visit) noteLoss(report *pass.Report) {
	if report.Shut == nil || v.runner.bundle.config.Divert != nil {
		return
	}
	for _, s := range v.sinks(anySink) {
		s.delivery.open().Missed()
	}
}
