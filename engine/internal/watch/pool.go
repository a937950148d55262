// Package watch keeps shared dynamic informers, and remembers who read what
// from them, so that a change wakes exactly its readers.
package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Key says what a Cache holds. Equal keys share one.
type Key struct {
	Cluster                   *cluster.Cluster
	Resource                  cluster.Resource
	Namespace, Labels, Fields string
	// MetadataOnly drops all but the metadata of each object.
	MetadataOnly bool
	// IgnoresStatus has a change of only the status, or of nothing but the version, wake nobody.
	IgnoresStatus bool
	// Packed keeps the objects compressed. That suits a cache of which a pass reads few.
	Packed bool
}

// Pool runs each cache for as long as something holds it.
type Pool struct {
	ctx context.Context
	log *zap.Logger
	now func() time.Time

	// mu guards caches, and each cache's holders. Locks are taken in this order:
	// Pool.mu, Cache.mu, and then those of handlers and wake functions, which are
	// a runner's and last a queue's.
	mu     sync.RWMutex
	caches map[resourceKey]map[Key]*Cache
}

type resourceKey struct {
	cluster  *cluster.Cluster
	resource schema.GroupVersionResource
}

// NewPool returns a pool whose caches all stop with ctx.
func NewPool(ctx context.Context, log *zap.Logger, now func() time.Time) *Pool {
	return &Pool{ctx: ctx, log: log, now: now, caches: map[resourceKey]map[Key]*Cache{}}
}

// Acquire returns the cache for a key, starting it if need be. Readers wait
// for a new one to fill for at most patience. Each call needs one Release.
func (p *Pool) Acquire(key Key, patience time.Duration) *Cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.acquire(key, patience)
}

// AcquireAmongFew is Acquire for the key of one object. It returns nil rather than
// start a cache for a resource which has most caches of single objects already.
func (p *Pool) AcquireAmongFew(key Key, patience time.Duration, most int) *Cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	others := p.caches[resourceKey{key.Cluster, key.Resource.GroupVersionResource}]
	if others[key] != nil {
		return p.acquire(key, patience)
	}
	single := 0
	for _, c := range others {
		if _, isSingle := c.fields.RequiresExactMatch(nameField); isSingle {
			single++
		}
		if single == most {
			return nil
		}
	}
	return p.acquire(key, patience)
}

func (p *Pool) acquire(key Key, patience time.Duration) *Cache {
	group := resourceKey{key.Cluster, key.Resource.GroupVersionResource}
	if p.caches[group] == nil {
		p.caches[group] = map[Key]*Cache{}
	}
	c := p.caches[group][key]
	if c == nil {
		c = startCache(p.ctx, key, patience, p.log)
		p.caches[group][key] = c
	}
	c.holders++
	return c
}

// Release gives caches back, and stops those that nothing else holds.
func (p *Pool) Release(caches ...*Cache) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range caches {
		c.holders--
		if c.holders > 0 {
			continue
		}
		c.stop()
		group := resourceKey{c.Cluster, c.Resource.GroupVersionResource}
		delete(p.caches[group], c.Key)
		if len(p.caches[group]) == 0 {
			delete(p.caches, group)
		}
	}
}

// Caches returns the running caches.
func (p *Pool) Caches() (all []*Cache) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, group := range p.caches {
		all = slices.AppendSeq(all, maps.Values(group))
	}
	return all
}

// Wrote shows the server's reply to a write in every cache, until its watch catches up.
func (p *Pool) Wrote(in *cluster.Cluster, resource cluster.Resource, reply *object.Object) {
	p.each(in, resource, func(c *Cache) { c.wrote(reply) })
}

// Deleted shows an object as being deleted in every cache, until its watch catches up.
func (p *Pool) Deleted(in *cluster.Cluster, resource cluster.Resource, key string, uid types.UID) {
	p.each(in, resource, func(c *Cache) { c.deleted(key, uid, p.now()) })
}

func (p *Pool) each(in *cluster.Cluster, resource cluster.Resource, visit func(*Cache)) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, c := range p.caches[resourceKey{in, resource.GroupVersionResource}] {
		visit(c)
	}
}
