package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// A streamed list is a watch that begins with all objects, and then marks their
// end. An older aggregated API takes the request for a plain watch, and never sends the mark.

// streamPatience is how long a streamed list may go without bringing an object or its end.
const streamPatience = 5 * time.Second

var errNoStreamedLists = errors.New("the server does not stream lists")

// stream opens a streamed list. After an error the informer lists plainly.
func (f *feed) stream(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	if f.plainLists.Load() {
		return nil, errNoStreamedLists
	}
	options.ResourceVersion = ""
	listed := &listing{covers: f.cache.copyOverlay()}
	r := newRelay(ctx, options)

	// The request can end alone, so that the relay is left to say why.
	request, abort := context.WithCancel(r.ctx)
	stalled := time.AfterFunc(streamPatience, abort)
	events, err := f.server.Watch(request, options)
	if err != nil {
		stalled.Stop()
		r.Stop()
		if apierrors.IsTooManyRequests(err) {
			return nil, f.refused(ctx, err) // a plain list would only add to the server's load
		}
		return nil, fmt.Errorf("list plainly: %s", err.Error())
	}
	go func() {
		complete := f.followList(r, events, listed, stalled)
		stalled.Stop()
		if !complete {
			events.Stop()
			r.close()
			return
		}
		f.cache.awaitListing(r.ctx, listed)
		f.cache.recovered()
		f.follow(r, events)
	}()
	return r, nil
}

// followList passes on the events of a streamed list, and reports whether its end was among them.
func (f *feed) followList(r *relay, events apiwatch.Interface, listed *listing, stalled *time.Timer) bool {
	for {
		event, ok := r.receive(events)
		if !ok {
			f.plainLists.Store(true)
			r.askForList(errNoStreamedLists)
			return false
		}
		switch event.Type {
		case apiwatch.Added:
			stalled.Reset(streamPatience)
		case apiwatch.Error:
			// Whatever it says, a plain list will tell more.
			r.askForList(apierrors.FromObject(event.Object))
			return false
		case apiwatch.Bookmark:
			mark, ok := event.Object.(*unstructured.Unstructured)
			if ok && mark.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true" {
				listed.version = mark.GetResourceVersion()
				r.send(event)
				return true
			}
		}
		r.send(event)
	}
}
