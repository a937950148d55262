package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/director"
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
	if _, err := s.discover(); err != nil {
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
