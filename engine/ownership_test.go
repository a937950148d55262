package engine_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
)

// listedChildren gives an App the ConfigMaps that spec.names lists. More keys of the step may follow.
const listedChildren = appRule + `
steps:
  - name: config
    apply: "${self.spec.names.map(n, configMap(n, {'of': name}))}"`

const foreignOwner = `ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: other, uid: u-1, controller: true}]`

func TestObjectThatIsNotOursIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ fields, key, want string }{
		"a stranger":                  {`data: {x: theirs}`, "", "is not ours"},
		"one with our label":          {`metadata: {labels: {bundle.operon.dev/test: ""}}`, "", "is not ours"},
		"another's child":             {`metadata: {` + foreignOwner + `}`, "", "belongs to Deployment other"},
		"another's child, with adopt": {`metadata: {` + foreignOwner + `}`, "adopt: true", "belongs to Deployment other"},
		"a stranger, with recreate":   {`data: {x: theirs}`, "update: recreate", "is not ours"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, listedChildren+"\n    "+c.key)
			f.put("ConfigMap/x", c.fields)
			defer f.unchanged("ConfigMap/x")()
			f.put("App/a", `spec: {names: [x]}`)
			f.wantEvent("RuleFailed", "ConfigMap/default/x", c.want)
			f.put("App/a", `spec: {names: []}`)
			f.remove("App/a")
		})
	}
}

func TestConflictEndsWhenTheOtherObjectGoes(t *testing.T) {
	f := start(t, listedChildren)
	f.put("ConfigMap/x", "")
	f.put("App/a", `spec: {names: [x]}`)
	f.remove("ConfigMap/x")
	f.want("ConfigMap/x", "data.of", "a")
}

func TestTwoParentsDoNotTakeTurnsAtOneChild(t *testing.T) {
	f := start(t, listedChildren+"\n    adopt: true")
	f.put("App/a", `spec: {names: [x]}`)
	f.put("App/b", `spec: {names: [x]}`)
	f.want("ConfigMap/x", "data.of", "a")
	f.wantEvent("RuleFailed", "b: ", "belongs to App/default/a")
}

func TestCopiedClaimProvesNothing(t *testing.T) {
	f := start(t, listedChildren)
	f.put("App/a", `spec: {names: [x]}`)
	child := f.get("ConfigMap/x")
	metadata, err := json.Marshal(map[string]any{"labels": child.GetLabels(), "annotations": child.GetAnnotations()})
	f.must(err)
	for _, ref := range []string{"ConfigMap/copy", "ConfigMap/elsewhere/x"} {
		f.put(ref, "metadata: "+string(metadata))
	}
	f.put("App/a", `spec: {names: []}`)
	f.remove("App/a")
	f.wantAll("ConfigMap", "copy", "elsewhere/x")
}

func TestObjectThatTakesAChildsNameMeanwhileIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ request, spec string }{
		"update": {"apply configmaps/a", `{x: "2"}`},
		"prune":  {"delete configmaps/a", `{x: null}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, oneChild+"\n    when: ${has(self.spec.x)}")
			f.put("App/a", `spec: {x: "1"}`)
			f.before(c.request, func() {
				_ = f.Delete(f.build("ConfigMap/a", "")) // the check below fails if this does
				f.write("ConfigMap/a", `data: {x: theirs}`)
			})
			f.put("App/a", "spec: "+c.spec)
			f.advance(time.Minute)
			f.want("ConfigMap/a", "data.x", "theirs")
		})
	}
}

func TestAdoptTakesAnObjectThatNothingControls(t *testing.T) {
	f := start(t, listedChildren+"\n    adopt: true")
	f.put("ConfigMap/x", `data: {theirs: kept}`)
	f.put("App/a", `spec: {names: [x]}`)
	f.want("ConfigMap/x", "data", `{of: a, theirs: kept}`)
	f.remove("App/a")
	f.wantAll("ConfigMap")
}

func TestFormerOperatorsChildrenAreTakenOverInPlace(t *testing.T) {
	for _, adopt := range []string{"managers: [former]", "annotations: [example.com/hash]"} {
		t.Run(adopt, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{})
			f.put("App/a", `{metadata: {finalizers: [example.com/former, example.com/other]}, spec: {names: [x]}}`)
			left := fmt.Sprintf(`{metadata: {annotations: {example.com/hash: h}, ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: %s, controller: true}]},
 data: {of: old, dropped: old}}`, f.get("App/a").GetUID())
			f.as("former").put("ConfigMap/x", left)
			f.as("former").put("ConfigMap/unwanted", left)
			f.put("ConfigMap/x", `data: {theirs: kept}`)
			f.put("ConfigMap/unrelated", "")
			uid := f.get("ConfigMap/x").GetUID()

			f.load(listedChildren + "\nfinalizer: example.com/ours\nadopt: {finalizers: [example.com/former], " + adopt + "}")
			f.wantAll("ConfigMap", "unrelated", "x")
			f.want("ConfigMap/x", "metadata.uid", string(uid))
			f.want("ConfigMap/x", "data", `{of: a, theirs: kept}`)
			f.want("App/a", "metadata.finalizers", `[example.com/other, example.com/ours]`)
			f.Writes()
			f.must(f.Restart())
			f.wantWrites()
		})
	}
}

func TestATakeoverThatFailsAtFirstStillDropsTheFormerOperatorsFields(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.put("App/a", `spec: {names: [x]}`)
	f.as("former").put("ConfigMap/x", fmt.Sprintf(`{metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: %s, controller: true}]},
 data: {of: old, dropped: old}}`, f.get("App/a").GetUID()))

	mend := f.refuse("patch configmaps/x", errServer)
	f.load(listedChildren + "\nadopt: {managers: [former]}")
	f.want("ConfigMap/x", "data", `{of: old, dropped: old}`)
	mend()
	f.advance(time.Minute)
	f.want("ConfigMap/x", "data", `{of: a}`)
}

func TestAWaitingStepKeepsAFormerOperatorsChildrenOfItsOwnKindOnly(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.put("App/a", "")
	left := fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: %s, controller: true}]}`, f.get("App/a").GetUID())
	f.as("former").put("ConfigMap/unwanted", left)
	f.as("former").put("ServiceAccount/undecided", left)
	f.load(appRule + `
adopt: {managers: [former]}
steps:
  - {name: config, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: wanted}}}
  - name: later
    steps:
      - {name: gate, require: false, message: not yet}
      - {name: account, apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: wanted}}}`)
	f.wantAll("ConfigMap", "wanted")
	f.wantAll("ServiceAccount", "undecided")
}

func TestStepStaysInItsParentsNamespace(t *testing.T) {
	const victim = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: victim, namespace: other}}`
	for name, step := range map[string]string{
		"apply":          `shared: true, apply: ` + victim,
		"patch":          `with: {metadata: {labels: {x: z}}}, patch: ` + victim,
		"mark":           `with: {metadata: {labels: {x: z}}}, mark: ` + victim,
		"delete":         `delete: ` + victim,
		"call":           `call: {subresource: token, body: {}, object: ` + victim + `}`,
		"cluster-scoped": `apply: {apiVersion: v1, kind: Namespace, metadata: {name: mine}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, appRule+"\nsteps: [{name: reach, "+step+"}]")
			f.put("ServiceAccount/other/victim", "")
			f.Writes()
			f.put("App/a", "")
			f.wantStep("reach", "failed", "crossNamespace: true")
			f.wantWrites()

			f.load(appRule + "\nsteps: [{name: reach, crossNamespace: true, " + step + "}]")
			f.wantStep("reach", "done")
		})
	}
}

func TestOperonKeepsToItsWatchNamespaces(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{WatchNamespaces: []string{"one", "two"}})
	f.load(oneChild)
	for _, namespace := range []string{"one", "two", "three"} {
		f.put("App/"+namespace+"/a", `spec: {}`)
	}
	f.wantAll("ConfigMap", "one/a", "two/a")
}
