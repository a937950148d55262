// Package controller runs the revisions that it is assigned: it turns watch
// events into passes, retries those that fail, and cleans up after rules that are gone.
package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Conversions answers the API server's requests to convert objects.
type Conversions interface {
	Set(*rules.Bundle)
	Forget(bundle string)
}

// Config is what a controller works with.
type Config struct {
	World  *world.World
	Outlet *gate.Outlet
	Ledger ledger.Ledger
	// Periods says where a bundle's limits are kept.
	Periods func(bundle string) gate.PeriodStore
	Clock   clock.WithDelayedExecution
	Log     *zap.Logger
	Metrics *Metrics
	Workers int
	// Lockstep, if set, lets each task start.
	Lockstep *queue.Lockstep
	Hooks    Hooks
	// Conversions, if set, is told each bundle's stable revision at once, before any cache has filled.
	Conversions Conversions
	// FinalizerGrace is how long a finalizer stays on that a new revision has no use for. The files may be half copied.
	FinalizerGrace time.Duration
	// First says that no operon can have written to the cluster before, which only a simulation knows.
	First bool

	// Changed, if set, is told that a bundle's Summary or Awaited may have changed. It must not block.
	Changed func(bundle string)
	// Observe, if set, is given the report of every pass, with its reads.
	Observe func(*pass.Report)
	// Divert, if set, sees every exported record, and keeps it from its sink by returning true.
	Divert func(bundle, sink string, record map[string]any) bool
}

// Hooks serves admission, as a webhook.Server does.
type Hooks interface {
	Set(bundle string, hooks []webhook.Hook)
	// Forget is for a bundle that has been released.
	Forget(bundle string)
}

// Assignment says how to run a bundle.
type Assignment struct {
	// Stable is the revision that answers admission, has the sinks, and runs for every parent that Moved does not name.
	Stable *rules.Bundle
	// Next, if set, runs for the parents that Moved names, by their keys. Wave tells one Moved from another.
	Next  *rules.Bundle
	Moved func(parent string) bool
	Wave  int
	// Rules says that the rules run here. Paused says that they keep their watches, and write nothing.
	Rules, Paused bool
}

func (a *Assignment) same(other *Assignment) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.Stable == other.Stable && a.Next == other.Next && a.Wave == other.Wave && a.Rules == other.Rules && a.Paused == other.Paused
}

// Controller runs any number of bundles.
//
// Its locks are taken in this order: the pool's, a cache's, a runner's, the timers', a queue's.
// None is held during a request, or while waiting for a worker.
type Controller struct {
	config Config
	// Rules with operations have their own workers, so that exporting never slows converging.
	converging, observing *queue.Queue
	timers                *timers
	recorder              *gate.Recorder

	mu      sync.Mutex // guards bundles
	bundles map[string]*bundle
}

// New returns a controller that has nothing to run.
func New(config Config) *Controller {
	if config.Changed == nil {
		config.Changed = func(string) {}
	}
	c := &Controller{
		config: config, converging: queue.New(config.Workers, config.Lockstep), observing: queue.New(config.Workers, config.Lockstep),
		timers: newTimers(config.Clock), bundles: map[string]*bundle{},
		recorder: config.Outlet.Recorder(config.World.Host, config.Clock, config.Log),
	}
	config.Metrics.controller.Store(c)
	return c
}

// Assign says how to run a bundle from now on. The swap follows in the background,
// but a pass that the assignment rules out makes no further write.
func (c *Controller) Assign(a Assignment) {
	c.mu.Lock()
	b := c.bundles[a.Stable.Name]
	if b == nil {
		b = newBundle(c, a.Stable.Name)
		c.bundles[b.name] = b
	}
	c.mu.Unlock()
	last := b.assigned.Swap(&a)
	if c.config.Conversions != nil && (last == nil || last.Stable != a.Stable) {
		c.config.Conversions.Set(a.Stable)
	}
	if !last.same(&a) {
		b.wake()
	}
}

// Unassign stops a bundle that has been released, admission too. It cleans nothing up.
func (c *Controller) Unassign(name string) {
	if c.config.Conversions != nil {
		c.config.Conversions.Forget(name)
	}
	if b := c.bundle(name); b != nil && b.assigned.Swap(nil) != nil {
		b.wake()
	}
}

// Rediscovered binds every bundle anew. It is for when the kinds that the cluster serves have changed.
func (c *Controller) Rediscovered() {
	for _, b := range c.all() {
		b.wake()
	}
	c.config.World.Rediscovered()
}

func (c *Controller) bundle(name string) *bundle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bundles[name]
}

func (c *Controller) all() (bundles []*bundle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(c.bundles)) {
		bundles = append(bundles, c.bundles[name])
	}
	return bundles
}

// OtherRevisions returns the revisions that every bundle but one runs.
func (c *Controller) OtherRevisions(except string) (revisions []*revision.Revision) {
	for _, b := range c.all() {
		active := b.active.Load()
		if b.name != except && active != nil {
			revisions = append(revisions, active.revisions()...)
		}
	}
	return revisions
}

// Starting says which bundle is still to be bound or to have its caches filled, or is nil.
func (c *Controller) Starting() error {
	for _, b := range c.all() {
		if b.assigned.Load() == nil {
			continue
		}
		if b.tried.Load() == nil {
			return fmt.Errorf("bundle %q is starting", b.name)
		}
		if active := b.active.Load(); active != nil {
			if filling := active.stable.Binding.Filling(); filling != nil {
				return fmt.Errorf("bundle %q is listing %s", b.name, filling.Resource.GroupResource())
			}
		}
	}
	return nil
}

// Running returns how many bundles run, and why any does not run as it was assigned.
func (c *Controller) Running() (running int, err error) {
	for _, b := range c.all() {
		if b.active.Load() != nil {
			running++
		}
		if tried := b.tried.Load(); tried != nil && tried.err != nil {
			err = errors.Join(err, fmt.Errorf("bundle %q: %w", b.name, tried.err))
		}
	}
	return running, err
}

// stallLimit is longer than any one request may take.
const stallLimit = 2 * world.RequestTimeout

// Healthy says why no pass can start, or is nil.
func (c *Controller) Healthy() error {
	if stalled := max(c.converging.Stalled(), c.observing.Stalled()); stalled > stallLimit {
		return fmt.Errorf("every worker has stood still for %s, while passes wait", stalled.Round(time.Second))
	}
	return nil
}

// Tell records an Event about a bundle, in operon's namespace.
func (c *Controller) Tell(ctx context.Context, bundle string, e plan.Event) {
	about := object.Ref{APIVersion: rules.APIVersion, Kind: "Bundle", Namespace: c.config.Ledger.Namespace, Name: bundle}
	c.recorder.Record(ctx, gate.Event{About: about, Warning: e.Warning, Reason: e.Reason, Message: new(plan.Secrets).Redact(e.Message)})
}

// Schedule runs a task beside the passes, at a time, in place of any earlier request for a time. A zero time only cancels.
func (c *Controller) Schedule(task queue.Task, at time.Time) { c.timers.wake(c.converging, task, at) }

// Wake runs a task beside the passes, soon.
func (c *Controller) Wake(task queue.Task) { c.converging.Add(task) }

// Activity reports whether a task waits or runs, and how many have been started.
func (c *Controller) Activity() (busy bool, started uint64) {
	converges, converged := c.converging.Activity()
	observes, observed := c.observing.Activity()
	return converges || observes, converged + observed
}

// NextTimer returns when the next timer is due, or zero.
func (c *Controller) NextTimer() time.Time { return c.timers.next() }

// stopGrace is how long each phase of a clean stop may take.
const stopGrace = 8 * time.Second

// ErrAbandon stops all writes at once, if it is the cause that ends Run's context.
var ErrAbandon = errors.New("another replica may be leading")

// Run works until ctx ends. It then finishes the passes under way and the
// events that wait, finalizes the rules without watch, and flushes the sinks.
func (c *Controller) Run(ctx context.Context) {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	observing, stopObserving := context.WithCancel(work)
	defer stopObserving()
	var queues sync.WaitGroup
	queues.Go(func() { c.converging.Run(ctx, work) })
	queues.Go(func() { c.observing.Run(observing, work) })

	<-ctx.Done()
	isClean := !errors.Is(context.Cause(ctx), ErrAbandon)
	if !isClean {
		abandon()
	}
	overdue := time.AfterFunc(stopGrace, abandon)
	defer overdue.Stop()
	for work.Err() == nil {
		if busy, _ := c.observing.Activity(); !busy {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	stopObserving()
	queues.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	var bundles sync.WaitGroup
	for _, b := range c.all() {
		bundles.Go(func() {
			if isClean {
				b.finalize(last)
				b.limits.flush(last)
			}
			b.stop(last)
		})
	}
	bundles.Wait()
	c.timers.stop()
}
