package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// SimulatedCluster is an in-memory cluster. It has apply, status, finalizers,
// garbage collection and the schemas of CRDs, but no defaults and little validation for built-in kinds.
type SimulatedCluster struct {
	sim       *sim.Cluster
	intercept atomic.Pointer[func(Request) error]

	mu      sync.Mutex
	catalog *cluster.Catalog
}

// Request is one of operon's requests. Verb is get, list, watch, create, update, patch, apply or delete.
type Request struct {
	Verb, Resource, Subresource, Namespace, Name string
	// Server is as for Simulation.Cluster.
	Server string
}

// newCluster makes a cluster. The caller holds s.mu, or is alone.
func (s *Simulation) newCluster(server string) *SimulatedCluster {
	c := &SimulatedCluster{sim: sim.New()}
	c.sim.Intercept(func(r sim.Request) error {
		if r.User != object.Manager {
			return nil
		}
		request := Request{Verb: r.Verb, Resource: r.Resource.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Name: r.Name, Server: server}
		if r.Writes() {
			s.mu.Lock()
			s.writes = append(s.writes, request)
			s.mu.Unlock()
		}
		if intercept := c.intercept.Load(); intercept != nil && *intercept != nil {
			return (*intercept)(request)
		}
		return nil
	})
	s.clusters[server] = c
	return c
}

// simulatedVersion is what kubernetesVersion() gives.
const simulatedVersion = "v1.34.0"

func (s *Simulation) connect(c *SimulatedCluster) *cluster.Cluster {
	connection := cluster.Local(c.sim.Client(object.Manager), c.sim.Resources, func(_ context.Context, path string) ([]byte, error) {
		if path != "/version" {
			return s.get(path)
		}
		info := version.Info{GitVersion: simulatedVersion}
		if s.options.original != nil {
			info.GitVersion = s.options.original.version
		}
		return json.Marshal(info)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behind[connection] = c
	return connection
}

// Intercept shows f each of operon's requests first. An error from it is the reply. nil ends that.
func (c *SimulatedCluster) Intercept(f func(Request) error) { c.intercept.Store(&f) }

// Hold delays the watch events of a resource, or of all for the zero value, until release.
func (c *SimulatedCluster) Hold(r schema.GroupVersionResource) (release func()) { return c.sim.Hold(r) }

// Client returns a client whose requests are that user's, and that field manager's by default.
func (c *SimulatedCluster) Client(user string) dynamic.Interface { return c.sim.Client(user) }

// Objects returns a copy of everything, sorted by kind, namespace and name.
func (c *SimulatedCluster) Objects() []*unstructured.Unstructured { return c.sim.Objects() }

// Restore loads a snapshot of a live cluster as it is, with no admission.
func (c *SimulatedCluster) Restore(objects ...*unstructured.Unstructured) error {
	return c.sim.Restore(objects...)
}

// Serve declares further kinds, with no schema.
func (c *SimulatedCluster) Serve(list *metav1.APIResourceList) { c.sim.Serve(list) }

// Resources returns what discovery would.
func (c *SimulatedCluster) Resources() []*metav1.APIResourceList { return c.sim.Resources() }

// Schema is what a kind allows for one value. nil allows anything.
type Schema = sim.Schema

// UnknownField is a field that a kind's schema lacks, and that the cluster therefore drops.
type UnknownField = sim.UnknownField

// Schemas returns the schema of each served version of a kind, by version. Callers must not change them.
func (c *SimulatedCluster) Schemas(kind schema.GroupKind) map[string]*Schema {
	return c.sim.Schemas(kind)
}

// UnknownFields returns the fields that the cluster would drop from an object, or from a merge patch.
func (c *SimulatedCluster) UnknownFields(obj *unstructured.Unstructured) []UnknownField {
	kind := obj.GroupVersionKind()
	return c.Schemas(kind.GroupKind())[kind.Version].Unknown(obj.Object)
}

// ApplyOptions say how Apply writes.
type ApplyOptions struct {
	// User is "user" by default.
	User   string
	DryRun bool
}

// Apply creates an object, or merge-patches it if it exists. A status goes to
// that subresource. The namespace is default unless it names one. It does not settle.
func (c *SimulatedCluster) Apply(obj *unstructured.Unstructured, o ApplyOptions) (stored *unstructured.Unstructured, warnings []string, err error) {
	resource, client, err := c.locate(obj, cmp.Or(o.User, "user"))
	if err != nil {
		return nil, nil, err
	}
	var dryRun []string
	if o.DryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	ctx := context.WithValue(context.Background(), warningsKey{}, &warnings)
	patch := func(name string, body map[string]any, subresource ...string) (*unstructured.Unstructured, error) {
		text, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		return client.Patch(ctx, name, types.MergePatchType, text, metav1.PatchOptions{DryRun: dryRun}, subresource...)
	}

	obj = obj.DeepCopy()
	if !resource.Namespaced {
		obj.SetNamespace("")
	}
	if obj.GetName() != "" {
		stored, err = patch(obj.GetName(), obj.Object)
	}
	if obj.GetName() == "" || apierrors.IsNotFound(err) {
		stored, err = client.Create(ctx, obj, metav1.CreateOptions{DryRun: dryRun})
	}
	if status, given := obj.Object["status"]; err == nil && given && resource.Status && !o.DryRun {
		stored, err = patch(stored.GetName(), map[string]any{"status": status}, "status")
		if apierrors.IsNotFound(err) {
			return obj, warnings, nil // taking its last finalizer off has ended it
		}
	}
	return stored, warnings, err
}

// Delete deletes an object, and its dependents in the background. It does not settle.
func (c *SimulatedCluster) Delete(obj *unstructured.Unstructured) error {
	_, client, err := c.locate(obj, "user")
	if err != nil {
		return err
	}
	return client.Delete(context.Background(), obj.GetName(), metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
}

func (c *SimulatedCluster) locate(obj *unstructured.Unstructured, user string) (cluster.Resource, dynamic.ResourceInterface, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.catalog.Find(obj.GetAPIVersion(), obj.GetKind())
	if len(found) != 1 || obj.GetKind() == "CustomResourceDefinition" {
		c.catalog = cluster.NewCatalog(c.sim.Resources())
		found = c.catalog.Find(obj.GetAPIVersion(), obj.GetKind())
		if len(found) != 1 {
			return cluster.Resource{}, nil, fmt.Errorf("the cluster serves no kind %q in %q; add its CRD", obj.GetKind(), obj.GetAPIVersion())
		}
		if obj.GetKind() == "CustomResourceDefinition" {
			c.catalog = nil // it is about to change
		}
	}
	namespace := ""
	if found[0].Namespaced {
		namespace = cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	}
	return found[0], c.sim.Client(user).Resource(found[0].GroupVersionResource).Namespace(namespace), nil
}
