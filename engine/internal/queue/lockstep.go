package queue

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Lockstep keeps the tasks of some queues back, and lets one through for each Step. The tasks that
// were added between two steps go by their names, so the order is the same however goroutines are scheduled.
// The zero value is usable.
type Lockstep struct {
	mu sync.Mutex // guards the rest
	// arrived have been added since the last step, and waiting before it.
	arrived, waiting []turn
	isKept           map[turn]bool
}

type turn struct {
	queue *Queue
	task  Task
	name  string
}

func (l *Lockstep) keep(q *Queue, t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isKept == nil {
		l.isKept = map[turn]bool{}
	}
	if next := (turn{q, t, nameOf(t)}); !l.isKept[next] {
		l.isKept[next] = true
		l.arrived = append(l.arrived, next)
	}
}

// nameOf tells a task from all others. A type of which one share has several must be a fmt.Stringer.
func nameOf(t Task) string {
	name := fmt.Sprintf("%v %T", t.Share(), t)
	if named, ok := t.(fmt.Stringer); ok {
		return name + " " + named.String()
	}
	return name
}

// Step gives the next task to its queue, and reports whether there was one.
func (l *Lockstep) Step() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.SortFunc(l.arrived, func(a, b turn) int { return strings.Compare(a.name, b.name) })
	l.waiting = append(l.waiting, l.arrived...)
	l.arrived = nil
	if len(l.waiting) == 0 {
		return false
	}
	next := l.waiting[0]
	l.waiting = l.waiting[1:]
	delete(l.isKept, next)
	next.queue.tasks.Add(next.task)
	return true
}
