package world

import (
	"cmp"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// isWatchedWhole reports whether a source has one cache for all of its objects.
func isWatchedWhole(s *rules.Source) bool { return s.Read && !s.Live && !s.OnDemand }

// narrow returns the key of a cache that holds no more of a source than a lookup needs.
func narrow(source watch.Key, l plan.Lookup) watch.Key {
	key := source
	key.Namespace = cmp.Or(source.Namespace, l.Namespace)
	key.Labels = both(source.Labels, l.Selector.String())
	if l.Name != "" {
		key.Fields = both(source.Fields, nameSelector(l.Name))
	}
	return key
}

// both joins two selectors, either of which may be empty.
func both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "," + b
}
