package engine

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/rehearsal"
	"github.com/operon-dev/operon/rules"
)

// Installation returns the simulated operon as the commands see it. It has bundles only if the simulation is Guarded.
func (s *Simulation) Installation() *Installation {
	return &Installation{store: s.engineOptions().store(s.host.Client("user")), constants: s.constants()}
}

// Rehearse says what a new revision of a bundle would do to the cluster as it is, that an old one would not.
// It is the verdict that a guarded rollout goes by. It writes nothing, and operon need not be running.
func (s *Simulation) Rehearse(ctx context.Context, old, next *rules.Bundle) (Verdict, error) {
	if old.Name != next.Name {
		return Verdict{}, errors.New("only two revisions of one bundle can be compared")
	}
	ctx, stopCaches := context.WithCancel(ctx)
	defer stopCaches()
	w := s.world(ctx)
	if _, err := w.Host.Refresh(ctx); err != nil {
		return Verdict{}, err
	}
	page, err := s.engineOptions().ledger(s.host.Client(object.Manager)).Read(ctx, old.Name)
	if err != nil {
		return Verdict{}, err
	}
	options := rehearsal.Options{World: w, Outlet: s.outlet(w), Old: old, New: next, Ledger: page, Now: s.Now()}
	if s.controller != nil {
		options.Others = s.controller.OtherRevisions(old.Name)
	}
	opened, err := rehearsal.Open(ctx, options)
	if err != nil {
		opened.Close()
		return Verdict{}, err
	}
	defer opened.Close()
	verdict, _, err := opened.Judge()
	return verdict, err
}

// keptPeriods stands in for the ConfigMaps in which limits outlast a restart, so that those are not among a story's objects and writes.
type keptPeriods struct {
	mu       sync.Mutex
	byBundle map[string]map[string]gate.Period
}

type bundlePeriods struct {
	kept   *keptPeriods
	bundle string
}

func (k *keptPeriods) of(bundle string) gate.PeriodStore { return bundlePeriods{k, bundle} }

func (b bundlePeriods) Load(context.Context) (map[string]gate.Period, error) {
	b.kept.mu.Lock()
	defer b.kept.mu.Unlock()
	return maps.Clone(b.kept.byBundle[b.bundle]), nil
}

func (b bundlePeriods) Save(_ context.Context, periods map[string]gate.Period) error {
	b.kept.mu.Lock()
	defer b.kept.mu.Unlock()
	if b.kept.byBundle == nil {
		b.kept.byBundle = map[string]map[string]gate.Period{}
	}
	b.kept.byBundle[b.bundle] = periods
	return nil
}
