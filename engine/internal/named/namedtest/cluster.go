// Package namedtest is as much of an API server, and of time, as the users of package named need in their tests.
package namedtest

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	testingclock "k8s.io/utils/clock/testing"
)

// A Cluster is a fake client that keeps resourceVersions and refuses stale writes.
type Cluster struct {
	*fake.FakeDynamicClient
	Clock *testingclock.FakeClock

	t       testing.TB
	version atomic.Int64
}

// New returns an empty cluster, in which these resources can be listed as these kinds.
func New(t testing.TB, lists map[schema.GroupVersionResource]string) *Cluster {
	c := &Cluster{
		FakeDynamicClient: fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists),
		Clock:             testingclock.NewFakeClock(time.Now()),
		t:                 t,
	}
	c.version.Store(1)
	c.PrependReactor("patch", "*", c.create)
	c.PrependReactor("update", "*", c.update)
	return c
}

func (c *Cluster) create(a clienttesting.Action) (bool, runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(a.(clienttesting.PatchAction).GetPatch()); err != nil {
		return true, nil, err
	}
	obj.SetNamespace(a.GetNamespace())
	c.Stamp(obj)
	if err := c.Tracker().Create(a.GetResource(), obj, a.GetNamespace()); err != nil {
		return true, nil, apierrors.NewConflict(a.GetResource().GroupResource(), obj.GetName(), err)
	}
	return true, obj, nil
}

func (c *Cluster) update(a clienttesting.Action) (bool, runtime.Object, error) {
	obj := a.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured)
	old := c.Object(a.GetResource(), a.GetNamespace(), obj.GetName())
	if old == nil || old.GetResourceVersion() != obj.GetResourceVersion() {
		return true, nil, apierrors.NewConflict(a.GetResource().GroupResource(), obj.GetName(), errors.New("stale"))
	}
	c.Stamp(obj)
	return true, obj, c.Tracker().Update(a.GetResource(), obj, a.GetNamespace())
}

// Stamp gives obj the next resourceVersion.
func (c *Cluster) Stamp(obj *unstructured.Unstructured) {
	obj.SetResourceVersion(strconv.FormatInt(c.version.Add(1), 10))
}

// Object returns a copy of what is stored, or nil.
func (c *Cluster) Object(resource schema.GroupVersionResource, namespace, name string) *unstructured.Unstructured {
	obj, _ := c.Tracker().Get(resource, namespace, name)
	stored, _ := obj.(*unstructured.Unstructured)
	return stored
}

// Writes counts the write requests for resources whose name ends in suffix.
func (c *Cluster) Writes(suffix string) int {
	writes := 0
	for _, a := range c.Actions() {
		if strings.HasSuffix(a.GetResource().Resource, suffix) && !slices.Contains([]string{"get", "list", "watch"}, a.GetVerb()) {
			writes++
		}
	}
	return writes
}

// Until lets the clock run until holds is true.
func (c *Cluster) Until(what string, holds func() bool) {
	c.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			c.t.Fatalf("waited in vain for %s", what)
		}
		c.Clock.Step(100 * time.Millisecond)
		time.Sleep(time.Millisecond)
	}
}

// Pass moves the clock on by d, in enough steps for timers to be set again in between.
func (c *Cluster) Pass(d time.Duration) {
	for range 100 {
		c.Clock.Step(d / 100)
		time.Sleep(time.Millisecond)
	}
}

// FreeURL returns an https URL on loopback at which nothing listens.
func FreeURL(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return "https://" + listener.Addr().String()
}
