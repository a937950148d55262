package engine

import (
	"context"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/director"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

func (s *Simulation) engineOptions() Options {
	return Options{Namespace: s.options.Namespace, Name: s.options.Name}.withDefaults()
}

func (s *Simulation) constants() rules.Options { return rules.Options{Namespace: s.options.Namespace} }

func (s *Simulation) world(ctx context.Context) *world.World {
	return &world.World{
		Host: s.connect(s.host), Pool: watch.NewPool(ctx, s.options.Log, s.Now), Namespaces: s.options.WatchNamespaces,
		Connect:      s.connectOther,
		Random:       func() string { return object.Hash(s.random.Add(1)) },
		Installation: s.engineOptions().installation(),
	}
}

func (s *Simulation) outlet(w *world.World) *gate.Outlet {
	return &gate.Outlet{
		Writer: cluster.NewWriter(), Pool: w.Pool, Lease: func() bool { return true },
		Fetch: s.fetch,
	}
}

func (s *Simulation) start() error {
	caches, stopCaches := context.WithCancel(context.Background())
	w := s.world(caches)
	config := s.controllerConfig(w)
	config.First = !s.hasRun
	s.hasRun = true
	s.lockstep = new(queue.Lockstep)
	if s.options.Workers == 0 {
		config.Lockstep = s.lockstep
	}
	var d *director.Director
	if s.options.Guarded {
		config.FinalizerGrace = finalizerGrace
		config.Changed = func(bundle string) { d.Changed(bundle) }
	}
	c := controller.New(config)
	if s.options.Guarded {
		d = director.New(director.Config{
			Controller: c, World: w, Outlet: config.Outlet, Ledger: config.Ledger, Store: s.engineOptions().store(config.Ledger.Client),
			Clock: s.clock(), Log: s.options.Log, Constants: s.constants(), Deadline: DefaultRolloutDeadline,
		})
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	s.controller = c
	s.director = d
	s.live = w
	s.stop = func(cause error) {
		cancel(cause)
		running.Wait()
		if d != nil {
			d.Close()
		}
		stopCaches()
		s.hooks.clear()
		s.controller = nil
		s.director = nil
		s.live = nil
		s.stop = nil
	}
	if _, err := s.discover(); err != nil || d == nil {
		return err
	}
	d.Lead()
	return d.Start(ctx)
}

func (s *Simulation) controllerConfig(w *world.World) controller.Config {
	outlet := s.outlet(w)
	config := controller.Config{
		World: w, Outlet: outlet, Ledger: s.engineOptions().ledger(outlet.Writer.Client(w.Host)), Periods: s.periods.of, Hooks: &s.hooks,
		Clock: s.clock(), Log: s.options.Log, Metrics: controller.NewMetrics(nil), Workers: max(s.options.Workers, 1),
	}
	if s.options.Observe != nil {
		var one sync.Mutex
		config.Observe = func(r *pass.Report) {
			one.Lock()
			defer one.Unlock()
			s.options.Observe(reportOf(r))
		}
	}
	if !s.options.Deliver {
		config.Divert = func(bundle, sink string, record map[string]any) bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.records = append(s.records, Record{bundle, sink, record})
			return true
		}
	}
	return config
}

func (s *Simulation) connectOther(config *rest.Config) (*cluster.Cluster, error) {
	if s.options.original != nil {
		return nil, notTried("other clusters are not contacted")
	}
	return s.connect(s.Cluster(config.Host)), nil
}
