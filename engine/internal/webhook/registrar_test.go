package webhook

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

var both = []Hook{allow("defaults", true), allow("check", false)}

func TestHooksAreRegisteredOnlyOnceTheAPIServerCalls(t *testing.T) {
	for name, hooks := range map[string][]Hook{"both": both, "mutating": both[:1], "validating": both[1:]} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.deaf.Store(true)
			r := c.start(Options{URL: namedtest.FreeURL(t)}, hooks...)
			c.Until("two probes", func() bool { return c.Writes("configmaps") >= 2 })
			if err := r.Ready(); err == nil || !strings.Contains(err.Error(), `"web"`) {
				t.Fatalf("Ready() = %v before any call, want an error that names the bundle", err)
			}
			if got := c.hooks(); len(got) > 0 {
				t.Fatalf("%q are registered, and would refuse every request", got)
			}
			c.deaf.Store(false)
			c.ready(r)
			for _, h := range hooks {
				if !slices.Contains(c.hooks(), h.id()) {
					t.Errorf("%s is not among %q", h.id(), c.hooks())
				}
			}
		})
	}
}

func TestProbeRejectsOtherContent(t *testing.T) {
	c := newCluster(t)
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	live := r.all()[0].registered.Load()
	must(t, r.options.probe(t.Context(), "web", live))
	endpoint, _, err := r.listener.Endpoint()
	must(t, err)
	for i, k := range kinds {
		for _, entries := range [][]entry{nil, {draft{endpoint: endpoint}.probeEntry(k, "other")}} {
			other := *live
			other.configurations[i].Webhooks = entries
			if r.options.probe(t.Context(), "web", &other) == nil {
				t.Errorf("the probe accepts a %s of %d entries that is not in force", k.name, len(entries))
			}
		}
	}
}

func TestARestartWritesOnceAndRestIsQuiet(t *testing.T) {
	c := newCluster(t)
	url := namedtest.FreeURL(t)
	c.ready(c.start(Options{URL: url}, both...)).stop()
	c.ClearActions()
	r := c.ready(c.start(Options{URL: url}, both...))
	r.Set("web", slices.Clone(both))
	c.Pass(tokenLife / 2)
	got := [3]int{c.Writes("configurations"), c.Writes("configmaps"), c.Writes("secrets")}
	if want := [3]int{2, 1, 0}; got != want {
		t.Errorf("configuration, probe and Secret writes = %v, want %v", got, want)
	}
}

func TestDeletedOrEditedConfigurationIsRestored(t *testing.T) {
	c := newCluster(t)
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	want := digest(c.entries(mutating, "web"))
	restored := func() bool { return digest(c.entries(mutating, "web")) == want }

	must(t, c.Tracker().Delete(mutating.resource, "", "operon-web"))
	c.Until("the deleted configuration", restored)

	edited := c.Object(mutating.resource, "", "operon-web")
	edited.Object["webhooks"].([]any)[0].(map[string]any)["failurePolicy"] = "Ignore"
	edited.SetAnnotations(map[string]string{"theirs": "kept"})
	c.Stamp(edited)
	must(t, c.Tracker().Update(mutating.resource, edited, ""))
	c.Until("the edited configuration", restored)
	if got := c.Object(mutating.resource, "", "operon-web").GetAnnotations(); got["theirs"] != "kept" || got[aksOptOut] != "true" {
		t.Errorf("the annotations are %v, want another writer's and the one that keeps AKS out", got)
	}
}

func TestRepairsSlowDownAndRecover(t *testing.T) {
	var s slot
	now := time.Now()
	for i, want := range []time.Duration{0, 2 * time.Second, 4 * time.Second, 8 * time.Second} {
		got := s.holdOff(now)
		if got != want {
			t.Fatalf("repair %d waits %s, want %s", i, got, want)
		}
		now = now.Add(got)
		if got > 0 {
			s.holdOff(now)
		}
	}
	now = now.Add(time.Hour)
	if first, second := s.holdOff(now), s.holdOff(now); first != 0 || second != 2*time.Second {
		t.Errorf("after a quiet hour, repairs wait %s and %s, want 0s and 2s", first, second)
	}
}

func TestOnlyASetWithoutHooksRemovesConfigurations(t *testing.T) {
	c := newCluster(t)
	first := c.start(Options{URL: namedtest.FreeURL(t)}, both...)
	first.Set("broken", both)
	c.ready(first).stop()

	second := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	second.Set("web", both[:1])
	c.Until("no validating configuration", func() bool { return c.entries(validating, "web") == nil })
	second.Set("web", nil)
	c.Until("no mutating configuration", func() bool { return c.entries(mutating, "web") == nil })
	if c.entries(mutating, "broken") == nil || c.entries(validating, "broken") == nil {
		t.Fatal("a bundle that was never Set lost a configuration")
	}
	for range 2 {
		must(t, Remove(t.Context(), second.options, "broken"))
	}
	if c.entries(mutating, "broken") != nil || c.entries(validating, "broken") != nil {
		t.Error("Remove left a configuration")
	}
}

func TestAHookWhoseKindIsUnknownKeepsItsRules(t *testing.T) {
	c := newCluster(t)
	url := namedtest.FreeURL(t)
	c.ready(c.start(Options{URL: url}, both[1])).stop()
	unknown := refuse("check")
	unknown.Rules = nil
	c.ready(c.start(Options{URL: url}, unknown, Hook{Name: "never-registered"}))
	if got := c.hooks(); !slices.Equal(got, []string{"validate/check"}) {
		t.Fatalf("the hooks are %q, want the one that was registered", got)
	}
	c.wantAnswer(c.entries(validating, "web")[0], "check")
}

func TestWithoutHooksNothingIsNeeded(t *testing.T) {
	c := newCluster(t)
	c.PrependReactor("*", "*", func(a clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(a.GetResource().GroupResource(), "", errors.New("no rights"))
	})
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	core, logs := observer.New(zap.DebugLevel)
	r := c.start(Options{Addr: taken.Addr().String(), Log: zap.New(core)})
	c.Until("the look for old configurations", func() bool { return len(c.Actions()) > 0 })
	c.Pass(time.Hour)
	must(t, r.Ready())
	if len(c.Actions()) != 1 || logs.Len() != 0 {
		t.Errorf("requests %v and logs %v, want one request and no log", c.Actions(), logs.All())
	}

	s := New(r.options)
	s.Set("web", both)
	if err := s.Run(t.Context()); err == nil {
		t.Error("with hooks, Run ignores that its address is taken")
	}
}

func TestStopFinishesRequestsInFlight(t *testing.T) {
	c, url, slow := newCluster(t), namedtest.FreeURL(t), allow("slow", false)
	entered, release := make(chan struct{}), make(chan struct{})
	slow.Review = func(ctx context.Context, _ *Request) Verdict {
		close(entered)
		<-release
		if ctx.Err() != nil {
			return Refuse(0, "", "cancelled")
		}
		return Verdict{}
	}
	r := c.ready(c.start(Options{URL: url}, slow))
	go func() {
		defer close(release)
		<-entered
		go r.stop()
		for {
			conn, err := net.Dial("tcp", strings.TrimPrefix(url, "https://"))
			if err != nil {
				return // the stop has begun
			}
			conn.Close()
			time.Sleep(time.Millisecond)
		}
	}()
	if response, err := c.call(c.entries(validating, "web")[0], []byte(pod)); err != nil || !response.Allowed {
		t.Errorf("the request got %v, %v; want it allowed", response, err)
	}
}

func TestPermissionsCoverEveryRequest(t *testing.T) {
	c := newCluster(t)
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...)).stop()
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	c.Clock.Step(365 * 24 * time.Hour)
	r.Set("web", nil)
	c.Until("removal and renewal", func() bool { return c.entries(validating, "web") == nil && c.Writes("secrets") == 2 })

	cluster, own := Permissions(Options{}, []string{"web"})
	for _, a := range c.Actions() {
		rules := cluster
		if a.GetNamespace() == "operon-system" {
			rules = own
		}
		if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool {
			return slices.Contains(r.Verbs, a.GetVerb()) && slices.Contains(r.Resources, a.GetResource().Resource) && slices.Contains(r.ResourceNames, nameIn(a))
		}) {
			t.Errorf("no rule allows %s of %s %q", a.GetVerb(), a.GetResource().Resource, nameIn(a))
		}
	}
	if _, own := Permissions(Options{CertDir: "certs"}, []string{"web"}); len(own) != 1 || own[0].Resources[0] != "configmaps" {
		t.Errorf("with a mounted certificate the Role is %v, want only the probe", own)
	}
}

func nameIn(action clienttesting.Action) (name string) {
	switch a := action.(type) {
	case interface{ GetName() string }:
		name = a.GetName()
	case clienttesting.UpdateAction:
		name = a.GetObject().(*unstructured.Unstructured).GetName()
	case clienttesting.ListAction:
		name, _ = a.GetListRestrictions().Fields.RequiresExactMatch("metadata.name")
	case clienttesting.WatchAction:
		name, _ = a.GetWatchRestrictions().Fields.RequiresExactMatch("metadata.name")
	}
	return name
}

func TestAReleasedBundleRefusesNothingAndLeavesNothing(t *testing.T) {
	c := newCluster(t)
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, refuse("check")))
	stale := c.entries(validating, "web")[0]
	r.Forget("web")
	c.wantAnswer(stale, "")
	c.Until("no configuration", func() bool { return len(c.hooks()) == 0 })
	c.wantAnswer(stale, "")

	r.Set("web", both)
	c.Until("the configuration of the bundle that is back", func() bool { return slices.Contains(c.hooks(), "validate/check") })
}
