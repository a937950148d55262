package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine"
)

// Each pass holds its memory across a call, during which passes otherwise give their worker away.
func TestLargePassesTakeTurnsAndOneThatIsTooLargeFailsAlone(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{Workers: 2, Get: func(string) ([]byte, error) { return []byte("{}"), nil }})
	const count = 6
	for i := range count {
		f.write(fmt.Sprint("App/large-", i), "spec: {megabytes: 10}")
	}
	f.write("App/huge", "spec: {megabytes: 100}")
	f.load(appRule + `
let:
  megabyte: ${lists.range(1000).map(i, 'x').join().replace('x', lists.range(1000).map(i, 'x').join())}
  texts: ${lists.range(self.spec.megabytes).map(i, megabyte + string(i))}
steps:
  - {name: ask, when: "${texts.size() > 0}", call: {url: "http://localhost/", allow: [localhost]}}
status:
  outcome: ${steps.ask.state} ${steps.ask.message}`)
	done := 0
	for _, o := range f.Objects() {
		status, _ := o.Object["status"].(map[string]any)
		outcome, _ := status["outcome"].(string)
		if outcome == "done " {
			done++
		}
		if o.GetName() == "huge" && !strings.Contains(outcome, "memory limit of 48 MiB") {
			t.Errorf("the huge one is %q, want the name of the limit", outcome)
		}
	}
	if done != count {
		t.Errorf("%d of the large ones are done, want %d", done, count)
	}
}
