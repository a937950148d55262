// Package inference tests what the stories beside it cannot: invariants over
// whole rolling updates, and the launch scripts at work.
package inference

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// cluster is a simulation that runs the bundle.
type cluster struct {
	*engine.Simulation
	t       *testing.T
	client  dynamic.Interface
	onGrove bool
}

// newCluster starts the bundle on a cluster with the samples' namespace and roles, and the objects in files.
func newCluster(t *testing.T, files ...string) *cluster {
	t.Helper()
	sim := engine.NewSimulation(engine.SimulationOptions{})
	c := &cluster{Simulation: sim, t: t, client: sim.Cluster("").Client("test"), onGrove: slices.Equal(files, onGrove)}
	t.Cleanup(c.Close)
	for _, file := range append(files, "../../../examples/samples/inference/00-setup.yaml") {
		text, err := os.ReadFile(file)
		c.must(err)
		for _, document := range strings.Split(string(text), "\n---\n") {
			c.write(document)
		}
	}
	var options rules.Options
	c.must(options.Params.Set("inference.mpiSecretNamespace=llm"))
	bundle, err := rules.Read("../../../rules/bundles/inference")[0].Load(options)
	c.must(err)
	c.must(c.Load(bundle))
	return c
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// write creates or patches the object in a YAML document.
func (c *cluster) write(document string) {
	c.t.Helper()
	obj := &unstructured.Unstructured{}
	c.must(yaml.Unmarshal([]byte(document), obj))
	_, _, err := c.Cluster("").Apply(obj, engine.ApplyOptions{})
	c.must(err)
}

// apply writes a document and lets operon react.
func (c *cluster) apply(document string) {
	c.t.Helper()
	c.write(document)
	c.must(c.Settle())
}

var (
	graphs           = schema.GroupVersionResource{Group: "nvidia.com", Version: "v1alpha1", Resource: "dynamographdeployments"}
	deployments      = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	configMaps       = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	leaderWorkerSets = schema.GroupVersionResource{Group: "leaderworkerset.x-k8s.io", Version: "v1", Resource: "leaderworkersets"}
	cliqueSets       = schema.GroupVersionResource{Group: "grove.io", Version: "v1alpha1", Resource: "podcliquesets"}
)

// list returns the objects of a resource in the samples' namespace. It may be called from any goroutine.
func list[T any](c *cluster, resource schema.GroupVersionResource) []T {
	var typed struct{ Items []T }
	found, err := c.client.Resource(resource).Namespace("llm").List(context.Background(), metav1.ListOptions{})
	if err == nil {
		data, _ := found.MarshalJSON()
		err = json.Unmarshal(data, &typed)
	}
	if err != nil {
		c.t.Errorf("list %s: %v", resource.Resource, err)
	}
	return typed.Items
}
