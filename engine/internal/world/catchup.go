package world

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// CatchUp has the cached sources of some kinds show every write that the server has stored by now.
// Only a deletion may still come late.
func (r *Reads) CatchUp(kinds []rules.Kind) error {
	for _, bound := range r.binding.sources {
		for _, c := range bound.caches {
			if !slices.ContainsFunc(kinds, func(k rules.Kind) bool { return k.Covers(c.Resource.APIVersion(), c.Resource.Kind) }) {
				continue
			}
			listed, err := r.ListAnew(c)
			if err != nil {
				return err
			}
			for _, o := range listed {
				c.Show(o)
			}
		}
	}
	return nil
}

// ListAnew asks the server for the objects that belong in a cache.
func (r *Reads) ListAnew(c *watch.Cache) ([]*object.Object, error) {
	return r.list(c.Key, c.Namespace, c.Labels)
}

// CatchUpOn is CatchUp for one object, in every cache. It returns the object, or nil.
func (r *Reads) CatchUpOn(t cluster.Target) (*object.Object, error) {
	found, err := r.Fetch(t)
	if found != nil {
		r.world.Pool.Wrote(t.In, t.Resource, found)
	}
	return found, err
}
