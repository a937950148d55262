// Package sim is an in-memory Kubernetes cluster behind client-go's fake
// dynamic client.
//
// It answers as an API server does in all that a controller depends on:
// server-side apply, preconditions, subresources, finalizers, garbage
// collection, custom resource schemas, admission and watches. The same requests
// give the same bytes, since names, UIDs and times come from hashes and a fake
// clock.
//
// Built-in kinds get no defaults, and no validation beyond the types of their
// fields, the names and labels in them, and a few immutable fields. Namespaces
// need not exist, lists come in one page, and versions of a kind differ only in
// apiVersion.
package sim

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
)

// firstRevision leaves room below it, so that a client can send a small
// resourceVersion that is sure to be stale.
const firstRevision = 100

// Cluster is a simulated cluster. It is safe for concurrent use.
type Cluster struct {
	clock     *clocktesting.FakeClock
	converter Converter // nil without one

	// mu guards all below, and the queues of the watchers. It is never held
	// while a hook runs. Methods that need it held end in Locked.
	mu        sync.Mutex
	intercept func(Request) error
	precede   func(context.Context, Request, clienttesting.Action) error
	admit     admitFunc
	kinds     map[schema.GroupVersionResource]*kind
	revision  uint64
	tables    map[schema.GroupResource]*table
	owned     map[types.UID]sets.Set[key] // dependents, by their owner's UID
	byUID     map[types.UID]key
	deleted   sets.Set[types.UID]
	counters  map[counter]int
	holds     map[schema.GroupResource]int
}

// New returns an empty cluster that serves the built-in kinds. Its clock stands
// at 2030-01-01T00:00:00Z.
func New() *Cluster {
	c := &Cluster{
		clock:    clocktesting.NewFakeClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)),
		kinds:    map[schema.GroupVersionResource]*kind{},
		revision: firstRevision,
		tables:   map[schema.GroupResource]*table{},
		owned:    map[types.UID]sets.Set[key]{},
		byUID:    map[types.UID]key{},
		deleted:  sets.New[types.UID](),
		counters: map[counter]int{},
		holds:    map[schema.GroupResource]int{},
	}
	for _, k := range builtinKinds() {
		c.kinds[k.resource] = k
	}
	return c
}

// Clock returns the clock that every timestamp comes from.
func (c *Cluster) Clock() *clocktesting.FakeClock { return c.clock }

func (c *Cluster) now() metav1.Time { return metav1.NewTime(c.clock.Now().Truncate(time.Second)) }

// Objects returns a copy of every object as it was written, sorted by kind, namespace and name.
func (c *Cluster) Objects() []*unstructured.Unstructured {
	var objs []*unstructured.Unstructured
	c.mu.Lock()
	for _, t := range c.tables {
		for _, obj := range t.objects {
			objs = append(objs, obj)
		}
	}
	c.mu.Unlock()

	for i, obj := range objs {
		objs[i] = obj.DeepCopy()
	}
	slices.SortFunc(objs, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(
			cmp.Compare(a.GetKind(), b.GetKind()),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(a.GetName(), b.GetName()),
			cmp.Compare(a.GetAPIVersion(), b.GetAPIVersion()),
		)
	})
	return objs
}
