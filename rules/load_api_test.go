package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnAPIGivesTheCRDThatOneWouldWrite(t *testing.T) {
	written, err := os.ReadFile("testdata/webapp-crd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, err := folderOf(map[string]string{"crd.yaml": string(written)}).Load(Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := Read("../examples/webapp")[0].Load(Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.CRDs, got.CRDs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnAPIWithNestedFields(t *testing.T) {
	b, err := folderOf(map[string]string{"a.yaml": `
{kind: API, name: Policy, group: a.io, version: v2, scope: Cluster, shortNames: [pol], spec: {
  free: {type: object},
  tls: {type: object, properties: {until: {type: string, format: date-time, required: true, column: Until}}},
  ports: {type: array, items: {type: object, required: [a], properties: {a: {type: integer}, b: {type: string, required: true}}}}}}`,
	}).Load(Options{})
	if err != nil {
		t.Fatal(err)
	}
	want, err := Parse("", []byte(`
group: a.io
names: {kind: Policy, singular: policy, plural: policies, shortNames: [pol]}
scope: Cluster
versions:
  - name: v2
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
      - {name: Until, type: date, jsonPath: .spec.tls.until}
      - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            default: {}
            properties:
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              tls: {type: object, required: [until], properties: {until: {type: string, format: date-time}}}
              ports: {type: array, items: {type: object, required: [a, b], properties: {a: {type: integer}, b: {type: string}}}}
          status:
            type: object
            properties:
              conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}`))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want[0].Data(), b.CRDs[0]["spec"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlurals(t *testing.T) {
	for word, want := range map[string]string{"app": "apps", "gateway": "gateways", "policy": "policies", "class": "classes", "mesh": "meshes"} {
		if got := pluralOf(word); got != want {
			t.Errorf("pluralOf(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestABadAPIIsRefusedWithItsPlace(t *testing.T) {
	const head = "name: App\ngroup: a.io\n"
	const field = head + "spec:\n  a: "
	for text, want := range map[string]string{
		"name: app\ngroup: a.io":                                  "a.yaml:2:1: an API's name is the kind",
		"name: App\ngroup: shop":                                  "a.yaml:3:1: an API needs a group",
		head + "version: V1":                                      `a.yaml:4:1: version cannot be "V1"`,
		head + "---\nkind: API\n" + head:                          "a.yaml:6:1: the bundle has the CRD apps.a.io already",
		head + "status: {conditions: {type: string}}":             "a.yaml:4:22: every API has status.conditions",
		field + "string":                                          "a.yaml:5:6: a field is an OpenAPI schema",
		field + "{default: 1}":                                    "a.yaml:5:6: a field needs a type",
		field + "{type: int}":                                     `a.yaml:5:7: type cannot be "int"`,
		field + "{type: string, dfault: a}":                       `a.yaml:5:21: a field has no key "dfault"; did you mean "default"?`,
		field + "{type: string, default: 1}":                      "a.yaml:5:21: default must be of type string",
		field + "{type: string, required: yes}":                   "a.yaml:5:21: required must be true or false",
		field + "{type: string, pattern: '('}":                    "a.yaml:5:21: pattern:",
		field + "{type: integer, minimum: low}":                   "a.yaml:5:6: not an OpenAPI schema",
		field + "{type: array}":                                   "a.yaml:5:6: a field needs items",
		field + "{type: array, items: {type: string, column: A}}": "a.yaml:5:42: a column shows one value",
	} {
		_, err := folderOf(map[string]string{"a.yaml": "kind: API\n" + text}).Load(Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v\n want %s", text, err, want)
		}
	}
}
