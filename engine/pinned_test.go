package engine_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/operon-dev/operon/engine"
)

const stampsItsSecret = appRule + `
steps:
  - name: stamp
    patch: {apiVersion: v1, kind: Secret, metadata: {name: "${name}"}}
    with: {metadata: {labels: {keys: "${string(it.?data.keys().size())}"}}}`

// followsSecrets has many parents each name a Secret that comes late and then changes. It returns the number of watches on Secrets.
func followsSecrets(t *testing.T, refuse func(engine.Request) bool) int32 {
	const parents = 20
	f := newFixture(t, engine.SimulationOptions{})
	var watches atomic.Int32
	f.Intercept(func(r engine.Request) error {
		if r.Resource == "secrets" && refuse(r) {
			return errForbidden
		}
		if r.Resource == "secrets" && r.Verb == "watch" && r.Namespace != "operon-system" {
			watches.Add(1)
		}
		return nil
	})
	f.load(stampsItsSecret)
	for i := range parents {
		f.put(fmt.Sprint("App/app-", i), "")
	}
	for _, name := range []string{"Secret/app-0", fmt.Sprint("Secret/app-", parents-1)} {
		f.put(name, "data: {a: eA==}")
		f.want(name, "metadata.labels.keys", `"1"`)
		f.put(name, "data: {b: eA==}")
		f.want(name, "metadata.labels.keys", `"2"`)
	}
	return watches.Load()
}

func TestObjectsThatStepsNameShareAWatch(t *testing.T) {
	noGet := func(r engine.Request) bool { return r.Verb == "get" && r.Namespace == "default" } // the derived RBAC has none
	if got := followsSecrets(t, noGet); got != 9 {
		t.Errorf("there were %d watches, want 8 and a shared one", got)
	}
}

func TestNamedObjectsAreFollowedWithRightsToOneNamespace(t *testing.T) {
	followsSecrets(t, func(r engine.Request) bool { return r.Namespace == "" })
}
