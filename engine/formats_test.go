package engine_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

// What follows is in users' clusters. A change to a key or a hash would orphan or roll their children.

const storedBundle = appRule + `
steps:
  - {name: own, apply: "${configMap('own', {'x': '1'})}"}
  - {name: common, shared: true, apply: "${configMap('common', {'x': '1'})}"}
  - {name: pin, mark: "${secrets.get('marked')}", with: {metadata: {labels: {used: "true"}}}}
  - {name: far, cluster: {name: edge, key: config}, apply: "${configMap('far', {'x': '1'})}"}`

func TestStoredFormatsAreFixed(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	edge := f.addCluster("edge")
	f.put("Secret/marked", "")
	f.must(f.Restore(f.build("App/default/a", `metadata: {uid: u-1, creationTimestamp: "2030-01-01T00:00:00Z"}`)))
	f.load(storedBundle)

	got := map[string]any{"ledger": f.get("ConfigMap/operon-system/operon-ledger").Object["data"]}
	for ref, in := range map[string]*fixture{"App/a": f, "ConfigMap/own": f, "ConfigMap/common": f, "Secret/marked": f, "ConfigMap/far": edge} {
		o, stored := in.get(ref), map[string]any{}
		for _, key := range []string{"labels", "annotations", "finalizers"} {
			object.Set(stored, object.At(o.Object, "metadata", key), key)
		}
		for _, entry := range o.GetManagedFields() {
			if entry.Operation == "Apply" || entry.Manager == object.CreateManager {
				stored["manager"] = entry.Manager
			}
		}
		got[ref] = stored
	}
	if diff := cmp.Diff(parse(storedFormats), any(got)); diff != "" {
		t.Errorf("the stored formats have changed (-want +got):\n%s", diff)
	}
}

const storedFormats = `
App/a:
  annotations:
    operon.dev/clusters: '{"v":1,"rules":{"test/app":[{"namespace":"default","name":"edge","key":"config"}]}}'
  finalizers:
  - operon.dev/test.app
ConfigMap/common:
  annotations:
    claim.operon.dev/79fa6c01ebb95bb2: '{"v":1,"rule":"test/app","step":"common","parent":"App/default/a","uid":"u-1","hash":"2b767d393331cecf","shared":true,"born":1893456000}'
    operon.dev/hash: 2b767d393331cecf
  labels:
    bundle.operon.dev/test: ""
  manager: operon
ConfigMap/far:
  annotations:
    claim.operon.dev/5ac21a4b20b41dee: '{"v":1,"rule":"test/app","step":"far","parent":"App/default/a","uid":"u-1","hash":"9796add803ca5384"}'
    operon.dev/outline: c5if2sm/
  labels:
    bundle.operon.dev/test: ""
  manager: operon-create
ConfigMap/own:
  annotations:
    claim.operon.dev/15f1753f92576ba4: '{"v":1,"rule":"test/app","step":"own","parent":"App/default/a","uid":"u-1","hash":"2b7b93830c1343f4","owned":true}'
    operon.dev/outline: c5if2sm/
  labels:
    bundle.operon.dev/test: ""
  manager: operon-create
Secret/marked:
  annotations:
    claim.operon.dev/fb585d591e515b60: '{"v":1,"rule":"test/app","step":"pin","parent":"App/default/a","uid":"u-1","hash":"7d16083149515ac3","mark":true,"by":"2a456e2d5c79da51"}'
  labels:
    bundle.operon.dev/test: ""
    used: "true"
  manager: operon-mark-fb585d591e515b60
ledger:
  test: '{"format":1,"rules":[{"rule":"app","watch":"App.example.com","finalizers":["operon.dev/test.app"],"children":["ConfigMap","Secret"],"marked":["Secret"],"remote":["ConfigMap"]}]}'`
