package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// A Shell is a reader's terminal, with operon on its PATH. It has no cluster until Connect gives it one.
type Shell struct {
	// Dir is the working directory.
	Dir string

	env map[string]string
	// controlling is true once `operon run` has started, whose work takes a while to show.
	controlling bool
}

// NewShell returns a Shell that works in dir. The test's package must call operon.Main.
func NewShell(t *testing.T, dir string) *Shell {
	t.Helper()
	s := &Shell{Dir: dir, env: map[string]string{"HOME": t.TempDir(), "KUBECONFIG": os.DevNull, "PATH": os.Getenv("PATH")}}
	s.addProgram(operon.Binary(t))
	return s
}

// Setenv sets a variable for all later commands.
func (s *Shell) Setenv(name, value string) { s.env[name] = value }

func (s *Shell) addProgram(file string) {
	s.env["PATH"] = filepath.Dir(file) + string(os.PathListSeparator) + s.env["PATH"]
}

// Connect gives the shell kubectl, and points it and operon at a cluster.
func (s *Shell) Connect(t *testing.T, plane *controlplane.Plane) {
	t.Helper()
	s.addProgram(controlplane.Program(t, "kubectl"))
	s.addProgram(operon.Binary(t)) // ahead of any operon that is installed beside kubectl
	s.env["KUBECONFIG"] = plane.Kubeconfig
}

// Follow runs a block, and fails the test unless it does what the page shows.
// `operon run` is left running until the test ends, as in a second terminal. From then on, a block is tried until it holds.
func (s *Shell) Follow(t *testing.T, b Block) {
	t.Helper()
	switch {
	case strings.HasPrefix(b.Script, "operon run"):
		s.startController(t, b.Script)
	case s.controlling:
		s.Await(t, b)
	default:
		if err := s.check(t, b); err != nil {
			t.Fatal(err)
		}
	}
}

// Await runs a block until it does what the page shows.
func (s *Shell) Await(t *testing.T, b Block) {
	t.Helper()
	controlplane.Eventually(t, "the commands to work", func() error { return s.check(t, b) })
}

// Run runs a script of the test's own, which must succeed, and returns what it printed.
func (s *Shell) Run(t *testing.T, script string) string {
	t.Helper()
	out, err := s.command(t, script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s\nended with %v, and printed\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// startController moves operon to free ports, and returns once it is ready.
func (s *Shell) startController(t *testing.T, script string) {
	t.Helper()
	health := controlplane.FreeAddr(t)
	script = strings.Replace(strings.TrimSpace(script), "127.0.0.1:9443", controlplane.FreeAddr(t), 1)
	controller := s.command(t, "exec "+script+" --metrics-addr= --health-addr="+health)
	controller.Stderr = t.Output()
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = controller.Wait() // its log says why, unless the test's context has killed it
	}()
	t.Cleanup(func() { <-ended })
	controlplane.Eventually(t, "operon to be ready", func() error {
		select {
		case <-ended:
			t.Fatalf("%s\nhas ended", script)
		default:
		}
		return operon.Ready(health)
	})
	s.controlling = true
}

func (s *Shell) command(t *testing.T, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = s.Dir
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// check runs a block once. In the output on the page, … stands for any text. The exit
// code counts only where the page shows no output, as lint and diff exit with 1 there.
func (s *Shell) check(t *testing.T, b Block) error {
	out, err := s.command(t, b.Script).CombinedOutput()
	got := strings.TrimSpace(string(out))
	want := strings.TrimSpace(b.Output)
	if want == "" {
		if err != nil {
			return fmt.Errorf("%s\nended with %w, and printed\n%s", b.Script, err, got)
		}
		return nil
	}
	pattern := strings.NewReplacer("…\n", ".*", "…", ".*").Replace(regexp.QuoteMeta(want))
	if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(got) {
		return fmt.Errorf("%s\nprinted\n%s\nwant\n%s", b.Script, got, want)
	}
	return nil
}
