package apply

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/operon-dev/operon/engine/internal/object"
)

func TestSuccessorMayAskOnlyForWhatItsPredecessorHolds(t *testing.T) {
	live := object.New(&unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"clusterIPs": []any{"10.0.0.1", "fd00::1"}, "ports": []any{map[string]any{"nodePort": int64(30017)}}},
	}})
	spec := field.NewPath("spec")
	for cause, want := range map[*field.Error]bool{
		field.Invalid(spec, 30017, "provided port is already allocated"):                                      true,
		field.Invalid(spec, 30018, "provided port is already allocated"):                                      false,
		field.Invalid(spec, 30017, "provided port is not in the valid range"):                                 false,
		field.Invalid(spec, []string{"fd00::1"}, "failed to allocate IP: provided IP is already allocated"):   true,
		field.Invalid(spec, []string{"10.0.0.11"}, "failed to allocate IP: provided IP is already allocated"): false,
	} {
		refusal := apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "web", field.ErrorList{cause})
		if got := isHeldBy(refusal, live); got != want {
			t.Errorf("isHeldBy(%v) = %t, want %t", cause, got, want)
		}
	}
}

func TestRefusalNamesAFieldOnlyIfThereIsOne(t *testing.T) {
	err := invalid{causes: []metav1.StatusCause{{Field: "spec.replicas", Message: "too many"}, {Message: "not today"}}}
	if got, want := err.Error(), "spec.replicas: too many; not today"; got != want {
		t.Errorf("the refusal reads %q, want %q", got, want)
	}
}
