package controlplane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/rules"
)

const crdKind = "CustomResourceDefinition"

// Namespace creates a namespace with a fresh name.
func (p *Plane) Namespace(t testing.TB) string {
	t.Helper()
	ns, err := p.Client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	must(t, err)
	return ns.Name
}

// Resource is the administrator's client for a kind. The namespace is ignored
// if the kind has none; otherwise "" means all namespaces.
func (p *Plane) Resource(t testing.TB, apiVersion, kind, namespace string) dynamic.ResourceInterface {
	t.Helper()
	m, err := p.mapping(schema.FromAPIVersionAndKind(apiVersion, kind))
	must(t, err)
	if m.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return p.Dynamic.Resource(m.Resource).Namespace(namespace)
}

func (p *Plane) mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	m, err := p.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		p.mapper.Reset()
		return p.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	}
	return m, err
}

// Apply is ApplyIn the default namespace.
func (p *Plane) Apply(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	return p.ApplyIn(t, metav1.NamespaceDefault, text)
}

// ApplyIn is TryApply, and fails the test if an object is refused.
func (p *Plane) ApplyIn(t testing.TB, namespace, text string) []*unstructured.Unstructured {
	t.Helper()
	stored, err := p.TryApply(t, namespace, text)
	must(t, err)
	return stored
}

// TryApply applies the YAML documents of text, server-side and in order, up to the
// first that is refused, and returns them as stored. Objects that name no namespace
// go to the given one. A CRD is served by the time the next document is applied.
func (p *Plane) TryApply(t testing.TB, namespace, text string) ([]*unstructured.Unstructured, error) {
	t.Helper()
	return p.apply(t, namespace, Decode(t, text))
}

// InstallCRDs applies the CRDs in these files, and waits until they are served. It ignores other documents.
func (p *Plane) InstallCRDs(t testing.TB, files ...string) {
	t.Helper()
	var crds []*unstructured.Unstructured
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		if apiDocument.Match(text) {
			crds = append(crds, derivedCRDs(t, file, text)...)
			continue
		}
		if !strings.Contains(string(text), crdKind) {
			continue
		}
		for _, obj := range Decode(t, string(text)) {
			if obj.GetKind() == crdKind {
				crds = append(crds, obj)
			}
		}
	}
	if len(crds) == 0 {
		t.Fatalf("no CRD in %q", files)
	}
	_, err := p.apply(t, "", crds)
	must(t, err)
}

var apiDocument = regexp.MustCompile(`(?m)^kind: API$`)

// derivedCRDs returns the CRDs of a file that has API documents, and no Bundle.
func derivedCRDs(t testing.TB, file string, text []byte) (crds []*unstructured.Unstructured) {
	t.Helper()
	folder := rules.Folder{Files: map[string][]byte{file: text, "bundle.yaml": []byte("{kind: Bundle, name: crds}")}}
	bundle, err := folder.Load(rules.Options{})
	must(t, err)
	for _, crd := range bundle.CRDs {
		crds = append(crds, &unstructured.Unstructured{Object: crd})
	}
	return crds
}

func (p *Plane) apply(t testing.TB, namespace string, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	t.Helper()
	var stored []*unstructured.Unstructured
	newKinds := false
	for _, obj := range objects {
		in := obj.GetNamespace()
		if in == "" {
			in = namespace
		}
		reply, err := p.Resource(t, obj.GetAPIVersion(), obj.GetKind(), in).
			Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "test", Force: true})
		if err != nil {
			return stored, fmt.Errorf("apply %s/%s: %w", obj.GetKind(), obj.GetName(), err)
		}
		stored = append(stored, reply)
		if reply.GetKind() == crdKind {
			conditions, _, _ := unstructured.NestedSlice(reply.Object, "status", "conditions")
			newKinds = newKinds || len(conditions) == 0
			p.awaitCRD(t, reply)
		}
	}
	if newKinds {
		p.refreshCollector(t)
	}
	return stored, nil
}

func (p *Plane) awaitCRD(t testing.TB, obj *unstructured.Unstructured) {
	t.Helper()
	var crd struct {
		Spec struct {
			Group    string
			Names    struct{ Kind string }
			Versions []struct {
				Name   string
				Served bool
			}
		}
	}
	text, err := obj.MarshalJSON()
	must(t, err)
	must(t, json.Unmarshal(text, &crd))
	for _, v := range crd.Spec.Versions {
		if !v.Served {
			continue
		}
		Eventually(t, obj.GetName()+" to be served", func() error {
			p.mapper.Reset() // a CRD that was made anew may have another scope
			m, err := p.mapping(schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind})
			if err == nil {
				_, err = p.Dynamic.Resource(m.Resource).List(t.Context(), metav1.ListOptions{Limit: 1})
			}
			return err
		})
	}
}

// Decode reads the YAML documents of text, and skips empty ones.
func Decode(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		var raw runtime.RawExtension
		err := documents.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if len(raw.Raw) == 0 {
			continue
		}
		obj := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal(raw.Raw, &obj.Object))
		objects = append(objects, obj)
	}
}
