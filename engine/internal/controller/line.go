package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// turnsPerRound is how many passes an object may have while another waits for its first. With one, an object that has
// just been turned down would lose to a later one what comes free a moment after. With no bound it could starve the rest.
const turnsPerRound = 3

// line gives the objects of a bundle's serial rules their passes one at a time. It is a task, and a task never runs twice at once.
type line struct {
	bundle *bundle

	mu sync.Mutex // guards arrived; it is taken before the queue's
	// arrived are the objects that have been woken, and have no place yet.
	arrived map[task]struct{}

	// inheritedUntil is until when a write of the last leader may come to be stored, or nil if there was none.
	inheritedUntil atomic.Pointer[time.Time]

	// The rest belongs to the task.
	waiting map[task]struct{}
	// due are those of them that have a turn left in this round, and spent the others, each in order.
	due, spent []place
	// turns counts the passes of this round.
	turns map[task]int
	// caughtUp says that the caches have shown all that an earlier process wrote.
	caughtUp bool
	fence    fenceState
	doubts   doubts
}

// place is where an object stands in line.
type place struct {
	task     task
	priority int
	created  time.Time
	key      string
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(other.priority, p.priority), p.created.Compare(other.created), cmp.Compare(p.key, other.key))
}

func newLine(b *bundle) *line {
	return &line{bundle: b, arrived: map[task]struct{}{}, waiting: map[task]struct{}{}, turns: map[task]int{}}
}

// join has an object wait for its turn.
func (l *line) join(t task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.arrived[t] = struct{}{}
	l.bundle.controller.Wake(l)
}

// Share implements queue.Task. It is the line's own, so that the passes which each decision wakes do not hold up the next.
func (l *line) Share() queue.Share { return queue.Share{Bundle: l.bundle.name, Namespace: "(line)"} }

// Run implements queue.Task. It gives one object its turn.
func (l *line) Run(ctx context.Context, w *queue.Worker) {
	// Finding places takes a moment, in which the rest of those that one event wakes arrive. So it looks twice.
	l.placeArrivals(ctx)
	l.placeArrivals(ctx)
	if len(l.waiting) == 0 {
		return
	}
	t := l.next()
	t.runner.visit(ctx, w, t, l.takeTurn)
	if len(l.waiting) == 0 {
		clear(l.turns)
		return
	}
	l.bundle.controller.Wake(l)
}

func (l *line) placeArrivals(ctx context.Context) {
	l.mu.Lock()
	arrived := slices.Collect(maps.Keys(l.arrived))
	clear(l.arrived)
	l.mu.Unlock()
	for _, t := range arrived {
		if _, waits := l.waiting[t]; waits {
			continue
		}
		l.waiting[t] = struct{}{}
		row := &l.due
		if l.turns[t] >= turnsPerRound {
			row = &l.spent
		}
		at := l.placeOf(ctx, t)
		i, _ := slices.BinarySearchFunc(*row, at, place.compare)
		*row = slices.Insert(*row, i, at)
	}
}

// placeOf returns a place with no priority for an object that cannot be read. Its visit finds out why.
func (l *line) placeOf(ctx context.Context, t task) place {
	at := place{task: t, key: object.ParentKey(t.parent())}
	active := l.bundle.active.Load()
	if active == nil {
		return at
	}
	rule := active.ruleFor(t.runner, at.key)
	if rule == nil || rule.Departs || rule.Revision.Binding.Filling() != nil {
		return at
	}
	target, isWatched := rule.Target(t.parent())
	if !isWatched {
		return at
	}
	reader := watch.NewReader(func() {})
	defer reader.Close()
	reads := rule.Revision.Binding.Reads(ctx, reader, nil, l.bundle.config.Clock.Now())
	reads.Unrecorded()
	self, err := reads.One(rule.Pass.Caches, target)
	if err != nil || self == nil {
		return at
	}
	at.created = self.GetCreationTimestamp().Time
	eval := plan.ForRule(rule.Revision.Bundle, reads, rule.Spec, self.Data())
	defer eval.Close()
	at.priority, err = eval.Priority()
	if err != nil {
		t.runner.log.Warn("the priority counts as 0: "+eval.Message(err), zap.Stringer("object", t.parent()))
	}
	return at
}

// next takes the first object out of the line that has a turn left in this round, or else begins a round. Some object must wait.
func (l *line) next() task {
	if len(l.due) == 0 {
		clear(l.turns)
		l.due, l.spent = l.spent, nil
	}
	first := l.due[0].task
	l.due = l.due[1:]
	delete(l.waiting, first)
	l.turns[first]++
	return first
}

// notice is an Event of a pass in line. It is a task, so that the line need not wait for it to be written.
type notice struct {
	of    task
	event gate.Event
}

// Share implements queue.Task.
func (n notice) Share() queue.Share { return n.of.Share() }

func (n notice) String() string { return n.of.String() + " " + n.event.Reason + " " + n.event.Message }

// Run implements queue.Task.
func (n notice) Run(ctx context.Context, _ *queue.Worker) {
	n.of.runner.bundle.controller.recorder.Record(ctx, n.event)
}

func (l *line) takeTurn(v *visit) (keep bool) {
	if err := l.catchUp(v); err != nil {
		if v.ctx.Err() == nil {
			v.runner.log.Warn("cannot catch up with the server; serial rules wait", zap.Error(err))
		}
		v.retry = true
		return true
	}
	keep = v.converge()
	if l.fence == fenceCalledFor {
		// The pass was ended for no fault of its own, so the object keeps its turn.
		l.turns[v.task]--
		l.join(v.task)
	}
	return keep
}

// catchUp makes sure that a pass sees the writes of all before it. Those that got their reply are laid over the caches already.
func (l *line) catchUp(v *visit) error {
	reads := v.rule.Revision.Binding.Reads(v.ctx, v.state.reader, v.worker, v.now)
	if !l.caughtUp {
		if err := reads.CatchUp(writtenInLine(v.rule.Revision.Bundle)); err != nil {
			return err
		}
		l.caughtUp = true
		if l.mayInherit(v.now) {
			l.fence = fenceOwed
		}
	}
	if l.fence == fenceCalledFor {
		touches, err := l.planFence(v, reads)
		if err != nil {
			return err
		}
		// In this order, a late write either shows in the sources or makes its object's touch conflict.
		if err := reads.CatchUp(writtenInLine(v.rule.Revision.Bundle)); err != nil {
			return err
		}
		l.doubts = append(l.doubts, touches...)
		l.fence = fenceNeedless
	}
	return l.doubts.resolve(reads)
}

func writtenInLine(b *rules.Bundle) (kinds []rules.Kind) {
	for _, r := range b.Rules {
		if r.Serial {
			kinds = append(kinds, r.Watch.Kind)
			for _, s := range r.AllSteps {
				kinds = append(kinds, s.Kinds...)
			}
		}
	}
	return kinds
}
