package sim

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (r *call) get() (*unstructured.Unstructured, error) {
	stored := r.cluster.stored(r.key())
	if stored == nil {
		return nil, r.notFound()
	}
	return r.reply(stored)
}

// reply returns a copy of obj in the shape that the request asked for.
func (r *call) reply(stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, err := r.cluster.view(r.kind, stored)
	if err != nil {
		return nil, err
	}
	if r.Subresource == "scale" {
		return r.kind.scaleOf(obj), nil
	}
	return Respell(obj), nil
}

func (r *call) list(opts metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	sel, err := r.selector(opts)
	if err != nil {
		return nil, err
	}
	c := r.cluster
	list := &unstructured.UnstructuredList{}
	c.mu.Lock()
	list.SetResourceVersion(formatRevision(c.revision))
	objs := c.tableLocked(r.Resource.GroupResource()).matching(sel)
	c.mu.Unlock()

	for _, stored := range objs {
		obj, err := r.reply(stored)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, *obj)
	}
	return list, nil
}

// matching returns the stored objects that sel selects, by namespace and name.
func (t *table) matching(sel selector) []*unstructured.Unstructured {
	var ids []key
	for id, obj := range t.objects {
		if sel.matches(obj) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, compareKeys)
	objs := make([]*unstructured.Unstructured, len(ids))
	for i, id := range ids {
		objs[i] = t.objects[id]
	}
	return objs
}
