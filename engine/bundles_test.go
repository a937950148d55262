package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// countLists returns a function that gives the resources that have been listed since its last call, the ledger aside.
func (f *fixture) countLists() func() []string {
	var mu sync.Mutex
	var listed []string
	f.Intercept(func(r engine.Request) error {
		mu.Lock()
		defer mu.Unlock()
		if r.Verb == "list" && r.Namespace != rules.DefaultNamespace {
			listed = append(listed, r.Resource)
		}
		return nil
	})
	return func() (since []string) {
		mu.Lock()
		defer mu.Unlock()
		since, listed = listed, nil
		slices.Sort(since)
		return since
	}
}

func TestWatchesAreSharedKeptAndStopped(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	listed := f.countLists()
	for _, c := range []struct {
		name, first, second string
		want                []string
	}{
		{"two bundles read Pods", found("pods.list()"), found("pods.list()"), []string{"apps", "pods"}},
		{"one turns to Nodes", found("nodes.list()"), found("pods.list()"), []string{"nodes"}},
		{"none reads Pods", found("nodes.list()"), "", nil},
		{"Pods are read again", found("pods.list()"), "", []string{"pods"}},
	} {
		f.must(f.Load(compile(t, "first", c.first), compile(t, "second", c.second)))
		if got := listed(); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q are listed, want %q", c.name, got, c.want)
		}
	}
}

func TestReloadReachesEveryObject(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {}`)
	f.put("App/b", `spec: {}`)
	f.load(strings.Replace(oneChild, "self.spec", "{'version':'two'}", 1))
	f.want("ConfigMap/a", "data.version", "two")
	f.want("ConfigMap/b", "data.version", "two")
}

func TestSettingsFollowWhatTheyRead(t *testing.T) {
	f := start(t, anyRule+`
name: app
when: ${settings.hasValue()}
watch: {apiVersion: example.com/v1, kind: App, labels: "${settings.value().data.selector}"}
status: {pods: "${optionalPods.served}"}`+library+`
let: {settings: "${configMaps.get('default', 'settings')}"}
sources: {optionalPods: {apiVersion: v1, kind: Pod, when: "${settings.?data.pods.hasValue()}"}}`)
	f.put("App/a", `metadata: {labels: {tier: a}}`)
	f.put("App/b", `metadata: {labels: {tier: b}}`)
	f.want("App/a", "status", "null")
	f.put("ConfigMap/settings", `data: {selector: tier=a}`)
	f.want("App/a", "status.pods", "false")
	f.want("App/b", "status", "null")
	f.put("ConfigMap/settings", `data: {pods: ""}`)
	f.want("App/a", "status.pods", "true")
	f.put("ConfigMap/settings", `data: {selector: tier=b}`)
	f.want("App/b", "status.pods", "true")

	f.put("ConfigMap/settings", `data: {selector: "not a selector"}`)
	f.wantEvent("BundleFailed", "rule app")
	f.put("App/c", `metadata: {labels: {tier: b}}`)
	f.want("App/c", "status.pods", "true")
}

func TestVersionWhoseWhenFailsWaitsBehindTheLastGoodOne(t *testing.T) {
	f := start(t, oneChild)
	next := "when: \"${secrets.get('default', 'licence').hasValue() || fail('no licence')}\"" + strings.Replace(oneChild, "self.spec", "{'x':'next'}", 1)
	if err := f.Load(compile(t, "test", next)); err == nil || !strings.Contains(err.Error(), "no licence") {
		t.Errorf("Load() = %v, want the failure", err)
	}
	f.wantEvent("BundleFailed", "test: no licence")
	f.put("App/a", `spec: {x: last}`)
	f.want("ConfigMap/a", "data.x", "last")
	f.put("Secret/licence", "")
	f.want("ConfigMap/a", "data.x", "next")
}

func TestOneBundlesForbiddenWatchIsNotAnothersTrouble(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.refuse("list secrets", errForbidden)
	f.must(f.Load(compile(t, "troubled", found("secrets.list()")), compile(t, "fine", oneChild)))
	f.put("App/a", `spec: {}`)
	f.wantAll("ConfigMap", "a")
	f.wantEvent("RuleFailed", "resources: [secrets], verbs: [list, watch]")
}

func TestPanicEndsOnlyItsPass(t *testing.T) {
	var broken atomic.Bool
	mayPanic := func(name string) {
		if broken.Load() && strings.HasSuffix(name, "bad") {
			panic("broken")
		}
	}
	for name, bundle := range map[string]string{
		"in a write": oneChild,
		"in a call":  appRule + "\nsteps:\n  - {name: ask, call: {url: \"https://probe.invalid/${name}\", allow: [probe.invalid]}}\n  - {name: config, after: [ask], apply: \"${configMap(name, {})}\"}",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{Get: func(url string) ([]byte, error) { mayPanic(url); return nil, nil }})
			f.Intercept(func(r engine.Request) error { mayPanic(r.Name); return nil })
			f.load(bundle)
			broken.Store(true)
			f.put("App/bad", `spec: {}`)
			f.put("App/good", `spec: {}`)
			f.wantAll("ConfigMap", "good")
			if f.logs.FilterMessage("pass panicked").Len() == 0 {
				t.Error("the panic is not logged")
			}
			broken.Store(false)
			f.advance(time.Second)
			f.wantAll("ConfigMap", "bad", "good")
		})
	}
}

func TestFreshEventOvertakesTheBacklog(t *testing.T) {
	const backlog = 100
	f := newFixture(t, engine.SimulationOptions{Workers: 1})
	for i := range backlog {
		f.write(fmt.Sprint("App/old-", i), `spec: {}`)
	}
	f.load(appRule + "\nstatus: {version: 1}")
	f.passes()
	f.Writes()
	// Each pass of the backlog gives the event more time to arrive.
	arrive, served := sync.OnceFunc(func() { f.write("App/fresh", `spec: {}`) }), false
	f.Intercept(func(r engine.Request) error {
		if served = served || r.Name == "fresh"; r.Subresource == "status" && !served {
			arrive()
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	})
	f.load(appRule + "\nstatus: {version: 2}")
	if place := slices.Index(f.writes(), "patch apps/fresh/status"); place < 0 || place > backlog/2 {
		t.Errorf("the fresh App came after %d of %d others", place, backlog)
	}
}

// Under minInterval, a pass that runs between two writes of one step would change what a story sees.
func TestPassesOfASimulationWaitForSettleAndGoInOneOrder(t *testing.T) {
	for range 20 {
		f := start(t, appRule+"\nminInterval: 5s\nstatus: {count: \"${configMaps.list('default').size()}\"}")
		f.Writes()
		for _, name := range []string{"c", "a", "b"} {
			f.write("App/"+name, "{}")
			f.write("ConfigMap/"+name, "{}")
		}
		f.must(f.Settle())
		f.wantWrites("patch apps/a/status", "patch apps/b/status", "patch apps/c/status")
		f.want("App/c", "status.count", "3")
		f.Close()
	}
}

func TestSameInputGivesTheSameCluster(t *testing.T) {
	run := func() map[string]any {
		f := start(t, appRule+`
steps:
  - {name: password, update: never, apply: "${configMap('password', {'x': random(40)})}"}
  - {name: each, forEach: {"key, value": "${self.spec}"}, apply: "${configMap(key, {'x': value, 'at': string(now())})}"}
status: {children: "${steps.each.children.map(c, c.metadata.name)}"}`)
		f.put("App/a", `spec: {z: "1", a: "2", m: "3"}`)
		objects := map[string]any{}
		for _, o := range f.Objects() {
			objects[refOf(o)] = o.Object
		}
		return objects
	}
	first := run()
	for range 5 {
		if diff := cmp.Diff(first, run()); diff != "" {
			t.Fatalf("two runs differ:\n%s", diff)
		}
	}
}
