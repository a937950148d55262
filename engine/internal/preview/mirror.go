package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// MirrorOptions configure a Mirror. Both are needed.
type MirrorOptions struct {
	// Confine returns the one namespace to copy of a resource that is listed in all of them, or "".
	Confine func(schema.GroupResource) string
	// Progress is called before each list.
	Progress func(resource string)
}

// Mirror makes a simulated cluster a copy of a real one. Just before the
// simulator serves a request, it copies what that request is about. So whatever
// the engine reads is there, and nothing has to predict what that is. An object
// is copied once; from then on it is the simulator's.
type Mirror struct {
	source  *Source
	copy    *sim.Cluster
	options MirrorOptions

	// mu guards all below. It is held while the source answers, so no request finds a list half copied.
	mu      sync.Mutex
	asked   sets.Set[query]
	seen    sets.Set[objectKey] // copied, or known not to exist
	deleted sets.Set[objectKey] // in the simulator
	// handedOver has the fields of operon's apply, where those have changed managers in the simulator.
	handedOver map[objectKey]object.Fields
	allowed    map[access]bool
	copied     []*unstructured.Unstructured
	untried    sets.Set[string]
	err        error
}

type objectKey struct {
	resource        schema.GroupResource
	namespace, name string
}

// NewMirror puts a source behind a simulated cluster.
func NewMirror(source *Source, copy *sim.Cluster, options MirrorOptions) *Mirror {
	m := &Mirror{
		source:     source,
		copy:       copy,
		options:    options,
		asked:      sets.New[query](),
		seen:       sets.New[objectKey](),
		deleted:    sets.New[objectKey](),
		handedOver: map[objectKey]object.Fields{},
		allowed:    map[access]bool{},
		untried:    sets.New[string](),
	}
	for _, list := range source.Resources {
		copy.Serve(list)
	}
	copy.Precede(m.precede)
	return m
}

// Copied returns the objects that were copied since the last call, as they were then.
func (m *Mirror) Copied() []*unstructured.Unstructured {
	m.mu.Lock()
	defer m.mu.Unlock()
	copied := m.copied
	m.copied = nil
	return copied
}

// Untried returns the resources whose writes the source was not asked about, since the user may not write them.
func (m *Mirror) Untried() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return sets.List(m.untried)
}

// Err returns the first read that failed. The copy then has a gap, which passes for an empty list, so nothing that follows from it is true.
func (m *Mirror) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

func (m *Mirror) precede(ctx context.Context, r sim.Request, action clienttesting.Action) error {
	if r.Resource.Resource == "events" && r.Writes() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err != nil {
		return nil
	}
	err := cmp.Or(m.define(ctx, r.Resource.GroupResource()), m.fill(ctx, m.queryFor(r, action)))
	if ctx.Err() != nil {
		return ctx.Err() // nobody waits for the answer, and the next request asks again
	}
	m.err = err
	if err != nil || !r.Writes() || r.User != object.Manager {
		return nil
	}
	return m.dryRun(ctx, r, action)
}

func (m *Mirror) queryFor(r sim.Request, action clienttesting.Action) query {
	q := query{resource: r.Resource, namespace: r.Namespace, name: r.Name}
	switch action := action.(type) {
	case clienttesting.ListActionImpl:
		q.labels = action.ListOptions.LabelSelector
		q.fields = action.ListOptions.FieldSelector
	case clienttesting.WatchActionImpl:
		q.labels = action.ListOptions.LabelSelector
		q.fields = action.ListOptions.FieldSelector
	default:
		if r.Name == "" {
			return query{} // the name is yet to be generated
		}
		return q
	}
	q.namespace = cmp.Or(q.namespace, m.options.Confine(r.Resource.GroupResource()))
	return q
}

// define copies the CRD of a resource. Without one, the simulator takes the kind as having no schema.
func (m *Mirror) define(ctx context.Context, resource schema.GroupResource) error {
	if !strings.Contains(resource.Group, ".") {
		return nil
	}
	q := query{resource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), name: resource.String()}
	err := m.fill(ctx, q)
	if apierrors.IsForbidden(err) {
		m.asked.Insert(q)
		return nil
	}
	return err
}

func (m *Mirror) fill(ctx context.Context, q query) error {
	named := objectKey{q.resource.GroupResource(), q.namespace, q.name}
	if q.resource.Empty() || m.asked.Has(q) || m.seen.Has(named) {
		return nil
	}
	if q.name == "" {
		m.options.Progress(named.resource.String())
	}
	objects, err := m.source.read(ctx, q)
	if apierrors.IsBadRequest(err) {
		return nil // the selector is at fault, which the simulator says too
	}
	if err != nil {
		return err
	}
	keyOf := func(obj *unstructured.Unstructured) objectKey {
		return objectKey{named.resource, obj.GetNamespace(), obj.GetName()}
	}
	objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return m.seen.Has(keyOf(obj)) })
	for _, obj := range objects {
		m.seen.Insert(keyOf(obj))
	}
	if q.name != "" {
		m.seen.Insert(named)
	}
	m.asked.Insert(q)
	if len(objects) == 0 {
		return nil
	}
	m.copied = append(m.copied, objects...)
	return m.copy.Restore(objects...)
}
