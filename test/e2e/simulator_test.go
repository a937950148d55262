package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/test/internal/controlplane"
)

// An exchange is a request, and what must come of it on any cluster.
type exchange struct {
	// Create and Patch are objects. An owner reference has only a name, which is that of a ConfigMap.
	Create, Patch map[string]any
	// Delete names a ConfigMap.
	Delete  string
	Cascade metav1.DeletionPropagation
	// Select is "apiVersion Kind fieldSelector", and Finds says whether that matches the object named x.
	Select string
	Finds  bool

	// Refused is text that the error holds.
	Refused string
	// Stored has values of the reply, by their paths. The text "absent" is no such field.
	Stored map[string]any
	// Left describes every ConfigMap, as by describeConfigMap.
	Left map[string]string
}

// TestSimulatorAnswersAsARealServer plays each story in testdata/simulator on both.
func TestSimulatorAnswersAsARealServer(t *testing.T) {
	plane := controlplane.Shared(t)
	plane.NeedCollector(t)
	crd, err := os.ReadFile("testdata/simulator/crd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plane.Apply(t, string(crd))
	for name, story := range readExchanges(t) {
		t.Run(name+"/real", func(t *testing.T) {
			c := anyCluster{client: plane.Dynamic, namespace: plane.Namespace(t)}
			_, c.resources, _ = plane.Client.Discovery().ServerGroupsAndResources() // a missing kind fails its story
			c.play(t, story)
		})
		t.Run(name+"/simulated", func(t *testing.T) {
			simulation := engine.NewSimulation(engine.SimulationOptions{})
			defer simulation.Close()
			host := simulation.Cluster("")
			if _, _, err := host.Apply(controlplane.Decode(t, string(crd))[0], engine.ApplyOptions{}); err != nil {
				t.Fatal(err)
			}
			anyCluster{client: host.Client("test"), namespace: "test", resources: host.Resources()}.play(t, story)
		})
	}
}

func readExchanges(t *testing.T) map[string][]exchange {
	files, err := filepath.Glob("testdata/simulator/*.requests.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no stories: %v", err)
	}
	stories := map[string][]exchange{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if err := yaml.UnmarshalStrict(text, &stories); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
	}
	return stories
}

type anyCluster struct {
	client    dynamic.Interface
	namespace string
	resources []*metav1.APIResourceList
}

func (c anyCluster) resource(t *testing.T, apiVersion, kind string) dynamic.ResourceInterface {
	for _, list := range c.resources {
		for _, r := range list.APIResources {
			if list.GroupVersion != apiVersion || r.Kind != kind || strings.Contains(r.Name, "/") {
				continue
			}
			client := c.client.Resource(schema.FromAPIVersionAndKind(apiVersion, kind).GroupVersion().WithResource(r.Name))
			if r.Namespaced {
				return client.Namespace(c.namespace)
			}
			return client
		}
	}
	t.Fatalf("%s %s is not served", apiVersion, kind)
	return nil
}

func (c anyCluster) play(t *testing.T, story []exchange) {
	for i, e := range story {
		reply, err := c.send(t, e)
		switch {
		case e.Refused == "" && err != nil:
			t.Errorf("request %d: %v", i+1, err)
			continue
		case e.Refused != "" && (err == nil || !strings.Contains(err.Error(), e.Refused)):
			t.Errorf("request %d gives error %v, want a refusal with %q", i+1, err, e.Refused)
		}
		for path, want := range e.Stored {
			got, found, _ := unstructured.NestedFieldNoCopy(reply.Object, strings.Split(path, ".")...)
			if !found {
				got = "absent"
			}
			if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
				t.Errorf("request %d: %s is %#v, want %#v", i+1, path, got, want)
			}
		}
		if e.Left != nil {
			controlplane.Eventually(t, fmt.Sprint("the result of request ", i+1), func() error { return c.checkLeft(t, e.Left) })
		}
	}
}

func (c anyCluster) send(t *testing.T, e exchange) (*unstructured.Unstructured, error) {
	switch {
	case e.Create != nil:
		obj := c.object(t, e.Create)
		client := c.resource(t, obj.GetAPIVersion(), obj.GetKind())
		reply, err := client.Create(t.Context(), obj, metav1.CreateOptions{})
		if err == nil && reply.GetNamespace() == "" {
			t.Cleanup(func() {
				if err := client.Delete(context.Background(), reply.GetName(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
					t.Error(err)
				}
			})
		}
		return reply, err
	case e.Patch != nil:
		obj := c.object(t, e.Patch)
		body, err := json.Marshal(obj)
		if err != nil {
			t.Fatal(err)
		}
		return c.resource(t, obj.GetAPIVersion(), obj.GetKind()).Patch(t.Context(), obj.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	case e.Delete != "":
		var options metav1.DeleteOptions
		if e.Cascade != "" {
			options.PropagationPolicy = &e.Cascade
		}
		c.awaitCollector(t)
		return nil, c.resource(t, "v1", "ConfigMap").Delete(t.Context(), e.Delete, options)
	}
	words := strings.Fields(e.Select)
	list, err := c.resource(t, words[0], words[1]).List(t.Context(), metav1.ListOptions{FieldSelector: words[2]})
	if err != nil {
		return nil, err
	}
	if found := slices.ContainsFunc(list.Items, func(obj unstructured.Unstructured) bool { return obj.GetName() == "x" }); found != e.Finds {
		t.Errorf("%s finds x: %t, want %t", e.Select, found, e.Finds)
	}
	return nil, nil
}

// awaitCollector returns once the garbage collector has seen the ConfigMaps so far. It cannot wait for dependents that it does not know.
func (c anyCluster) awaitCollector(t *testing.T) {
	client := c.resource(t, "v1", "ConfigMap")
	marker := c.object(t, map[string]any{"metadata": map[string]any{"name": "marker"}})
	if _, err := client.Create(t.Context(), marker, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := client.Delete(t.Context(), "marker", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}); err != nil {
		t.Fatal(err)
	}
	controlplane.Eventually(t, "the garbage collector", func() error {
		if _, err := client.Get(t.Context(), "marker", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the marker is still there (%w)", err)
		}
		return nil
	})
}

// object fills in what a story leaves out: the kind ConfigMap, the name x, and the rest of each owner reference.
func (c anyCluster) object(t *testing.T, content map[string]any) *unstructured.Unstructured {
	obj := (&unstructured.Unstructured{Object: content}).DeepCopy()
	if obj.GetKind() == "" {
		obj.SetKind("ConfigMap")
	}
	if obj.GetAPIVersion() == "" {
		obj.SetAPIVersion("v1")
	}
	if obj.GetName() == "" {
		obj.SetName("x")
	}
	refs := obj.GetOwnerReferences()
	for i, ref := range refs {
		owner, err := c.resource(t, "v1", "ConfigMap").Get(t.Context(), ref.Name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		refs[i].APIVersion = "v1"
		refs[i].Kind = "ConfigMap"
		refs[i].UID = owner.GetUID()
		obj.SetOwnerReferences(refs)
	}
	return obj
}

func (c anyCluster) checkLeft(t *testing.T, want map[string]string) error {
	list, err := c.resource(t, "v1", "ConfigMap").List(t.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	got := map[string]string{}
	for _, obj := range list.Items {
		got[obj.GetName()] = describeConfigMap(obj)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("ConfigMaps (-want +got):\n%s", diff)
	}
	return nil
}

// describeConfigMap gives "alive" or "dying", each finalizer, and "of NAME" for each owner.
func describeConfigMap(obj unstructured.Unstructured) string {
	words := []string{"alive"}
	if obj.GetDeletionTimestamp() != nil {
		words[0] = "dying"
	}
	words = append(words, slices.Sorted(slices.Values(obj.GetFinalizers()))...)
	for _, ref := range obj.GetOwnerReferences() {
		words = append(words, "of "+ref.Name)
	}
	return strings.Join(words, " ")
}
