package world

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// pollPeriod is how often an object is fetched again if operon may get it but not watch it.
const pollPeriod = 30 * time.Second

// source returns a source as it is bound in a cluster. Other clusters are bound on first use.
func (r *Reads) source(s *rules.Source, ref object.Cluster) (source, error) {
	bound, known := r.binding.sources[s]
	if !known {
		return bound, fmt.Errorf("the when of an earlier source reads %s; move %[1]s above it", s.Name)
	}
	if bound.err != nil || bound.off {
		return bound, bound.err
	}
	in, err := r.Cluster(ref)
	if err != nil {
		return bound, err
	}
	if !ref.IsHost() {
		bound = source{keys: r.world.keys(in, s.Selection)}
		if isWatchedWhole(s) {
			bound.caches = r.holdAll(bound.keys)
		}
	}
	if len(bound.keys) == 0 && in.Catalog().Unknown(s.APIVersion) {
		r.WakeAt(r.now.Add(pollPeriod))
		return bound, r.notServed(s.Kind)
	}
	return bound, nil
}

// Served reports whether a source is on, and its API exists.
func (r *Reads) Served(s *rules.Source, in object.Cluster) (bool, error) {
	bound, err := r.source(s, in)
	return len(bound.keys) > 0, err
}

// Find answers a lookup in a source, sorted by namespace and name.
func (r *Reads) Find(s *rules.Source, l plan.Lookup) (found []*object.Object, err error) {
	bound, err := r.source(s, l.Cluster)
	if err == nil && len(bound.keys) == 0 {
		err = r.notServed(s.Kind)
	}
	if err != nil {
		return nil, err
	}
	for i, key := range bound.keys {
		l := l
		if !key.Resource.Namespaced {
			l.Namespace = ""
		} else if l.Name != "" && l.Namespace == "" {
			return nil, fmt.Errorf("%s lie in namespaces; write %[1]s.get(namespace, name)", s.Name)
		}
		if key.Namespace != "" && l.Namespace != "" && key.Namespace != l.Namespace {
			continue
		}
		var part []*object.Object
		switch {
		case r.Serial.covers(key, l):
			part, err = r.live(key, l)
		case s.OnDemand:
			part, err = r.cached(r.hold(narrow(key, l)), key, l)
		case i < len(bound.caches):
			part, err = r.cached(bound.caches[i], key, l)
		default:
			part, err = r.live(key, l)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, part...)
	}
	slices.SortFunc(found, object.Compare)
	if r.Trace != nil {
		if !slices.ContainsFunc(bound.keys, func(k watch.Key) bool { return k.Resource.Namespaced }) {
			l.Namespace = ""
		}
		r.Trace(describe(s, l, len(found)))
	}
	return found, nil
}

// cached answers a lookup from a cache. An object that operon may get but not watch is polled instead.
func (r *Reads) cached(c *watch.Cache, key watch.Key, l plan.Lookup) ([]*object.Object, error) {
	found, err := r.read(c, query(l))
	if apierrors.IsForbidden(err) && l.Name != "" {
		r.WakeAt(r.now.Add(pollPeriod))
		return r.live(key, l)
	}
	return found, err
}

func query(l plan.Lookup) watch.Query {
	switch {
	case l.Name != "":
		return watch.Named(l.Namespace, l.Name)
	case l.Field != "":
		return watch.Where(l.Field, l.Value)
	}
	return watch.Selected(l.Namespace, l.Selector)
}

func describe(s *rules.Source, l plan.Lookup, found int) string {
	narrowed := []string{s.Name, object.Key(l.Namespace, l.Name), l.Selector.String(), l.Cluster.String()}
	if l.Name == "" {
		narrowed[1] = l.Namespace
	}
	if l.Field != "" {
		narrowed = append(narrowed, l.Field+"="+l.Value)
	}
	return fmt.Sprintf("%s: %d found", strings.Join(slices.DeleteFunc(narrowed, func(part string) bool { return part == "" }), " "), found)
}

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
	if selector = selector.Add(requirements...); l.Namespace == "" {
		l.Namespace = key.Namespace
	}

	if l.Name == "" {
		found, err = r.list(key, l.Namespace, selector)
	} else {
		ref := object.Ref{APIVersion: key.Resource.APIVersion(), Kind: key.Resource.Kind, Namespace: l.Namespace, Name: l.Name, Cluster: l.Cluster}
		var o *object.Object
		if o, err = r.Fetch(cluster.Target{Ref: ref, In: key.Cluster, Resource: key.Resource}); o != nil {
			found = append(found, o)
		}
	}
	wanted := func(o *object.Object) bool {
		return (l.Namespace == "" || o.GetNamespace() == l.Namespace) &&
			(l.Name == "" || o.GetName() == l.Name) &&
			(l.Field == "" || watch.FieldText(o.Object, l.Field) == l.Value) &&
			selector.Matches(object.LabelsOf(o.Object)) && watch.MatchFields(fieldSelector, o.Object)
	}
	if r.Serial.covers(key, l) {
		found = r.Serial.Amend(found, func(o *object.Object) bool { return r.Serial.Kind.Covers(o.GetAPIVersion(), o.GetKind()) && wanted(o) })
	}
	return slices.DeleteFunc(found, func(o *object.Object) bool { return !wanted(o) }), err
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

func (r *Reads) list(key watch.Key, namespace string, selector labels.Selector) (found []*object.Object, err error) {
	asked := listing{key, namespace, selector.String()}
	var lists Lists
	if r.Serial != nil {
		lists = r.Serial.Lists
	}
	if kept, ok := lists[asked]; ok {
		return slices.Clone(kept), nil
	}
	err = r.Request(key.Cluster, func(ctx context.Context) error {
		list, err := key.Cluster.Reader(key.Resource.GroupVersionResource, namespace).
			List(ctx, metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: key.Fields})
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
