package rbac

import (
	"slices"
	"strings"
	"testing"
)

func TestAdmissionMayReadWhatItJudgesByName(t *testing.T) {
	const never = ", validate: [{message: never}]"
	for keys, want := range map[string]string{
		"watch: {apiVersion: apps/v1, kind: Deployment, name: web}" + never:                         "all deployments.apps web: get",
		"watch: {apiVersion: apps/v1, kind: Deployment}, operations: [create]" + never:              "",
		"watch: {apiVersion: v1, kind: Secret}" + never:                                             "",
		"watch: {apiVersion: example.com/v1, kind: Mouse}" + never:                                  "",
		"watch: {apiVersion: v1, kind: Pod}, operations: [delete]" + never:                          "all pods: get",
		`watch: {apiVersion: v1, kind: Node}, serial: true, warn: "${nodes.list().map(n, n.spec)}"`: "all nodes: get list watch",
		"watch: {apiVersion: example.org/v1, kind: Gateway}" + never: "all customresourcedefinitions.apiextensions.k8s.io gateways.example.org: get\n" +
			"all gateways.example.org: get",
	} {
		got := slices.DeleteFunc(derive(t, "{kind: Admission, name: a, "+keys+"}"), func(line string) bool {
			return !strings.HasPrefix(line, "all ") || strings.Contains(line, "webhookconfigurations")
		})
		if text := strings.Join(got, "\n"); text != want {
			t.Errorf("%s\ngets %q, want %q", keys, text, want)
		}
	}
}
