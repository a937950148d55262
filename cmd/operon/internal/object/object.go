// Package object has what the commands need to know of any Kubernetes object.
package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// IsCRD reports whether obj defines a kind.
func IsCRD(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind().GroupKind().String() == "CustomResourceDefinition.apiextensions.k8s.io"
}

// YAML returns values as a stream of documents.
func YAML[T any](values ...T) (string, error) {
	docs := make([]string, len(values))
	for i, value := range values {
		text, err := yaml.Marshal(value)
		if err != nil {
			return "", err
		}
		docs[i] = string(text)
	}
	return strings.Join(docs, "---\n"), nil
}
