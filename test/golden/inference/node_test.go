package inference

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// node runs a container's command in a temporary folder, among stand-ins that record their arguments.
type node struct {
	t   *testing.T
	dir string
	env map[string]string
	// moves are pairs of old and new text. They take a script's fixed paths and ports to the test's own.
	moves []string
}

func newNode(t *testing.T, env map[string]string) *node {
	// What is on PATH may be a shim that works only in the caller's environment.
	shim := controlplane.Program(t, "python3")
	python, err := exec.CommandContext(t.Context(), shim, "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatalf("%s does not run: %v", shim, err)
	}
	n := &node{t: t, dir: t.TempDir(), env: env}
	for _, path := range []string{"/ssh-pk", "/usr/sbin/sshd", "/run/sshd", "/scripts", "/var/run/secrets"} {
		n.moves = append(n.moves, path, n.dir+path)
	}
	env["HOME"], env["PYTHONPATH"], env["PATH"] = n.dir+"/home", n.dir+"/python", n.dir+"/bin:/usr/bin:/bin"

	n.file("bin/python3", "#!/bin/sh\nexec '"+string(python)+"' \"$@\"")
	for _, backend := range []string{"vllm", "sglang", "trtllm"} {
		n.file("python/dynamo/"+backend+".py", fmt.Sprintf("import sys\nprint(*sys.argv[1:], sep='\\n', file=open(%q, 'w'))", n.dir+"/engine.args"))
	}
	n.standIn("bin/sleep", "")
	n.standIn("bin/ray", "")
	n.standIn("bin/id", "echo 1000")
	return n
}

func (n *node) file(path, text string) {
	path = filepath.Join(n.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		n.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		n.t.Fatal(err)
	}
}

// standIn makes a program that records its arguments and then runs body.
func (n *node) standIn(path, body string) {
	n.file(path, fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' \"$@\" >>'%s/%s.args'\n%s", n.dir, filepath.Base(path), body))
}

// hurry makes that many seconds pass at each look at the clock.
func (n *node) hurry(seconds int) {
	n.standIn("bin/date", fmt.Sprintf("echo $(($(wc -l <'%s/date.args') * %d))", n.dir, seconds))
}

// args returns the arguments of every run of a stand-in.
func (n *node) args(program string) []string {
	text, err := os.ReadFile(filepath.Join(n.dir, program+".args"))
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// wantArgs checks that a stand-in got each run of arguments.
func (n *node) wantArgs(program string, runs ...[]string) {
	n.t.Helper()
	got := n.args(program)
	for _, run := range runs {
		if !strings.Contains("\n"+strings.Join(got, "\n")+"\n", "\n"+strings.Join(run, "\n")+"\n") {
			n.t.Errorf("%s got %q, want %q in it", program, got, run)
		}
	}
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// command expands $(NAME) and $$ as the kubelet does.
func (n *node) command(c corev1.Container) *exec.Cmd {
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		words[i] = reference.ReplaceAllStringFunc(n.moved(word), func(ref string) string {
			if ref == "$$" {
				return "$"
			}
			if value, ok := n.env[ref[2:len(ref)-1]]; ok {
				return value
			}
			return ref
		})
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	n.t.Cleanup(cancel)
	// The shell looks the program up in the node's PATH.
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, words...)...)
	cmd.Dir = n.dir
	for name, value := range n.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (n *node) moved(text string) string { return strings.NewReplacer(n.moves...).Replace(text) }

func (n *node) run(c corev1.Container) {
	n.t.Helper()
	if out, err := n.command(c).CombinedOutput(); err != nil {
		n.t.Fatalf("%v\n%s", err, out)
	}
}

// giveUp runs a command that must stop waiting, and never start the program.
func (n *node) giveUp(c corev1.Container, program string) {
	n.t.Helper()
	if out, err := n.command(c).CombinedOutput(); err == nil || !strings.Contains(string(out), "gave up waiting") {
		n.t.Errorf("the script ended with %v and %q, want it to give up", err, out)
	}
	if args := n.args(program); args != nil {
		n.t.Errorf("%s ran with %q, want it not to", program, args)
	}
}

// port stands for a fixed port. It is reserved on loopback, and refuses connections until open is called.
func (n *node) port(fixed string) (number string, open func()) {
	must := func(err error) {
		if err != nil {
			n.t.Fatal(err)
		}
	}
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	must(err)
	syscall.CloseOnExec(fd)
	n.t.Cleanup(func() { must(syscall.Close(fd)) })
	must(syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(fd)
	must(err)
	number = strconv.Itoa(address.(*syscall.SockaddrInet4).Port)
	n.moves = append(n.moves, fixed, number)
	return number, func() { must(syscall.Listen(fd, 8)) }
}
