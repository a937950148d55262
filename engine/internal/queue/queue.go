// Package queue runs tasks on a bounded number of workers, which it shares fairly between bundles
// and namespaces. A task never runs twice at once, and one that is added while it runs is run again.
package queue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Task is a comparable value that knows its work.
type Task interface {
	Run(ctx context.Context, w *Worker)
	// Share says whose work it is. It never changes.
	Share() Share
}

// Share is a party to the workers.
type Share struct{ Bundle, Namespace string }

const (
	// maxReleased bounds the tasks that wait on something slow without holding a worker.
	maxReleased = 1024
	// timeSlice is how long a task may keep its worker from a share that has none.
	timeSlice = time.Second
)

// Queue holds tasks in two lanes, so that a fresh event overtakes the backlog of a start or a reload.
type Queue struct {
	tasks workqueue.TypedInterface[Task]
	lanes *lanes
	// lockstep is nil, unless it is that which lets the tasks in.
	lockstep *Lockstep
	// workers and released each hold a token for a task that is in that state.
	workers, released chan struct{}
	// progress is when a task last began or got on.
	progress atomic.Pointer[time.Time]
	// awaitsWorker says that a task could start, if it had a worker.
	awaitsWorker atomic.Bool
}

// New returns a queue with that many workers. lockstep may be nil.
func New(workers int, lockstep *Lockstep) *Queue {
	l := newLanes()
	return &Queue{
		tasks: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Task]{Queue: l}),
		lanes: l, lockstep: lockstep, workers: make(chan struct{}, workers), released: make(chan struct{}, maxReleased),
	}
}

// Add asks for a task to run soon.
func (q *Queue) Add(t Task) {
	q.lanes.hurry(t)
	q.AddBacklog(t)
}

// AddBacklog asks for a task to run when nothing is more urgent.
func (q *Queue) AddBacklog(t Task) {
	if q.lockstep != nil {
		q.lockstep.keep(q, t)
		return
	}
	q.tasks.Add(t)
}

// Len returns the number of tasks that wait.
func (q *Queue) Len() int { return q.tasks.Len() }

// Activity reports whether a task waits or runs, and how many have been started.
func (q *Queue) Activity() (busy bool, started uint64) {
	return q.lanes.unfinished.Load() > 0, q.lanes.started.Load()
}

// Stalled returns for how long every worker has stood still while a task waits for one.
func (q *Queue) Stalled() time.Duration {
	last := q.progress.Load()
	if last == nil || !q.awaitsWorker.Load() {
		return 0
	}
	return time.Since(*last)
}

func (q *Queue) noteProgress() time.Time {
	now := time.Now()
	q.progress.Store(&now)
	return now
}

// Run works until stop ends, and then waits for the running tasks, which get work as their context.
func (q *Queue) Run(stop, work context.Context) {
	context.AfterFunc(stop, q.tasks.ShutDown)
	var running sync.WaitGroup
	defer running.Wait()
	idle := make(chan Task)
	defer close(idle)
	for {
		t, shutDown := q.next()
		if shutDown || stop.Err() != nil {
			<-q.workers
			return
		}
		q.lanes.begin(t)
		select {
		case idle <- t:
		default:
			running.Go(func() { q.work(work, t, idle) })
		}
	}
}

// next waits for a task and a worker. Where there is a choice of tasks, it is made when the worker is free.
func (q *Queue) next() (t Task, shutDown bool) {
	takeWorker := func() {
		q.awaitsWorker.Store(true)
		q.workers <- struct{}{}
		q.awaitsWorker.Store(false)
	}
	if q.tasks.Len() > 0 {
		takeWorker()
		return q.tasks.Get()
	}
	t, shutDown = q.tasks.Get()
	takeWorker()
	return t, shutDown
}

// work runs a task, and then any that come soon after, since evaluation needs a stack that is costly to grow.
func (q *Queue) work(ctx context.Context, t Task, more <-chan Task) {
	for t != nil {
		t.Run(ctx, &Worker{queue: q, since: q.noteProgress()})
		q.tasks.Done(t)
		q.lanes.end(t)
		<-q.workers
		select {
		case t = <-more:
		case <-time.After(time.Second):
			return
		}
	}
}

// Worker is a running task's hold on one of the queue's workers. A nil Worker holds none.
type Worker struct {
	queue    *Queue
	since    time.Time // when the task got it
	released bool
	// isAwaited, if set, tells whether tasks that hold workers may be waiting for this one.
	isAwaited func() bool
}

// KeepWhile has the task keep its worker while others may be waiting for it, since it might never get one back from them.
func (w *Worker) KeepWhile(isAwaited func() bool) {
	if w != nil {
		w.isAwaited = isAwaited
	}
}

// Release runs something that may wait long, such as a request to another cluster, while other tasks use the worker.
func (w *Worker) Release(wait func()) {
	if w == nil || w.released || (w.isAwaited != nil && w.isAwaited()) {
		wait()
		return
	}
	q := w.queue
	select {
	case q.released <- struct{}{}:
		w.released = true
		<-q.workers
		defer func() {
			q.workers <- struct{}{}
			<-q.released
			w.released = false
			w.since = q.noteProgress()
		}()
	default:
	}
	wait()
}

// Progress says that the task has got on. If it has had its time, it lets a share go first that has no worker.
func (w *Worker) Progress() {
	if w == nil || w.released {
		return
	}
	now := w.queue.noteProgress()
	if now.Sub(w.since) < timeSlice {
		return
	}
	w.since = now
	if w.queue.lanes.starves() {
		w.Release(func() {})
	}
}
