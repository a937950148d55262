package world

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// live answers a lookup from the server, and from what has just been admitted.
func (r *Reads) live(key watch.Key, l plan.Lookup) (found []*object.Object, err error) {
	selector, err := labels.Parse(key.Labels)
	if err != nil {
		return nil, err
	}
	fieldSelector, err := fields.ParseSelector(key.Fields)
	if err != nil {
		return nil, err
	}
	requirements, _ := l.Selector.Requirements()
	selector = selector.Add(requirements...)
	l.Namespace = cmp.Or(l.Namespace, key.Namespace)

	if l.Name == "" {
		found, err = r.list(key, l.Namespace, selector.String())
	} else {
		found, err = r.get(key, l, fieldSelector)
	}
	textsOf := watch.FieldTexts(l.Field, l.Separator)
	// The server has applied the field selector.
	wanted := func(o *object.Object) bool {
		return (l.Namespace == "" || o.GetNamespace() == l.Namespace) &&
			(l.Name == "" || o.GetName() == l.Name) &&
			(l.Field == "" || slices.Contains(textsOf(o), l.Value)) &&
			selector.Matches(object.LabelsOf(o.Object))
	}
	if r.Serial.covers(key, l) {
		// It cannot for an object that it has not stored yet, so there a guess has to do.
		found = r.Serial.Amend(found, func(o *object.Object) bool {
			return r.Serial.Kind.Covers(o.GetAPIVersion(), o.GetKind()) && wanted(o) && watch.FitFields(fieldSelector, o.Object) >= watch.Likely
		})
	}
	found = slices.DeleteFunc(found, func(o *object.Object) bool { return !wanted(o) })
	if r.Seen != nil {
		r.Seen(found)
	}
	return found, err
}

// get returns the object that a lookup names, if it fits a field selector.
func (r *Reads) get(key watch.Key, l plan.Lookup, selector fields.Selector) ([]*object.Object, error) {
	ref := object.Ref{APIVersion: key.Resource.APIVersion(), Kind: key.Resource.Kind, Namespace: l.Namespace, Name: l.Name, Cluster: l.Cluster}
	o, err := r.Fetch(cluster.Target{Ref: ref, In: key.Cluster, Resource: key.Resource})
	if o == nil {
		return nil, err
	}
	switch watch.FitFields(selector, o.Object) {
	case watch.Yes:
		return []*object.Object{o}, nil
	case watch.No:
		return nil, nil
	}
	return r.list(byName(key, l.Namespace, l.Name), l.Namespace, "")
}

// Serial has Reads see one kind as it is about to be: from the server, even for a source with a cache, and with the writes that are on their way.
type Serial struct {
	Kind rules.Kind
	// Lists answers a live list, of any kind, that was made before.
	Lists Lists
	// Amend brings the writes into a list. wanted tells the objects that belong in it.
	Amend func(listed []*object.Object, wanted func(*object.Object) bool) []*object.Object
}

func (s *Serial) covers(key watch.Key, l plan.Lookup) bool {
	return s != nil && l.Cluster.IsHost() && s.Kind.Covers(key.Resource.APIVersion(), key.Resource.Kind)
}

// Lists keeps live lists for Reads that run one after another.
type Lists map[listing][]*object.Object

type listing struct {
	watch.Key
	namespace, selector string
}

func (r *Reads) list(key watch.Key, namespace, selector string) (found []*object.Object, err error) {
	asked := listing{key, namespace, selector}
	var lists Lists
	if r.Serial != nil {
		lists = r.Serial.Lists
	}
	if kept, ok := lists[asked]; ok {
		return slices.Clone(kept), nil
	}
	err = r.Request(key.Cluster, func(ctx context.Context) error {
		list, err := key.Cluster.Reader(key.Resource.GroupVersionResource, namespace).
			List(ctx, metav1.ListOptions{LabelSelector: selector, FieldSelector: key.Fields})
		if err != nil {
			return fmt.Errorf("list %s: %w", key.Resource.GroupResource(), cluster.Explain(err, key.Resource, namespace, "list"))
		}
		for i := range list.Items {
			found = append(found, object.New(&list.Items[i]))
		}
		if lists != nil {
			lists[asked] = slices.Clone(found)
		}
		return nil
	})
	return found, err
}
