package engine_test

import "testing"

func TestSimulationSettlesWhenASecondCacheOfASelectionBeginsAfterADeletion(t *testing.T) {
	f := start(t, appRule+`
status: {counts: "${[configMaps.list('other').size()]}"}`)
	f.put("App/a", "{}")
	f.put("ConfigMap/other/gone", "{}")
	f.remove("ConfigMap/other/gone")
	f.load(library + `
sources:
  bare: {apiVersion: v1, kind: ConfigMap, withoutStatus: true}` + appRule + `
status: {counts: "${[configMaps.list('other').size(), bare.list('other').size()]}"}`)
	f.want("App/a", "status.counts", "[0, 0]")
}
