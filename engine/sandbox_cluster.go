package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// kubectl is the user who applies a person's objects.
const kubectl = "kubectl"

// Manifest is an object with the place where its document starts.
type Manifest struct {
	*unstructured.Unstructured
	Pos rules.Pos
}

// SandboxCluster is a simulated cluster as a person uses it: with a default
// namespace, and with namespaces that exist once they are named.
type SandboxCluster struct {
	*SimulatedCluster
	sandbox   *Sandbox
	namespace string
	// implied has each namespace used so far, and whether it exists only because of that.
	implied map[string]bool
	// givenIn has the version in which each object was submitted, by name.
	givenIn map[string]string
}

// Open returns the cluster at a server's URL, or the host for "".
func (s *Sandbox) Open(server, namespace string) *SandboxCluster {
	return &SandboxCluster{SimulatedCluster: s.Cluster(server), sandbox: s, namespace: namespace, implied: map[string]bool{}, givenIn: map[string]string{}}
}

// Kinds returns what the cluster serves now.
func (c *SandboxCluster) Kinds() names.Kinds { return names.Served(c.Resources()) }

// Find returns the objects of a name such as Pod, Pod/web or Pod/shop/web-*.
func (c *SandboxCluster) Find(name string) (names.Selector, []*unstructured.Unstructured, error) {
	selector, err := c.Kinds().Select(name, c.namespace)
	if err != nil {
		return selector, nil, err
	}
	return selector, c.Select(selector), nil
}

// Select returns the objects that match. What operon keeps for itself matches only its own name.
func (c *SandboxCluster) Select(s names.Selector) []*unstructured.Unstructured {
	return slices.DeleteFunc(c.Objects(), func(obj *unstructured.Unstructured) bool {
		return !s.Matches(obj) || (s.Several() && c.sandbox.keeps(obj))
	})
}

// Lacks reports whether a kind that the bundles act on is not served.
func (c *SandboxCluster) Lacks(kind string, bundles []*rules.Bundle) bool {
	if _, err := c.Kinds().Find(kind); err == nil {
		return false
	}
	kind, _, _ = strings.Cut(kind, ".")
	for _, b := range bundles {
		for _, r := range b.Rules {
			for _, step := range r.AllSteps {
				if slices.ContainsFunc(step.Kinds, func(k rules.Kind) bool { return k.Kind == kind }) {
					return true
				}
			}
		}
	}
	return false
}

// Results returns the objects worth showing: all but CRDs, Events, implied namespaces and what operon keeps for itself.
func (c *SandboxCluster) Results() []*unstructured.Unstructured { return c.results(c.Objects()) }

func (c *SandboxCluster) results(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool {
		isEvent := obj.GetAPIVersion() == "v1" && obj.GetKind() == "Event"
		isImplied := isNamespace(obj) && c.implied[obj.GetName()]
		return isCRD(obj) || isEvent || isImplied || c.sandbox.keeps(obj)
	})
}

func isCRD(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind().GroupKind().String() == "CustomResourceDefinition.apiextensions.k8s.io"
}

func isNamespace(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && obj.GetKind() == "Namespace"
}

// Prepare gives an object that is about to be written its namespace, and makes that exist.
func (c *SandboxCluster) Prepare(obj *unstructured.Unstructured) error {
	kind, err := c.Kinds().Of(obj)
	if err != nil {
		return err
	}
	if isNamespace(obj) {
		c.implied[obj.GetName()] = false
	}
	if !kind.Namespaced {
		obj.SetNamespace("")
		return nil
	}
	name := cmp.Or(obj.GetNamespace(), c.namespace)
	obj.SetNamespace(name)
	if _, used := c.implied[name]; used {
		return nil
	}
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	namespace.SetName(name)
	c.implied[name] = c.Get(namespace) == nil
	if !c.implied[name] {
		return nil
	}
	namespace.SetLabels(map[string]string{"kubernetes.io/metadata.name": name})
	if _, _, err := c.Apply(namespace, ApplyOptions{}); err != nil {
		return err
	}
	return c.sandbox.Settle() // admission may read the namespace from a cache
}

// Owner returns the object that one of obj's owner references names, whatever its UID, or nil.
func (c *SandboxCluster) Owner(obj *unstructured.Unstructured, reference map[string]any) *unstructured.Unstructured {
	named := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": reference["apiVersion"], "kind": reference["kind"], "metadata": map[string]any{"name": reference["name"]},
	}}
	named.SetNamespace(obj.GetNamespace())
	return c.Get(named)
}

// Get returns the stored object of obj's kind and name, or nil.
func (c *SandboxCluster) Get(obj *unstructured.Unstructured) *unstructured.Unstructured {
	kind, err := c.Kinds().Of(obj)
	if err != nil || obj.GetName() == "" {
		return nil
	}
	namespace := ""
	if kind.Namespaced {
		namespace = obj.GetNamespace()
	}
	stored, err := c.Client(kubectl).Resource(kind.Resource()).Namespace(namespace).Get(context.Background(), obj.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return stored
}

// Shown returns an object in another version, or as it is if its kind has no such version.
func (c *SandboxCluster) Shown(obj *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	wanted := obj.GroupVersionKind().GroupKind().WithVersion(version)
	if wanted == obj.GroupVersionKind() || !slices.ContainsFunc(c.Kinds(), func(k names.Kind) bool { return k.GroupVersionKind == wanted }) {
		return obj, nil
	}
	shown, err := c.InVersion(obj, version)
	if err != nil {
		return obj, err
	}
	return shown, nil
}

// AsGiven returns objects with those that were submitted in the version that they were written in.
func (c *SandboxCluster) AsGiven(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	shown := slices.Clone(objects)
	for i, obj := range objects {
		version, given := c.givenIn[names.Of(obj)]
		if !given {
			continue
		}
		var err error
		if shown[i], err = c.Shown(obj, version); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// Unexport takes off an object what the cluster that it came from gave it.
func Unexport(obj *unstructured.Unstructured) {
	for _, key := range []string{"uid", "resourceVersion", "managedFields", "generation", "selfLink"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", key)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// Submit applies objects as kubectl would, but CRDs and namespaces first and
// owned objects last, and lets the engine settle after each. It goes on after
// a refusal. each is called for every object, with admission's warnings.
func (c *SandboxCluster) Submit(ctx context.Context, objects []Manifest, each func(Manifest, []string)) error {
	var errs []error
	for _, obj := range inOrder(objects) {
		obj.Unstructured = obj.DeepCopy()
		Unexport(obj.Unstructured)
		var warnings []string
		err := c.Prepare(obj.Unstructured)
		if err == nil {
			c.givenIn[names.Of(obj.Unstructured)] = obj.GroupVersionKind().Version
			c.relink(obj.Unstructured)
			_, warnings, err = c.Apply(obj.Unstructured, ApplyOptions{User: kubectl})
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %s: %w", obj.Pos, names.Of(obj.Unstructured), err))
		}
		if err := cmp.Or(c.sandbox.Settle(), ctx.Err()); err != nil {
			return errors.Join(append(errs, err)...)
		}
		each(obj, warnings)
	}
	return errors.Join(errs...)
}

// Place stores objects as they are: without admission, and with their UIDs and field managers.
// It changes each to what was stored.
func (c *SandboxCluster) Place(objects []Manifest) error {
	if slices.ContainsFunc(objects, func(obj Manifest) bool { return obj.GetUID() != "" }) {
		c.sandbox.SetTime(time.Now()) // they come from a cluster, and the simulator's own date would expire them
	}
	var errs []error
	for _, obj := range inOrder(objects) {
		if err := c.place(obj.Unstructured); err != nil {
			errs = append(errs, fmt.Errorf("%s: %s: %w", obj.Pos, names.Of(obj.Unstructured), err))
		}
	}
	return errors.Join(errs...)
}

func (c *SandboxCluster) place(obj *unstructured.Unstructured) error {
	if err := c.Prepare(obj); err != nil {
		return err
	}
	if obj.GetUID() != "" {
		return c.Restore(obj)
	}
	// It has never been in a cluster, so it lacks its schema's defaults.
	c.relink(obj)
	stored, _, err := c.Apply(obj, ApplyOptions{User: kubectl})
	if err == nil {
		obj.Object = stored.Object
	}
	return err
}

// relink points owner references at the owners that are here.
func (c *SandboxCluster) relink(obj *unstructured.Unstructured) {
	owners, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "ownerReferences")
	list, _ := owners.([]any)
	for _, item := range list {
		if reference, ok := item.(map[string]any); ok {
			if owner := c.Owner(obj, reference); owner != nil {
				reference["uid"] = string(owner.GetUID())
			}
		}
	}
}

func inOrder(objects []Manifest) []Manifest {
	byName := map[string]Manifest{}
	for _, obj := range objects {
		byName[obj.GetKind()+"/"+obj.GetName()] = obj
	}
	rank := func(obj Manifest) int {
		if isCRD(obj.Unstructured) || isNamespace(obj.Unstructured) {
			return -1
		}
		const deepest = 10 // ends a cycle of owners
		depth := 0
		for ; depth < deepest && obj.Unstructured != nil && len(obj.GetOwnerReferences()) > 0; depth++ {
			owner := obj.GetOwnerReferences()[0]
			obj = byName[owner.Kind+"/"+owner.Name]
		}
		return depth
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b Manifest) int { return cmp.Compare(rank(a), rank(b)) })
}
