package controller

import (
	"context"
	"time"

	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/retire"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// sweepRetry is how soon a sweep that has failed is made again.
const sweepRetry = 10 * time.Second

// sweep is the task that gives a pass to each object which left a rule's selection while nothing watched, and still has its finalizer.
type sweep struct{ runner *runner }

// Share implements queue.Task.
func (s sweep) Share() queue.Share { return s.runner.bundle.Share() }

func (s sweep) String() string { return s.runner.key.rule }

// Run implements queue.Task.
func (s sweep) Run(ctx context.Context, w *queue.Worker) {
	r := s.runner
	b := r.bundle
	active := b.active.Load()
	if active == nil || active.runners[r.key] != r || active.next != nil || active.assignment.Paused {
		return // the assignment that follows asks for it again
	}
	rule := active.versions[r.key].stable
	now := b.config.Clock.Now()
	w.Release(func() {
		reader := watch.NewReader(func() {})
		defer reader.Close()
		strays, err := retire.Strays(ctx, &rule.Pass, rule.Revision.Binding.Reads(ctx, reader, nil, now))
		for _, stray := range strays {
			r.queue.AddBacklog(r.taskFor(stray))
		}
		if err != nil {
			b.controller.Schedule(s, now.Add(sweepRetry))
		}
	})
}
