package celfuncs

import (
	"reflect"
	"testing"
)

func TestPodResourcesAreTheSchedulers(t *testing.T) {
	const (
		app     = "{name: app, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}"
		sidecar = "{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}"
		setup   = "{name: setup, resources: {requests: {cpu: 300m}}}"
		resized = "containerStatuses: [{name: app, resources: {requests: {cpu: 50m}}}]"
	)
	for pods, want := range map[string]string{
		"[]": "{requests: {}, limits: {}}",
		"[{spec: {containers: [" + app + "]}}, {spec: {containers: [" + app + "]}}]":                                                 `{requests: {cpu: 200m}, limits: {cpu: "2"}}`,
		"spec: {containers: [" + app + "], initContainers: [" + setup + "]}":                                                         `{requests: {cpu: 300m}, limits: {cpu: "1"}}`,
		"spec: {containers: [" + app + "], initContainers: [" + setup + ", " + sidecar + "]}":                                        `{requests: {cpu: 600m}, limits: {cpu: "1"}}`,
		"spec: {containers: [" + app + "], initContainers: [" + sidecar + ", " + setup + "]}":                                        `{requests: {cpu: 800m}, limits: {cpu: "1"}}`,
		"spec: {containers: [" + app + "], overhead: {cpu: 10m, memory: 1Mi}}":                                                       `{requests: {cpu: 110m, memory: 1Mi}, limits: {cpu: 1010m}}`,
		"spec: {containers: [" + app + "], resources: {requests: {cpu: 2}, limits: {cpu: 3}}}":                                       `{requests: {cpu: "2"}, limits: {cpu: "3"}}`,
		"{spec: {containers: [" + app + "]}, status: {" + resized + "}}":                                                             `{requests: {cpu: 100m}, limits: {cpu: "1"}}`,
		"{spec: {containers: [" + app + "]}, status: {" + resized + ", conditions: [{type: PodResizePending, reason: Infeasible}]}}": `{requests: {cpu: 50m}, limits: {}}`,
	} {
		out, err := eval("podResources(pod)", map[string]any{"pod": mustYAML(t, pods)})
		if err != nil {
			t.Fatalf("podResources(%s): %v", pods, err)
		}
		if got, err := Native(out); err != nil || !reflect.DeepEqual(got, mustYAML(t, want)) {
			t.Errorf("podResources(%s) = %v, %v, want %s", pods, got, err, want)
		}
	}
}
