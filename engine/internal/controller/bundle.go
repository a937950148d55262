package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/admit"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// bundle is one name's succession of revisions. As a task it swaps in a new
// activation whenever the assignment, the settings or discovery have changed.
type bundle struct {
	controller    *Controller
	config        *Config
	name          string
	log           *zap.Logger
	pendingWrites *admit.Pending
	limits        *limits
	line          *line
	overlays      overlayTally
	demands       demands

	assigned atomic.Pointer[Assignment]
	active   atomic.Pointer[activation]
	tried    atomic.Pointer[attempt]

	// The rest belongs to the task.
	reader *watch.Reader
	retry  backoff
	book   *book
	// draining are the runners that have been stopped, and may still have a pass under way.
	draining []*runner
	// hasAdmission says that some revision has had an Admission.
	hasAdmission bool
}

// attempt is how the last try to activate an assignment ended.
type attempt struct {
	assignment *Assignment
	err        error
}

func newBundle(c *Controller, name string) *bundle {
	b := &bundle{controller: c, config: &c.config, name: name, log: c.config.Log.With(zap.String("bundle", name)), pendingWrites: admit.NewPending()}
	b.reader = watch.NewReader(b.wake)
	b.book = &book{bundle: b}
	b.limits = newLimits(b)
	b.line = newLine(b)
	return b
}

func (b *bundle) wake() { b.controller.Wake(b) }

// Share implements queue.Task.
func (b *bundle) Share() queue.Share { return queue.Share{Bundle: b.name} }

// Run implements queue.Task.
func (b *bundle) Run(ctx context.Context, w *queue.Worker) {
	w.Release(func() {
		if assignment := b.assigned.Load(); assignment != nil {
			b.try(ctx, assignment)
			return
		}
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		if b.hasAdmission {
			b.config.Hooks.Forget(b.name)
		}
		b.stop(ctx)
	})
}

func (b *bundle) try(ctx context.Context, assignment *Assignment) {
	wakeAt, err := b.activate(ctx, assignment)
	b.reader.EndRound()
	b.controller.Schedule(b, earliest(wakeAt, b.retry.next(b.config.Clock.Now(), err != nil)))
	last := b.tried.Swap(&attempt{assignment, err})
	b.config.Changed(b.name)
	if err == nil || ctx.Err() != nil || (last != nil && last.err != nil && last.err.Error() == err.Error()) {
		return
	}
	b.log.Error("the bundle does not run as written", zap.Error(err))
	b.controller.Tell(ctx, b.name, plan.Event{Warning: true, Reason: "BundleFailed", Message: err.Error()})
}

// activate takes an assignment through three acts. It prepares the revisions, which writes nothing; it
// enters them in the ledger and runs them; and once no rollout is under way, it retires the rules that are gone.
// After an error in one rule's settings the others go on; after any other the last activation stays.
func (b *bundle) activate(ctx context.Context, assignment *Assignment) (wakeAt time.Time, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v", p)
			b.log.Error("activation panicked", zap.Any("panic", p), zap.Stack("stack"))
		}
	}()
	old := b.active.Load()
	next, err := b.prepare(ctx, assignment, old)
	if err == nil && assignment.Rules {
		err = b.book.enter(ctx, next)
	}
	if err != nil {
		// The settings that it read must stay watched, to learn when they are mended.
		watch.Hold(b.reader, next, func() (*activation, func()) { return next, next.release })
		return time.Time{}, err
	}

	if assignment.Rules {
		b.line.lead(b.config.Clock.Now())
	}
	b.active.Store(next)
	b.start(next, old)
	if old != nil {
		old.close(ctx, next)
	}
	if old == nil || old.stable.Bundle != next.stable.Bundle {
		b.log.Info("bundle is running", zap.String("revision", next.stable.Bundle.Revision))
	}

	errs := []error{b.retire(ctx, next)}
	for _, r := range next.revisions() {
		errs = append(errs, r.Problems...)
		wakeAt = earliest(wakeAt, r.Reads.NextWake())
	}
	return wakeAt, errors.Join(errs...)
}

// finalize runs the finalize steps of the rules without watch, on a clean stop.
func (b *bundle) finalize(ctx context.Context) {
	if active := b.active.Load(); active != nil {
		for _, r := range active.runners {
			r.finalize(ctx)
		}
	}
}

func (b *bundle) stop(ctx context.Context) {
	if old := b.active.Swap(nil); old != nil {
		for _, r := range old.runners {
			r.stop()
		}
		old.close(ctx, &activation{})
	}
	b.book.close()
	b.reader.Close()
	b.tried.Store(nil)
	b.controller.Schedule(b, time.Time{})
}
