package celfuncs

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTypeProblemsNameEachWrongField(t *testing.T) {
	for container, want := range map[string][]any{
		"null": {},
		"{name: a, args: null, resources: {limits: {cpu: 0.5, memory: 1Gi}}, livenessProbe: {tcpSocket: {port: web}}}": {},
		"[]":                                      {"Container must be a map"},
		"{imag: a, args: b}":                      {"Container.args must be a list", `Container has no field "imag"`},
		"{env: [{name: A}, {value: true}]}":       {"Container.env.1.value must be text; put it in quotes"},
		"{ports: [{containerPort: '80'}]}":        {"Container.ports.0.containerPort must be a whole number"},
		"{tty: 'true'}":                           {"Container.tty must be true or false"},
		"{resources: {limits: {memory: 1GB}}}":    {"Container.resources.limits.memory must be a quantity, such as 500m or 2Gi"},
		"{startupProbe: {tcpSocket: {port: []}}}": {"Container.startupProbe.tcpSocket.port must be a whole number or text"},
	} {
		got, err := evalNative("typeProblems(x, 'Container')", mustYAML(t, container))
		if err != nil || !cmp.Equal(got, any(want)) {
			t.Errorf("typeProblems(%s) = %q, %v, want %q", container, got, err, want)
		}
	}
}
