package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

// oneChild gives each App a ConfigMap of its name. More keys of the step may follow.
const oneChild = appRule + `
steps:
  - name: config
    apply: ${configMap(name, self.spec)}`

const webDeployment = appRule + `
steps:
  - name: web
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "${name}"}
      spec:
        replicas: 2
        template:
          spec:
            runtimeClassName: ${self.spec.?runtime}
            containers: [{name: web, image: "${self.spec.image}", ports: [{containerPort: 80}]}]`

var errImmutable = apierrors.NewInvalid(schema.GroupKind{Kind: "ConfigMap"}, "a", field.ErrorList{field.Invalid(field.NewPath("data"), "", "field is immutable")})

func TestChildFollowsItsParent(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {x: "1", z: "2"}`)
	f.want("ConfigMap/a", "data", `{x: "1", z: "2"}`)
	f.want("ConfigMap/a", "metadata.ownerReferences", fmt.Sprintf(
		`[{apiVersion: example.com/v1, kind: App, name: a, uid: %s, controller: true, blockOwnerDeletion: true}]`, f.get("App/a").GetUID()))
	f.want("App/a", "metadata.finalizers", "null")

	f.Writes()
	f.put("App/a", `spec: {x: "3", z: null}`)
	f.want("ConfigMap/a", "data", `{x: "3"}`)
	f.wantWrites("patch configmaps/a", "apply configmaps/a") // the first hands the create's fields over
	f.put("App/a", `spec: {x: "4"}`)
	f.wantWrites("apply configmaps/a")

	f.remove("App/a")
	f.wantAll("ConfigMap")
}

func TestChildFollowsEveryPartOfItsParentThatItReads(t *testing.T) {
	for value, change := range map[string]string{
		"self.?status.x.orValue('')":               `status: {x: example.com/x}`,
		"self['status'].x":                         `status: {x: example.com/x}`,
		"self.at('status.x').orValue('')":          `status: {x: example.com/x}`,
		"throughDef(whole)":                        `status: {x: example.com/x}`,
		"self.annotation('x').orValue('')":         `metadata: {annotations: {x: example.com/x}}`,
		"self.metadata.?finalizers[0].orValue('')": `metadata: {finalizers: [example.com/x]}`,
		"meta.?finalizers[0].orValue('')":          `metadata: {finalizers: [example.com/x]}`,
	} {
		t.Run(value, func(t *testing.T) {
			f := start(t, appRule+`
let: {whole: "${self}", meta: "${self.metadata}"}
defs: {throughDef(o): "${o.status.x}"}
steps: [{name: config, let: {x: "${`+value+`}"}, apply: "${configMap(name, {'x': x})}"}]`)
			f.put("App/a", `status: {x: old}`)
			f.get("ConfigMap/a")
			f.put("App/a", change)
			f.want("ConfigMap/a", "data.x", "example.com/x")
		})
	}
}

func TestAbsentValueIsRemovedFromTheChild(t *testing.T) {
	f := start(t, webDeployment)
	f.put("App/a", `spec: {image: v1, runtime: fast}`)
	f.want("Deployment/a", "spec.template.spec.runtimeClassName", "fast")
	f.put("App/a", `spec: {runtime: null}`)
	f.want("Deployment/a", "spec.template.spec.runtimeClassName", "null")
}

func TestSettledClusterGetsNoWrites(t *testing.T) {
	const bundle = webDeployment + `
  - {name: secret, apply: {apiVersion: v1, kind: Secret, metadata: {name: "${name}"}, stringData: {key: value}}}
  - {name: common, shared: true, apply: "${configMap('common', {'x': name})}"}
  - {name: once, update: never, apply: "${configMap(name + '-once', {'x': random(8)})}"}
  - {name: fixed, update: recreate, after: [web], apply: "${configMap(name + '-fixed', {})}"}
  - {name: pin, crossNamespace: true, mark: "${nodes.list()}", with: {metadata: {labels: {used: "true"}}}}
  - {name: note, patch: "${self}", with: {metadata: {annotations: {seen: "true"}}}}
every: 1m
status: {image: "${self.spec.image}"}
conditions: {Ready: {status: "${steps.web.ready}"}}`
	f := start(t, bundle)
	f.put("Node/n", "")
	f.put("App/a", `spec: {image: v1}`)
	f.put("App/b", `spec: {image: v1}`)
	f.as("kubelet").put("Deployment/a", `{metadata: {labels: {other: x}}, spec: {paused: false}, status: {replicas: 1}}`)
	for _, c := range []struct {
		name string
		do   func()
	}{
		{"time passes", func() { f.advance(10 * time.Minute) }},
		{"a restart", func() { f.must(f.Restart()) }},
		{"a comment changes", func() { f.load(bundle + "\n# a comment") }},
		{"a comment changes during a restart", func() { f.Stop(); f.load(bundle + "\n# another") }},
	} {
		f.Writes()
		f.passes()
		c.do()
		if writes, passes := f.Writes(), f.passes(); len(writes) > 0 || len(passes) < 2 {
			t.Errorf("%s: the writes are %v after the passes %q, want none after a pass of each App", c.name, writes, passes)
		}
	}
}

func TestDriftIsRepaired(t *testing.T) {
	for name, drift := range map[string]string{
		"a changed value":     `spec: {replicas: 9}`,
		"a removed value":     `spec: {replicas: null}`,
		"a removed list":      `spec: {template: {spec: {containers: null}}}`,
		"a changed list item": `spec: {template: {spec: {containers: [{name: web, image: other, ports: [{containerPort: 80}]}]}}}`,
		"a removed item":      `spec: {template: {spec: {containers: [{name: web, image: v1, ports: []}]}}}`,
		"a removed owner":     `metadata: {ownerReferences: null}`,
		"removed labels":      `metadata: {labels: null}`,
		"removed annotations": `metadata: {annotations: null}`,
	} {
		for _, down := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, down=%t", name, down), func(t *testing.T) {
				f := start(t, webDeployment)
				f.put("App/a", `spec: {image: v1}`)
				before := f.get("Deployment/a")
				if down {
					f.Stop()
				}
				f.as("kubectl-edit").put("Deployment/a", drift)
				if down {
					f.must(f.Restart())
				}
				after := f.get("Deployment/a")
				for _, bookkeeping := range []string{"resourceVersion", "generation", "managedFields"} {
					object.Set(after.Object, object.At(before.Object, "metadata", bookkeeping), "metadata", bookkeeping)
				}
				for _, child := range []map[string]any{before.Object, after.Object} {
					delete(object.Map(child, "metadata", "annotations"), object.OutlineAnnotation) // an applied child needs none
				}
				if diff := object.Diff(before.Object, after.Object); diff != nil {
					t.Errorf("the child still differs by %v", diff)
				}
			})
		}
	}
}

func TestRepairNamesTheOtherManager(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {x: "1"}`)
	f.as("kubectl-edit").put("ConfigMap/a", `data: {x: "2", theirs: "3"}`)
	f.want("ConfigMap/a", "data", `{x: "1", theirs: "3"}`)
	f.wantEvent("DriftRepaired", "kubectl-edit", "ConfigMap/default/a")
}

func TestDeletedChildIsMadeAgain(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {x: "1"}`)
	f.remove("ConfigMap/a")
	f.want("ConfigMap/a", "data.x", `"1"`)
}

func TestFightSlowsOneObjectAndEndsInOurFavour(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {x: ours}`)
	f.Writes()
	for i := range 200 {
		f.as("rival").put("ConfigMap/a", `data: {x: theirs}`)
		f.advance(50 * time.Millisecond)
		if i%20 == 0 {
			f.put("App/b", fmt.Sprintf(`spec: {x: "%d"}`, i))
			f.want("ConfigMap/b", "data.x", fmt.Sprintf(`"%d"`, i))
		}
	}
	if writes := strings.Count(strings.Join(f.writes(), "\n"), "configmaps/a"); writes > 10 {
		t.Errorf("200 rounds of a fight took %d writes, want at most 10", writes)
	}
	f.wantEvent("Contested", "a: rival", "ConfigMap/default/a")
	f.advance(time.Minute)
	f.want("ConfigMap/a", "data.x", "ours")
}

func TestNewTemplateIsWrittenAtOnceDuringAFight(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {x: ours}`)
	for range 10 {
		f.as("rival").put("ConfigMap/a", `data: {x: theirs}`)
	}
	f.wantStep("config", "waiting", "rival")
	f.put("App/a", `spec: {x: newer}`)
	f.want("ConfigMap/a", "data.x", "newer")
}

func TestInitialValueBelongsToOthersAfterCreation(t *testing.T) {
	f := start(t, webDeployment+"\n    initial: [spec.replicas]")
	f.put("App/a", `spec: {image: v1}`)
	f.want("Deployment/a", "spec.replicas", "2")
	f.put("App/a", `spec: {image: v2}`)
	f.want("Deployment/a", "spec.replicas", "2")

	f.Writes()
	f.as("autoscaler").put("Deployment/a", `spec: {replicas: 7}`)
	f.wantWrites()
	f.put("App/a", `spec: {image: v3}`)
	f.want("Deployment/a", "spec.replicas", "7")

	f.before("apply deployments", func() { f.as("autoscaler").write("Deployment/a", `spec: {replicas: 9}`) })
	f.put("App/a", `spec: {image: v4}`)
	f.want("Deployment/a", "spec.replicas", "9")
	f.want("Deployment/a", "spec.template.spec.containers", `[{name: web, image: v4, ports: [{containerPort: 80}]}]`)
}

func TestUpdateNeverCreatesOnceAndAgainIfDeleted(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: password, update: never, apply: "${configMap(name, {'password': random(12), 'x': self.spec.x})}"}`)
	f.put("App/a", `spec: {x: "1"}`)
	first := object.Text(f.get("ConfigMap/a").Object, "data", "password")
	f.put("ConfigMap/a", `data: {x: edited}`)
	check := f.unchanged("ConfigMap/a")
	f.put("App/a", `spec: {x: "2"}`)
	f.must(f.Restart())
	check()

	f.remove("ConfigMap/a")
	f.want("ConfigMap/a", "data.x", `"2"`)
	if second := object.Text(f.get("ConfigMap/a").Object, "data", "password"); len(second) != 12 || second == first {
		t.Errorf("the passwords are %q and then %q, want two of 12 characters", first, second)
	}
}

func TestRecreateWaitsForTheOldChild(t *testing.T) {
	f := start(t, oneChild+"\n    update: recreate")
	f.put("App/a", `spec: {x: "1"}`)
	old := f.get("ConfigMap/a").GetUID()
	f.put("ConfigMap/a", `metadata: {finalizers: [example.com/slow]}`)
	f.put("App/a", `spec: {x: "2"}`)
	f.wantStep("config", "waiting", "ConfigMap/default/a")
	f.want("ConfigMap/a", "data.x", `"1"`)

	f.put("ConfigMap/a", `metadata: {finalizers: null}`)
	f.want("ConfigMap/a", "data.x", `"2"`)
	if f.get("ConfigMap/a").GetUID() == old {
		t.Error("the child was updated in place")
	}
}

func TestRecreateKeepsTheChildIfItsSuccessorIsInvalid(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: config, update: recreate, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {x: "${self.spec.x}"}}}}`)
	f.put("App/a", `spec: {x: fine}`)
	defer f.unchanged("ConfigMap/a")()
	f.put("App/a", `spec: {x: not a label}`)
	f.wantStep("config", "failed", "metadata.labels")
}

func TestRefusedWriteKeepsTheChildSparesTheOthersAndBacksOff(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: both, apply: "${[configMap('a', self.spec), configMap('b', self.spec)]}"}
  - {name: independent, apply: "${configMap('c', self.spec)}"}`)
	f.put("App/a", `spec: {x: "1"}`)
	mend := f.refuse("apply configmaps/a", errImmutable)
	f.put("App/a", `spec: {x: "2"}`)
	f.want("ConfigMap/a", "data.x", `"1"`)
	f.want("ConfigMap/b", "data.x", `"2"`)
	f.want("ConfigMap/c", "data.x", `"2"`)

	f.Writes()
	f.advance(10 * time.Minute)
	if tries := len(f.writes()); tries < 5 || tries > 30 {
		t.Errorf("ten minutes had %d tries, want 5 to 30", tries)
	}
	f.wantEvent("RuleFailed", `step "both"`, "bundle.yaml:", "data", "immutable")
	if len(f.events("")) != 1 {
		t.Errorf("the events are %q, want one", f.events(""))
	}
	mend()
	f.advance(2 * time.Minute)
	f.want("ConfigMap/a", "data.x", `"2"`)
}

func TestLongParentNamesGiveValidDistinctChildren(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: service, apply: {apiVersion: v1, kind: Service, metadata: {name: "${shortName(name, 63)}"}}}
status: {service: "${steps.service.object.metadata.name}"}`)
	seen := map[string]bool{}
	for _, last := range []string{"a", "b"} {
		parent := "App/" + strings.Repeat("x", 69) + last
		f.put(parent, "")
		seen[f.get("Service/"+object.Text(f.get(parent).Object, "status", "service")).GetName()] = true
	}
	if len(seen) != 2 {
		t.Errorf("the services are %v, want two", seen)
	}
}

func TestBadChildIsReportedOnTheParent(t *testing.T) {
	for names, want := range map[string]string{
		`[Not_A_Name]`: "metadata.name",
		`[../secrets]`: "may not contain '/'",
		`[a, a]`:       "named twice",
		`[""]`:         "needs apiVersion, kind and metadata.name",
	} {
		f := start(t, appRule+`
steps: [{name: config, apply: "${self.spec.names.map(n, configMap(n, {}))}"}]`)
		f.put("App/a", "spec: {names: "+names+"}")
		f.wantEvent("RuleFailed", "a: ", want)
	}
}

func TestCurrentIsTheLiveChild(t *testing.T) {
	f := start(t, appRule+`
steps:
  - name: config
    apply: "${configMap(name, {'first': current.?data.first.orValue(self.spec.x), 'last': self.spec.x})}"`)
	f.put("App/a", `spec: {x: "1"}`)
	f.put("App/a", `spec: {x: "2"}`)
	f.want("ConfigMap/a", "data", `{first: "1", last: "2"}`)
}

func TestAnnounceRecordsEachChange(t *testing.T) {
	f := start(t, oneChild+"\n    when: ${has(self.spec.x)}\nannounce: true")
	for _, x := range []string{"one", "two", "null"} {
		f.put("App/a", "spec: {x: "+x+"}")
	}
	want := "[a: created ConfigMap/default/a a: deleted ConfigMap/default/a a: updated ConfigMap/default/a]"
	if got := fmt.Sprint(f.events("")); got != want {
		t.Errorf("the events are %s, want %s", got, want)
	}
}

func TestChildThatGoesDuringItsStepGetsNoBlankKey(t *testing.T) {
	f := start(t, appRule+`
steps:
  - name: keys
    update: never
    shared: true
    keep: true
    apply: {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {key: "${keyPair().public}"}}`)
	f.put("Secret/keys", "data: {key: "+encoded+"}")
	gets := 0
	f.Intercept(func(r engine.Request) error {
		if describe(r) == "get secrets/keys" {
			if gets++; gets == 2 {
				f.must(f.Delete(f.get("Secret/keys")))
			}
		}
		return nil
	})
	f.put("App/a", `spec: {}`)
	f.advance(time.Second)
	if data, _ := f.get("Secret/keys").Object["data"].(map[string]any); data["key"] == "" || data["key"] == encoded {
		t.Errorf("want a new key, got %q", data["key"])
	}
}
