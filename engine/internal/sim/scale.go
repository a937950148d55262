package sim

import (
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var scaleKind = autoscalingv1.SchemeGroupVersion.WithKind("Scale")

// scalePaths says where an object keeps the fields of its Scale.
type scalePaths struct{ spec, status, selector []string }

var usualScale = &scalePaths{
	spec:     []string{"spec", "replicas"},
	status:   []string{"status", "replicas"},
	selector: []string{"spec", "selector"},
}

// scaleOf returns the Scale of obj.
func (k *kind) scaleOf(obj *unstructured.Unstructured) *unstructured.Unstructured {
	want, found, _ := unstructured.NestedInt64(obj.Object, k.scale.spec...)
	if !found && k.is(builtin) {
		want = 1 // what a server would have stored
	}
	have, _, _ := unstructured.NestedInt64(obj.Object, k.scale.status...)
	spec := map[string]any{}
	status := map[string]any{"replicas": have}
	if want != 0 {
		spec["replicas"] = want
	}
	if selector := k.scale.selectorOf(obj); selector != "" {
		status["selector"] = selector
	}
	scale := &unstructured.Unstructured{Object: map[string]any{"spec": spec, "status": status}}
	scale.SetGroupVersionKind(scaleKind)
	scale.SetNamespace(obj.GetNamespace())
	scale.SetName(obj.GetName())
	scale.SetUID(obj.GetUID())
	scale.SetResourceVersion(obj.GetResourceVersion())
	scale.SetCreationTimestamp(obj.GetCreationTimestamp())
	return scale
}

// selectorOf spells obj's selector, which may be a string, a map of labels or
// a LabelSelector. It is empty if there is none.
func (p *scalePaths) selectorOf(obj *unstructured.Unstructured) string {
	if p.selector == nil {
		return ""
	}
	if text, found, _ := unstructured.NestedString(obj.Object, p.selector...); found {
		return text
	}
	if set, found, _ := unstructured.NestedStringMap(obj.Object, p.selector...); found {
		return labels.Set(set).String()
	}
	var selector metav1.LabelSelector
	content, found, _ := unstructured.NestedMap(obj.Object, p.selector...)
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(content, &selector) != nil {
		return ""
	}
	return metav1.FormatLabelSelector(&selector)
}

// scaleTo gives obj the replicas and the preconditions of scale.
func (k *kind) scaleTo(obj, scale *unstructured.Unstructured) error {
	replicas, _, err := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	if err == nil {
		err = unstructured.SetNestedField(obj.Object, replicas, k.scale.spec...)
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("scale %s %q: %v", k.name, obj.GetName(), err))
	}
	if replicas < 0 {
		return invalid(scaleKind.GroupKind(), obj.GetName(), field.ErrorList{
			field.Invalid(field.NewPath("spec", "replicas"), replicas, "must be greater than or equal to 0"),
		})
	}
	obj.SetUID(scale.GetUID())
	obj.SetResourceVersion(scale.GetResourceVersion())
	return nil
}
