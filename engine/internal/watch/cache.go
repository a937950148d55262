package watch

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Cache is one informer and its readers.
type Cache struct {
	Key
	log     *zap.Logger
	store   cache.Indexer
	stop    context.CancelFunc
	holders int // guarded by Pool.mu
	labels  labels.Selector
	fields  fields.Selector
	handled atomic.Uint64 // see Handled
	decided chan struct{} // closed once the cache has synced, failed or missed its deadline
	witness *witness      // nil outside tests
	packer  packer

	// mu guards the rest. Handlers and readers' wake functions are called under
	// it; see Pool.mu for the order of locks.
	mu       sync.Mutex
	synced   bool  // the first list has been passed on
	failure  error // why no watch is open
	indexes  map[string]Index
	readers  map[string]map[string]subscribers // by index, then value
	handlers map[*Handler]struct{}
	overlay  overlay
	// readEagerly says that an eager reader has been here.
	readEagerly bool
}

// Event is a change of one object.
type Event struct {
	Object  *object.Object
	Deleted bool
	// Backlog says that the object was there before the watch began.
	Backlog bool
	// Reverted says that the object has changed although its resourceVersion has not risen, as after a restore of etcd.
	Reverted bool
}

// Handler receives a cache's events in order. It must not block, or use the cache.
type Handler func(Event)

func startCache(ctx context.Context, key Key, patience time.Duration, log *zap.Logger) *Cache {
	c := &Cache{
		Key:      key,
		log:      log.With(zap.Stringer("resource", key.Resource.GroupResource()), zap.String("namespace", key.Namespace)),
		decided:  make(chan struct{}),
		witness:  newWitness(),
		indexes:  map[string]Index{byKey.Name: byKey, everything.Name: everything},
		readers:  map[string]map[string]subscribers{},
		handlers: map[*Handler]struct{}{},
		overlay:  overlay{written: map[string]write{}, dying: map[string]deletion{}},
	}
	c.packer.witness = c.witness
	ctx, c.stop = context.WithCancel(ctx)
	narrow := func(o *metav1.ListOptions) {
		o.LabelSelector = key.Labels
		o.FieldSelector = key.Fields
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(newFeed(c), key.Resource.GroupVersionResource, key.Namespace, 0, cache.Indexers{}, narrow).Informer()
	c.store = informer.GetIndexer()

	registration, err := c.attach(informer)
	if err := errors.Join(err, c.parseSelectors()); err != nil {
		c.labels = labels.Nothing()
		c.fields = fields.Nothing()
		c.failed(ctx, err)
		return c
	}
	if key.MetadataOnly {
		ctx = cluster.MetadataOnly(ctx)
	}
	go informer.RunWithContext(ctx)
	go c.awaitSync(ctx, registration.HasSyncedChecker().Done(), patience)
	context.AfterFunc(ctx, c.witness.check)
	return c
}

func (c *Cache) parseSelectors() (err error) {
	c.labels, err = labels.Parse(c.Labels)
	if err != nil {
		return err
	}
	c.fields, err = fields.ParseSelector(c.Fields)
	return err
}

// attach has an informer that has not started yet pass its objects and events to the cache.
func (c *Cache) attach(informer cache.SharedIndexInformer) (cache.ResourceEventHandlerRegistration, error) {
	if err := informer.SetTransform(c.transform); err != nil {
		return nil, err
	}
	// The feed has reported each error already.
	if err := informer.SetWatchErrorHandlerWithContext(func(context.Context, *cache.Reflector, error) {}); err != nil {
		return nil, err
	}
	return informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    c.added,
		UpdateFunc: c.updated,
		DeleteFunc: c.removed,
	})
}

// collection returns the objects of the cache's resource on the server.
func (c *Cache) collection(namespace string) collection {
	return c.Cluster.Reader(c.Resource.GroupVersionResource, namespace)
}

func (c *Cache) transform(obj any) (any, error) {
	u, fresh := obj.(*unstructured.Unstructured)
	if !fresh {
		return obj, nil
	}
	if item, isListed := u.Object[listedKey].(*packed); isListed {
		return item, nil
	}
	if c.Packed {
		return c.packer.pack(u)
	}
	if c.MetadataOnly {
		u.Object = map[string]any{"apiVersion": c.Resource.APIVersion(), "kind": c.Resource.Kind, "metadata": u.Object["metadata"]}
		maps.DeleteFunc(object.Map(u.Object, "metadata"), func(key string, _ any) bool { return key == "annotations" || key == "managedFields" })
	}
	o := object.New(u)
	c.witness.see(o)
	return o, nil
}

// cached returns the object that an item of the store stands for.
func cached(item any) *object.Object {
	if p, isPacked := item.(*packed); isPacked {
		return p.object()
	}
	return item.(*object.Object)
}

func (c *Cache) added(obj any, initial bool) {
	c.passOn(nil, Event{Object: cached(obj), Backlog: initial})
}

func (c *Cache) updated(oldObj, newObj any) {
	old, now := cached(oldObj), cached(newObj)
	// Equal versions prove nothing: some APIs give none, and a restored etcd gives them out again.
	if old.Version == now.Version && reflect.DeepEqual(old.Object, now.Object) {
		return // it has only been listed again
	}
	if c.IgnoresStatus && old.Version < now.Version && object.SameButStatus(old, now) {
		c.passOver(now.Version)
		return
	}
	c.passOn(old, Event{Object: now, Reverted: now.Version <= old.Version})
}

// removed handles a deletion. One that only a relist revealed comes as a
// tombstone, which has no object if the store had already dropped it.
func (c *Cache) removed(obj any) {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	if obj != nil {
		c.passOn(nil, Event{Object: cached(obj), Deleted: true})
	}
}

// Handled returns the highest resourceVersion that has been listed, or whose event has been passed on.
func (c *Cache) Handled() uint64 { return c.handled.Load() }

// Handle sends h the objects that are there, and then every event. An event
// may repeat what h has been sent already.
func (c *Cache) Handle(h Handler) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handlers[&h] = struct{}{}
	for _, obj := range c.store.List() {
		h(Event{Object: cached(obj), Backlog: true})
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.handlers, &h)
	}
}

// passOn wakes whoever read the object as it was, or would read it as it is, and tells the handlers.
func (c *Cache) passOn(old *object.Object, e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetCaughtUp()
	if old != nil {
		c.wakeReadersOf(old, everyone)
	}
	c.wakeReadersOf(e.Object, everyone)
	for h := range c.handlers {
		(*h)(e)
	}
	c.handled.Store(max(c.handled.Load(), e.Object.Version))
}

// passOver counts a version as handled that brings no event: that of a list, or of a change that concerns nobody.
func (c *Cache) passOver(version uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetCaughtUp()
	c.handled.Store(max(c.handled.Load(), version))
}

// audience picks the readers to wake.
type audience func(*Reader) bool

func everyone(*Reader) bool       { return true }
func eagerReaders(r *Reader) bool { return r.eager }

// wakeReadersOf wakes those of an audience whose reads would find an object. The caller holds c.mu.
func (c *Cache) wakeReadersOf(o *object.Object, whom audience) {
	for name, byValue := range c.readers {
		index, ok := c.indexes[name]
		if !ok {
			continue
		}
		for _, value := range index.Values(o) {
			for s, selector := range byValue[value].all {
				if whom(s.reader) && (selector == nil || selector.Matches(object.LabelsOf(o.Object))) {
					s.reader.wake()
				}
			}
		}
	}
}

// wakeWaiters wakes those who wait for news of the cache itself. The caller holds c.mu.
func (c *Cache) wakeWaiters() {
	for s := range c.readers[progress][""].all {
		s.reader.wake()
	}
}
