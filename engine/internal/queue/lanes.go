package queue

import (
	"sync"
	"sync/atomic"
)

type lane int

const (
	fresh lane = iota
	backlog
)

// backlogShare lets every nth task come from the backlog, so that it never starves.
const backlogShare = 8

// lanes is the storage behind the workqueue. A task waits in one of two lanes, and in
// each the bundles take turns, and so do the namespaces of one bundle.
type lanes struct {
	// mu guards all but the counters. The workqueue's own lock is taken before it.
	mu      sync.Mutex
	order   [2]rotation[*rotation[*line]] // may hold tasks that have moved to the other lane
	waiting map[Task]lane
	urgent  map[Task]bool
	loads   map[Share]load

	unfinished atomic.Int64
	started    atomic.Uint64
}

// load counts the tasks of one share.
type load struct{ waiting, running int }

func newLanes() *lanes {
	return &lanes{waiting: map[Task]lane{}, urgent: map[Task]bool{}, loads: map[Share]load{}}
}

func (l *lanes) hurry(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.urgent[t] = true
}

// takeLane returns the lane that a task has been asked into. The caller holds l.mu.
func (l *lanes) takeLane(t Task) lane {
	if !l.urgent[t] {
		return backlog
	}
	delete(l.urgent, t)
	return fresh
}

func (l *lanes) enter(t Task, in lane) {
	l.waiting[t] = in
	share := t.Share()
	namespaces := l.order[in].member(share.Bundle, func() *rotation[*line] { return &rotation[*line]{} })
	tasks := namespaces.member(share.Namespace, func() *line { return &line{} })
	*tasks = append(*tasks, t)
}

// count changes the load of a task's share. The caller holds l.mu.
func (l *lanes) count(t Task, waiting, running int) {
	share := t.Share()
	next := load{l.loads[share].waiting + waiting, l.loads[share].running + running}
	l.loads[share] = next
	if next == (load{}) {
		delete(l.loads, share)
	}
}

// Len implements workqueue.Queue.
func (l *lanes) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting)
}

// Push implements workqueue.Queue.
func (l *lanes) Push(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unfinished.Add(1)
	l.count(t, 1, 0)
	l.enter(t, l.takeLane(t))
}

// Touch implements workqueue.Queue.
func (l *lanes) Touch(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.takeLane(t) == fresh && l.waiting[t] == backlog {
		l.enter(t, fresh)
	}
}

// Pop implements workqueue.Queue.
func (l *lanes) Pop() Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	from := fresh
	if l.started.Add(1)%backlogShare == 0 {
		from = backlog
	}
	for {
		if l.order[from].empty() {
			from = 1 - from
		}
		t := l.order[from].next()
		if in, waits := l.waiting[t]; waits && in == from {
			delete(l.waiting, t)
			return t
		}
	}
}

// begin and end count a task that has a worker.
func (l *lanes) begin(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(t, -1, 1)
}

func (l *lanes) end(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(t, 0, -1)
	l.unfinished.Add(-1)
}

// starves reports whether some share has tasks that wait, and none that runs.
func (l *lanes) starves() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, load := range l.loads {
		if load.running == 0 {
			return true
		}
	}
	return false
}
