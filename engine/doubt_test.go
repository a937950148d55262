package engine_test

import (
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// Each pass that finds no ticket makes one under a new name.
const oneTicket = appRule + `
steps:
  - name: ticket
    when: ${empty(configMaps.list('default'))}
    keep: true
    apply: "${configMap('ticket-' + string(self.spec.round), {})}"
`

func TestNextPassSeesAWriteWhoseReplyWasLost(t *testing.T) {
	f := start(t, oneTicket)
	defer f.hold(configMaps)()
	f.refuse("create configmaps/ticket-1", sim.LostReply{Err: errServer})
	f.put("App/a", "{spec: {round: 1}}")
	f.put("App/a", "{spec: {round: 2}}")
	f.wantAll("ConfigMap", "ticket-1")
}

func TestNoPassRunsWhileAWriteIsInDoubt(t *testing.T) {
	f := start(t, oneTicket)
	f.Intercept(func(r engine.Request) error {
		if r.Name == "ticket-1" {
			return errServer
		}
		return nil
	})
	f.put("App/a", "{spec: {round: 1}}")
	f.put("App/a", "{spec: {round: 2}}")
	f.wantAll("ConfigMap")
	f.Intercept(nil)
	f.advance(time.Second)
	f.wantAll("ConfigMap", "ticket-2")
}
