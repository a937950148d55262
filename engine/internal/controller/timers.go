package controller

import (
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/queue"
)

// timers keeps at most one timer for each task.
type timers struct {
	clock clock.WithDelayedExecution

	mu  sync.Mutex // guards set
	set map[queue.Task]timer
}

type timer struct {
	clock.Timer
	at time.Time
}

func newTimers(clock clock.WithDelayedExecution) *timers {
	return &timers{clock: clock, set: map[queue.Task]timer{}}
}

// wake adds a task to a queue at a time, in place of any earlier request. A zero time only cancels.
func (t *timers) wake(q *queue.Queue, task queue.Task, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, ok := t.set[task]; ok {
		old.Stop()
		delete(t.set, task)
	}
	if at.IsZero() {
		return
	}
	if wait := at.Sub(t.clock.Now()); wait <= 0 {
		q.Add(task)
	} else {
		t.set[task] = timer{t.clock.AfterFunc(wait, func() { q.Add(task) }), at}
	}
}

func (t *timers) next() (next time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.clock.Now()
	for _, timer := range t.set {
		if timer.at.After(now) {
			next = earliest(next, timer.at)
		}
	}
	return next
}

func (t *timers) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, timer := range t.set {
		timer.Stop()
	}
	clear(t.set)
}

// earliest takes a zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// backoff spaces retries by how long the trouble has lasted, so passes that events cause meanwhile do not lengthen it.
type backoff struct{ since time.Time }

const (
	shortestRetry = 200 * time.Millisecond
	longestRetry  = 2 * time.Minute
)

// next returns the time of the next try, or zero if none is needed.
func (b *backoff) next(now time.Time, needed bool) time.Time {
	if !needed {
		b.since = time.Time{}
		return time.Time{}
	}
	if b.since.IsZero() {
		b.since = now
	}
	return now.Add(min(max(now.Sub(b.since)/2, shortestRetry), longestRetry))
}
