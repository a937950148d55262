package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

func connect(t *testing.T, handler http.HandlerFunc) *Cluster {
	t.Helper()
	srv := httptest.NewServer(handler)
	t.Cleanup(srv.Close)
	c, err := Connect(&rest.Config{Host: srv.URL})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// aggregated serves queues in the group mail.io, at the versions last given to serve.
type aggregated struct {
	versions atomic.Value
	requests atomic.Int32
	bodies   atomic.Int32
	broken   atomic.Value // a path that answers 500
	unready  atomic.Bool
	queues   atomic.Int32 // the status of a list of queues; 404 by default
}

// serve takes versions such as "v1" and "v1:Stale". "v1:Empty" lacks the queues.
func (a *aggregated) serve(versions ...string) { a.versions.Store(versions) }

func (a *aggregated) handle(w http.ResponseWriter, r *http.Request) {
	a.requests.Add(1)
	versions := a.versions.Load().([]string)
	etag := fmt.Sprintf("%q", strings.Join(versions, "+"))
	switch {
	case a.broken.Load() == r.URL.Path, r.URL.Path == "/readyz" && a.unready.Load():
		w.WriteHeader(http.StatusInternalServerError)
		return
	case strings.HasSuffix(r.URL.Path, "/queues"):
		w.WriteHeader(int(cmp.Or(a.queues.Load(), http.StatusNotFound)))
		return
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
		return
	}
	var items []string
	for _, v := range versions {
		version, freshness, _ := strings.Cut(v, ":")
		if freshness == "Empty" {
			items = append(items, fmt.Sprintf(`{"version": %q}`, version))
			continue
		}
		items = append(items, fmt.Sprintf(`{"version": %q, "freshness": %q, "resources": [
			{"resource": "queues", "responseKind": {"kind": "Queue"}, "verbs": ["list", "watch"]}]}`, version, freshness))
	}
	group := ""
	if r.URL.Path == "/api" {
		group = `{"versions": [{"version": "v1"}]}`
	} else if len(items) > 0 {
		group = `{"metadata": {"name": "mail.io"}, "versions": [` + strings.Join(items, ",") + `]}`
	}
	a.bodies.Add(1)
	w.Header().Set("Content-Type", discovery.AcceptV2)
	w.Header().Set("ETag", etag)
	_, _ = io.WriteString(w, `{"items": [`+group+`]}`)
}

func wantQueues(t *testing.T, c *Cluster, want string, unknown bool) {
	t.Helper()
	catalog := c.Catalog()
	if got := show(catalog.Find("mail.io/*", "Queue")...); got != want || catalog.Unknown("mail.io/*") != unknown {
		t.Errorf("found %q with unknown %v, want %q with %v", got, catalog.Unknown("mail.io/*"), want, unknown)
	}
}

func TestRefreshAtRestIsOneEmptyReply(t *testing.T) {
	var api aggregated
	api.serve("v1")
	c := connect(t, api.handle)
	refresh(t, c, true)
	requests, bodies := api.requests.Load(), api.bodies.Load()
	refresh(t, c, false)
	if r, b := api.requests.Load()-requests, api.bodies.Load()-bodies; r != 1 || b != 0 {
		t.Errorf("made %d requests and got %d bodies, want 1 and 0", r, b)
	}
	api.serve("v2", "v1")
	refresh(t, c, true)
	wantQueues(t, c, "mail.io/v2:queues", false)
}

func TestBrokenGroupKeepsItsResources(t *testing.T) {
	var api aggregated
	c := connect(t, api.handle)
	for _, step := range []struct {
		versions []string
		want     string
		unknown  bool
	}{
		{[]string{"v2:Stale"}, "", true},
		{[]string{"v2", "v1"}, "mail.io/v2:queues", false},
		{[]string{"v2:Stale", "v1"}, "mail.io/v2:queues", true},
		{[]string{"v2", "v1"}, "mail.io/v2:queues", false},
	} {
		api.serve(step.versions...)
		refresh(t, c, true)
		wantQueues(t, c, step.want, step.unknown)
		if c.Catalog().Unknown("v1") {
			t.Errorf("with %v, the core group is unknown too", step.versions)
		}
	}
}

func TestFailedRefreshKeepsTheCatalogAndMissesNothing(t *testing.T) {
	for _, path := range []string{"/api", "/apis"} {
		var api aggregated
		api.serve("v1")
		c := connect(t, api.handle)
		refresh(t, c, true)
		api.serve("v2", "v1")
		api.broken.Store(path)
		if _, err := c.Refresh(t.Context()); err == nil {
			t.Errorf("no error although %s is broken", path)
		}
		wantQueues(t, c, "mail.io/v1:queues", false)
		api.broken.Store("")
		refresh(t, c, true)
		wantQueues(t, c, "mail.io/v2:queues", false)
	}
}

func TestServerWithoutETagsIsAskedPeriodically(t *testing.T) {
	var broken atomic.Bool
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v1 := metav1.GroupVersionForDiscovery{GroupVersion: "mail.io/v1", Version: "v1"}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/readyz":
		case r.URL.Path == "/api":
			_ = json.NewEncoder(w).Encode(metav1.APIVersions{})
		case r.URL.Path == "/apis":
			_ = json.NewEncoder(w).Encode(metav1.APIGroupList{Groups: []metav1.APIGroup{
				{Name: "mail.io", Versions: []metav1.GroupVersionForDiscovery{v1}}}})
		case broken.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			_ = json.NewEncoder(w).Encode(list(v1.GroupVersion, served("queues", "Queue")))
		}
	}))
	defer srv.Close()
	s := &server{http: srv.Client(), discovery: discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: srv.URL})}
	c := &Cluster{discover: s.discover}
	refresh(t, c, true)
	broken.Store(true)
	refresh(t, c, false)
	s.discovered = time.Now().Add(-discoveryPeriod)
	refresh(t, c, true)
	wantQueues(t, c, "mail.io/v1:queues", true)
}

func TestGet(t *testing.T) {
	c := connect(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.NotFound(w, r)
		case "/moved":
			http.Redirect(w, r, "/version", http.StatusFound)
		case "/huge":
			_, _ = w.Write(make([]byte, maxGetBytes+1))
		default:
			_, _ = io.WriteString(w, r.UserAgent()+" "+r.URL.RequestURI())
		}
	})
	if got, err := c.Get(t.Context(), "/stats?cpu=true"); err != nil || string(got) != "operon /stats?cpu=true" {
		t.Errorf("got %q, %v, want our user agent, the path and the query", got, err)
	}
	if _, err := c.Get(t.Context(), "/missing"); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want NotFound", err)
	}
	if _, err := c.Get(t.Context(), "/moved"); !errors.Is(err, errRedirect) {
		t.Errorf("got %v, want the redirect refused", err)
	}
	for path, want := range map[string]string{
		"/huge": "larger than 32 MiB", "version": "must start", "//a/b": "must start", "/a/../b": `no ".."`, "/a/%2e%2e/b": `no ".."`,
	} {
		if _, err := c.Get(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Get(%q) = %v, want %q", path, err, want)
		}
	}
}

func TestWarningIsRedactedForItsRequest(t *testing.T) {
	c := connect(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Warning", `299 - "swordfish is odd"`) })
	core, logs := observer.New(zap.InfoLevel)
	ctx := WithRedactor(klog.NewContext(t.Context(), zapr.NewLogger(zap.New(core))), strings.NewReplacer("swordfish", "it").Replace)
	_, _ = c.Reader(schema.GroupVersionResource{Version: "v1", Resource: "pods"}, "").List(ctx, metav1.ListOptions{})
	if logs.FilterField(zap.String("warning", "it is odd")).Len() != 1 || logs.Len() != 1 {
		t.Errorf("logged %v, want the warning without the secret", logs.All())
	}
}

func TestEachWarningIsLoggedOnce(t *testing.T) {
	c := connect(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Warning", `299 - "`+r.URL.Path+` is deprecated"`)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "List"}`)
	})
	core, logs := observer.New(zap.InfoLevel)
	ctx := klog.NewContext(t.Context(), zapr.NewLogger(zap.New(core)))
	for _, resource := range []string{"pods", "nodes", "pods"} {
		_, _ = c.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: resource}).List(ctx, metav1.ListOptions{})
	}
	if logs.Len() != 2 {
		t.Errorf("logged %v, want two warnings", logs.All())
	}
}
