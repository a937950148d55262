package watch

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Cached objects are shared between passes, and share parts with one another,
// so a change to one would corrupt many. Tests can have that checked.

var reportMutation atomic.Pointer[func(error)]

// DetectMutations makes every cache that starts from now on keep a copy of each
// object that it is given. When the cache stops, report is called, on a goroutine
// of its own, for each object that differs from its copy. nil ends that.
func DetectMutations(report func(error)) { reportMutation.Store(&report) }

// witness keeps the copies of one cache. A nil witness does nothing.
type witness struct {
	report func(error)

	mu     sync.Mutex
	copies map[*object.Object]map[string]any
}

func newWitness() *witness {
	report := reportMutation.Load()
	if report == nil || *report == nil {
		return nil
	}
	return &witness{report: *report, copies: map[*object.Object]map[string]any{}}
}

func (w *witness) see(o *object.Object) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.copies[o] = runtime.DeepCopyJSON(o.Object)
}

func (w *witness) check() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for o, original := range w.copies {
		if !reflect.DeepEqual(o.Object, original) {
			w.report(fmt.Errorf("the cached %s was changed from\n%v\nto\n%v", object.RefOf(original, object.Cluster{}), original, o.Object))
		}
	}
	clear(w.copies)
}
