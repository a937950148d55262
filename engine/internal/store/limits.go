package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
)

const (
	periodsKey = "periods"
	// maxPeriods keeps the periods well within a ConfigMap. Of more, those that end last are kept.
	maxPeriods = 4000
)

// Periods returns where a bundle's limits are kept.
func (s Store) Periods(bundle string) gate.PeriodStore { return periods{s, bundle} }

type periods struct {
	store  Store
	bundle string
}

func (p periods) Load(ctx context.Context) (map[string]gate.Period, error) {
	name := p.store.nameOf(limitsContent, p.bundle)
	u, err := p.store.get(ctx, limitsContent, name)
	if u == nil || err != nil {
		return nil, err
	}
	stored, err := decode[map[string]gate.Period](object.Text(u.Object, "data", periodsKey))
	if err != nil {
		return nil, fmt.Errorf("read ConfigMap/%s/%s: %w; delete it to start the limits afresh", p.store.Namespace, name, err)
	}
	return stored, nil
}

func (p periods) Save(ctx context.Context, all map[string]gate.Period) error {
	if excess := len(all) - maxPeriods; excess > 0 {
		keys := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return all[a].End.Compare(all[b].End) })
		for _, key := range keys[:excess] {
			delete(all, key)
		}
	}
	data := map[string]any{periodsKey: encode(all)}
	u, err := p.store.patch(ctx, limitsContent, p.bundle, data)
	if u == nil && err == nil {
		_, err = p.store.create(ctx, limitsContent, p.bundle, p.store.nameOf(limitsContent, p.bundle), data)
	}
	return err
}
