package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// Worker is the worker that a pass runs on. *queue.Worker is one.
type Worker interface {
	// Release runs something that may wait long, while others use the worker.
	Release(wait func())
	// Progress says that the pass has got on, and lets others go first if it has had the worker for long.
	Progress()
	// KeepWhile turns both off while other passes may be waiting for this one.
	KeepWhile(isAwaited func() bool)
}

// noWorker is the worker of reads that run on a goroutine of their own.
type noWorker struct{}

func (noWorker) Release(wait func())   { wait() }
func (noWorker) Progress()             {}
func (noWorker) KeepWhile(func() bool) {}

// Reads is one pass's view of the clusters. It implements plan.World.
type Reads struct {
	// Serial is set for a decision that must see every earlier one.
	Serial *Serial
	// Trace, if set, is told of each read of a source.
	Trace func(read string)
	// Seen, if set, is given all that is read from caches and live sources.
	Seen func([]*object.Object)
	// Random, if set, stands in for the world's.
	Random func() string
	// Predicted, if set, has the objects as a rehearsal's writes would leave them.
	Predicted map[types.UID]*object.Object

	world   *World
	binding *Binding
	catalog *cluster.Catalog // the host's, as the pass began
	ctx     context.Context
	reader  *watch.Reader
	worker  Worker
	now     time.Time
	wakeAt  time.Time
	redact  func(string) string
	within  *memo // the one that these reads are for, if any

	unrecorded, currentOnly bool
}

// Reads begins a pass at a time. The reader records what it reads. worker may be nil.
func (b *Binding) Reads(ctx context.Context, reader *watch.Reader, worker Worker, now time.Time) *Reads {
	if worker == nil {
		worker = noWorker{}
	}
	return &Reads{world: b.World, binding: b, catalog: b.World.Host.Catalog(), ctx: ctx, reader: reader, worker: worker, now: now}
}

// Through returns reads of another binding, which are recorded with these.
func (r *Reads) Through(other *Binding) *Reads {
	reads := other.Reads(r.ctx, r.reader, r.worker, r.now)
	reads.currentOnly = r.currentOnly
	return reads
}

// Installation returns the installation that reads.
func (r *Reads) Installation() object.Installation { return r.world.Installation }

// Unrecorded makes the reads that follow wake nothing.
func (r *Reads) Unrecorded() { r.unrecorded = true }

// CurrentOnly makes the reads that follow wait while a cache's watch is broken.
func (r *Reads) CurrentOnly() { r.currentOnly = true }

// RedactWith keeps secrets out of what is logged about the requests that follow.
func (r *Reads) RedactWith(redact func(string) string) { r.redact = redact }

// Now returns the time at which the pass began.
func (r *Reads) Now() time.Time { return r.now }

// WakeAt asks for another pass at a time, or sooner.
func (r *Reads) WakeAt(t time.Time) {
	if r.wakeAt.IsZero() || t.Before(r.wakeAt) {
		r.wakeAt = t
	}
}

// NextWake returns the earliest time given to WakeAt, or zero.
func (r *Reads) NextWake() time.Time { return r.wakeAt }

// KubernetesVersion returns the API server's version.
func (r *Reads) KubernetesVersion() (string, error) { return r.world.kubernetesVersion(r.ctx) }

// RandomText returns some letters and digits.
func (r *Reads) RandomText() string {
	if r.Random != nil {
		return r.Random()
	}
	return r.world.Random()
}

// Resolve finds the resource of a reference. One without a namespace gets the given one, if it needs any.
func (r *Reads) Resolve(ref object.Ref, namespace string) (cluster.Target, error) {
	in, err := r.Cluster(ref.Cluster)
	if err != nil {
		return cluster.Target{}, err
	}
	found := in.Catalog().Find(ref.APIVersion, ref.Kind)
	if len(found) == 0 {
		return cluster.Target{}, r.notServed(rules.Kind{APIVersion: ref.APIVersion, Kind: ref.Kind})
	}
	t := cluster.Target{Ref: ref, In: in, Resource: found[0]}
	switch {
	case !t.Resource.Namespaced:
		t.Namespace = ""
	case t.Namespace == "" && namespace == "":
		return t, fmt.Errorf("%s needs metadata.namespace, as its parent has none", ref)
	case t.Namespace == "":
		t.Namespace = namespace
	}
	return t, nil
}

// discovery is the key under which a reader holds its wait for the host's kinds.
type discovery struct{}

// notServed returns the wait for a kind, and sees to it that the reader is woken when the host's
// kinds change. Those of another cluster wake it since it has asked for that cluster.
func (r *Reads) notServed(kind rules.Kind) error {
	if !r.unrecorded {
		watch.Hold(r.reader, discovery{}, func() (discovery, func()) { return discovery{}, r.world.awaitKinds(r.reader) })
		if r.world.Host.Catalog() != r.catalog {
			r.reader.Wake()
		}
	}
	return &plan.Wait{Reason: "NotServed", Message: fmt.Sprintf("waiting for the cluster to serve %s", kind)}
}

// Request runs a request to a cluster, and gives it up if no answer comes. One to another cluster holds no worker.
func (r *Reads) Request(in *cluster.Cluster, send func(context.Context) error) (err error) {
	within := func(timeout time.Duration) {
		ctx, cancel := context.WithTimeout(cluster.WithRedactor(r.ctx, r.redact), timeout)
		defer cancel()
		err = send(ctx)
	}
	if in == r.world.Host {
		within(RequestTimeout)
		r.worker.Progress()
	} else {
		r.worker.Release(func() { within(RemoteTimeout) })
	}
	return err
}

// Slow runs something that may wait long, without holding a worker.
func (r *Reads) Slow(wait func(context.Context)) {
	r.worker.Release(func() { wait(cluster.WithRedactor(r.ctx, r.redact)) })
}

// Fetch reads an object from the server, with its managedFields. It returns nil if there is none.
func (r *Reads) Fetch(t cluster.Target) (found *object.Object, err error) {
	err = r.Request(t.In, func(ctx context.Context) error {
		found, err = t.Fetch(ctx)
		return err
	})
	return found, err
}

func (r *Reads) hold(key watch.Key) *watch.Cache {
	pool := r.world.Pool
	return watch.Hold(r.reader, key, func() (*watch.Cache, func()) {
		c := pool.Acquire(key, RemoteTimeout)
		return c, func() { pool.Release(c) }
	})
}

func (r *Reads) holdAll(keys []watch.Key) (caches []*watch.Cache) {
	for _, key := range keys {
		caches = append(caches, r.hold(key))
	}
	return caches
}

// read answers a query from one cache, and records it.
func (r *Reads) read(c *watch.Cache, q watch.Query) (found []*object.Object, err error) {
	q.Unrecorded = r.unrecorded
	q.Current = r.currentOnly
	if c.Decided() {
		found, err = r.reader.Read(r.ctx, c, q)
	} else {
		r.worker.Release(func() { found, err = r.reader.Read(r.ctx, c, q) })
	}
	if r.Seen != nil {
		r.Seen(found)
	}
	switch {
	case errors.Is(err, watch.ErrFilling), apierrors.IsNotFound(err):
		err = &plan.Wait{Reason: "NotSynced", Message: fmt.Sprintf("waiting for the list of %s", c.Resource.GroupResource())}
	case errors.Is(err, watch.ErrBehind) && !apierrors.IsForbidden(err):
		err = &plan.Wait{Reason: "NotSynced", Message: fmt.Sprintf("waiting for the watch of %s to be restored", c.Resource.GroupResource())}
	}
	return found, err
}

// AsPredicted returns an object as the rehearsed writes so far would leave it.
func (r *Reads) AsPredicted(o *object.Object) *object.Object {
	if len(r.Predicted) == 0 {
		return o
	}
	if predicted := r.Predicted[o.GetUID()]; predicted != nil && predicted.GetAPIVersion() == o.GetAPIVersion() {
		return predicted
	}
	return o
}

// All reads every object of a cache, in no order.
func (r *Reads) All(c *watch.Cache) ([]*object.Object, error) {
	return r.read(c, watch.Selected("", labels.Everything()))
}

// One reads a target from whichever of some caches can hold it. It returns nil if there is none.
func (r *Reads) One(caches []*watch.Cache, t cluster.Target) (*object.Object, error) {
	for _, c := range caches {
		if !holds(c, t) {
			continue
		}
		found, err := r.read(c, watch.Named(t.Namespace, t.Name))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return nil, nil
}

func holds(c *watch.Cache, t cluster.Target) bool {
	return c.Resource.GroupVersionResource == t.Resource.GroupVersionResource && (c.Namespace == "" || c.Namespace == t.Namespace)
}

// Selects reports whether an object that was fetched from the server belongs in one of some caches.
func (r *Reads) Selects(caches []*watch.Cache, o *object.Object) (selected bool, err error) {
	for _, c := range caches {
		if c.Resource.Kind != o.GetKind() || selected || err != nil {
			continue
		}
		err = r.Request(c.Cluster, func(ctx context.Context) error {
			selected, err = c.Belongs(ctx, o)
			return err
		})
	}
	return selected, err
}
