package sim

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// A Converter stands in for the conversion webhooks of CRDs, which it knows by name. It must not use the cluster.
type Converter interface {
	// Versions is empty for a CRD that has no webhook. Its versions then differ only in apiVersion.
	Versions(crd string) []string
	// Convert leaves obj as it is.
	Convert(crd string, obj map[string]any, version string) (map[string]any, error)
}

// ConvertWith has c convert custom resources. It must be called before the cluster is used.
func (c *Cluster) ConvertWith(converter Converter) { c.converter = converter }

// InVersion returns a copy of an object as a client of that version would read it, pruned and defaulted.
func (c *Cluster) InVersion(obj *unstructured.Unstructured, resource schema.GroupVersionResource) (*unstructured.Unstructured, error) {
	k := c.kind(resource)
	if k == nil {
		return nil, fmt.Errorf("the cluster serves no version %s of %s", resource.Version, resource.GroupResource())
	}
	m, err := k.model()
	if err != nil {
		return nil, err
	}
	shown, _, err := c.convert(k, obj)
	if err != nil {
		return nil, err
	}
	return shown, m.normalize(shown)
}

func (c *Cluster) converts(k *kind) bool {
	return c.converter != nil && k.is(custom) && len(c.converter.Versions(k.resource.GroupResource().String())) > 0
}

// view returns a copy of an object in k's version. What a conversion gives is pruned and defaulted, as a server reads it.
func (c *Cluster) view(k *kind, stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, converted, err := c.convert(k, stored)
	if !converted || err != nil {
		return obj, err
	}
	m, err := k.model()
	if err != nil {
		return nil, asStatus(err)
	}
	return obj, m.normalize(obj)
}

// convert returns a copy of obj in k's version, and whether that took the Converter.
func (c *Cluster) convert(k *kind, obj *unstructured.Unstructured) (*unstructured.Unstructured, bool, error) {
	apiVersion := k.resource.GroupVersion().String()
	if obj.GetAPIVersion() == apiVersion || !c.converts(k) {
		relabelled := obj.DeepCopy()
		relabelled.SetAPIVersion(apiVersion)
		return relabelled, false, nil
	}
	content, err := c.converter.Convert(k.resource.GroupResource().String(), obj.Object, k.resource.Version)
	if err != nil {
		return nil, true, apierrors.NewInternalError(fmt.Errorf("conversion webhook failed: %w", err))
	}
	converted, err := overWire(&unstructured.Unstructured{Object: content})
	return converted, true, err
}

// forStorage returns obj, or a copy of it in the version that its CRD stores.
func (w *write) forStorage(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if !w.cluster.converts(w.kind) || w.kind.storage == w.kind {
		return obj, nil
	}
	return w.cluster.view(w.kind.storage, obj)
}

// inEachVersion calls f for each version in which admission is asked. A webhook names the version that it
// wants, so an object that converts is shown in each. old and the result of f are in the call's version.
func (r *call) inEachVersion(obj, old *unstructured.Unstructured, f reviewFunc) (*unstructured.Unstructured, error) {
	if !r.cluster.converts(r.kind) {
		return f(r, obj, old)
	}
	for _, version := range slices.Sorted(maps.Keys(r.kind.versions)) {
		other := *r
		other.kind = r.kind.versions[version]
		shown := []*unstructured.Unstructured{obj, old}
		for i, o := range shown {
			if o == nil {
				continue
			}
			var err error
			if shown[i], _, err = r.cluster.convert(other.kind, o); err != nil {
				return nil, err
			}
		}
		result, err := f(&other, shown[0], shown[1])
		if err == nil && result != shown[0] {
			obj, err = r.cluster.view(r.kind, result)
		}
		if err != nil {
			return nil, err
		}
	}
	return obj, nil
}

// A reviewFunc asks admission about obj in r's version. It returns obj itself unless admission has changed it.
type reviewFunc func(r *call, obj, old *unstructured.Unstructured) (*unstructured.Unstructured, error)

// fieldManager returns the manager of the write's version and subresource.
func (w *write) fieldManager() (*managedfields.FieldManager, error) {
	if !w.cluster.converts(w.kind) {
		return w.model.managers[w.Subresource], nil
	}
	return newFieldManager(w.kind, convertingScheme{cluster: w.cluster, kind: w.kind}, w.Subresource)
}

// convertingScheme lets a field manager compare what managers have written in different versions.
type convertingScheme struct {
	plainScheme
	cluster *Cluster
	kind    *kind
}

func (s convertingScheme) version(gvk schema.GroupVersionKind) (*kind, error) {
	if k := s.kind.versions[gvk.Version]; k != nil {
		return k, nil
	}
	return nil, runtime.NewNotRegisteredErrForKind("sim", gvk)
}

func (s convertingScheme) ObjectToTyped(obj runtime.Object, opts ...typed.ValidationOptions) (*typed.TypedValue, error) {
	k, err := s.version(obj.GetObjectKind().GroupVersionKind())
	if err != nil {
		return nil, err
	}
	m, err := k.model()
	if err != nil {
		return nil, err
	}
	return plainScheme{m.mergeType}.ObjectToTyped(obj, opts...)
}

func (s convertingScheme) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to, ok := target.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if !ok || to == from {
		return in, nil
	}
	k, err := s.version(to)
	if err != nil {
		return nil, err
	}
	return s.cluster.view(k, in.(*unstructured.Unstructured))
}
