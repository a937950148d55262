// Package cluster connects to a Kubernetes API server, real or simulated, and
// keeps track of the resources that it serves.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Cluster is one API server, to be read, and its catalog. It is safe for concurrent use.
type Cluster struct {
	// client is reached through Reader, or with a Writer. Its objects share parts with one
	// another: only an object's top level and the top level of its metadata may be changed.
	client dynamic.Interface

	get     func(ctx context.Context, path string) ([]byte, error)
	catalog atomic.Pointer[Catalog]

	refreshing sync.Mutex // serializes discover
	// discover returns last itself when nothing has changed.
	discover func(ctx context.Context, last *Catalog) (*Catalog, error)
}

// Connect prepares clients for cfg and makes no request. They follow no
// redirect, and leave pacing to the server's priority and fairness.
func Connect(cfg *rest.Config) (*Cluster, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	cfg.RateLimiter = nil
	cfg.UserAgent = "operon"
	cfg.WarningHandlerWithContext = &warnings{seen: sets.New[string]()}

	transport, err := rest.TransportFor(cfg)
	if err != nil {
		return nil, fmt.Errorf("set up the connection to the API server: %w", err)
	}
	// The transport adds our credentials to every request, wherever it goes.
	httpClient := &http.Client{Transport: noRedirects{metadataNegotiator{transport}}, Timeout: cfg.Timeout}
	dynamicCfg := dynamic.ConfigFor(cfg)
	dynamicCfg.GroupVersion = nil
	dynamicCfg.NegotiatedSerializer = inOnePass(dynamicCfg.NegotiatedSerializer)
	client, err := rest.UnversionedRESTClientForConfigAndClient(dynamicCfg, httpClient)
	if err != nil {
		return nil, fmt.Errorf("set up the API client: %w", err)
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(cfg, httpClient)
	if err != nil {
		return nil, fmt.Errorf("set up API discovery: %w", err)
	}
	s := &server{http: httpClient, discovery: discoveryClient}
	return &Cluster{client: dynamic.New(client), get: s.get, discover: s.discover}, nil
}

// Local wraps a cluster in this process. resources gives what it serves, in
// the order that NewCatalog expects, and get, which may be nil, answers Get.
func Local(client dynamic.Interface, resources func() []*metav1.APIResourceList, get func(ctx context.Context, path string) ([]byte, error)) *Cluster {
	discover := func(_ context.Context, last *Catalog) (*Catalog, error) {
		return successor(last, resources(), nil), nil
	}
	return &Cluster{client: client, get: get, discover: discover}
}

// Catalog returns what the latest successful Refresh found, or nil before the first.
func (c *Cluster) Catalog() *Catalog { return c.catalog.Load() }

// Refresh brings the catalog up to date, within a timeout of its own, and
// reports whether it changed. After an error the catalog stays as it was. It
// needs no RBAC, and is cheap enough to call every second.
func (c *Cluster) Refresh(ctx context.Context) (changed bool, err error) {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	next, err := c.discover(ctx, c.Catalog())
	if err != nil {
		return false, fmt.Errorf("discover API resources: %w", err)
	}
	return c.catalog.Swap(next) != next, nil
}

// Get returns up to 32 MiB from a path of the API server, such as /version.
// The path may have a query. A refusal wraps the server's status error.
func (c *Cluster) Get(ctx context.Context, path string) ([]byte, error) {
	if c.get == nil {
		return nil, fmt.Errorf("GET %s: this cluster serves only objects", path)
	}
	body, err := c.get(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	return body, nil
}

// successor returns last if it already says the same, or else a new catalog.
func successor(last *Catalog, lists []*metav1.APIResourceList, unknown sets.Set[string]) *Catalog {
	same := func(a, b *metav1.APIResourceList) bool { return reflect.DeepEqual(a, b) }
	if last != nil && last.unknown.Equal(unknown) && slices.EqualFunc(last.lists, lists, same) {
		return last
	}
	next := NewCatalog(lists)
	next.unknown = unknown
	return next
}

var errRedirect = errors.New("the server answered with a redirect, which is not followed")

// noRedirects turns a redirect into an error, whichever http.Client is above it.
type noRedirects struct{ next http.RoundTripper }

func (t noRedirects) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err == nil && resp.StatusCode/100 == 3 && resp.StatusCode != http.StatusNotModified {
		_ = resp.Body.Close()
		return nil, errRedirect
	}
	return resp, err
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (t noRedirects) WrappedRoundTripper() http.RoundTripper { return t.next }
