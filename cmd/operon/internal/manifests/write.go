package manifests

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// Encode returns objects as a stream of YAML documents.
func Encode(objects []runtime.Object) ([]byte, error) {
	var documents [][]byte
	for _, obj := range objects {
		data, err := fields(obj)
		if err != nil {
			return nil, err
		}
		text, err := yaml.Marshal(data)
		if err != nil {
			return nil, fmt.Errorf("encode a %s: %w", data["kind"], err)
		}
		documents = append(documents, text)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// fields returns an object with its kind, and without the empty structs that its Go type brings.
func fields(obj runtime.Object) (map[string]any, error) {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		return u.Object, nil
	}
	kinds, _, err := scheme.Scheme.ObjectKinds(obj)
	if err != nil {
		return nil, err
	}
	obj.GetObjectKind().SetGroupVersionKind(kinds[0])
	data, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	delete(data, "status")
	if spec, ok := data["spec"].(map[string]any); ok && len(spec) == 0 {
		delete(data, "spec")
	}
	return data, nil
}
