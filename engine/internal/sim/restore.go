package sim

import (
	"errors"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Restore stores a snapshot of another cluster as it is, with no admission,
// defaults or garbage collection. Objects get fresh resourceVersions, and a UID
// if they have none; they replace stored objects of the same name. Each kind
// must be served, or defined anywhere in objs. On an error nothing is stored.
func (c *Cluster) Restore(objs ...*unstructured.Unstructured) error {
	var defs []*definition
	copies := make([]*unstructured.Unstructured, len(objs))
	for i, obj := range objs {
		var err error
		if copies[i], err = overWire(obj); err != nil {
			return restoreError(obj, err)
		}
		if obj.GroupVersionKind().GroupKind() == (schema.GroupKind{Group: definitions.Group, Kind: "CustomResourceDefinition"}) {
			d, err := parseDefinition(copies[i])
			if err != nil {
				return restoreError(obj, err)
			}
			defs = append(defs, d)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	ids, err := c.placeLocked(copies, defs)
	if err != nil {
		return err
	}
	for _, d := range defs {
		c.defineLocked(d)
	}
	for i, obj := range copies {
		// Drawn in any case: a later object of this name must get another UID.
		uid := uidOf(c.drawLocked(counter{"uid", ids[i]}, false))
		if obj.GetUID() == "" {
			obj.SetUID(uid)
		}
		c.deleted.Delete(obj.GetUID())
		c.putLocked(ids[i], obj)
	}
	return nil
}

// placeLocked returns the key that each object will have once defs are served.
func (c *Cluster) placeLocked(objs []*unstructured.Unstructured, defs []*definition) ([]key, error) {
	kinds := map[schema.GroupVersionKind]*kind{}
	for _, k := range c.kinds {
		kinds[k.gvk()] = k
	}
	for _, d := range defs {
		for _, k := range d.kinds {
			kinds[k.gvk()] = k
		}
	}
	ids := make([]key, len(objs))
	for i, obj := range objs {
		k := kinds[obj.GroupVersionKind()]
		switch {
		case k == nil:
			return nil, restoreError(obj, fmt.Errorf("%q has no such kind; add its CustomResourceDefinition", obj.GetAPIVersion()))
		case obj.GetName() == "":
			return nil, restoreError(obj, errors.New("metadata.name is required"))
		case !k.is(namespaced):
			obj.SetNamespace("")
		case obj.GetNamespace() == "":
			return nil, restoreError(obj, errors.New("metadata.namespace is required"))
		}
		ids[i] = k.key(obj.GetNamespace(), obj.GetName())
	}
	return ids, nil
}

func restoreError(obj *unstructured.Unstructured, err error) error {
	return fmt.Errorf("restore %s: %w", path.Join(obj.GetKind(), obj.GetNamespace(), obj.GetName()), err)
}
