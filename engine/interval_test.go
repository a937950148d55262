package engine_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine"
)

func TestMinIntervalGathersChangesButFollowsAnEditAtOnce(t *testing.T) {
	f := start(t, appRule+`
minInterval: 5s
status: {count: "${configMaps.list('default').size()}"}`)
	f.put("App/a", "{}")
	f.advance(time.Minute)
	f.put("ConfigMap/x", "{}")
	f.advance(4 * time.Second)
	f.put("ConfigMap/y", "{}")
	f.want("App/a", "status.count", "0")
	f.advance(time.Second)
	f.want("App/a", "status.count", "2")
	f.put("ConfigMap/z", "{}")
	f.put("App/a", "{spec: {edited: true}}")
	f.want("App/a", "status.count", "3")
}

func TestRuleWithMinIntervalThatDoesNotSettleIsNamed(t *testing.T) {
	f := start(t, appRule+`
minInterval: 2s
status: {count: "${self.?status.count.orValue(0) + 1}"}`)
	f.put("App/a", "{}")
	if err := f.Advance(5 * time.Minute); err == nil || !containsAll(err.Error(), []string{"does not settle", "status.count"}) {
		t.Errorf("Advance() = %v, want an error that names the field", err)
	}
}

func TestRuleWithMinIntervalMayWriteInEveryPassForWhatOthersDo(t *testing.T) {
	const rule = appRule + `
minInterval: 2s
every: 2s
status: {seen: "${seen}"}`
	for cause, documents := range map[string]string{
		"a change of its child": rule + `
let: {seen: "${configMaps.get('part').?data.tick.orValue('')}"}
steps:
  - {name: part, apply: "${configMap('part', {'own': 'x'})}"}`,
		"a live source": library + `
sources:
  fresh: {apiVersion: v1, kind: ConfigMap, live: true}` + rule + `
let: {seen: "${fresh.get('part').?data.tick.orValue('')}"}`,
		"a call's reply": rule + `
let: {seen: "${string(steps.probe.object)}"}
steps:
  - {name: probe, call: {url: "https://probe.invalid/", allow: [probe.invalid]}}`,
	} {
		t.Run(cause, func(t *testing.T) {
			var tick atomic.Int64
			f := newFixture(t, engine.SimulationOptions{Get: func(string) ([]byte, error) {
				return strconv.AppendInt(nil, tick.Load(), 10), nil
			}})
			f.load(documents)
			f.put("App/a", "{}")
			for tick.Load() < 130 {
				f.put("ConfigMap/part", fmt.Sprintf(`data: {tick: "%d"}`, tick.Add(1)))
				f.advance(2 * time.Second)
			}
			f.advance(4 * time.Second)
			f.want("App/a", "status.seen", `"130"`)
		})
	}
}
