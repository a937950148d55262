package webhook

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestOwnAndSystemNamespacesAreAlwaysExempt(t *testing.T) {
	h := allow("check", false)
	h.Namespaces, h.ExemptNamespaces = []string{"a", "b", "ops", "kube-system"}, []string{"b"}
	selector, err := metav1.LabelSelectorAsSelector(draft{options: Options{Namespace: "ops"}}.hookEntry(h).NamespaceSelector)
	must(t, err)
	for namespace, want := range map[string]bool{"a": true, "b": false, "c": false, "ops": false, "kube-system": false} {
		if got := selector.Matches(labels.Set{corev1.LabelMetadataName: namespace}); got != want {
			t.Errorf("namespace %s matches = %t, want %t", namespace, got, want)
		}
	}
}

func TestOnlyAPureFinalizerUpdateIsSkipped(t *testing.T) {
	env, err := cel.NewEnv(cel.OptionalTypes(),
		cel.Variable("request", cel.DynType), cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType))
	must(t, err)
	ast, issues := env.Compile(notOnlyFinalizers)
	must(t, issues.Err())
	program, err := env.Program(ast)
	must(t, err)
	old := []byte(`{"metadata":{"finalizers":["a"],"labels":{"x":"1"}},"spec":{"n":1}}`)
	for patch, want := range map[string]bool{
		`{"metadata":{"finalizers":null}}`:                                               false,
		`{"metadata":{"finalizers":["a","b"],"resourceVersion":"2","managedFields":[]}}`: false,
		`{}`: true,
		`{"metadata":{"finalizers":null,"labels":{"x":"2"}}}`: true,
		`{"metadata":{"finalizers":null,"labels":null}}`:      true,
		`{"metadata":{"finalizers":null,"annotations":{}}}`:   true,
		`{"metadata":{"finalizers":null},"spec":{"n":2}}`:     true,
		`{"metadata":{"finalizers":null},"spec":null}`:        true,
		`{"metadata":{"finalizers":null},"data":{}}`:          true,
	} {
		next, err := jsonpatch.MergePatch(old, []byte(patch))
		must(t, err)
		var input map[string]any
		must(t, json.Unmarshal([]byte(`{"request":{"operation":"UPDATE"},"oldObject":`+string(old)+`,"object":`+string(next)+`}`), &input))
		if got, _, err := program.Eval(input); err != nil || got.Value() != want {
			t.Errorf("update %s is reviewed = %v, %v; want %t", patch, got, err, want)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	seen, long := map[string]bool{}, strings.Repeat("x", 70)
	for _, namespace := range []string{"", "team"} {
		for _, bundle := range []string{"a-b", "a_b", "A-b", "a.b", "a--b", "a-b.team", "-", long + "1", long + "2"} {
			name := Options{Namespace: namespace}.withDefaults().configurationName(bundle)
			if faults := append(validation.IsDNS1123Label(slug(bundle)), validation.IsDNS1123Subdomain(name)...); len(faults) > 0 || seen[name] {
				t.Errorf("bundle %q is named %q: taken = %t, faults %v", bundle, name, seen[name], faults)
			}
			seen[name] = true
		}
	}
}
