package watch

import "github.com/operon-dev/operon/engine/internal/object"

// NewEagerReader returns a reader for a result that is kept. It is woken as soon as its reads
// would give something else: also by operon's own writes, before their events, and when a watch breaks.
func NewEagerReader(wake func()) *Reader { return &Reader{wake: wake, eager: true} }

// Reads returns the number of reads that are recorded.
func (r *Reader) Reads() int { return len(r.reads) }

// subscribeEagerly follows each object that was found by its key, as the state in which
// it was found may have left the store by the time of a write. The caller holds c.mu.
func (r *Reader) subscribeEagerly(c *Cache, found []*object.Object) {
	c.readEagerly = true
	r.subscribe(c, progress, "", nil)
	for _, o := range found {
		r.subscribe(c, byKey.Name, keyOf(o), nil)
	}
}

// wakeEagerReadersOf wakes the eager readers that have found an object, or would now. The caller holds c.mu.
func (c *Cache) wakeEagerReadersOf(o *object.Object) {
	if c.readEagerly {
		c.wakeReadersOf(o, eagerReaders)
	}
}
