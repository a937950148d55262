// Package operon runs the operon binary as a child process of a test.
package operon

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

var binary struct {
	once sync.Once
	dir  string // set by Main
	err  error
}

// Main runs a package's tests, then removes the binary and stops the shared control plane. Call it from TestMain.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "operon-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary.dir = dir
	return controlplane.Main(m)
}

// Binary builds cmd/operon on first use, and returns its path.
// The test cache does not know of the binary's sources, so run such tests with -count=1.
func Binary(t testing.TB) string {
	t.Helper()
	if binary.dir == "" {
		t.Fatal("nothing would remove the operon binary; call operon.Main from TestMain")
	}
	path := filepath.Join(binary.dir, "operon")
	root := controlplane.Root(t)
	binary.once.Do(func() {
		build := exec.Command("go", "build", "-o", path, "./cmd/operon")
		build.Dir = root
		if out, err := build.CombinedOutput(); err != nil {
			binary.err = fmt.Errorf("build operon: %w\n%s", err, out)
		}
	})
	must(t, binary.err)
	return path
}

// Exec runs a command such as manifests or release to its end, in the project's
// root folder. It returns the standard output; an error holds the standard error.
func Exec(t testing.TB, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Dir = controlplane.Root(t)
	out, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		err = fmt.Errorf("operon %q: %w: %s", args, err, bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
