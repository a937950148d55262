package admit

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// A change is what a request would do to an object of the admission's kind, whichever way it asks.
type change struct {
	operation admissionv1.Operation
	name      string
	// self is the object as it would be stored, or the one to be deleted. It is nil if there is no such object.
	self, old map[string]any
	dryRun    bool

	// asCreation says that it changes a Pod which the admission knows only from its creation, and is judged as that was.
	asCreation bool
	// scale is the object of a request to /scale, and replicas the field of self that this stands for.
	scale    map[string]any
	replicas []string
}

var usualReplicas = []string{"spec", "replicas"}

// changeOf works out the change of the request, which has come to the hook that has this Via.
func (v *review) changeOf(via string) (change, error) {
	r := v.request
	c := change{operation: r.Operation, name: r.Name, self: r.Object, old: r.Old, dryRun: r.DryRun, asCreation: via == viaChange}
	switch {
	case via == viaScale:
		return v.scaling(c)
	case via == viaEviction:
		return v.eviction(c)
	case r.Operation == admissionv1.Delete:
		c.self = r.Old
		c.name = object.Text(r.Old, "metadata", "name") // the deletion of a collection has none
	}
	return c, nil
}

func (v *review) scaling(c change) (change, error) {
	c.scale = c.self
	c.self = nil
	target := v.target()
	stored, err := v.reads.Fetch(target)
	if err != nil || stored == nil {
		return c, err
	}
	if c.replicas, err = v.replicasPath(target.Resource); err != nil {
		return c, err
	}
	c.old = stored.Object
	c.self = with(c.old, cmp.Or(object.At(c.scale, usualReplicas...), any(int64(0))), c.replicas...)
	if generation, counted := object.At(c.old, "metadata", "generation").(int64); counted && !v.mutating && !object.Equal(c.self, c.old) {
		c.self = with(c.self, generation+1, "metadata", "generation")
	}
	return c, nil
}

func (v *review) eviction(c change) (change, error) {
	dryRun, _ := object.At(c.self, "deleteOptions", "dryRun").([]any)
	c.dryRun = c.dryRun || len(dryRun) > 0
	c.operation = admissionv1.Delete
	stored, err := v.reads.Fetch(v.target())
	c.self = stored.Data()
	c.old = c.self
	return c, err
}

// target is the object whose subresource the request is about.
func (v *review) target() cluster.Target {
	r := v.request
	resource := cluster.Resource{GroupVersionResource: schema.GroupVersionResource(r.Resource), Namespaced: r.Namespace != ""}
	ref := object.Ref{APIVersion: resource.APIVersion(), Kind: v.reviewer.Admission.Watch.Kind.Kind, Namespace: r.Namespace, Name: r.Name}
	return cluster.Target{Ref: ref, In: v.reviewer.Binding.World.Host, Resource: resource}
}

// replicasPath returns the field that /scale writes. A CRD may name any.
func (v *review) replicasPath(resource cluster.Resource) ([]string, error) {
	if !strings.Contains(resource.Group, ".") {
		return usualReplicas, nil
	}
	crd, err := v.definition(resource.GroupResource().String())
	if err != nil {
		return nil, fmt.Errorf("find out which field /scale writes: %w", err)
	}
	versions, _ := object.At(crd, "spec", "versions").([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if path := object.Text(version, "subresources", "scale", "specReplicasPath"); path != "" && version["name"] == resource.Version {
			return strings.Split(strings.TrimPrefix(path, "."), "."), nil
		}
	}
	return usualReplicas, nil
}

// definition returns the bundle's own CRD of a name, or else the cluster's. An aggregated API has none.
func (v *review) definition(name string) (map[string]any, error) {
	for _, crd := range v.reviewer.Binding.Bundle.CRDs {
		if object.Text(crd, "metadata", "name") == name {
			return crd, nil
		}
	}
	target, err := v.reads.Resolve(object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name}, "")
	if err != nil {
		return nil, err
	}
	crd, err := v.reads.Fetch(target)
	return crd.Data(), err
}

// concerns reports whether an admission that watches this name and these labels has a say.
func (c change) concerns(name string, selector labels.Selector) bool {
	switch {
	case c.self == nil:
		return false // the API server will say that there is no such object
	case name != "" && name != object.Text(c.self, "metadata", "name"):
		return false
	case c.asCreation && object.Equal(c.self["spec"], c.old["spec"]):
		return false
	case c.operation == admissionv1.Update && onlyFinalizersDiffer(c.self, c.old):
		return false
	}
	return selector.Matches(object.LabelsOf(c.self)) || (c.old != nil && selector.Matches(object.LabelsOf(c.old)))
}

func onlyFinalizersDiffer(a, b map[string]any) bool {
	patch := object.Diff(a, b)
	metadata := object.Map(patch, "metadata")
	_, differ := metadata["finalizers"]
	delete(metadata, "finalizers")
	delete(metadata, "resourceVersion")
	return differ && len(patch) == 1 && len(metadata) == 0
}

// asRequested turns the mutated self into the request's object. A Scale takes only the replicas.
func (c change) asRequested(after map[string]any) map[string]any {
	if c.scale == nil {
		return after
	}
	replicas := object.At(after, c.replicas...)
	if replicas == nil || object.Equal(replicas, object.At(c.self, c.replicas...)) {
		return nil
	}
	return with(c.scale, replicas, usualReplicas...)
}

// with returns an object that has a value at a path, and shares the rest with data.
func with(data map[string]any, value any, path ...string) map[string]any {
	result := maps.Clone(data)
	if result == nil {
		result = map[string]any{}
	}
	if len(path) > 1 {
		value = with(object.Map(data, path[0]), value, path[1:]...)
	}
	result[path[0]] = value
	return result
}
