package watch

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sim"
)

var (
	configMaps = cluster.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, Kind: "ConfigMap", Namespaced: true, Watchable: true}
	all        = Selected("", labels.Everything())
)

// bench is a pool on a simulated cluster. Its methods wait until events have been passed on.
type bench struct {
	*Pool
	t      *testing.T
	sim    *sim.Cluster
	key    Key
	client dynamic.ResourceInterface
}

func onBench(t *testing.T, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		c := sim.New()
		client := c.Client("test")
		test(&bench{
			Pool: NewPool(t.Context(), zap.NewNop(), time.Now), t: t, sim: c,
			key:    Key{Cluster: cluster.Local(client, c.Resources, nil), Resource: configMaps},
			client: client.Resource(configMaps.GroupVersionResource).Namespace("default"),
		})
	})
}

func (b *bench) cache(selector string) *Cache {
	defer synctest.Wait()
	key := b.key
	key.Labels = selector
	return b.Acquire(key, time.Minute)
}

func (b *bench) put(name string, has labels.Set) *object.Object {
	defer synctest.Wait()
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	u.SetName(name)
	u.SetLabels(has)
	u, err := b.client.Apply(b.t.Context(), name, u, metav1.ApplyOptions{FieldManager: "test"})
	if err != nil {
		b.t.Fatal(err)
	}
	return object.New(u)
}

func (b *bench) remove(name string) {
	defer synctest.Wait()
	if err := b.client.Delete(b.t.Context(), name, metav1.DeleteOptions{}); err != nil {
		b.t.Fatal(err)
	}
}

// want compares the names that a query finds. That of a dying object ends in a dagger.
func (b *bench) want(r *Reader, c *Cache, q Query, want ...string) {
	b.t.Helper()
	synctest.Wait()
	found, err := r.Read(b.t.Context(), c, q)
	var got []string
	for _, o := range found {
		got = append(got, o.GetName())
		if o.Deleting() {
			got[len(got)-1] += "†"
		}
	}
	slices.Sort(got)
	if err != nil || !slices.Equal(got, want) {
		b.t.Errorf("%s=%q finds %q, %v, want %q", q.Index.Name, q.Value, got, err, want)
	}
}

// alarm returns a reader, and a function that says whether it has been woken since the last call.
func alarm() (*Reader, func() bool) {
	var woken atomic.Bool
	return NewReader(func() { woken.Store(true) }), func() bool { return woken.Swap(false) }
}

func TestReaderIsWokenByWhatEntersOrLeavesItsQuery(t *testing.T) {
	onBench(t, func(b *bench) {
		selector, _ := labels.Parse("app=web,!canary")
		r, woken := alarm()
		b.want(r, b.cache(""), Selected("default", selector))
		for _, c := range []struct {
			has  labels.Set
			want bool
		}{
			{labels.Set{"app": "db"}, false},
			{labels.Set{"app": "web", "canary": ""}, false},
			{labels.Set{"app": "web"}, true},
			{labels.Set{"app": "web", "x": ""}, true},
			{labels.Set{"app": "db"}, true},
			{nil, false},
		} {
			b.put("a", c.has)
			if woken() != c.want {
				t.Errorf("after a change to the labels %q, woken is %t", c.has, !c.want)
			}
		}
	})
}

func TestReadIsForgottenAfterARoundWithoutIt(t *testing.T) {
	onBench(t, func(b *bench) {
		c := b.cache("")
		r, woken := alarm()
		b.want(r, c, Named("default", "a"))
		r.EndRound()
		b.put("a", nil)
		if !woken() {
			t.Error("the miss of the last round wakes nothing")
		}
		r.EndRound()
		b.remove("a")
		if woken() || len(c.readers) > 0 {
			t.Errorf("the read of two rounds ago is still recorded: %v", c.readers)
		}
	})
}

func TestOwnWritesShowUntilTheWatchCatchesUp(t *testing.T) {
	onBench(t, func(b *bench) {
		b.put("leaves", labels.Set{"app": "web"})
		doomed := b.put("doomed", labels.Set{"app": "web"})
		c := b.cache("app")
		r, _ := alarm()
		release := b.sim.Hold(configMaps.GroupVersionResource)
		b.Wrote(b.key.Cluster, configMaps, b.put("enters", labels.Set{"app": "web"}))
		b.Wrote(b.key.Cluster, configMaps, b.put("leaves", nil))
		b.remove("doomed")
		b.Deleted(b.key.Cluster, configMaps, "default/doomed", doomed.GetUID())
		b.want(r, c, all, "doomed†", "enters")
		b.want(r, c, Where("metadata.labels.app", "", "web"), "doomed†", "enters")
		b.want(r, c, Named("default", "leaves"))

		b.remove("enters")
		b.put("doomed", labels.Set{"app": "web"})
		release()
		b.want(r, c, all, "doomed")
		if len(c.overlay.written)+len(c.overlay.dying) > 0 {
			t.Errorf("the overlay still holds %v", c.overlay)
		}
	})
}

func TestLateReplyDoesNotBringAnObjectBack(t *testing.T) {
	onBench(t, func(b *bench) {
		c := b.cache("")
		reply := b.put("a", nil)
		b.remove("a")
		b.Wrote(b.key.Cluster, configMaps, reply)
		r, _ := alarm()
		b.want(r, c, Named("default", "a"))
		b.want(r, c, all)
	})
}

func TestCacheThatHasNotFilledIsNotEmpty(t *testing.T) {
	onBench(t, func(b *bench) {
		b.put("a", nil)
		answer := make(chan struct{})
		b.sim.Intercept(func(sim.Request) error { <-answer; return nil })
		c := b.cache("")
		r, woken := alarm()
		if _, err := r.Read(b.t.Context(), c, all); !errors.Is(err, ErrFilling) {
			t.Errorf("after the cache's patience, Read gives %v, want ErrFilling", err)
		}
		close(answer)
		b.want(r, c, all, "a")
		if !woken() {
			t.Error("the reader is not told that the cache has filled")
		}
	})
}

func TestSelectorsFromDataAddABoundedNumberOfIndexes(t *testing.T) {
	onBench(t, func(b *bench) {
		c := b.cache("")
		r, _ := alarm()
		for i := range 3 * maxIndexes {
			name := fmt.Sprint("k", i)
			b.put(name, labels.Set{name: "x"})
			b.want(r, c, Selected("default", labels.SelectorFromSet(labels.Set{name: "x"})), name)
		}
		if len(c.indexes) > maxIndexes+1 {
			t.Errorf("the cache has %d indexes", len(c.indexes))
		}
	})
}

func TestCacheHoldsOnlyItsSelectionAndStopsWithItsLastHolder(t *testing.T) {
	onBench(t, func(b *bench) {
		b.put("wanted", labels.Set{"app": ""})
		b.put("other", nil)
		first, second := b.cache("app"), b.cache("app")
		if keys := first.store.ListKeys(); first != second || !slices.Equal(keys, []string{"default/wanted"}) {
			t.Errorf("shared is %t, and the cache holds %q", first == second, keys)
		}
		for _, want := range []bool{true, false} {
			b.Release(first)
			synctest.Wait()
			if _, watching := b.sim.LastEvent(configMaps.GroupVersionResource, "", "app", ""); watching != want {
				t.Errorf("after a release, watching is %t", watching)
			}
		}
	})
}
