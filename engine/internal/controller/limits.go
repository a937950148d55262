package controller

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/queue"
)

// flushDelay is how long the Events and records that a limit has counted may go unsaved.
const flushDelay = 5 * time.Second

// limits are a bundle's. As a task they save what has been counted.
type limits struct {
	bundle *bundle
	counts *gate.Limits
	due    atomic.Bool
}

func newLimits(b *bundle) *limits {
	l := &limits{bundle: b}
	l.counts = gate.NewLimits(b.config.Periods(b.name), l.flushSoon)
	return l
}

func (l *limits) flushSoon() {
	if !l.due.Swap(true) {
		l.bundle.controller.Schedule(l, l.bundle.config.Clock.Now().Add(flushDelay))
	}
}

// Share implements queue.Task.
func (l *limits) Share() queue.Share { return l.bundle.Share() }

// Run implements queue.Task.
func (l *limits) Run(ctx context.Context, w *queue.Worker) {
	l.due.Store(false)
	w.Release(func() { l.flush(ctx) })
}

func (l *limits) flush(ctx context.Context) {
	b := l.bundle
	if b.assigned.Load() == nil || !b.config.Outlet.Lease() {
		return
	}
	if err := l.counts.Flush(ctx, b.config.Clock.Now()); err != nil {
		b.log.Warn("cannot save what the limits have counted; trying again", zap.Error(err))
		l.flushSoon()
	}
}
