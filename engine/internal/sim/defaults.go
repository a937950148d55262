package sim

import (
	"maps"
	"reflect"
	"slices"
)

// defaultStoredLocked gives the objects of a kind the defaults of its changed CRD, as a server does whenever it reads one.
func (c *Cluster) defaultStoredLocked(d *definition) {
	objects := c.tableLocked(d.resource).objects
	for _, id := range slices.SortedFunc(maps.Keys(objects), compareKeys) {
		stored := objects[id]
		k := c.kinds[d.resource.WithVersion(stored.GroupVersionKind().Version)]
		if k == nil {
			continue
		}
		m, err := k.model()
		if err != nil {
			return // the next write reports what is wrong with the schema
		}
		defaulted := stored.DeepCopy()
		m.setDefaults(defaulted)
		if !reflect.DeepEqual(stored, defaulted) {
			c.putLocked(id, defaulted)
		}
	}
}
