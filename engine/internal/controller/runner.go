package controller

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// runner gives the objects of one rule their passes, across revisions.
type runner struct {
	bundle *bundle
	key    runnerKey
	log    *zap.Logger
	queue  *queue.Queue
	meters passMeters
	// countWrite is told the verb of each write request.
	countWrite func(verb string)

	unwatch []func() // belongs to the bundle's task

	mu      sync.Mutex // guards the rest, and the fields of a state that say so
	objects map[task]*state
	// running counts the tasks under way. Once the runner is stopped, no more begin.
	running int
	stopped bool
}

// task is one object of a rule. The parent has no APIVersion, and is zero in a rule without watch.
type task struct {
	runner                *runner
	kind, namespace, name string
}

func (t task) parent() object.Ref {
	return object.Ref{Kind: t.kind, Namespace: t.namespace, Name: t.name}
}

func (r *runner) taskFor(parent object.Ref) task {
	return task{r, parent.Kind, parent.Namespace, parent.Name}
}

// state is what an object keeps between passes. It belongs to the object's task, unless a field says otherwise.
type state struct {
	reader   *watch.Reader
	memory   pass.Memory
	doubts   doubts
	retry    backoff
	streak   *streak
	interval *interval
	stream   stream // of a rule with operations

	// outcome is for anyone to read.
	outcome atomic.Pointer[outcome]
	// busy says that the task is under way. It and orphaned are guarded by the runner's mu.
	busy bool
	// orphaned is an object of the name that an event has shown to be deleted so that its dependents stay.
	orphaned types.UID
}

func newRunner(b *bundle, key runnerKey) *runner {
	r := &runner{
		bundle: b, key: key, log: b.log.With(zap.String("rule", key.rule)), queue: b.controller.converging, objects: map[task]*state{},
		meters: b.config.Metrics.passMeters(b.name, key.rule), countWrite: b.config.Metrics.countWrites(b.name, key.rule),
	}
	if key.observes {
		r.queue = b.controller.observing
	}
	return r
}

func cachesOf(v versions, of func(*revision.Rule) []*watch.Cache) (caches []*watch.Cache) {
	for _, rule := range v.all() {
		for _, c := range of(rule) {
			if !slices.Contains(caches, c) {
				caches = append(caches, c)
			}
		}
	}
	return caches
}

func parentCaches(rule *revision.Rule) []*watch.Cache { return rule.Pass.Caches }

// update points the runner at the rule's next versions. reassigned says that the bundle's assignment has changed.
func (r *runner) update(old, next versions, reassigned bool) {
	parents := cachesOf(next, parentCaches)
	children := cachesOf(next, (*revision.Rule).ChildCaches)
	retargeted := len(old.all()) == 0 || !slices.Equal(cachesOf(old, parentCaches), parents)
	// A new watch tells of every object, also of those for which the rule has just begun to run.
	if retargeted || (reassigned && !r.key.observes) || !slices.Equal(cachesOf(old, (*revision.Rule).ChildCaches), children) {
		r.stopWatching()
		for _, c := range parents {
			r.unwatch = append(r.unwatch, c.Handle(r.notice))
		}
		for _, c := range children {
			r.unwatch = append(r.unwatch, c.Handle(r.noticeChild))
		}
	}
	if !retargeted && !reassigned && slices.EqualFunc(old.all(), next.all(), readsTheSame) {
		return
	}
	if next.all()[0].Spec.Watch == nil {
		r.queue.Add(task{runner: r})
		return
	}
	if !r.key.observes && (retargeted || reassigned) {
		r.queue.AddBacklog(sweep{r})
	}
	r.visitAll()
}

// visitAll has every object that the runner knows visited, after fresh events.
func (r *runner) visitAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t := range r.objects {
		r.wakeInBacklog(t)
	}
}

// wake has an object visited soon. One of a serial rule goes straight to the line, which has an order of its own.
func (r *runner) wake(t task) {
	if r.key.serial {
		r.bundle.line.join(t)
		return
	}
	r.queue.Add(t)
}

// wakeInBacklog has an object visited when nothing is more urgent.
func (r *runner) wakeInBacklog(t task) {
	if r.key.serial {
		r.bundle.line.join(t)
		return
	}
	r.queue.AddBacklog(t)
}

func readsTheSame(a, b *revision.Rule) bool {
	return a.Settings.Every == b.Settings.Every && a.Revision.Binding.Same(b.Revision.Binding)
}

func (r *runner) notice(e watch.Event) {
	t := task{r, e.Object.GetKind(), e.Object.GetNamespace(), e.Object.GetName()}
	if r.key.observes {
		r.mu.Lock()
		r.stateOf(t).stream.push(e)
		r.mu.Unlock()
	} else if e.Object.Orphaning() {
		// The garbage collector may be done, and the object gone, before it has its pass.
		r.mu.Lock()
		r.stateOf(t).orphaned = e.Object.GetUID()
		r.mu.Unlock()
	}
	if e.Backlog {
		r.wakeInBacklog(t)
	} else {
		r.wake(t)
	}
}

// noticeChild gives a pass to a parent that a claim names and the runner does not know. It
// may have gone while operon was down, or before the watch told of a write whose reply was lost.
func (r *runner) noticeChild(e watch.Event) {
	for _, c := range e.Object.UncheckedClaims() {
		isCollected := c.Owned && !c.Shared
		if e.Deleted || c.Keep || isCollected || c.Parent == "" || c.Bundle() != r.bundle.name {
			continue
		}
		parent := r.taskFor(object.ParseParentKey(c.Parent))
		r.mu.Lock()
		isKnown := r.objects[parent] != nil
		r.mu.Unlock()
		if !isKnown && r.key.kind.Covers(parent.kind) && r.bundle.config.World.Covers(parent.namespace) {
			r.queue.AddBacklog(parent)
		}
	}
}

// stateOf returns an object's state. The caller holds r.mu.
func (r *runner) stateOf(t task) *state {
	s := r.objects[t]
	if s == nil {
		s = &state{reader: watch.NewReader(func() { r.wake(t) })}
		r.objects[t] = s
	}
	return s
}

// enter begins a task, and returns its state, or nil if the runner is stopped.
func (r *runner) enter(t task) (s *state, orphaned types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return nil, ""
	}
	r.running++
	s = r.stateOf(t)
	s.busy = true
	return s, s.orphaned
}

// leave ends a task. Its state is forgotten unless it is to be kept, or an event has come for it meanwhile.
func (r *runner) leave(t task, s *state, orphaned types.UID, keep bool) {
	r.mu.Lock()
	s.busy = false
	r.running--
	hasNews := len(s.stream.pending) > 0 || s.orphaned != orphaned
	forgets := r.stopped || (!keep && !hasNews)
	if forgets {
		delete(r.objects, t)
	}
	isDrained := r.stopped && r.running == 0
	r.mu.Unlock()
	if forgets {
		r.forget(t, s)
	}
	if isDrained {
		r.bundle.wake()
	}
}

func (r *runner) forget(t task, s *state) {
	s.reader.Close()
	r.bundle.controller.timers.wake(r.queue, t, time.Time{})
	r.setOutcome(s, nil)
}

func (r *runner) stopWatching() {
	for _, unwatch := range r.unwatch {
		unwatch()
	}
	r.unwatch = nil
}

// stop lets no more passes begin. It does not wait for those under way, which end at their next write.
func (r *runner) stop() {
	r.stopWatching()
	idle := map[task]*state{}
	r.mu.Lock()
	r.stopped = true
	for t, s := range r.objects {
		if !s.busy {
			idle[t] = s
			delete(r.objects, t)
		}
	}
	r.mu.Unlock()
	for t, s := range idle {
		r.forget(t, s)
	}
}

func (r *runner) isDrained() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running == 0
}
