// Package engine runs rule bundles: against a cluster with Engine, or against
// an in-memory one with Simulation. docs/architecture.md shows its parts.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/convert"
	"github.com/operon-dev/operon/engine/internal/director"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/mount"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/engine/internal/world"
)

// finalizerGrace is how long a finalizer stays on that a new revision has no use for, in case its files are being copied one by one.
const finalizerGrace = 15 * time.Second

// Engine is the controller.
type Engine struct {
	options    Options
	config     *rest.Config
	host       *cluster.Cluster
	lease      *lease
	controller *controller.Controller
	director   *director.Director
	webhook    *webhook.Server
	conversion *convert.Server
	loader     *loader
	stopCaches context.CancelFunc

	// starting says what the start still waits for, or is nil once the files have been read.
	starting atomic.Pointer[error]
	ready    atomic.Bool
}

// New returns an engine for a cluster. It makes no request.
func New(config *rest.Config, o Options) (*Engine, error) {
	o = o.withDefaults()
	if err := o.check(); err != nil {
		return nil, err
	}
	host, err := cluster.Connect(config)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster: %w", err)
	}
	writer := cluster.NewWriter()
	client := writer.Client(host)
	caches, stopCaches := context.WithCancel(context.Background())
	e := &Engine{options: o, config: config, host: host, lease: &lease{isUncontested: !o.LeaderElect}, webhook: webhook.New(o.webhook(client)), stopCaches: stopCaches}
	e.conversion = convert.NewServer(e.webhook.Listener())
	e.starting.Store(new(errors.New("the cluster has not answered yet")))

	pool := watch.NewPool(caches, o.Log, time.Now)
	w := &world.World{Host: host, Pool: pool, Namespaces: o.WatchNamespaces, Connect: cluster.Connect, Installation: o.installation(), Random: rand.Text}
	outlet := &gate.Outlet{Writer: writer, Pool: pool, Lease: e.lease.isHeld}
	metrics := controller.NewMetrics(o.Metrics)
	e.controller = controller.New(controller.Config{
		World: w, Outlet: outlet, Ledger: o.ledger(client), Periods: o.store(client).Periods, Hooks: e.webhook, Conversions: e.conversion,
		Clock: clock.RealClock{}, Log: o.Log, Metrics: metrics, Workers: o.Workers, FinalizerGrace: finalizerGrace,
		Changed: func(bundle string) { e.director.Changed(bundle) },
	})
	e.director = director.New(director.Config{
		Controller: e.controller, World: w, Outlet: outlet, Ledger: o.ledger(client), Store: o.store(client),
		Clock: clock.RealClock{}, Log: o.Log, Constants: constants(o), Immediate: o.Rollout == Immediate, Deadline: o.RolloutDeadline,
	})
	if o.Metrics != nil {
		o.Metrics.MustRegister(e.director, e.webhook)
	}
	e.loader = &loader{options: o, constants: constants(o), metrics: metrics, controller: e.controller, director: e.director, shelf: &shelf{world: w, namespace: o.Namespace, name: o.Name}}
	return e, e.loader.checkPaths()
}

// Run works until ctx ends, and then stops cleanly. It may be called once.
func (e *Engine) Run(ctx context.Context) error {
	defer e.stopCaches()
	discover := func(ctx context.Context) error {
		_, err := e.host.Refresh(ctx)
		return err
	}
	if !e.persist(ctx, "cannot reach the cluster", discover) || !e.persist(ctx, "cannot read the bundles' state", e.director.Start) {
		return nil
	}
	defer e.director.Close()
	if !e.persist(ctx, shelfTrouble, e.loader.shelf.refresh) {
		return nil
	}
	if e.options.LeaderElect {
		e.webhook.Join(ownIP(ctx, e.config.Host))
	}
	e.loader.reload(ctx)
	e.starting.Store(nil)

	group, ctx := errgroup.WithContext(ctx)
	// The passes that finish during a stop may need admission, and must keep the Lease.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	working, stopWorking := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWorking(nil)
	group.Go(func() error {
		// Admission reads the controller's caches, so it is handed over before that stops.
		<-ctx.Done()
		e.webhook.Drain(working)
		stopWorking(nil)
		return nil
	})
	if e.options.LeaderElect {
		group.Go(func() error { return e.elect(serving, func() { stopWorking(controller.ErrAbandon) }) })
	} else {
		e.lead()
	}
	group.Go(func() error {
		defer stopServing()
		e.controller.Run(working)
		return nil
	})
	group.Go(func() error { return e.webhook.Run(serving) })
	group.Go(func() error {
		e.conversion.Run(ctx)
		return nil
	})
	group.Go(func() error {
		return mount.Watch(ctx, e.loader.paths(), e.options.Log, func() { e.loader.reload(ctx) })
	})
	group.Go(func() error {
		e.loader.shelf.follow(ctx, e.options.Log, func() { e.loader.reload(ctx) })
		return nil
	})
	group.Go(func() error {
		e.followDiscovery(ctx)
		return nil
	})
	return group.Wait()
}

// lead starts what only one replica does.
func (e *Engine) lead() {
	e.webhook.Lead(e.lease.isHeld)
	e.director.Lead()
}

// discoveryPeriod is how often the cluster is asked for CRDs that have come or gone. Asking costs next to nothing while none has.
const discoveryPeriod = time.Second

// persist tries a step of the start until it works. It gives false if ctx ends first.
func (e *Engine) persist(ctx context.Context, trouble string, try func(context.Context) error) bool {
	for tries := 0; ctx.Err() == nil; tries++ {
		err := try(ctx)
		if err == nil {
			return true
		}
		e.starting.Store(new(fmt.Errorf("%s: %w", trouble, err)))
		if tries%30 == 0 && ctx.Err() == nil {
			e.options.Log.Warn(trouble+"; trying again", zap.String("server", e.config.Host), zap.Error(err))
		}
		sleep(ctx, discoveryPeriod)
	}
	return false
}

func (e *Engine) followDiscovery(ctx context.Context) {
	isFailing := false
	for sleep(ctx, discoveryPeriod) {
		changed, err := e.host.Refresh(ctx)
		if changed {
			e.controller.Rediscovered()
		}
		if err != nil && !isFailing && ctx.Err() == nil {
			e.options.Log.Warn("cannot reach the cluster; trying again", zap.Error(err))
		}
		isFailing = err != nil
	}
}

// sleep gives false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Healthy says why the engine has to be restarted, or is nil.
func (e *Engine) Healthy() error { return e.controller.Healthy() }

// Ready is nil once the bundles are loaded, their caches have synced or missed
// their deadline, and admission and conversion are in force. Until then it says what is awaited.
func (e *Engine) Ready() error {
	if e.webhook.Draining() {
		return errors.New("this replica is stopping")
	}
	if e.ready.Load() {
		return nil
	}
	if starting := e.starting.Load(); starting != nil {
		return *starting
	}
	if err := e.director.Starting(); err != nil {
		return err
	}
	if err := e.controller.Starting(); err != nil {
		return err
	}
	// One bundle's trouble is not another's, but a replica in which nothing works is not ready.
	if running, err := e.controller.Running(); running == 0 {
		if err := errors.Join(err, e.director.Err()); err != nil {
			return err
		}
	}
	if err := errors.Join(e.webhook.Ready(), e.conversion.Ready()); err != nil {
		return err
	}
	e.ready.Store(true)
	return nil
}
