package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// LastEvent reports on the open watches that have exactly these parameters:
// the highest resourceVersion that any of them has delivered or queued, or 0,
// and whether there is such a watch. Events that Hold keeps back do not count.
func (c *Cluster) LastEvent(r schema.GroupVersionResource, namespace, labelSelector, fieldSelector string) (rv uint64, watching bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.tableLocked(r.GroupResource()).watchers {
		if w.params == (watchParams{r, namespace, labelSelector, fieldSelector}) {
			rv = max(rv, w.last)
			watching = true
		}
	}
	return rv, watching
}

// Hold keeps back the watch events of r, in all its versions, until release is
// called; the zero value holds every resource. Holds nest, events keep their
// order, and gets and lists are not affected.
func (c *Cluster) Hold(r schema.GroupVersionResource) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds[r.GroupResource()]++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds[r.GroupResource()]--
		for _, t := range c.tables {
			for w := range t.watchers {
				w.flushLocked()
			}
		}
	})
}

type watchParams struct {
	resource                                schema.GroupVersionResource
	namespace, labelSelector, fieldSelector string
}

type event struct {
	eventType watch.EventType
	revision  uint64
	stored    *unstructured.Unstructured
}

// A watcher is one open watch. Its queue has no limit, so a slow reader never
// blocks a write or loses an event.
type watcher struct {
	cluster  *Cluster
	kind     *kind
	params   watchParams
	selector selector
	result   chan watch.Event
	wake     chan struct{}
	cancel   context.CancelFunc

	// Guarded by the cluster's lock.
	held, queue []event
	last        uint64
	ending      bool
}

func (r *call) watch(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	sel, err := r.selector(opts)
	if err != nil {
		return nil, err
	}
	from, err := strconv.ParseUint(cmp.Or(opts.ResourceVersion, "0"), 10, 64)
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("resourceVersion %q is not a number", opts.ResourceVersion))
	}

	c := r.cluster
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds[r.Resource] == nil {
		return nil, notServed()
	}
	t := c.tableLocked(r.Resource.GroupResource())
	if from != 0 && from < t.compacted {
		return expiredWatch(from, t.compacted), nil
	}
	w := &watcher{
		cluster:  c,
		kind:     r.kind,
		params:   watchParams{r.Resource, r.Namespace, opts.LabelSelector, opts.FieldSelector},
		selector: sel,
		result:   make(chan watch.Event),
		wake:     make(chan struct{}, 1),
	}
	for _, ch := range t.since(from) {
		w.observeLocked(ch)
	}
	t.watchers.Insert(w)
	ctx, w.cancel = context.WithCancel(ctx)
	go w.deliver(ctx)
	return w, nil
}

// since returns the changes after a revision. Since revision 0, each object
// that exists has simply been added.
func (t *table) since(revision uint64) []change {
	byRevision := func(a, b change) int { return cmp.Compare(a.revision, b.revision) }
	if revision != 0 {
		i, _ := slices.BinarySearchFunc(t.history, change{revision: revision + 1}, byRevision)
		return t.history[i:]
	}
	var changes []change
	for _, obj := range t.objects {
		rv, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64) // the store wrote it
		changes = append(changes, change{revision: rv, after: obj})
	}
	slices.SortFunc(changes, byRevision)
	return changes
}

// expiredWatch reports 410 as a server does: in the stream, which then ends.
func expiredWatch(from, oldest uint64) watch.Interface {
	gone := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, oldest))
	events := make(chan watch.Event, 1)
	events <- watch.Event{Type: watch.Error, Object: &gone.ErrStatus}
	close(events)
	return watch.NewProxyWatcher(events)
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.result }

func (w *watcher) Stop() {
	w.cancel()
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	w.cluster.tableLocked(w.params.resource.GroupResource()).watchers.Delete(w)
}

func (w *watcher) observeLocked(ch change) {
	if w.ending {
		return
	}
	was := w.selector.matches(ch.before)
	is := w.selector.matches(ch.after)
	switch {
	case was && is:
		w.held = append(w.held, event{watch.Modified, ch.revision, ch.after})
	case is:
		w.held = append(w.held, event{watch.Added, ch.revision, ch.after})
	case was:
		w.held = append(w.held, event{watch.Deleted, ch.revision, ch.before})
	default:
		return
	}
	w.flushLocked()
}

// endLocked closes the watch once it has delivered what it has seen.
func (w *watcher) endLocked() {
	w.ending = true
	w.flushLocked()
}

// flushLocked queues the held events, unless a hold is in force.
func (w *watcher) flushLocked() {
	if holds := w.cluster.holds; holds[schema.GroupResource{}]+holds[w.params.resource.GroupResource()] > 0 {
		return
	}
	if len(w.held) > 0 {
		w.last = w.held[len(w.held)-1].revision
		w.queue = append(w.queue, w.held...)
		w.held = nil
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) take() (events []event, final bool) {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	events = w.queue
	w.queue = nil
	return events, w.ending && len(w.held) == 0
}

func (w *watcher) deliver(ctx context.Context) {
	defer close(w.result)
	defer w.Stop()
	for {
		events, final := w.take()
		for _, e := range events {
			obj, err := w.cluster.view(w.kind, e.stored)
			if err != nil {
				return // the list that follows reports it
			}
			obj = Respell(obj)
			obj.SetResourceVersion(formatRevision(e.revision))
			select {
			case w.result <- watch.Event{Type: e.eventType, Object: obj}:
			case <-ctx.Done():
				return
			}
		}
		if final {
			return
		}
		select {
		case <-w.wake:
		case <-ctx.Done():
			return
		}
	}
}
