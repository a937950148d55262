// Package tutorial runs the commands of the docs in a shell, and compares their output with the page.
package tutorial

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

func TestMain(m *testing.M) { os.Exit(operon.Main(m)) }

// example is a block of commands, with the block of output below it if there is one.
var example = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")

func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	offline, online, _ := strings.Cut(string(page), "\n## Run it")
	s := shell{dir: t.TempDir(), path: filepath.Dir(operon.Binary(t)), kubeconfig: os.DevNull}
	if !t.Run("offline", func(t *testing.T) { s.follow(t, offline) }) {
		return
	}
	t.Run("on a cluster", func(t *testing.T) {
		s.path += string(os.PathListSeparator) + filepath.Dir(controlplane.Program(t, "kubectl"))
		plane := controlplane.Shared(t)
		s.kubeconfig = plane.Kubeconfig
		rollOutDeployments(t, plane)
		s.follow(t, online)
	})
}

type shell struct{ dir, path, kubeconfig string }

func (s shell) command(t *testing.T, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, "KUBECONFIG=" + s.kubeconfig, "PATH=" + s.path + string(os.PathListSeparator) + os.Getenv("PATH")}
	return cmd
}

func (s shell) follow(t *testing.T, text string) {
	examples := example.FindAllStringSubmatch(text, -1)
	if len(examples) == 0 {
		t.Fatal("this part of the page has no commands")
	}
	running := false
	for _, e := range examples {
		script := e[1]
		want := e[2]
		if strings.HasPrefix(script, "operon run") {
			controller := s.command(t, "exec "+script)
			controller.Stderr = t.Output()
			if err := controller.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = controller.Wait() }) // the test's context has killed it
			running = true
		} else if running {
			controlplane.Eventually(t, "the output on the page", func() error { return s.check(t, script, want) })
		} else if err := s.check(t, script, want); err != nil {
			t.Fatal(err)
		}
	}
}

// check runs a script. In the output on the page, … stands for any text. The exit
// code counts only where the page shows no output, as lint and diff exit with 1 there.
func (s shell) check(t *testing.T, script, want string) error {
	out, err := s.command(t, script).CombinedOutput()
	got := strings.TrimSpace(string(out))
	want = strings.TrimSpace(want)
	if want == "" && err == nil {
		return nil
	}
	pattern := strings.NewReplacer("…\n", ".*", "…", ".*").Replace(regexp.QuoteMeta(want))
	if want != "" && regexp.MustCompile("(?s)^"+pattern+"$").MatchString(got) {
		return nil
	}
	return fmt.Errorf("%sprinted\n%s\nwant\n%s", script, got, want)
}
