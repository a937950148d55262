package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// item is an object of a scripted server. Without a version it has no resourceVersion.
type item struct {
	version int
	value   string
}

// scripted is a server with the faults that the simulator lacks. It tells of no change: a test ends its watches instead.
type scripted struct {
	dynamic.ResourceInterface

	mu       sync.Mutex
	version  int
	items    map[string]item
	marksEnd bool // of a streamed list
	listErr  error
	watchErr error
	open     []*apiwatch.RaceFreeFakeWatcher
	lists    []metav1.ListOptions
}

func (s *scripted) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return s
}

func (s *scripted) Namespace(string) dynamic.ResourceInterface { return s }

func (it item) named(name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "value": it.value}}
	u.SetName(name)
	if it.version > 0 {
		u.SetResourceVersion(strconv.Itoa(it.version))
	}
	return u
}

func (s *scripted) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists = append(s.lists, options)
	if s.listErr != nil {
		return nil, s.listErr
	}
	list := &unstructured.UnstructuredList{}
	list.SetResourceVersion(item{version: s.version}.named("").GetResourceVersion())
	for name, it := range s.items {
		list.Items = append(list.Items, *it.named(name))
	}
	return list, nil
}

func (s *scripted) Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchErr != nil {
		return nil, s.watchErr
	}
	w := apiwatch.NewRaceFreeFake()
	context.AfterFunc(ctx, w.Stop)
	s.open = append(s.open, w)
	if options.SendInitialEvents == nil {
		return w, nil
	}
	for name, it := range s.items {
		w.Add(it.named(name))
	}
	if s.marksEnd {
		mark := item{version: s.version}.named("")
		mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		w.Action(apiwatch.Bookmark, mark)
	}
	return w, nil
}

// change edits the server, ends its watches, and lets time pass.
func (s *scripted) change(then time.Duration, edit func()) {
	s.mu.Lock()
	edit()
	for _, w := range s.open {
		w.Stop()
	}
	s.open = nil
	s.mu.Unlock()
	time.Sleep(then)
	synctest.Wait()
}

// follower is a cache of a scripted server, with one reader and one handler.
type follower struct {
	t      *testing.T
	pool   *Pool
	cache  *Cache
	reader *Reader
	woken  func() bool
	events []string // guarded by the cache's lock
}

func follow(t *testing.T, server *scripted, key Key) *follower {
	f := &follower{t: t, pool: NewPool(t.Context(), zap.NewNop(), time.Now)}
	key.Cluster = cluster.Local(server, nil, nil)
	f.cache = f.pool.Acquire(key, time.Minute)
	f.reader, f.woken = alarm()
	time.Sleep(2 * streamPatience)
	f.cache.Handle(func(e Event) {
		if !e.Backlog {
			f.events = append(f.events, fmt.Sprintf("%s deleted=%t reverted=%t", e.Object.GetName(), e.Deleted, e.Reverted))
		}
	})
	return f
}

// want compares the values of all objects by name. That of a dying object ends in a dagger.
func (f *follower) want(want map[string]string) {
	f.t.Helper()
	q := all
	q.Current = true
	found, err := f.reader.Read(f.t.Context(), f.cache, q)
	got := map[string]string{}
	for _, o := range found {
		got[o.GetName()] = object.Text(o.Object, "value")
		if o.Deleting() {
			got[o.GetName()] += "†"
		}
	}
	if err != nil || !maps.Equal(got, want) {
		f.t.Errorf("the cache has %v, %v, want %v", got, err, want)
	}
}

func (f *follower) wantEvents(want ...string) {
	f.t.Helper()
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	slices.Sort(f.events)
	if !slices.Equal(f.events, want) {
		f.t.Errorf("the events are %q, want %q", f.events, want)
	}
	f.events = nil
}

func withAndWithoutStreamedLists(t *testing.T, test func(t *testing.T, server *scripted)) {
	for _, streams := range []bool{true, false} {
		t.Run(fmt.Sprint("streams=", streams), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, &scripted{marksEnd: streams, version: 10, items: map[string]item{"a": {5, "new"}, "b": {6, "new"}, "c": {2, "old"}}})
			})
		})
	}
}

func TestCacheFillsWithTheNewestStateWhetherOrNotListsAreStreamed(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		follow(t, server, Key{Resource: configMaps}).want(map[string]string{"a": "new", "b": "new", "c": "old"})
		server.change(0, func() {
			if server.marksEnd != (len(server.lists) == 0) {
				t.Errorf("the plain lists are %v", server.lists)
			}
			if slices.ContainsFunc(server.lists, func(o metav1.ListOptions) bool { return o.ResourceVersion != "" }) {
				t.Errorf("a list would have taken an old state: %v", server.lists)
			}
		})
	})
}

func TestWatchThatEndsIsResumedWithoutAList(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps})
		server.change(time.Minute, func() {
			server.version++
			server.items = nil // only a list could tell
		})
		f.want(map[string]string{"a": "new", "b": "new", "c": "old"})
	})
}

func TestCacheFollowsAServerThatGoesBack(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps})
		f.pool.Wrote(f.cache.Cluster, configMaps, object.New(item{11, "ours"}.named("d")))
		f.pool.Deleted(f.cache.Cluster, configMaps, "c", "")
		f.want(map[string]string{"a": "new", "b": "new", "c": "old†", "d": "ours"})
		server.change(5*time.Second, func() {
			server.version = 4
			server.items = map[string]item{"a": {3, "old"}, "c": {2, "old"}}
		})
		f.want(map[string]string{"a": "old", "c": "old"})
		f.wantEvents("a deleted=false reverted=true", "b deleted=true reverted=false")
	})
}

func TestServerThatWasAwayIsListedAgainWhateverItsVersion(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps})
		server.change(10*time.Minute, func() {
			server.listErr = syscall.ECONNREFUSED
			server.watchErr = syscall.ECONNREFUSED
		})
		server.change(2*reconnectPeriod+time.Second, func() {
			server.listErr = nil
			server.watchErr = nil
			server.version = 20
			server.items["a"] = item{5, "other"}
		})
		f.want(map[string]string{"a": "other", "b": "new", "c": "old"})
		f.wantEvents("a deleted=false reverted=true")
	})
}

func TestWriteThatIsUndoneWithNoEventWakesItsReaders(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps})
		f.pool.Wrote(f.cache.Cluster, configMaps, object.New(item{11, "ours"}.named("d")))
		f.want(map[string]string{"a": "new", "b": "new", "c": "old", "d": "ours"})
		server.change(5*time.Second, func() { server.version = 9 })
		if !f.woken() {
			t.Error("the reader still believes in the write")
		}
	})
}

func TestBrokenWatchIsKnownUntilItIsMended(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps})
		server.change(time.Second, func() { server.watchErr = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")) })
		for range 10 { // the lists that still succeed do not hide it
			if _, err := f.reader.Read(t.Context(), f.cache, Query{Index: everything, Current: true}); !errors.Is(err, ErrBehind) || !apierrors.IsForbidden(f.cache.Err()) {
				t.Fatalf("a read gives %v and the cache %v, want ErrBehind and its cause", err, f.cache.Err())
			}
			time.Sleep(7 * time.Second)
		}
		if found, err := f.reader.Read(t.Context(), f.cache, all); len(found) != 3 || err != nil {
			t.Errorf("a read that takes the last known state gives %d objects and %v", len(found), err)
		}
		f.woken()
		server.change(2*time.Minute, func() { server.watchErr = nil })
		if err := f.cache.Err(); err != nil || !f.woken() {
			t.Errorf("the mended cache has the error %v, or has not woken its reader", err)
		}
	})
}

func TestAPIWithoutWatchesOrVersionsIsPolled(t *testing.T) {
	for name, c := range map[string]struct {
		advertised bool
		refusal    error
	}{
		"it says so":      {false, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))},
		"it only refuses": {true, apierrors.NewMethodNotSupported(schema.GroupResource{}, "watch")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &scripted{watchErr: c.refusal, items: map[string]item{"a": {value: "1"}, "b": {value: "1"}, "c": {value: "1"}}}
				resource := configMaps
				resource.Watchable = c.advertised
				f := follow(t, server, Key{Resource: resource})
				server.change(time.Hour, func() {})
				f.wantEvents()
				server.change(2*pollPeriod, func() { server.items = map[string]item{"a": {value: "2"}, "c": {value: "1"}, "d": {value: "1"}} })
				f.want(map[string]string{"a": "2", "c": "1", "d": "1"})
				f.wantEvents("a deleted=false reverted=true", "b deleted=true reverted=false", "d deleted=false reverted=false")
			})
		})
	}
}

func TestFieldsAreJudgedOnlyWhereTheObjectHasThem(t *testing.T) {
	data := map[string]any{
		"metadata": map[string]any{"name": "p"},
		"spec":     map[string]any{"nodeName": "n1", "priority": int64(3), "on": true},
		"source":   map[string]any{"component": "kubelet"},
	}
	for selector, want := range map[string]Match{
		"": Yes,
		"spec.nodeName=n1,spec.priority=3,spec.on=true": Yes,
		"metadata.namespace=":                           Yes,
		"spec.nodeName!=n1":                             No,
		"spec.hostNetwork=false,metadata.name=q":        No,
		"spec.hostNetwork=false":                        Likely,
		"status.phase!=Failed":                          Likely,
		"spec.hostNetwork!=false":                       Unlikely,
		"status.successful=1":                           Unlikely,
		"source=kubelet":                                Unlikely,
	} {
		if got := FitFields(fields.ParseSelectorOrDie(selector), data); got != want {
			t.Errorf("FitFields(%q) = %d, want %d", selector, got, want)
		}
	}
}

func TestServerDecidesWhatAFieldSelectorSelects(t *testing.T) {
	withAndWithoutStreamedLists(t, func(t *testing.T, server *scripted) {
		f := follow(t, server, Key{Resource: configMaps, Fields: "status.successful=1"})
		written := object.New(item{11, "ours"}.named("a"))
		f.pool.Wrote(f.cache.Cluster, configMaps, written)
		f.pool.Wrote(f.cache.Cluster, configMaps, object.New(item{12, "ours"}.named("d")))
		f.want(map[string]string{"a": "ours", "b": "new", "c": "old"})

		for _, selected := range []bool{true, false} {
			if got, err := f.cache.Belongs(t.Context(), written); got != selected || err != nil {
				t.Errorf("Belongs() = %t, %v, and the server says %t", got, err, selected)
			}
			server.change(0, func() {
				if got := server.lists[len(server.lists)-1].FieldSelector; got != "status.successful=1,metadata.name=a" {
					t.Errorf("the server was asked for %q", got)
				}
				server.items = nil
			})
		}
	})
}

func TestChangeToACachedObjectIsDetected(t *testing.T) {
	var reports []error
	DetectMutations(func(err error) { reports = append(reports, err) })
	defer DetectMutations(nil)
	onBench(t, func(b *bench) {
		b.put("changed", nil)
		b.put("spared", nil)
		c := b.cache("")
		c.stored("default/changed").SetLabels(map[string]string{"x": "y"})
		b.Release(c)
	})
	if len(reports) != 1 {
		t.Errorf("the reports are %v, want one", reports)
	}
}
