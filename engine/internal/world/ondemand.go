package world

import (
	"cmp"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// isWatchedWhole reports whether a source has one cache for all of its objects.
func isWatchedWhole(s *rules.Source) bool { return s.Read && !s.Live && !s.OnDemand }

// both joins two selectors, either of which may be empty.
func both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "," + b
}

// onDemand answers a lookup in a source that is watched only as far as it is read.
func (r *Reads) onDemand(key watch.Key, l plan.Lookup) ([]*object.Object, error) {
	if l.Name == "" {
		key.Namespace = cmp.Or(key.Namespace, l.Namespace)
		key.Labels = both(key.Labels, l.Selector.String())
		return r.read(r.hold(key), query(l))
	}
	found, err := r.pinned(key, l.Namespace, l.Name)
	if found == nil {
		return nil, err
	}
	return []*object.Object{found}, nil
}
