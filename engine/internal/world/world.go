// Package world binds a bundle to the clusters. It says which caches stand
// behind each source and each kind of child, and answers a pass's reads from them.
package world

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

const (
	// syncPatience is how long a bundle waits for a cache before it goes on without.
	syncPatience = 30 * time.Second
	// RemoteTimeout bounds every wait on another cluster, and on a cache that a pass starts.
	RemoteTimeout = 10 * time.Second
	// RequestTimeout ends a request to the host that gets no answer. It leaves room for the slowest webhook.
	RequestTimeout = 45 * time.Second
)

// World is what all bundles share.
type World struct {
	Host *cluster.Cluster
	Pool *watch.Pool
	// Namespaces confines the watches that name no namespace of their own. Empty is all.
	Namespaces []string
	// Connect reaches another cluster.
	Connect func(*rest.Config) (*cluster.Cluster, error)
	// Installation is the one that runs.
	Installation object.Installation
	// Random gives letters and digits; a simulation fixes them.
	Random func() string

	budgets budgets

	version atomic.Pointer[string]

	mu      sync.Mutex         // guards the rest
	remotes map[string]*remote // by kubeconfig
	// awaitingKinds are the readers that wait for the host to serve a kind.
	awaitingKinds map[*watch.Reader]struct{}
}

// Rediscovered wakes whoever waits for the host to serve a kind. It is for when the host's catalog has changed.
func (w *World) Rediscovered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for reader := range w.awaitingKinds {
		reader.Wake()
	}
}

// awaitKinds has Rediscovered wake a reader, until the function is called.
func (w *World) awaitKinds(reader *watch.Reader) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaitingKinds == nil {
		w.awaitingKinds = map[*watch.Reader]struct{}{}
	}
	w.awaitingKinds[reader] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.awaitingKinds, reader)
	}
}

// Follow sends a handler the objects of a selection in the host, and then their events, until stop is called.
func (w *World) Follow(s rules.Selection, h watch.Handler) (stop func()) {
	binding := w.Bind(nil)
	var unwatch []func()
	for _, c := range binding.Watch(s) {
		unwatch = append(unwatch, c.Handle(h))
	}
	return func() {
		for _, stop := range unwatch {
			stop()
		}
		binding.Release()
	}
}

// Covers reports whether a namespace, or the cluster scope, is this operon's to work in.
func (w *World) Covers(namespace string) bool {
	return namespace == "" || len(w.Namespaces) == 0 || slices.Contains(w.Namespaces, namespace)
}

// keys returns the caches that a selection needs in a cluster.
func (w *World) keys(in *cluster.Cluster, s rules.Selection) (keys []watch.Key) {
	selector := s.Fields
	if s.Name != "" {
		if selector != "" {
			selector += ","
		}
		selector += nameSelector(s.Name)
	}
	for _, resource := range in.Catalog().Find(s.APIVersion, s.Kind.Kind) {
		namespaces := []string{s.Namespace}
		if !resource.Namespaced {
			namespaces = []string{""}
		} else if s.Namespace == "" && in == w.Host && len(w.Namespaces) > 0 {
			namespaces = w.Namespaces
		}
		for _, namespace := range namespaces {
			keys = append(keys, watch.Key{Cluster: in, Resource: resource, Namespace: namespace, Labels: s.Labels, Fields: selector})
		}
	}
	return keys
}

func (w *World) kubernetesVersion(ctx context.Context) (string, error) {
	if known := w.version.Load(); known != nil {
		return *known, nil
	}
	var info struct{ GitVersion string }
	reply, err := w.Host.Get(ctx, "/version")
	if err == nil {
		err = json.Unmarshal(reply, &info)
	}
	if err != nil {
		return "", fmt.Errorf("ask for the server's version: %w", err)
	}
	w.version.Store(&info.GitVersion)
	return info.GitVersion, nil
}

func nameSelector(name string) string {
	return fields.OneTermEqualSelector("metadata.name", name).String()
}
