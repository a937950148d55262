package watch

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Reader reads on behalf of one object, and is woken when anything that it
// read in its last round changes. It is for one goroutine at a time.
type Reader struct {
	wake  func()
	eager bool
	// The round in which each read, and each held thing, was last used.
	round uint32
	reads map[read]uint32
	held  map[any]*holding
	// These keep long answers of packed caches from being unpacked in each round.
	unpacked, unpackedBefore [][]*object.Object
}

// longAnswer is how many objects make an answer long.
const longAnswer = 32

type read struct {
	cache                  *Cache
	index, value, selector string
}

type holding struct {
	value   any
	release func()
	round   uint32
}

// NewReader returns a reader. wake must not block; it may be called many times for one change.
func NewReader(wake func()) *Reader { return &Reader{wake: wake} }

// Wake calls the reader's wake function.
func (r *Reader) Wake() { r.wake() }

// Read answers a query from a cache. It waits for a new cache to fill, for as
// long as the cache's patience and ctx last. After the cache's own error, the
// reader is woken when there is news of it.
func (r *Reader) Read(ctx context.Context, c *Cache, q Query) ([]*object.Object, error) {
	if !c.Decided() {
		select {
		case <-c.decided:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.synced || (q.Current && c.failure != nil) {
		r.subscribe(c, progress, "", nil)
		return nil, c.errLocked()
	}
	recorded := !q.Unrecorded
	q, err := c.prepare(q)
	if err != nil {
		return nil, err
	}
	// Events are passed on under the same lock, so none can slip between these two.
	if recorded {
		r.subscribe(c, q.Index.Name, q.Value, q.Selector)
	}
	found, err := c.find(q.Index, q.Value)
	if q.Selector != nil {
		found = slices.DeleteFunc(found, func(o *object.Object) bool { return !q.Selector.Matches(object.LabelsOf(o.Object)) })
	}
	if recorded && c.Packed && len(found) >= longAnswer {
		r.unpacked = append(r.unpacked, found)
	}
	if r.eager {
		r.subscribeEagerly(c, found)
	}
	return found, err
}

// Awaits reports whether a cache is still undecided. If so, the reader is woken when that ends.
func (r *Reader) Awaits(c *Cache) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Decided() {
		return false
	}
	r.subscribe(c, progress, "", nil)
	return true
}

// subscribe records a read. The caller holds c.mu.
func (r *Reader) subscribe(c *Cache, index, value string, selector labels.Selector) {
	key := read{cache: c, index: index, value: value}
	if selector != nil {
		key.selector = selector.String()
	}
	if _, known := r.reads[key]; !known {
		if c.readers[index] == nil {
			c.readers[index] = map[string]subscribers{}
		}
		c.readers[index][value] = c.readers[index][value].with(subscriber{r, key.selector}, selector)
	}
	if r.reads == nil {
		r.reads = map[read]uint32{}
	}
	r.reads[key] = r.round
}

func (r *Reader) unsubscribe(key read) {
	c := key.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	values := c.readers[key.index]
	values[key.value] = values[key.value].without(subscriber{r, key.selector})
	if values[key.value].empty() {
		delete(values, key.value)
	}
	if len(values) == 0 {
		delete(c.readers, key.index)
	}
}

// Hold returns what open made for a key, and keeps it until a round ends that did not ask for it.
func Hold[K comparable, V any](r *Reader, key K, open func() (value V, release func())) V {
	h := r.held[key]
	if h == nil {
		h = &holding{}
		h.value, h.release = open()
		if r.held == nil {
			r.held = map[any]*holding{}
		}
		r.held[key] = h
	}
	h.round = r.round
	return h.value.(V)
}

// Holds reports whether the reader holds something under a key.
func (r *Reader) Holds(key any) bool { return r.held[key] != nil }

// EndRound forgets what was not read again since the last call.
func (r *Reader) EndRound() {
	for key, round := range r.reads {
		if round != r.round {
			r.unsubscribe(key)
			delete(r.reads, key)
		}
	}
	for key, h := range r.held {
		if h.round != r.round {
			h.release()
			delete(r.held, key)
		}
	}
	r.unpackedBefore = r.unpacked
	r.unpacked = nil
	r.round++
}

// Close forgets everything.
func (r *Reader) Close() {
	r.round++
	r.EndRound()
}
