package operon

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/process"
)

// Options say how to call `operon run`.
type Options struct {
	Kubeconfig string   // a file
	Rules      []string // each becomes a --rules
	Params     string   // a file, if any
	Flags      []string // these come last, so they override the addresses
	Env        []string // NAME=value
}

// An Instance is one `operon run`. It keeps its ports and its log across restarts.
type Instance struct {
	HealthAddr, MetricsAddr, WebhookURL string

	options Options
	log     string
	child   *process.Process
}

// Run is Start followed by WaitReady.
func Run(t testing.TB, o Options) *Instance {
	t.Helper()
	in := Start(t, o)
	in.WaitReady(t)
	return in
}

// Start starts operon on free loopback ports. It is killed when the test ends,
// and its log is shown if the test has failed.
func Start(t testing.TB, o Options) *Instance {
	t.Helper()
	in := &Instance{
		HealthAddr:  controlplane.FreeAddr(t),
		MetricsAddr: controlplane.FreeAddr(t),
		WebhookURL:  "https://" + controlplane.FreeAddr(t),
		options:     o,
		log:         filepath.Join(t.TempDir(), "operon.log"),
	}
	in.Spawn(t)
	t.Cleanup(func() {
		in.Kill()
		if t.Failed() {
			t.Logf("the end of operon's log:\n%s", in.child.Tail(100))
		}
	})
	return in
}

// Spawn starts a process, after the last has ended, and does not wait for it to be ready.
func (in *Instance) Spawn(t testing.TB) {
	t.Helper()
	argv := []string{Binary(t), "run", "--kubeconfig", in.options.Kubeconfig,
		"--health-addr", in.HealthAddr, "--metrics-addr", in.MetricsAddr, "--webhook-url", in.WebhookURL}
	for _, dir := range in.options.Rules {
		argv = append(argv, "--rules", dir)
	}
	if in.options.Params != "" {
		argv = append(argv, "--params", in.options.Params)
	}
	child, err := process.Start(in.log, in.options.Env, append(argv, in.options.Flags...)...)
	must(t, err)
	in.child = child
}

// Ready returns nil if /readyz answers 200.
func (in *Instance) Ready() error { return Ready(in.HealthAddr) }

// Ready returns nil if the operon with this --health-addr answers /readyz with 200.
func Ready(healthAddr string) error {
	_, err := get("http://" + healthAddr + "/readyz")
	return err
}

// WaitReady waits for Ready, and fails the test if operon ends first.
func (in *Instance) WaitReady(t testing.TB) {
	t.Helper()
	controlplane.Eventually(t, "operon to be ready", func() error {
		if in.child.Exited() {
			t.Fatalf("operon ended before it was ready: %v", in.child.Wait())
		}
		return in.Ready()
	})
}

// Stop sends SIGTERM, and fails the test unless operon ends with exit code 0.
func (in *Instance) Stop(t testing.TB) {
	t.Helper()
	in.child.Signal(syscall.SIGTERM)
	if err := in.Wait(t); err != nil {
		t.Fatalf("operon did not stop cleanly: %v", err)
	}
}

// Wait waits for operon to end by itself, and returns nil if the exit code was 0.
func (in *Instance) Wait(t testing.TB) error {
	t.Helper()
	select {
	case <-in.child.Done():
	case <-time.After(controlplane.Patience):
		t.Fatalf("operon still runs after %s", controlplane.Patience)
	}
	return in.child.Wait()
}

// Kill sends SIGKILL and waits for the end.
func (in *Instance) Kill() { in.child.Kill() }

// Restart stops operon if it runs, starts it again, and waits until it is ready.
func (in *Instance) Restart(t testing.TB) {
	t.Helper()
	if !in.child.Exited() {
		in.Stop(t)
	}
	in.Spawn(t)
	in.WaitReady(t)
}

// PID is the id of the current process.
func (in *Instance) PID() int { return in.child.PID() }

// Logs is everything that operon has printed.
func (in *Instance) Logs() string { return in.child.Output() }

// Metrics is the text of /metrics.
func (in *Instance) Metrics(t testing.TB) string {
	t.Helper()
	text, err := get("http://" + in.MetricsAddr + "/metrics")
	must(t, err)
	return text
}

// Metric is the sum of a metric's series that have all the labels, each written as in `bundle="web"`.
func (in *Instance) Metric(t testing.TB, name string, labels ...string) float64 {
	t.Helper()
	total, err := sum(in.Metrics(t), name, labels)
	must(t, err)
	return total
}

func sum(text, name string, labels []string) (float64, error) {
	total := 0.0
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") {
			continue
		}
		lacks := func(label string) bool {
			return !strings.Contains(line, "{"+label) && !strings.Contains(line, ","+label)
		}
		if slices.ContainsFunc(labels, lacks) {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err != nil {
			return 0, fmt.Errorf("metric %s: %w", name, err)
		}
		total += value
	}
	return total, nil
}

var client = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func get(url string) (string, error) {
	reply, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, reply.Status, body)
	}
	return string(body), err
}
