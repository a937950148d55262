package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operon-dev/operon/engine/internal/object"
)

// overlay has operon's own writes and deletions, by key, until the watch tells of
// them. Reads lay it over the store, so that a pass never acts twice on what it has already changed.
type overlay struct {
	written map[string]write
	dying   map[string]deletion
}

// write is a reply from the server. selected is false if it has left the cache's selection.
type write struct {
	reply    *object.Object
	selected bool
}

type deletion struct {
	of *object.Object
	at time.Time
}

// Show lays an object that the server has just listed for the cache's selection over the store, until the watch catches up.
func (c *Cache) Show(listed *object.Object) { c.lay(listed, Yes) }

func (c *Cache) wrote(reply *object.Object) { c.lay(reply, c.fit(reply)) }

func (c *Cache) lay(reply *object.Object, match Match) {
	key := keyOf(reply)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakeEagerReadersOf(reply) // also if the store has it, since its event may be still to be passed on
	if reply.Version <= c.storeVersion() {
		return
	}
	if earlier, ok := c.overlay.written[key]; ok && reply.Version <= earlier.reply.Version {
		return
	}
	// In doubt an object stays where it was, in or out. If that is wrong, an event will come and say so.
	wasSelected := c.current(key) != nil
	if wasSelected || match == Yes {
		c.overlay.written[key] = write{reply: reply, selected: match != No}
		c.witness.see(reply)
	}
}

func (c *Cache) deleted(key string, uid types.UID, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.current(key); o != nil && o.GetUID() == uid {
		c.overlay.dying[key] = deletion{of: o, at: at}
		c.wakeEagerReadersOf(o)
	}
}

func (c *Cache) copyOverlay() overlay {
	c.mu.Lock()
	defer c.mu.Unlock()
	return overlay{written: maps.Clone(c.overlay.written), dying: maps.Clone(c.overlay.dying)}
}

// storePatience bounds the wait for a list to get from the informer's queue into its store.
const storePatience = 10 * time.Second

// awaitListing returns once reads show a list, and nothing that is older. No event may follow the list meanwhile.
func (c *Cache) awaitListing(ctx context.Context, l *listing) {
	if len(l.covers.written)+len(l.covers.dying) == 0 && !c.Failing() {
		return // nothing depends on it
	}
	// The only error is that of giving up, and then reads lag as they would behind any event.
	_ = wait.PollUntilContextTimeout(ctx, time.Millisecond, storePatience, true, func(context.Context) (bool, error) {
		return c.store.LastStoreSyncResourceVersion() == l.version, nil
	})
	c.dropOverlay(l.covers)
}

// dropOverlay forgets the writes and deletions that a later list has covered.
// They may have been undone with no event, so it wakes those who saw them.
func (c *Cache) dropOverlay(covered overlay) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range covered.written {
		if c.overlay.written[key] == w {
			delete(c.overlay.written, key)
		}
		c.wakeReadersOf(w.reply, everyone)
		if uncovered := c.stored(key); uncovered != nil {
			c.wakeReadersOf(uncovered, everyone)
		}
	}
	for key, d := range covered.dying {
		if c.overlay.dying[key] == d {
			delete(c.overlay.dying, key)
		}
		c.wakeReadersOf(d.of, everyone)
	}
}

// forgetCaughtUp forgets the writes and deletions that the store shows by now. The caller holds c.mu.
func (c *Cache) forgetCaughtUp() {
	if len(c.overlay.written) > 0 {
		version := c.storeVersion()
		maps.DeleteFunc(c.overlay.written, func(_ string, w write) bool { return w.reply.Version <= version })
	}
	maps.DeleteFunc(c.overlay.dying, func(key string, d deletion) bool { return !d.hides(c.current(key)) })
}

// hides reports whether an object is the one that was deleted, and does not show it.
func (d deletion) hides(o *object.Object) bool {
	return o != nil && o.GetUID() == d.of.GetUID() && !o.Deleting()
}

func (c *Cache) storeVersion() uint64 { return number(c.store.LastStoreSyncResourceVersion()) }

// stored returns the object that the store has under a key, or nil.
func (c *Cache) stored(key string) *object.Object {
	obj, ok, _ := c.store.GetByKey(key) // a store in memory has no errors
	if !ok {
		return nil
	}
	return cached(obj)
}

// current returns the newest known state of an object, deletions aside. The caller holds c.mu.
func (c *Cache) current(key string) *object.Object {
	w, overlaid := c.overlay.written[key]
	switch {
	case !overlaid || w.reply.Version <= c.storeVersion():
		return c.stored(key)
	case w.selected:
		return w.reply
	}
	return nil
}

// find returns the objects with a value in an index. The caller holds c.mu.
func (c *Cache) find(index Index, value string) ([]*object.Object, error) {
	var found []*object.Object
	if index.Name == byKey.Name {
		if o := c.current(value); o != nil {
			found = append(found, c.withDeletion(o))
		}
		return found, nil
	}
	c.forgetCaughtUp()
	indexed, err := c.indexed(index, value)
	for _, obj := range indexed {
		o := cached(obj)
		if _, overlaid := c.overlay.written[keyOf(o)]; !overlaid {
			found = append(found, c.withDeletion(o))
		}
	}
	for _, w := range c.overlay.written {
		if w.selected && slices.Contains(index.Values(w.reply), value) {
			found = append(found, c.withDeletion(w.reply))
		}
	}
	return found, err
}

func (c *Cache) indexed(index Index, value string) ([]any, error) {
	if index.Name == everything.Name {
		return c.store.List(), nil
	}
	return c.store.ByIndex(index.Name, value)
}

// withDeletion returns an object that operon has deleted as a copy with a deletionTimestamp, and any other as it is.
func (c *Cache) withDeletion(o *object.Object) *object.Object {
	if len(c.overlay.dying) == 0 {
		return o
	}
	d, ok := c.overlay.dying[keyOf(o)]
	if !ok || !d.hides(o) {
		return o
	}
	data := object.Detached(o.Object)
	object.Set(data, d.at.UTC().Format(time.RFC3339), "metadata", "deletionTimestamp")
	return object.New(&unstructured.Unstructured{Object: data})
}

func keyOf(o *object.Object) string { return object.Key(o.GetNamespace(), o.GetName()) }
