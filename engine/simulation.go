package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/director"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// SimulationOptions configure a Simulation. The zero value is usable.
type SimulationOptions struct {
	Log *zap.Logger
	// Namespace, Name and WatchNamespaces are as in Options.
	Namespace, Name string
	WatchNamespaces []string
	// Workers has that many passes run in the background, as under operon run. Without it they run only while
	// the simulation settles, one at a time on caches that have caught up, and in the same order in every run.
	Workers int
	// Get answers a call's url, and a GET of a subresource by its API path. Without it they fail.
	// A url that is called with another method has that before it, as in "POST http://web/jobs".
	Get func(urlOrPath string) ([]byte, error)
	// Deliver sends records to their sinks. Without it they are kept for Records.
	Deliver bool
	// Observe is given the report of every pass.
	Observe func(Report)
	// Guarded has Load go the way that new files do under operon run: through the state that is
	// kept in the cluster, a rehearsal and waves. Without it, what is loaded runs at once.
	Guarded bool

	// original is set if the host cluster is a copy of a real one.
	original *original
}

// Simulation is the real engine on in-memory clusters behind client-go's fake
// dynamic client. Time stands still in it but for Advance, and random text is the same in every run.
// Its methods are for one goroutine.
type Simulation struct {
	options SimulationOptions
	host    *SimulatedCluster
	hooks   simulatedHooks
	bundles []*rules.Bundle
	random  atomic.Int64

	periods keptPeriods
	hasRun  bool

	// These are nil while operon is stopped, and director unless the simulation is guarded.
	controller *controller.Controller
	director   *director.Director
	live       *world.World
	stop       func(cause error)
	// lockstep has the tasks that wait, unless there are Workers.
	lockstep *queue.Lockstep

	mu       sync.Mutex // guards all below
	clusters map[string]*SimulatedCluster
	behind   map[*cluster.Cluster]*SimulatedCluster
	records  []Record
	writes   []Request
}

// Record is an exported record.
type Record struct {
	Bundle, Sink string
	Data         any
}

// NewSimulation returns a simulation in which nothing runs until Load. It needs one Close.
func NewSimulation(o SimulationOptions) *Simulation {
	o.Log = cmp.Or(o.Log, zap.NewNop())
	o.Namespace = cmp.Or(o.Namespace, rules.DefaultNamespace)
	s := &Simulation{options: o, clusters: map[string]*SimulatedCluster{}, behind: map[*cluster.Cluster]*SimulatedCluster{}}
	s.hooks.namespace = o.Namespace
	s.host = s.newCluster("")
	s.host.sim.Admit(s.hooks.admit)
	s.host.sim.ConvertWith(&s.hooks.converter)
	return s
}

// Cluster returns the cluster that a kubeconfig with that server URL reaches, or the host for "". Each starts empty.
func (s *Simulation) Cluster(server string) *SimulatedCluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clusters[server] == nil {
		s.newCluster(server).sim.Clock().SetTime(s.Now())
	}
	return s.clusters[server]
}

// Load installs the bundles' CRDs, makes them the running set, and settles. Its error has those of the bundles' settings.
// Their overlays count once they have been through rules.Combine.
func (s *Simulation) Load(bundles ...*rules.Bundle) error {
	for _, b := range s.bundles {
		s.hooks.converter.Forget(b.Name)
	}
	if err := s.Define(bundles...); err != nil {
		return err
	}
	old := s.bundles
	s.bundles = bundles
	if s.controller == nil {
		if err := s.start(); err != nil {
			s.Stop()
			return err
		}
	}
	if err := s.discover(); err != nil {
		return err
	}
	if s.director != nil {
		s.offer(bundles)
	} else {
		s.assign(old, bundles)
	}
	if err := s.Settle(); err != nil {
		return err
	}
	_, err := s.controller.Running()
	return err
}

func (s *Simulation) offer(bundles []*rules.Bundle) {
	var all []director.Files
	for _, b := range bundles {
		all = append(all, director.Files{Name: b.Name, Path: b.Folder.Path, Bundle: b})
	}
	s.director.SetFiles(all)
}

func (s *Simulation) assign(old, bundles []*rules.Bundle) {
	for _, b := range old {
		if !slices.ContainsFunc(bundles, func(next *rules.Bundle) bool { return next.Name == b.Name }) {
			s.controller.Unassign(b.Name)
		}
	}
	for _, b := range bundles {
		s.controller.Assign(controller.Assignment{Stable: b, Rules: true})
	}
}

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
	if err := s.discover(); err != nil || d == nil {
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

// HTTPStatus is the error with which a reply stands for an answer that is not 2xx.
func HTTPStatus(code int, body string) error { return fetch.StatusError{Code: code, Body: body} }

// fetch asks Get for a URL, behind its method unless that is GET.
func (s *Simulation) fetch(ctx context.Context, r fetch.Request) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := fetch.Check(r); err != nil {
		return nil, err
	}
	if r.Method == http.MethodGet {
		return s.get(r.URL)
	}
	return s.get(r.Method + " " + r.URL)
}

func (s *Simulation) get(path string) ([]byte, error) {
	if s.options.Get == nil {
		return nil, errors.New("calls are not made in a simulation")
	}
	return s.options.Get(path)
}

// Stop stops operon cleanly. The clusters stay, and admit everything.
func (s *Simulation) Stop() {
	if s.stop != nil {
		s.stop(nil)
	}
}

// Restart stops operon if it runs, and starts it with the same bundles and no memory.
func (s *Simulation) Restart() error {
	s.Stop()
	return s.Load(s.bundles...)
}

// Close ends the simulation.
func (s *Simulation) Close() { s.Stop() }

func (s *Simulation) clock() clock.WithDelayedExecution { return s.host.sim.Clock() }

// Now returns the simulated time.
func (s *Simulation) Now() time.Time { return s.clock().Now() }

// SetTime sets the clocks, and does not settle.
func (s *Simulation) SetTime(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clusters {
		c.sim.Clock().SetTime(t)
	}
}

// Advance moves the clock, and settles at each timer on the way.
func (s *Simulation) Advance(d time.Duration) error {
	end := s.Now().Add(d)
	for {
		if err := s.Settle(); err != nil {
			return err
		}
		if !s.Now().Before(end) {
			return nil
		}
		next := end
		if s.controller != nil {
			if timer := s.controller.NextTimer(); !timer.IsZero() && timer.Before(end) {
				next = timer
			}
		}
		s.SetTime(next)
	}
}

// Records returns what has been exported since the last call.
func (s *Simulation) Records() (records []Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	records = s.records
	s.records = nil
	return records
}

// Writes returns operon's write requests since the last call.
func (s *Simulation) Writes() (writes []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes = s.writes
	s.writes = nil
	return writes
}

// Evaluate evaluates a tree of a bundle against the host cluster. self may be nil. It gives false if the tree is absent.
func (s *Simulation) Evaluate(b *rules.Bundle, t *rules.Tree, self map[string]any) (any, bool, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w := s.world(ctx)
	if _, err := w.Host.Refresh(ctx); err != nil {
		return nil, false, fmt.Errorf("discover: %w", err)
	}
	binding := w.Bind(b)
	for _, source := range b.Sources {
		binding.AddLiveSource(source)
	}
	reader := watch.NewReader(func() {})
	defer reader.Close()
	return plan.New(b, binding.Reads(ctx, reader, nil, s.Now()), nil, self).Eval(t)
}
