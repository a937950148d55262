package world

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// A pass may name an object that no cache of its bundle holds. The first few such
// objects of a resource get a watch each. But a rule may name one for every parent,
// so the others share one watch of the resource's metadata, which says when to fetch them again.

// maxOwnWatches is how many objects of one resource get a watch of their own.
const maxOwnWatches = 8

// pinKey is the key of an object's own cache. A reader holds its pin under it.
type pinKey watch.Key

// pin is how one reader follows one object.
type pin struct {
	// own holds just the object, and shared the metadata of all. At least one is set.
	own, shared *watch.Cache
	// fetched is the object as of the metadata in asOf. It is nil if it was gone by then.
	fetched, asOf *object.Object
}

// Pinned reads one object that no cache of the bundle need hold. It is followed for as long as passes keep reading it.
func (r *Reads) Pinned(ref object.Ref) (*object.Object, error) {
	t, err := r.Resolve(ref, "")
	if err != nil {
		return nil, err
	}
	return r.pinned(watch.Key{Cluster: t.In, Resource: t.Resource}, t.Namespace, t.Name)
}

// IsPinned reports whether the last pass called Pinned for an object.
func (r *Reads) IsPinned(t cluster.Target) bool {
	return r.reader.Holds(pinKey(byName(watch.Key{Cluster: t.In, Resource: t.Resource}, t.Namespace, t.Name)))
}

// byName narrows a selection to one object.
func byName(key watch.Key, namespace, name string) watch.Key {
	key.Namespace = namespace
	key.Fields = both(key.Fields, nameSelector(name))
	return key
}

// pinned reads one object of a selection, or nil if that has none of the name.
func (r *Reads) pinned(among watch.Key, namespace, name string) (*object.Object, error) {
	key := byName(among, namespace, name)
	world := r.world // the pin outlives these reads
	p := watch.Hold(r.reader, pinKey(key), func() (*pin, func()) { return world.openPin(among, key) })
	query := watch.Named(namespace, name)

	if p.own == nil {
		metadata, err := first(r.read(p.shared, query))
		if !apierrors.IsForbidden(err) {
			return r.refetch(p, key, metadata, err)
		}
		// The rights may reach only some namespaces or names.
		p.own = world.Pool.Acquire(key, RemoteTimeout)
	}
	return first(r.read(p.own, query))
}

func (w *World) openPin(among, key watch.Key) (p *pin, release func()) {
	p = &pin{own: w.Pool.AcquireAmongFew(key, RemoteTimeout, maxOwnWatches)}
	if p.own == nil {
		among.MetadataOnly = true
		if among.Cluster == w.Host && len(w.Namespaces) > 0 {
			among.Namespace = key.Namespace
		}
		p.shared = w.Pool.Acquire(among, RemoteTimeout)
	}
	return p, func() {
		for _, c := range []*watch.Cache{p.own, p.shared} {
			if c != nil {
				w.Pool.Release(c)
			}
		}
	}
}

// refetch returns the whole of an object whose metadata has been read, with the error of that read.
func (r *Reads) refetch(p *pin, key watch.Key, metadata *object.Object, err error) (*object.Object, error) {
	if metadata == nil {
		p.fetched = nil
		p.asOf = nil
		return nil, err
	}
	if p.asOf == metadata {
		return p.fetched, nil
	}
	// A list needs no right that the watch does not.
	fetched, err := first(r.list(key, key.Namespace, key.Labels))
	if err != nil {
		return nil, err
	}
	p.fetched = fetched
	p.asOf = metadata
	return fetched, nil
}

func first(found []*object.Object, err error) (*object.Object, error) {
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
