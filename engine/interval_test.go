package engine_test

import (
	"testing"
	"time"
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
