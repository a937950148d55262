package controller

import (
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// maxPending is how many events of one object may wait before the newest are folded.
const maxPending = 64

// stream is what a rule with operations knows of one object.
type stream struct {
	pending []watch.Event // guarded by the runner's mu

	seen *object.Object
	// included says that the rule has had the object's add, and no filter has excluded it since.
	included bool
	every    time.Duration
	nextTick time.Time
}

func (s *stream) push(e watch.Event) {
	last := len(s.pending) - 1
	if len(s.pending) >= maxPending && !s.pending[last].Deleted && !e.Deleted {
		s.pending[last] = e
		return
	}
	s.pending = append(s.pending, e)
}

// observe gives each waiting event, and a tick that is due, its pass.
func (v *visit) observe() (keep bool) {
	s := &v.state.stream
	v.runner.mu.Lock()
	events := s.pending
	s.pending = nil
	v.runner.mu.Unlock()

	passes := 0
	for _, e := range events {
		passes += v.replay(e)
	}
	if v.rule.Spec.Watch != nil && s.seen == nil {
		v.wakeAt = time.Time{}
		return false
	}

	if every := v.rule.Settings.Every; s.every != every {
		s.every = every
		s.nextTick = v.now // without a watch there is no add, so the first tick comes at once
		if s.seen != nil {
			s.nextTick = v.now.Add(every)
		}
	}
	if s.every > 0 && !v.now.Before(s.nextTick) {
		s.nextTick = s.nextTick.Add(s.every)
		if !s.nextTick.After(v.now) {
			s.nextTick = v.now.Add(s.every) // missed ticks are not made up for
		}
		v.event("tick", s.seen, nil)
	} else if passes == 0 {
		v.event("", s.seen, nil) // something that the filters read may have changed
	}
	if s.every > 0 {
		v.wakeAt = earliest(v.wakeAt, s.nextTick)
	}
	return true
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
	case e.Deleted, old != nil && e.Object.Version != 0 && e.Object.Version <= old.Version:
		return passes // a repeat
	case old == nil:
		s.seen = e.Object
		v.event("add", e.Object, nil)
	default:
		s.seen = e.Object
		v.event("update", e.Object, old)
	}
	return passes + 1
}

func (v *visit) event(operation string, self, old *object.Object) {
	s := &v.state.stream
	in, isWatched := v.input()
	if !isWatched {
		return
	}
	in.Self = self
	v.active.waitForRoom(v.ctx)
	report := v.run(in, func(in pass.Input) *pass.Report {
		return pass.Observe(in, pass.Event{Operation: operation, Old: old}, func(e pass.Event) pass.Event {
			if !s.included && self != nil && operation != "delete" {
				return pass.Event{Operation: "add"}
			}
			return e
		})
	})
	s.included = report.Included
	if !s.included {
		v.wakeAt = earliest(v.wakeAt, in.Reads.NextWake())
	}
}
