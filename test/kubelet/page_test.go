//go:build kubelet

package kubelet

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/manual"
)

// block returns the nth block of commands, from 1, in a section of the install page.
func block(t *testing.T, section string, n int) string {
	t.Helper()
	return manual.Read(t, "docs/install.md").Block(t, section, n).Script
}

// sh runs a script in the copy of the checkout, and returns its standard output.
func (c cluster) sh(t *testing.T, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.plane.Kubeconfig)
	cmd.Env = append(cmd.Env, env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
