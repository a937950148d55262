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
	admissionv1 "k8s.io/api/admission/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

var both = []Hook{allow("defaults", true), allow("check", false)}

func TestReadyOnlyOnceTheAPIServerCalls(t *testing.T) {
	for name, hooks := range map[string][]Hook{"both": both, "mutating": both[:1], "validating": both[1:]} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.deaf.Store(true)
			r := c.start(Options{URL: namedtest.FreeURL(t)}, hooks...)
			c.Until("two probes", func() bool { return c.Writes("configmaps") >= 2 })
			if err := r.Ready(); err == nil || !strings.Contains(err.Error(), `"web"`) {
				t.Fatalf("Ready() = %v before any call, want an error that names the bundle", err)
			}
			c.deaf.Store(false)
			c.ready(r)
			if got := c.Writes("configurations"); got != len(hooks) {
				t.Errorf("wrote %d configurations, want %d", got, len(hooks))
			}
		})
	}
}

func TestProbeRejectsOtherContent(t *testing.T) {
	c := newCluster(t)
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	endpoint, _, err := r.listener.Endpoint()
	must(t, err)
	m, v := r.o.contentOf(mutating, "web", both, endpoint).proof, r.o.contentOf(validating, "web", both, endpoint).proof
	must(t, r.o.probe(t.Context(), "web", m, v))
	for _, proofs := range [][2]string{{"other", v}, {m, "other"}, {"", v}, {m, ""}} {
		if r.o.probe(t.Context(), "web", proofs[0], proofs[1]) == nil {
			t.Errorf("the probe accepts %q while %q and %q are in force", proofs, m, v)
		}
	}
}

func TestRestartWritesOnlyWhatDiffers(t *testing.T) {
	c, url := newCluster(t), namedtest.FreeURL(t)
	c.ready(c.start(Options{URL: url}, both...)).stop()
	for _, restart := range []struct {
		url  string
		want [3]int
	}{{url, [3]int{0, 1, 0}}, {namedtest.FreeURL(t), [3]int{2, 1, 0}}} {
		c.ClearActions()
		r := c.ready(c.start(Options{URL: restart.url}, both...))
		r.Set("web", slices.Clone(both))
		c.Pass(time.Hour)
		r.stop()
		if got := [3]int{c.Writes("configurations"), c.Writes("configmaps"), c.Writes("secrets")}; got != restart.want {
			t.Errorf("configuration, probe and Secret writes = %v, want %v", got, restart.want)
		}
	}
}

func TestDeletedOrEditedConfigurationIsRestored(t *testing.T) {
	c := newCluster(t)
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	want := digest(c.entries(mutating, "web"))
	restored := func() bool { return digest(c.entries(mutating, "web")) == want }

	must(t, c.Tracker().Delete(mutating.resource, "", "operon-web"))
	c.Until("the deleted configuration", restored)

	edited := c.object(mutating.resource, "operon-web")
	edited.Object["webhooks"].([]any)[0].(map[string]any)["failurePolicy"] = "Ignore"
	edited.SetAnnotations(map[string]string{digestAnnotation: want, "theirs": "kept"})
	c.Stamp(edited)
	must(t, c.Tracker().Update(mutating.resource, edited, ""))
	c.Until("the edited configuration", restored)
	if got := c.object(mutating.resource, "operon-web").GetAnnotations()["theirs"]; got != "kept" {
		t.Errorf("another writer's annotation is %q, want it kept", got)
	}
}

func TestReplicasWithDifferentVersionsTakeTurnsSlowly(t *testing.T) {
	c, url := newCluster(t), namedtest.FreeURL(t)
	a := c.ready(c.start(Options{URL: url}, allow("old", true)))
	b := c.ready(c.start(Options{URL: url, Addr: "127.0.0.1:0"}, allow("old", true)))
	c.ClearActions()
	b.Set("web", []Hook{allow("new", true)})
	c.Pass(10 * time.Minute)
	if got, most := c.Writes("configurations"), 1+int(10*time.Minute/peerGrace); got > most {
		t.Errorf("%d writes in ten minutes, want at most %d", got, most)
	}
	a.Set("web", []Hook{allow("new", true)})
	c.Until("agreement", func() bool { return c.entries(mutating, "web")[0].Name == "new.web.operon.dev" })
}

func TestRepairsSlowDownAndRecover(t *testing.T) {
	var sl slot
	now := time.Now()
	for i, want := range []time.Duration{0, 2 * time.Second, 4 * time.Second, 8 * time.Second} {
		got := sl.holdOff(now, false)
		if got != want {
			t.Fatalf("repair %d waits %s, want %s", i, got, want)
		}
		if now = now.Add(got); got > 0 {
			sl.holdOff(now, false)
		}
	}
	now = now.Add(time.Hour)
	if first, second := sl.holdOff(now, false), sl.holdOff(now, false); first != 0 || second != 2*time.Second {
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
		must(t, Remove(t.Context(), second.o, "broken"))
	}
	if c.entries(mutating, "broken") != nil || c.entries(validating, "broken") != nil {
		t.Error("Remove left a configuration")
	}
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

	s := New(r.o)
	s.Set("web", both)
	if err := s.Run(t.Context()); err == nil {
		t.Error("with hooks, Run ignores that its address is taken")
	}
}

func TestStopFinishesRequestsInFlight(t *testing.T) {
	c, url, slow := newCluster(t), namedtest.FreeURL(t), allow("slow", false)
	entered, release := make(chan struct{}), make(chan struct{})
	slow.Review = func(ctx context.Context, _ *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		close(entered)
		<-release
		return &admissionv1.AdmissionResponse{Allowed: ctx.Err() == nil}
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
	if response, err := c.call(c.entries(validating, "web")[0], []byte("{}")); err != nil || !response.Allowed {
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

func TestAForgottenBundleIsRefusedAndCanBeRemoved(t *testing.T) {
	c := newCluster(t)
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, both...))
	r.Forget("web")
	if response, err := c.call(c.entries(mutating, "web")[0], []byte("{}")); err != nil || response.Allowed {
		t.Errorf("a request of the forgotten bundle gave %v, %v; want a refusal", response, err)
	}

	must(t, Remove(t.Context(), r.o, "web"))
	c.Pass(time.Hour)
	if c.entries(mutating, "web") != nil {
		t.Error("the configuration was restored")
	}
	r.Set("web", both)
	c.Until("the configuration of the bundle that is back", func() bool { return c.entries(mutating, "web") != nil })
}
