package watch

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/operon-dev/operon/engine/internal/object"
)

// pollPeriod is how often an API without watches is listed. Metrics, the usual case, change no faster.
const pollPeriod = 15 * time.Second

// poll stands in for a watch by listing again and again.
func (f *feed) poll(r *relay, options metav1.ListOptions) {
	defer r.close()
	options = metav1.ListOptions{LabelSelector: options.LabelSelector, FieldSelector: options.FieldSelector}
	for pause(r.ctx, pollPeriod) {
		covers := f.cache.copyOverlay()
		list, err := f.page(r.ctx, options)
		if err != nil {
			f.cache.failed(r.ctx, err)
			r.askForList(err)
			return
		}
		for _, event := range f.changes(list) {
			r.send(event)
		}
		f.cache.dropOverlay(covers)
	}
}

// changes returns events that turn the cache's objects into those of a list. The cache ignores those that change nothing.
func (f *feed) changes(list *unstructured.UnstructuredList) []apiwatch.Event {
	var events []apiwatch.Event
	present := sets.New[string]()
	for i := range list.Items {
		item := &list.Items[i]
		present.Insert(object.Key(item.GetNamespace(), item.GetName()))
		events = append(events, apiwatch.Event{Type: apiwatch.Modified, Object: item})
	}
	for _, stored := range f.cache.store.List() {
		if o := cached(stored); !present.Has(keyOf(o)) {
			events = append(events, apiwatch.Event{Type: apiwatch.Deleted, Object: o.DeepCopy()})
		}
	}
	return events
}
