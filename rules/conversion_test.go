package rules

import (
	"fmt"
	"strings"
	"testing"
)

const widgetCRD = `
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget}
  versions:
    - name: v1
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
    - name: v2
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {replicas: {type: integer}}}}}}
`

func TestMistakesInAConversionNameThePlaceAndTheFix(t *testing.T) {
	const (
		head  = "kind: Conversion\nname: widgets.example.com\nhub: v1\n"
		reads = "\n---\nkind: Library\nsources: {maps: {apiVersion: v1, kind: ConfigMap}}\nlet: {count: '${maps.list().size()}'}"
	)
	for text, want := range map[string]string{
		head + "versions: {v2: {fromHub: {spec: {size: null, replicas: '${self.spec.size}'}}}}": "",
		head + "versions: {v2: {fromHub: {spec: {replicas: '${self.spec.replicas}'}}}}":         `no field "replicas"`,
		head + "versions: {v2: {toHub: {spec: {szie: 1}}}}":                                     `did you mean "size"?`,
		head + "when: false\nversions: {v2: {toHub: {spec: {szie: 1}}}}":                        `did you mean "size"?`,
		head + "versions: {v2: {toHub: {spec: {size: '${count}'}}}}" + reads:                    "cannot use maps",
		head + "versions: {v2: {toHub: {spec: {size: '${int(now())}'}}}}":                       "cannot use now",
		head + "when: ${count > 0}\nversions: {v2: {}}" + reads:                                 "c.yaml:4:",
		head + "versions: {v2: {}, v3: {}}":                                                     "has no version v3",
		head + "versions: {v1: {}, v2: {}}":                                                     "v1 is the hub",
		head + "versions: {}":                                                                   "also has the version v2",
		"kind: Conversion\nname: Widget\nhub: v1\nversions: {v2: {}}":                           "the name of its CRD",
	} {
		var got strings.Builder
		for _, f := range folderOf(map[string]string{"crd.yaml": widgetCRD, "c.yaml": text}).Lint(Options{}, nil) {
			fmt.Fprintf(&got, "%s: %s\n", f.Pos, f.Message)
		}
		if !strings.Contains(got.String(), want) || (want == "") != (got.Len() == 0) {
			t.Errorf("%s\ngot  %s\nwant %q", text, &got, want)
		}
	}
}
