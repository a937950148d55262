//go:build linux

package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// restartDelay stands in for a kubelet's backoff.
const restartDelay = 2 * time.Second

type container struct {
	pod        *Pod
	definition corev1.Container
	plan       plan

	// Guarded by the Node's mu.
	pid   int // of the first process, once the command has started; else 0
	ready bool
	kills int
	ended *corev1.ContainerStateTerminated // set once it will not run again
}

func (p *Pod) newContainersLocked(definitions []corev1.Container) ([]*container, error) {
	var containers []*container
	for _, definition := range definitions {
		plan, err := p.planLocked(definition)
		if err != nil {
			return nil, fmt.Errorf("container %s: %w", definition.Name, err)
		}
		containers = append(containers, &container{pod: p, definition: definition, plan: plan})
	}
	return containers, nil
}

// planLocked joins a container's definition with its image, as a container runtime does.
func (p *Pod) planLocked(c corev1.Container) (plan, error) {
	image, known := p.node.images[c.Image]
	if !known {
		return plan{}, fmt.Errorf("the test has no stand-in for the image %s", c.Image)
	}
	if c.RestartPolicy != nil {
		return plan{}, errors.New("a container's own restartPolicy is not supported")
	}
	own, err := p.variablesLocked(c)
	if err != nil {
		return plan{}, err
	}
	command := image.Entrypoint
	if len(c.Command) > 0 {
		command = own.expandAll(c.Command)
	}
	ofPod := ptr.Deref(p.definition.Spec.SecurityContext, corev1.PodSecurityContext{})
	ofContainer := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	result := plan{
		Scratch:  filepath.Join(p.dir, c.Name+".root"),
		Hostname: p.hostname(),
		Files:    p.networkFiles(),
		Argv:     slices.Concat(command, own.expandAll(c.Args)),
		Env:      slices.Concat([]string{"HOSTNAME=" + p.hostname()}, image.Env),
		Dir:      cmp.Or(c.WorkingDir, "/"),
		User:     *cmp.Or(ofContainer.RunAsUser, ofPod.RunAsUser, &image.User),
		Group:    ptr.Deref(cmp.Or(ofContainer.RunAsGroup, ofPod.RunAsGroup), 0),
	}
	if len(result.Argv) == 0 {
		return plan{}, errors.New("it has no command and no args, and its image no entry point")
	}
	maps.Copy(result.Files, image.Files)
	for name, value := range own {
		result.Env = append(result.Env, name+"="+value)
	}
	for target, source := range image.Folders {
		result.Mounts = append(result.Mounts, mount{Source: source, Target: target, ReadOnly: true})
	}
	for _, wanted := range c.VolumeMounts {
		m, err := p.mountOf(wanted)
		if err != nil {
			return plan{}, err
		}
		result.Mounts = append(result.Mounts, m)
	}
	// A folder is mounted before those inside it.
	slices.SortFunc(result.Mounts, func(a, b mount) int { return cmp.Compare(a.Target, b.Target) })
	return result, os.Mkdir(result.Scratch, 0o755)
}

func (p *Pod) networkFiles() map[string]string {
	names := p.hostname()
	if subdomain := p.definition.Spec.Subdomain; subdomain != "" {
		names = fmt.Sprintf("%[1]s.%[2]s.%[3]s %[1]s", p.hostname(), subdomain, domain)
	}
	return map[string]string{
		"/etc/hosts":         fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", p.address, names),
		"/etc/resolv.conf":   fmt.Sprintf("search %s svc.cluster.local cluster.local\nnameserver %s\noptions ndots:5\n", domain, routerAddress),
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	}
}

func (c *container) logPath() string { return filepath.Join(c.pod.dir, c.definition.Name+".log") }

// keepRunning runs the container as often as the policy says, or until the pod is killed. It reports whether the last run succeeded.
func (c *container) keepRunning(policy corev1.RestartPolicy) bool {
	log, err := os.Create(c.logPath())
	if err != nil {
		c.pod.node.t.Error(err)
		return false
	}
	defer log.Close()
	for {
		err := c.pod.netns.do(func() error { return c.runOnce(log) })
		if c.pod.ctx.Err() != nil {
			return false
		}
		fmt.Fprintf(log, "--- ended: %v\n", cmp.Or(err, errors.New("exit status 0")))
		if policy == corev1.RestartPolicyNever || (policy == corev1.RestartPolicyOnFailure && err == nil) {
			c.update(func() { c.ended = endOf(err) })
			return err == nil
		}
		if !sleep(c.pod.ctx, restartDelay) {
			return false
		}
	}
}

// endOf describes a run that has ended with this error, or none.
func endOf(err error) *corev1.ContainerStateTerminated {
	end := &corev1.ContainerStateTerminated{FinishedAt: metav1.Now().Rfc3339Copy()}
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		end.ExitCode = int32(exit.ExitCode())
	} else if err != nil {
		end.ExitCode = 128
	}
	return end
}

// runOnce runs the container to its end. The kernel ties its life to the calling thread, which must be locked.
func (c *container) runOnce(log *os.File) error {
	ctx, kill := context.WithCancelCause(c.pod.ctx)
	defer kill(nil)
	first, err := c.start(ctx, log)
	if err != nil {
		return err
	}
	c.update(func() { c.pid = first.Process.Pid })
	probed := make(chan struct{})
	go func() {
		defer close(probed)
		if err := c.probe(ctx); err != nil {
			c.update(func() { c.kills++ })
			kill(err)
		}
	}()

	err = first.Wait()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	kill(nil)
	<-probed
	c.update(func() {
		c.pid = 0
		c.ready = false
	})
	return err
}

// start starts the test binary as the container's first process, and returns once that has started the command.
func (c *container) start(ctx context.Context, log *os.File) (*exec.Cmd, error) {
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(c.plan); err != nil {
		return nil, err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()
	first := exec.CommandContext(ctx, "/proc/self/exe")
	first.Args = []string{initName}
	first.Env = c.plan.Env
	first.Stdin = &input
	first.Stdout = log
	first.Stderr = log
	first.ExtraFiles = []*os.File{reporter}
	first.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
		Setsid:     true,
	}
	if err := errors.Join(first.Start(), reporter.Close()); err != nil {
		return nil, err
	}
	if outcome, _ := io.ReadAll(report); string(outcome) != started {
		return nil, errors.Join(fmt.Errorf("start the container: %s", outcome), first.Wait())
	}
	return first, nil
}

// update changes the container's state, and the Services' endpoints with it.
func (c *container) update(change func()) {
	node := c.pod.node
	node.mu.Lock()
	defer node.mu.Unlock()
	wasReady := c.ready
	change()
	if c.ready == wasReady || node.ctx.Err() != nil {
		return
	}
	if err := node.loadRulesLocked(); err != nil {
		node.t.Error(err)
	}
}

// exec runs a command in the container, and returns its standard output. An error holds its standard error.
func (c *container) exec(ctx context.Context, argv []string) (string, error) {
	c.pod.node.mu.Lock()
	pid := c.pid
	c.pod.node.mu.Unlock()
	if pid == 0 {
		return "", fmt.Errorf("the container %s is not running", c.definition.Name)
	}
	flags := []string{
		"--target", strconv.Itoa(pid), "--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd",
		"--setuid", strconv.FormatInt(c.plan.User, 10), "--setgid", strconv.FormatInt(c.plan.Group, 10), "--",
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "nsenter", append(flags, argv...)...)
	cmd.Env = c.plan.Env
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // the command may leave processes that hold its output open
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return string(out), fmt.Errorf("%w\n%s", err, &stderr)
	}
	return string(out), nil
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
