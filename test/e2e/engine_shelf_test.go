package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const teamBundle = `kind: Bundle
name: team
params:
  team: {type: string}
  token: {type: string, secret: true}
---
kind: Overlay
name: team
bundle: echo
target: {kind: ConfigMap}
with: {data: {team: "${params.team}", tokenSize: "${string(params.token.size())}"}}
`

func TestABundleIsShippedAsOneConfigMap(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	r := newEngineRig(t, plane, map[string]string{"bundle.yaml": "{kind: Bundle, name: echo}", "echo.yaml": echoRule})
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: pass, labels: {echo: ''}}, stringData: {a: x}}")
	dir := t.TempDir()
	ship := func(text, team string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(dir, "bundle.yaml"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		plane.Apply(t, printManifests(t, "--name", r.user, "--rules", dir, "--set", "team.team="+team, "--set", "team.token=hush-hush", "--add", "--only", "config"))
	}

	t.Log("it runs with its own parameters, and its edits are followed")
	ship(teamBundle, "red")
	r.await("v1 ConfigMap", "pass-keys", "data", "team:red tokenSize:9")
	ship(teamBundle, "blue")
	r.await("v1 ConfigMap", "pass-keys", "data", "team:blue")

	t.Log("a pipeline waits for the revision that lint prints")
	out, err := operon.Exec(t, "lint", r.mount, dir, "--set", "team.team=blue", "--set", "team.token=hush-hush")
	revision := regexp.MustCompile(`echo\b.*\b([0-9a-f]{12})\b`).FindStringSubmatch(out)
	if err != nil || revision == nil {
		t.Fatalf("lint gives %v and no revision:\n%s", err, out)
	}
	r.command("status", "echo", "--wait", revision[1], "--timeout", "2m")

	t.Log("it cannot be released while it runs")
	_, err = operon.Exec(t, "release", "team", "--name", r.user, "--kubeconfig", plane.Kubeconfig)
	if err == nil || !strings.Contains(err.Error(), "still has the files") {
		t.Errorf("release gives %v, want a refusal", err)
	}
	r.command("status", "team")

	t.Log("a second source of a name is an error that stops neither, also after a restart")
	writes := r.writesDuring(func() {
		r.Stop(t)
		plane.ApplyIn(t, controlplane.SystemNamespace, `{apiVersion: v1, kind: ConfigMap, data: {bundle.yaml: "{kind: Bundle, name: team}"},
			metadata: {name: a-`+r.user+`, labels: {operon.dev/bundle: team, app.kubernetes.io/instance: `+r.user+`}}}`)
		r.Restart(t)
		r.awaitEvent(controlplane.SystemNamespace, "LoadFailed", "ConfigMap/a-"+r.user, "is loaded from ConfigMap/"+r.user+"-bundle-team already")
	})
	if writes = writes.Except("events"); len(writes) > 0 {
		t.Errorf("the second source caused writes:\n%s", writes)
	}
}
