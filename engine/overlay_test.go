package engine_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// anyOverlay opens an Overlay for the bundle test. Its name follows.
const anyOverlay = "\n---\nkind: Overlay\nbundle: test\nname: "

func (f *fixture) loadAll(bundles ...*rules.Bundle) {
	f.t.Helper()
	f.must(f.Load(rules.Combine(bundles)...))
}

func TestOverlaysEditAChildInOrderBeforeItsOnlyWrite(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.loadAll(
		compile(t, "zeta", anyOverlay+`last
target: {kind: ConfigMap}
with: {data: {trail: "${it.data.trail} zeta"}}`),
		compile(t, "test", oneChild),
		compile(t, "acme", anyOverlay+`first
target: {kind: ConfigMap, name: "a*"}
with: {data: {trail: "${it.data.trail} ${name}", dropped: null}}`+anyOverlay+`conditional
target: {kind: ConfigMap}
when: ${has(it.data.dropped)}
with: {data: {trail: "${it.data.trail} kept"}}`),
	)
	f.Writes()
	f.put("App/a", `spec: {trail: base, dropped: x}`)
	f.put("App/b", `spec: {trail: base, dropped: x}`)
	f.must(f.Restart())
	f.wantWrites("create configmaps/a", "create configmaps/b")
	f.want("ConfigMap/a", "data", `{trail: base a zeta}`)
	f.want("ConfigMap/b", "data", `{trail: base kept zeta, dropped: x}`)
}

func TestMemoOfAnOverlayKeepsTheChildAsItWasRendered(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.loadAll(compile(t, "test", oneChild+"\nevery: 1m"), compile(t, "acme", `memos: {metadataOf(o): "${o.metadata}"}`+anyOverlay+`owned
target: {kind: ConfigMap}
when: ${has(metadataOf(it).ownerReferences)}
with: {data: {x: overlaid}}`))
	f.put("App/a", `spec: {x: "1"}`)
	f.advance(time.Minute)
	f.want("ConfigMap/a", "data", `{x: "1"}`)
}

func TestOverlayFollowsTheSourcesAndTheWhenOfItsOwnBundle(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.loadAll(compile(t, "test", oneChild), compile(t, "acme", "when: ${secrets.list().size() == 0}"+anyOverlay+`nodes
target: {kind: ConfigMap}
with: {data: {nodes: "${string(nodes.list().size())}"}}`))
	f.put("App/a", `spec: {x: "1"}`)
	f.put("Node/n", "")
	f.want("ConfigMap/a", "data.nodes", `"1"`)
	f.put("Secret/disabled", "")
	f.want("ConfigMap/a", "data", `{x: "1"}`)
}

func TestOverlayThatFailsOrRenamesLeavesTheChildAsItIs(t *testing.T) {
	for with, message := range map[string]string{`{data: {x: "${self.spec.nope}"}}`: "nope", `{metadata: {namespace: other}}`: "name or namespace"} {
		f := start(t, oneChild)
		f.put("App/a", `spec: {x: "1"}`)
		unchanged := f.unchanged("ConfigMap/a")
		f.loadAll(compile(t, "test", oneChild), compile(t, "acme", anyOverlay+"bad\ntarget: {kind: ConfigMap}\nwith: "+with))
		f.wantEvent("RuleFailed", "overlay acme/bad", message)
		unchanged()
	}
}

const sidecar = anyOverlay + `sidecar
target: {kind: Deployment}
with: {spec: {template: {spec: {containers: [{name: logs, image: shipper}]}}}}`

func (f *fixture) countSidecars() (count int) {
	for _, o := range f.Objects() {
		if text, _ := o.MarshalJSON(); o.GetKind() == "Deployment" && containsAll(string(text), []string{"shipper"}) {
			count++
		}
	}
	return count
}

func TestOverlayIsRolledOutAsPartOfItsBasesRevision(t *testing.T) {
	f := startFleet(t, firstVersion.text(), 3)
	base := compile(t, "test", firstVersion.text())
	f.loadAll(base, compile(t, "acme", sidecar))
	f.wantState(engine.StateRollingOut)
	if count := f.countSidecars(); count != 1 {
		t.Errorf("the first wave has %d sidecars", count)
	}
	f.loadAll(base, compile(t, "acme", anyOverlay+"none\ntarget: {kind: ServiceAccount}\nomit: true"))
	f.wantState(engine.StateHeld)
	f.approve("")
	for range 3 {
		f.endWave()
	}
	f.wantAll("ServiceAccount")
}

func TestOverlayOfABrokenOrMissingBundleStaysUntilThatIsReleased(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	base := compile(t, "test", firstVersion.text())
	f.loadAll(base, compile(t, "acme", sidecar))
	f.put("App/a", `spec: {}`)
	unchanged := f.unchanged("Deployment/a")

	f.Stop()
	f.must(f.LoadBroken("acme", errors.New("no such key"), base))
	f.advance(time.Hour)
	f.loadAll(base)
	f.advance(time.Hour)
	f.must(f.Restart())
	f.loadAll(compile(t, "test", firstVersion.text()+"\n# The base itself can still change."))
	f.put("App/b", `spec: {}`)
	unchanged()
	if count := f.countSidecars(); count != 2 {
		t.Errorf("there are %d sidecars, want 2", count)
	}

	f.remove("ConfigMap/operon-system/operon-state-acme") // as operon release does
	f.advance(time.Minute)
	if count := f.countSidecars(); count != 0 {
		t.Errorf("after the release there are %d sidecars", count)
	}
}

func TestStatusNamesTheOverlaysThatDoNothing(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.loadAll(compile(t, "test", firstVersion.text()), compile(t, "acme", sidecar+anyOverlay+`stale
target: {kind: Deployment, name: "*-head"}
omit: true
---
{kind: Overlay, name: lost, bundle: tset, target: {kind: Pod}, omit: true}`))
	f.put("App/a", `spec: {}`)
	f.advance(time.Minute)
	statuses, err := f.Installation().Status(t.Context())
	f.must(err)
	want := []string{`the overlay acme/lost is for the bundle "tset", which is not loaded`, "the overlay acme/stale matches no child"}
	if got := slices.Concat(statuses[0].Notes, statuses[1].Notes); !slices.Equal(got, want) {
		t.Errorf("the notes are %q, want %q", got, want)
	}
}

func TestTwoBundlesDoNotFightOverAField(t *testing.T) {
	const template = `{spec: {template: {spec: {containers: [{name: main, image: mine}]}}}}`
	meddler := func(verb, with string) *rules.Bundle {
		return compile(t, "acme", anyRule+"\nname: meddle\nwatch: {apiVersion: apps/v1, kind: Deployment}\nsteps: [{name: set, "+verb+": \"${self}\", with: "+with+"}]")
	}
	base := compile(t, "test", firstVersion.text()+"\n  - {name: scalable, initial: [spec.replicas], apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: scalable}, spec: {replicas: 1}}}")
	for _, verb := range []string{"mark", "patch"} {
		f := newFixture(t, engine.SimulationOptions{})
		f.loadAll(base)
		f.put("App/a", `spec: {}`)
		unchanged := f.unchanged("Deployment/a")
		f.loadAll(base, meddler(verb, template))
		f.advance(time.Hour)
		f.wantEvent("RuleFailed", `spec.template.spec.containers.image of Deployment/default/a is set otherwise by step "deployment" of test/app`, "Overlay")
		unchanged()

		f.loadAll(base, meddler(verb, `{spec: {replicas: 3}}`))
		f.want("Deployment/scalable", "spec.replicas", "3")
		unchanged()
		f.loadAll(base, meddler(verb, `{spec: {replicas: 1, paused: true}}`))
		f.want("Deployment/a", "spec.paused", "true")
	}
}
