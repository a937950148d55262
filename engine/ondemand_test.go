package engine_test

import (
	"testing"

	"github.com/operon-dev/operon/engine"
)

const onDemandSecrets = library + "\nsources: {few: {apiVersion: v1, kind: Secret, labels: '!hidden', onDemand: true}}"

func TestOnDemandSourceFollowsWhatIsRead(t *testing.T) {
	for _, read := range []string{`[?few.get('s')]`, `few.list('default', {'app': name})`, `few.where('metadata.labels.app', name)`} {
		t.Run(read, func(t *testing.T) {
			f := start(t, found(read)+onDemandSecrets)
			f.put("App/a", "")
			f.put("Secret/unrelated", "")
			f.want("App/a", "status.found", "[]")
			f.put("Secret/s", `metadata: {labels: {app: a}}`)
			f.want("App/a", "status.found", "[s]")
			f.put("Secret/s", `metadata: {labels: {app: a, hidden: "yes"}}`)
			f.want("App/a", "status.found", "[]")
		})
	}
}

func TestOnDemandSourceIsNotListedUntilItIsRead(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	listed := make(chan struct{}, 1)
	f.before("list secrets", func() { listed <- struct{}{} })
	f.load(found(`[?few.get('s')]`) + onDemandSecrets)
	if len(listed) > 0 {
		t.Fatal("Secrets were listed before any pass read one")
	}
	f.put("App/a", "")
	if len(listed) == 0 {
		t.Error("the pass started no watch")
	}
}

func TestAnEventOfARuleWithoutWatchIsAboutItsBundle(t *testing.T) {
	f := start(t, anyRule+`
name: herald
steps: [{name: greet, event: {type: Normal, reason: Started, message: hello}}]`)
	f.wantEvent("Started", "hello")
}
