package decide

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

func parse(t *testing.T, text string) (data map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &data); err != nil {
		t.Fatal(err)
	}
	return data
}

// want makes a template for a Deployment in another namespace than its parent, which is itself a child.
func want(t *testing.T, text string) (map[string]any, error) {
	t.Helper()
	self := parse(t, `metadata: {name: a, namespace: default, uid: u-1, labels: {team: x, bundle.operon.dev/outer: ""}}`)
	p := &Parent{Object: object.New(&unstructured.Unstructured{Object: self})}
	target := cluster.Target{Ref: object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "other", Name: "web"}}
	template, err := p.Want(&rules.Step{}, target, parse(t, text))
	if err != nil {
		return nil, err
	}
	return template.Steady, nil
}

func TestCopyLosesWhatBelongsToTheServerOrToOperon(t *testing.T) {
	got, err := want(t, `
metadata:
  uid: u-2
  resourceVersion: "7"
  ownerReferences: [{uid: u-3}]
  labels: {team: x, bundle.operon.dev/outer: ""}
  annotations: {note: kept, claim.operon.dev/0123456789abcdef: "{}"}
spec:
  selector: {matchLabels: {bundle.operon.dev/outer: ""}}
  template: {metadata: {labels: {team: x, bundle.operon.dev/outer: ""}, annotations: {claim.operon.dev/0123456789abcdef: "{}"}}}`)
	expected := parse(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: other, labels: {team: x}, annotations: {note: kept}}
spec:
  selector: {matchLabels: {bundle.operon.dev/outer: ""}}
  template: {metadata: {labels: {team: x}, annotations: {}}}`)
	if diff := cmp.Diff(expected, got); err != nil || diff != "" {
		t.Errorf("the template gives %v and (-want +got):\n%s", err, diff)
	}
}

func TestRepeatedKeysOfAPodAreFoldedIntoWhatTheyMean(t *testing.T) {
	for given, expected := range map[string]string{
		`containers: [{env: [{name: A, value: "1"}, {name: B, value: b}, {name: A, value: "2"}]}]`:       `containers: [{env: [{name: B, value: b}, {name: A, value: "2"}]}]`,
		`containers: [{env: [{name: PATH, value: /bin}, {name: PATH, value: "/opt:$(PATH) $$(PATH)"}]}]`: `containers: [{env: [{name: PATH, value: "/opt:/bin $$(PATH)"}]}]`,
		`containers: [{ports: [{containerPort: 80, name: web}, {containerPort: 80}]}]`:                   `containers: [{ports: [{containerPort: 80, name: web}]}]`,
		`containers: [{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]`:               `containers: [{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]`,
		`{containers: [{}], imagePullSecrets: [{name: a}, {name: a}]}`:                                   `{containers: [{}], imagePullSecrets: [{name: a}]}`,
		`{containers: [{}], hostAliases: [{ip: "::1", hostnames: [a]}, {ip: "::1", hostnames: [b]}]}`:    `{containers: [{}], hostAliases: [{ip: "::1", hostnames: [a, b]}]}`,
	} {
		got, err := want(t, "spec:\n template:\n  spec:\n   "+given)
		if diff := cmp.Diff(parse(t, expected), object.Map(got, "spec", "template", "spec")); err != nil || diff != "" {
			t.Errorf("%s gives %v and (-want +got):\n%s", given, err, diff)
		}
	}
}

func TestRepeatThatCannotBeFoldedIsNamed(t *testing.T) {
	_, err := want(t, `spec: {template: {spec: {containers: [{name: main, env: [{name: A, valueFrom: {}}, {name: A, value: "$(A)x"}]}]}}}`)
	if err == nil || !strings.Contains(err.Error(), "container main: the variable A is set twice") {
		t.Errorf("the error is %v, want one that names the container and the variable", err)
	}
}
