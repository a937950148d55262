//go:build linux

package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
)

// patience is how long a pod may take to be ready, and a command to finish. It allows for a loaded machine.
const patience = 5 * time.Minute

// A Pod runs on a Node until it is deleted, or the test ends.
type Pod struct {
	node           *Node
	ctx            context.Context
	kill           context.CancelFunc
	running        sync.WaitGroup
	definition     *corev1.Pod // its labels may change, under the Node's mu
	address        netip.Addr
	netns          *netns
	dir            string // holds its volumes and logs
	initContainers []*container
	containers     []*container
}

func (n *Node) newPodLocked(definition *corev1.Pod) (*Pod, error) {
	n.started++
	p := &Pod{
		node: n, definition: definition,
		address: nthAddress(routerAddress, n.started),
		dir:     filepath.Join(n.dir, strconv.Itoa(n.started)),
	}
	p.ctx, p.kill = context.WithCancel(n.ctx)
	if err := os.Mkdir(p.dir, 0o755); err != nil {
		return nil, err
	}
	for _, volume := range definition.Spec.Volumes {
		if err := p.makeVolumeLocked(volume); err != nil {
			return nil, fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	var err error
	if p.initContainers, err = p.newContainersLocked(definition.Spec.InitContainers); err != nil {
		return nil, err
	}
	if p.containers, err = p.newContainersLocked(definition.Spec.Containers); err != nil {
		return nil, err
	}
	if p.netns, err = newNetns(); err != nil {
		return nil, err
	}
	if err := attach(n.router, p.netns, p.address); err != nil || n.relayed == "" {
		return p, err
	}
	return p, p.relay(n.relayed)
}

func (p *Pod) run() {
	for _, c := range p.initContainers {
		if !c.keepRunning(corev1.RestartPolicyOnFailure) {
			return
		}
	}
	for _, c := range p.containers {
		p.running.Go(func() { c.keepRunning(cmp.Or(p.definition.Spec.RestartPolicy, corev1.RestartPolicyAlways)) })
	}
}

// stop kills the pod's containers, and waits for their end.
func (p *Pod) stop() {
	p.kill()
	p.running.Wait()
	p.netns.close()
}

// Name is the pod's name.
func (p *Pod) Name() string { return p.definition.Name }

func (p *Pod) hostname() string { return cmp.Or(p.definition.Spec.Hostname, p.Name()) }

func (p *Pod) readyLocked() bool {
	return !slices.ContainsFunc(p.containers, func(c *container) bool { return !c.ready })
}

// AwaitReady fails the test unless the pod becomes ready.
func (p *Pod) AwaitReady() {
	p.node.t.Helper()
	err := wait.PollUntilContextTimeout(p.node.ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		p.node.mu.Lock()
		defer p.node.mu.Unlock()
		return p.readyLocked(), nil
	})
	if err != nil {
		p.node.t.Fatalf("pod %s was not ready within %s", p.Name(), patience)
	}
}

// Kills returns how often a startup or liveness probe has ended one of the pod's containers.
func (p *Pod) Kills() int {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	kills := 0
	for _, c := range p.containers {
		kills += c.kills
	}
	return kills
}

// Exec runs a command in the pod's first container, and returns its standard output. A failure fails the test.
func (p *Pod) Exec(argv ...string) string {
	p.node.t.Helper()
	ctx, cancel := context.WithTimeout(p.node.ctx, patience)
	defer cancel()
	out, err := p.containers[0].exec(ctx, argv)
	if err != nil {
		p.node.t.Fatalf("%s in pod %s: %v\n%s", argv[0], p.Name(), err, out)
	}
	return out
}

// MayReach reports whether the policies let the pod connect to a TCP port of another, whether or not anything listens there.
func (p *Pod) MayReach(other *Pod, port uint16) bool {
	p.node.t.Helper()
	ctx, cancel := context.WithTimeout(p.node.ctx, patience)
	defer cancel()
	conn, err := p.netns.dial(ctx, "tcp", netip.AddrPortFrom(other.address, port).String())
	switch {
	case errors.Is(err, syscall.EHOSTUNREACH):
		return false
	case errors.Is(err, syscall.ECONNREFUSED):
		return true
	}
	p.node.must(err)
	_ = conn.Close()
	return true
}

// Get asks for a URL from inside the pod, on a new connection. The host is the name of a Service.
func (p *Pod) Get(ctx context.Context, url string) (string, error) {
	return get(ctx, url, func(ctx context.Context, network, address string) (net.Conn, error) {
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		found := p.node.resolve(name + "." + domain + ".")
		if len(found) == 0 {
			return nil, fmt.Errorf("the name %s has no address", name)
		}
		return p.netns.dial(ctx, network, net.JoinHostPort(found[0].String(), port))
	})
}

// portNumber returns a port's number, or that of the container port that it names.
func (p *Pod) portNumber(port intstr.IntOrString) (number int32, found bool) {
	if port.Type == intstr.Int {
		return port.IntVal, true
	}
	for _, c := range p.definition.Spec.Containers {
		for _, candidate := range c.Ports {
			if candidate.Name == port.StrVal {
				return candidate.ContainerPort, true
			}
		}
	}
	return 0, false
}

// describe returns the end of each container's log.
func (p *Pod) describe() string {
	var text strings.Builder
	for _, c := range slices.Concat(p.initContainers, p.containers) {
		log, _ := os.ReadFile(c.logPath()) // one that never started has none
		lines := strings.SplitAfter(string(log), "\n")
		fmt.Fprintf(&text, "pod %s, container %s:\n%s", p.Name(), c.definition.Name, strings.Join(lines[max(0, len(lines)-40):], ""))
	}
	return text.String()
}
