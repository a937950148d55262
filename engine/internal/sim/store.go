package sim

import (
	"cmp"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// historyLimit is how many changes of one resource a watch can replay.
const historyLimit = 1000

// A key names an object, in whichever version.
type key struct {
	resource        schema.GroupResource
	namespace, name string
}

func compareKeys(a, b key) int {
	return cmp.Or(
		cmp.Compare(a.resource.Group, b.resource.Group),
		cmp.Compare(a.resource.Resource, b.resource.Resource),
		cmp.Compare(a.namespace, b.namespace),
		cmp.Compare(a.name, b.name),
	)
}

// A table holds one resource. Stored objects are never changed, only replaced,
// so they can be read without the lock and compared by pointer.
type table struct {
	objects   map[key]*unstructured.Unstructured
	history   []change
	compacted uint64 // the revision of the last change dropped from history
	watchers  sets.Set[*watcher]
}

// A change is one write. before is nil for a creation, after for a removal.
type change struct {
	revision      uint64
	before, after *unstructured.Unstructured
}

func (c *Cluster) tableLocked(r schema.GroupResource) *table {
	t := c.tables[r]
	if t == nil {
		t = &table{objects: map[key]*unstructured.Unstructured{}, watchers: sets.New[*watcher]()}
		c.tables[r] = t
	}
	return t
}

func (c *Cluster) getLocked(id key) *unstructured.Unstructured {
	if t := c.tables[id.resource]; t != nil {
		return t.objects[id]
	}
	return nil
}

// stored returns the stored object itself, or nil. The caller must not change it.
func (c *Cluster) stored(id key) *unstructured.Unstructured {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.getLocked(id)
}

// putLocked stores obj at the next revision and tells the watchers. The store
// keeps obj; nil removes the object.
func (c *Cluster) putLocked(id key, obj *unstructured.Unstructured) {
	t := c.tableLocked(id.resource)
	c.revision++
	ch := change{revision: c.revision, before: t.objects[id], after: obj}
	if obj == nil {
		delete(t.objects, id)
	} else {
		obj.SetResourceVersion(formatRevision(c.revision))
		t.objects[id] = obj
	}
	c.indexOwnersLocked(id, ch)

	if len(t.history) == historyLimit {
		t.compacted = t.history[0].revision
		t.history = t.history[1:]
	}
	t.history = append(t.history, ch)
	for w := range t.watchers {
		w.observeLocked(ch)
	}
}

func (c *Cluster) indexOwnersLocked(id key, ch change) {
	if ch.before != nil {
		delete(c.byUID, ch.before.GetUID())
		for _, ref := range ch.before.GetOwnerReferences() {
			c.owned[ref.UID].Delete(id)
			if len(c.owned[ref.UID]) == 0 {
				delete(c.owned, ref.UID)
			}
		}
	}
	if ch.after != nil {
		c.byUID[ch.after.GetUID()] = id
		for _, ref := range ch.after.GetOwnerReferences() {
			if c.owned[ref.UID] == nil {
				c.owned[ref.UID] = sets.New[key]()
			}
			c.owned[ref.UID].Insert(id)
		}
	}
}

func formatRevision(revision uint64) string { return strconv.FormatUint(revision, 10) }
