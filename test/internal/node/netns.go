//go:build linux

package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// These addresses exist only inside a Node's namespaces.
var (
	routerAddress = netip.MustParseAddr("10.244.0.1") // the pods follow it, in a /24
	serviceRange  = netip.MustParsePrefix("10.96.0.0/24")
)

const threadNetns = "/proc/thread-self/ns/net"

// A netns is a network namespace with no name. It lasts while its file is open or a process is in it.
type netns struct{ file *os.File }

func newNetns() (*netns, error) {
	ns := &netns{}
	enter := func() error { return unix.Unshare(unix.CLONE_NEWNET) }
	err := onThread(enter, func() (err error) {
		ns.file, err = os.Open(threadNetns)
		return err
	})
	return ns, err
}

func (ns *netns) close() { _ = ns.file.Close() }

// do calls f in the namespace. The sockets and processes that f makes stay there.
func (ns *netns) do(f func() error) error {
	return onThread(func() error { return unix.Setns(int(ns.file.Fd()), unix.CLONE_NEWNET) }, f)
}

// onThread calls f on a thread that enter has moved to another network namespace, and then moves the thread back.
func onThread(enter, f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		home, err := os.Open(threadNetns)
		if err != nil {
			result <- err
			return
		}
		defer home.Close()
		if err := enter(); err != nil {
			result <- fmt.Errorf("enter a network namespace: %w", err)
			return
		}
		err = f()
		// A thread that cannot go back stays locked, and so ends with this goroutine.
		backErr := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET)
		if backErr == nil {
			runtime.UnlockOSThread()
		}
		result <- errors.Join(err, backErr)
	}()
	return <-result
}

// feed runs a program in the namespace, with a script as its input.
func (ns *netns) feed(script string, argv ...string) error {
	return ns.do(func() error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin = strings.NewReader(script)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s\n%s", argv[0], err, out, script)
		}
		return nil
	})
}

func (ns *netns) ip(commands ...string) error {
	return ns.feed(strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
}

func (ns *netns) sysctl(path, value string) error {
	return ns.do(func() error { return os.WriteFile("/proc/sys/net/"+path, []byte(value), 0) })
}

// dial connects to an IP address and port, from the namespace.
func (ns *netns) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = ns.do(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

func newRouter() (*netns, error) {
	router, err := newNetns()
	if err != nil {
		return nil, err
	}
	return router, errors.Join(
		router.ip("link set lo up", fmt.Sprintf("address add %s/32 dev lo", routerAddress)),
		router.sysctl("ipv4/ip_forward", "1"),
		router.sysctl("ipv4/icmp_ratelimit", "0"), // each refusal by a policy is answered
	)
}

// attach gives a pod's namespace a link to the router, which answers ARP for the other pods so that all packets pass
// its rules. The pod gets no default route.
func attach(router, pod *netns, address netip.Addr) error {
	link := fmt.Sprintf("pod%d", address.As4()[3])
	return errors.Join(
		router.ip(
			fmt.Sprintf("link add %s type veth peer name eth0 netns /proc/%d/fd/%d", link, os.Getpid(), pod.file.Fd()),
			fmt.Sprintf("link set %s up", link),
			fmt.Sprintf("route add %s/32 dev %s", address, link),
		),
		router.sysctl("ipv4/conf/"+link+"/proxy_arp", "1"),
		router.sysctl("ipv4/neigh/"+link+"/proxy_delay", "0"),
		pod.ip(
			"link set lo up",
			"link set eth0 addrgenmode none",
			fmt.Sprintf("address add %s/24 dev eth0", address),
			"link set eth0 up",
			fmt.Sprintf("route add %s via %s", serviceRange, routerAddress),
		),
	)
}
