// Package preview has what it takes to try rules out beside a cluster: a copy of
// the cluster that fills as it is read, and the comparison of two states of it.
package preview

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Clean returns a copy of obj without what the server adds for its own use, and without the labels and annotations that hide picks.
func Clean(obj *unstructured.Unstructured, hide func(key string) bool) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	metadata := object.Map(obj.Object, "metadata")
	for _, key := range []string{"uid", "resourceVersion", "managedFields", "creationTimestamp", "generation"} {
		delete(metadata, key)
	}
	for _, field := range []string{"labels", "annotations"} {
		entries := object.Map(metadata, field)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return hide(key) })
		if len(entries) == 0 {
			delete(metadata, field)
		}
	}
	owners, _ := metadata["ownerReferences"].([]any)
	for _, owner := range owners {
		if reference, ok := owner.(map[string]any); ok {
			delete(reference, "uid")
		}
	}
	return obj
}

// IsRecord reports whether a label or annotation is one that operon or kubectl
// writes for itself. kubectl's is a copy of the object, with the values of a Secret.
func IsRecord(key string) bool {
	switch key {
	case object.ClustersAnnotation, object.AdmissionAnnotation, object.FenceAnnotation, corev1.LastAppliedConfigAnnotation:
		return true
	}
	return object.IsClaimKey(key) || object.IsBundleLabel(key)
}

// IsRecordOrOurs is IsRecord, and also takes the keys that rules or users write under operon's domain.
func IsRecordOrOurs(key string) bool { return IsRecord(key) || strings.HasPrefix(key, "operon.dev/") }
