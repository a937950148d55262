package watch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const (
	// listTimeout ends a list that a proxy never answers. The API server's own limit is a minute.
	listTimeout = 2 * time.Minute
	// reconnectPeriod is the least time between two lists while the server cannot be reached.
	reconnectPeriod = 2 * time.Second
	// watchOvertime is how long a watch may outlast the timeout that the server was given.
	watchOvertime = time.Minute
)

var errWentBack = errors.New("the server's resourceVersion has gone back, as after a restore of etcd")

// collection is the objects of one resource on the server, in one namespace or in all.
type collection interface {
	List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
}

// feed is the client of a cache's informer. An informer takes its server on
// trust, and tells nobody how it fares. So the feed
//
//   - lists the newest state, never whatever a lagging server has at hand;
//   - resumes a watch only if the server has neither been away nor gone back in time;
//   - lists plainly where a streamed list does not end, and polls where there is no watch;
//   - tells the cache when it stops following the server, and when it follows again.
//
// The informer makes one request at a time.
type feed struct {
	dynamic.ResourceInterface // nil: an informer only lists and watches

	cache  *Cache
	server collection

	plainLists atomic.Bool // the server does not stream lists
	listed     *listing    // the list that the next watch continues; nil if it resumes a watch
}

// listing is one list of all of a cache's objects.
type listing struct {
	version string
	// covers has the writes and deletions that were made before it began.
	covers overlay
}

func newFeed(c *Cache) *feed {
	f := &feed{cache: c, server: c.collection(c.Namespace)}
	f.plainLists.Store(!c.Resource.Watchable || !c.Cluster.CanStreamLists())
	return f
}

// Resource implements dynamic.Interface. The informer asks only for the cache's resource.
func (f *feed) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface { return f }

// Namespace implements dynamic.NamespaceableResourceInterface, likewise.
func (f *feed) Namespace(string) dynamic.ResourceInterface { return f }

// List answers with one page of the newest state. It waits out a server that
// cannot be reached, as the informer's own pauses would grow to a minute.
func (f *feed) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	options.ResourceVersion = ""
	if options.Continue == "" {
		f.listed = &listing{covers: f.cache.copyOverlay()}
	}
	for {
		page, err := f.page(ctx, options)
		if err == nil {
			f.listed.version = page.GetResourceVersion()
			if f.cache.Packed {
				err = f.cache.packer.packPage(page)
			}
			return page, err
		}
		f.cache.failed(ctx, err)
		if answered(err) || !pause(ctx, wait.Jitter(reconnectPeriod, 1)) {
			return nil, err
		}
	}
}

func (f *feed) page(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return f.server.List(ctx, options)
}

// Watch opens a streamed list, continues a list, or resumes a watch that has ended.
func (f *feed) Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	listed := f.listed
	f.listed = nil
	if options.SendInitialEvents != nil {
		return f.stream(ctx, options)
	}
	if listed != nil {
		f.cache.awaitListing(ctx, listed)
		f.cache.passOver(number(listed.version))
	} else if err := f.checkResumable(ctx, options.ResourceVersion); err != nil {
		return nil, f.refused(ctx, err)
	}

	r := newRelay(ctx, options)
	events, err := f.server.Watch(r.ctx, options)
	switch {
	case err == nil:
		go f.follow(r, events)
	case !f.cache.Resource.Watchable || apierrors.IsMethodNotSupported(err):
		go f.poll(r, options)
	default:
		r.Stop()
		return nil, f.refused(ctx, err)
	}
	f.cache.recovered()
	return r, nil
}

// checkResumable makes sure that the server has come as far as a version. One
// that has not would accept a watch from there, and say nothing until it has.
func (f *feed) checkResumable(ctx context.Context, version string) error {
	// Any page has the server's version. Only a name may be needed for the right to ask.
	options := metav1.ListOptions{Limit: 1}
	if name, ok := f.cache.fields.RequiresExactMatch(nameField); ok {
		options.FieldSelector = fields.OneTermEqualSelector(nameField, name).String()
	}
	page, err := f.page(ctx, options)
	if err != nil {
		return err
	}
	if current := number(page.GetResourceVersion()); current != 0 && current < number(version) {
		return errWentBack
	}
	return nil
}

// refused reports a watch that could not be opened, and returns the error for the informer.
func (f *feed) refused(ctx context.Context, err error) error {
	f.cache.failed(ctx, err)
	if answered(err) {
		return err
	}
	// Given a refused connection, the informer would resume later. But a server that
	// has been away may come back with other data under the same versions.
	return fmt.Errorf("list again: %s", err.Error())
}

// follow passes a watch's events on until it ends.
func (f *feed) follow(r *relay, events apiwatch.Interface) {
	defer r.close()
	defer events.Stop()
	for {
		event, ok := r.receive(events)
		if !ok {
			return
		}
		if event.Type == apiwatch.Error {
			f.cache.failed(r.ctx, apierrors.FromObject(event.Object))
		}
		r.send(event)
	}
}

// relay is the watch that the informer is given. One goroutine sends its events, and closes it.
type relay struct {
	ctx    context.Context
	stop   context.CancelFunc
	events chan apiwatch.Event
}

func newRelay(ctx context.Context, options metav1.ListOptions) *relay {
	r := &relay{events: make(chan apiwatch.Event)}
	timeout := time.Duration(*options.TimeoutSeconds) * time.Second // the informer always gives one
	r.ctx, r.stop = context.WithTimeout(ctx, timeout+watchOvertime)
	return r
}

// ResultChan implements watch.Interface.
func (r *relay) ResultChan() <-chan apiwatch.Event { return r.events }

// Stop implements watch.Interface.
func (r *relay) Stop() { r.stop() }

// receive returns the next event of a watch, or false if that or the relay has ended.
func (r *relay) receive(from apiwatch.Interface) (apiwatch.Event, bool) {
	select {
	case event, ok := <-from.ResultChan():
		// After a send that may have been cut short, a later event would hide the gap.
		return event, ok && r.ctx.Err() == nil
	case <-r.ctx.Done():
		return apiwatch.Event{}, false
	}
}

func (r *relay) send(event apiwatch.Event) {
	select {
	case r.events <- event:
	case <-r.ctx.Done():
	}
}

// askForList makes the informer list again.
func (r *relay) askForList(why error) {
	status := apierrors.NewInternalError(why).Status()
	r.send(apiwatch.Event{Type: apiwatch.Error, Object: &status})
}

func (r *relay) close() {
	r.stop()
	close(r.events)
}

// answered reports whether an error is the server's own word.
func answered(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}

// number returns a resourceVersion as a number, or 0 if it is none.
func number(version string) uint64 {
	n, _ := strconv.ParseUint(version, 10, 64)
	return n
}

// pause waits for a time, and gives false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
