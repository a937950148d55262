//go:build kubelet

package kubelet

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// block returns the nth block of commands, from 1, under a heading of the install page.
func block(t *testing.T, heading string, n int) string {
	t.Helper()
	page, err := os.ReadFile("docs/install.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	blocks := shellBlock.FindAllStringSubmatch(section, -1)
	if len(blocks) < n {
		t.Fatalf("docs/install.md has %d blocks of commands under %q, want %d or more", len(blocks), heading, n)
	}
	return blocks[n-1][1]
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
