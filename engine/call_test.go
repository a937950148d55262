package engine_test

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
)

const mintOnce = appRule + `
steps:
  - name: token
    when: ${!has(self.status) || !has(self.status.minted)}
    call: {object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}, subresource: token, body: {spec: {}}}
status:
  minted: {$if: "${steps.token.state == 'done'}", $then: "${steps.token.object.status.token != ''}"}
  nodes: ${nodes.list().size()}`

func TestTokenIsMintedOnce(t *testing.T) {
	for name, race := range map[string]func(*fixture){
		"the cache lags behind our status": func(f *fixture) {
			var release func()
			f.before("create serviceaccounts", func() { release = f.Hold(apps) })
			f.put("App/a", "")
			f.put("Node/n", "")
			release()
		},
		"the parent changes before our status": func(f *fixture) {
			f.before("patch apps/a/status", func() { f.write("App/a", `spec: {x: 1}`) })
			f.put("App/a", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, mintOnce)
			f.put("ServiceAccount/robot", "")
			race(f)
			f.advance(time.Minute)
			f.want("App/a", "status.minted", "true")
			tokens := 0
			for _, r := range f.Writes() {
				if r.Subresource == "token" {
					tokens++
				}
			}
			if tokens != 1 {
				t.Errorf("%d tokens were minted, want 1", tokens)
			}
		})
	}
}

func TestCallPatchesScale(t *testing.T) {
	f := start(t, appRule+`
steps:
  - name: scale
    call: {object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}, subresource: scale, body: {spec: {replicas: 5}}}
status: {replicas: "${steps.scale.object.spec.replicas}"}`)
	f.put("Deployment/web", `spec: {replicas: 1}`)
	f.put("App/a", "")
	f.want("Deployment/web", "spec.replicas", "5")
	f.want("App/a", "status.replicas", "5")
}

// probes asks one URL for each of spec.paths. More keys of the call may follow.
const probes = appRule + `
status: {state: "${steps.probe.state}", replies: "${steps.probe.items.map(i, i.?object.orValue(i.state))}"}
steps:
  - name: probe
    forEach: {path: "${self.spec.paths}"}
    call:
      url: https://probe.invalid/${path}
      allow: [probe.invalid]`

func TestOptionalCallFailsItsItemButNotItsStep(t *testing.T) {
	replies := map[string]string{"https://probe.invalid/json": `{"n": 1}`, "https://probe.invalid/text": "fine"}
	for key, want := range map[string]string{"optional: true": "done", "optional: false": "failed"} {
		f := newFixture(t, engine.SimulationOptions{Get: func(url string) ([]byte, error) {
			if replies[url] == "" {
				return nil, errors.New("no answer")
			}
			return []byte(replies[url]), nil
		}})
		f.load(probes + "\n      " + key)
		f.put("App/a", `spec: {paths: [json, text, down]}`)
		f.want("App/a", "status", `{state: `+want+`, replies: [{"n": 1}, fine, failed]}`)
	}
}

func TestCallsThatHaveNotBegunWithinTheBoundFail(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Get: func(target string) ([]byte, error) {
		if target != "PUT https://probe.invalid/slow" {
			t.Errorf("%s was called, want only the first", target)
		}
		time.Sleep(20 * time.Millisecond)
		return nil, errors.New("too late")
	}})
	f.load(probes + "\n      method: PUT\n      concurrency: 1\n      within: 10ms\n      optional: true")
	f.put("App/a", `spec: {paths: [slow, next]}`)
	f.want("App/a", "status.replies", "[failed, failed]")
}

func TestCallWithAPeriodKeepsItsReplyUntilThatIsOver(t *testing.T) {
	var calls atomic.Int64
	f := newFixture(t, engine.SimulationOptions{Get: func(string) ([]byte, error) {
		return []byte(strconv.FormatInt(calls.Add(1), 10)), nil
	}})
	f.load(probes + "\n      every: 1m")
	f.put("App/a", `spec: {paths: [a]}`)
	f.advance(59 * time.Second)
	f.want("App/a", "status.replies", "[1]")
	f.put("App/a", `spec: {paths: [a, b]}`)
	f.want("App/a", "status.replies", "[1, 2]")
	f.advance(time.Second)
	f.want("App/a", "status.replies", "[3, 2]")
}

func TestItemOfARefusedCallHasTheStatusAndTheBody(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Get: func(string) ([]byte, error) { return nil, engine.HTTPStatus(404, "gone") }})
	f.load(strings.Replace(probes, "i.?object.orValue(i.state)", "[i.code, i.body]", 1) + "\n      optional: true")
	f.put("App/a", `spec: {paths: [a]}`)
	f.want("App/a", "status.replies", "[[404, gone]]")
}

func TestConcurrencyBoundsCallsOverAllObjects(t *testing.T) {
	var running, calls atomic.Int64
	f := newFixture(t, engine.SimulationOptions{Workers: 4, Get: func(string) ([]byte, error) {
		defer running.Add(-1)
		if now := running.Add(1); now > 2 {
			t.Errorf("%d calls run at once, want at most 2", now)
		}
		calls.Add(1)
		time.Sleep(time.Millisecond)
		return nil, nil
	}})
	for _, app := range []string{"App/a", "App/b", "App/c"} {
		f.write(app, `spec: {paths: [a, b, c, d]}`)
	}
	f.load(probes + "\n      concurrency: 2")
	if calls.Load() < 12 {
		t.Errorf("%d calls were made, want at least 12", calls.Load())
	}
}

func TestSlowCallHoldsNoWorker(t *testing.T) {
	otherDone := make(chan struct{})
	var f *fixture
	f = newFixture(t, engine.SimulationOptions{Workers: 1, Get: func(string) ([]byte, error) {
		f.write("App/other", `spec: {paths: []}`)
		select {
		case <-otherDone:
		case <-time.After(time.Minute):
			t.Error("the other App got no pass during the call")
		}
		return nil, nil
	}})
	f.before("patch apps/other/status", func() { close(otherDone) })
	f.load(probes)
	f.put("App/slow", `spec: {paths: [a]}`)
	f.want("App/other", "status.state", "done")
}
