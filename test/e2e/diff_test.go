package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

func TestDiffAndExplainReadALiveClusterAndWriteNothing(t *testing.T) {
	t.Parallel()
	plane, webapp := controlplane.Start(t), filepath.Join(controlplane.Root(t), "examples", "webapp")
	plane.InstallCRDs(t, filepath.Join(webapp, "crd.yaml"))
	plane.Apply(t, "{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: shop}, spec: {image: 'nginx:1.27'}}")
	running := operon.Run(t, operon.Options{Kubeconfig: plane.Kubeconfig, Rules: []string{webapp}})
	controlplane.Eventually(t, "the app's status", func() error {
		app, err := plane.Resource(t, "examples.operon.dev/v1", "WebApp", "default").Get(t.Context(), "shop", metav1.GetOptions{})
		if err == nil && app.Object["status"] == nil {
			return errors.New("it has none")
		}
		return err
	})
	running.Stop(t)

	reader := plane.User(t, "reader", controlplane.Masters)
	if out, err := operon.Exec(t, "diff", "--rules", webapp, "--kubeconfig", reader.Kubeconfig); err != nil || out != "no changes\n" {
		t.Errorf("the rules in force give %q and error %v", out, err)
	}

	// The ServiceAccount's step goes, so only the ledger still knows of that kind.
	files := operon.ReadFiles(t, webapp)
	before, rest, _ := strings.Cut(files["webapp.yaml"], "  - name: account\n")
	_, after, _ := strings.Cut(rest, "\n\n")
	files["webapp.yaml"] = before + strings.Replace(after, "serviceAccountName: ${name}", "serviceAccountName: default", 1)
	edited := t.TempDir()
	operon.Mount(t, edited, files)
	out, err := operon.Exec(t, "diff", "--rules", edited, "--kubeconfig", reader.Kubeconfig, "-o", "json")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("the edited rules give error %v, want exit code 1", err)
	}
	type change struct {
		Object, Action string
		Restarts       bool
	}
	var report struct{ Changes []change }
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]change{{"Deployment/default/shop", "changed", true}, {"ServiceAccount/default/shop", "deleted", false}}, report.Changes); diff != "" {
		t.Errorf("changes (-want +got):\n%s\n%s", diff, out)
	}

	out, err = operon.Exec(t, "explain", "deploy/shop", "--rules", edited, "--kubeconfig", reader.Kubeconfig)
	if err != nil || !strings.Contains(out, "writes it for WebApp/default/shop") || !strings.Contains(out, "Deployment/default/shop  would be changed") {
		t.Errorf("explain gives error %v and\n%s", err, out)
	}
	if requests := plane.Requests(t, reader.Name); len(requests.Reads()) == 0 || len(realWrites(requests)) > 0 {
		t.Errorf("want reads only, got\n%s", requests)
	}
}
