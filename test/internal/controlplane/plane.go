// Package controlplane runs etcd, kube-apiserver and the garbage collector on loopback, for tests.
//
// RBAC is on. There is no scheduler, kubelet or workload controller: Pods stay
// pending, Pods need no ServiceAccount, and a deleted Namespace never goes.
// StartWithNode is the exception.
package controlplane

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/operon-dev/operon/test/internal/process"
)

// SystemNamespace is operon's default namespace. Every Plane without a node has it.
const SystemNamespace = "operon-system"

// EnforceOwnerReferences is an API server flag: setting an owner reference then needs rights on the owner.
const EnforceOwnerReferences = "--enable-admission-plugins=OwnerReferencesPermissionEnforcement"

// A Plane is one control plane. Its fields act as an administrator, whose
// requests are not audited. Parallel tests may share it.
type Plane struct {
	Config     *rest.Config
	Kubeconfig string // a file
	Dynamic    dynamic.Interface
	Client     kubernetes.Interface

	dir        string
	addr       string
	ca         *authority
	mapper     *restmapper.DeferredDiscoveryRESTMapper
	serverArgv []string
	serverKey  string // a file; it signs ServiceAccount tokens too
	hasNode    bool

	mu                      sync.Mutex // guards the processes
	etcd, server, collector *process.Process
}

// Start gives the test a Plane of its own, with extra flags for the API server. It stops when the test ends.
func Start(t testing.TB, apiServerFlags ...string) *Plane {
	t.Helper()
	p := &Plane{}
	t.Cleanup(p.stop)
	p.start(t, apiServerFlags)
	return p
}

var shared struct {
	sync.Mutex
	inMain bool
	plane  *Plane
	ready  bool
}

// Main runs a package's tests, then stops the Shared plane. Call it from TestMain.
func Main(m *testing.M) int {
	shared.inMain = true
	code := m.Run()
	if shared.plane != nil {
		shared.plane.stop()
	}
	return code
}

// Shared returns the one Plane of this test binary, and starts it on first use.
// It has EnforceOwnerReferences. Tests keep apart with Namespace and User.
func Shared(t testing.TB) *Plane {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		t.Fatal("nothing would stop the shared control plane; call controlplane.Main from TestMain")
	}
	if !shared.ready {
		if shared.plane != nil {
			shared.plane.stop() // an earlier test gave up on it
		}
		shared.plane = &Plane{}
		shared.plane.start(t, []string{EnforceOwnerReferences})
		shared.ready = true
	}
	return shared.plane
}

func (p *Plane) start(t testing.TB, flags []string) {
	t.Helper()
	etcd := Program(t, "etcd")
	server := Program(t, "kube-apiserver")
	var err error
	p.dir, err = os.MkdirTemp("", "controlplane-")
	must(t, err)
	p.addr = FreeAddr(t)
	p.ca = newAuthority(t)
	p.connect(t)

	clients := "http://" + FreeAddr(t)
	peers := "http://" + FreeAddr(t)
	p.etcd = p.spawn(t, etcd, "--data-dir="+filepath.Join(p.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	p.serverArgv = slices.Concat([]string{server, "--etcd-servers=" + clients}, p.serverFlags(t), ExtraFlags(), flags)
	p.StartAPIServer(t)
	Eventually(t, "the default namespace", func() error {
		_, err := p.Client.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
	if !p.hasNode {
		p.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+SystemNamespace+"}}")
	}
}

// ExtraFlags are those in APISERVER_FLAGS, which every Plane's API server gets.
func ExtraFlags() []string { return strings.Fields(os.Getenv("APISERVER_FLAGS")) }

func (p *Plane) connect(t testing.TB) {
	t.Helper()
	admin := p.User(t, adminName, Masters)
	p.Config = admin.Config
	p.Kubeconfig = admin.Kubeconfig
	var err error
	p.Dynamic, err = dynamic.NewForConfig(p.Config)
	must(t, err)
	p.Client, err = kubernetes.NewForConfig(p.Config)
	must(t, err)
	p.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(p.Client.Discovery()))
}

func (p *Plane) serverFlags(t testing.TB) []string {
	t.Helper()
	host, port, err := net.SplitHostPort(p.addr)
	must(t, err)
	cert, key := p.ca.issueServer(t, host, nodeIP, apiServiceIP)
	p.serverKey = p.write(t, "server.key", key)
	flags := []string{
		"--secure-port=" + port, "--service-cluster-ip-range=" + serviceCIDR,
		"--tls-cert-file=" + p.write(t, "server.crt", cert), "--tls-private-key-file=" + p.serverKey,
		"--client-ca-file=" + p.write(t, "ca.crt", p.ca.pem),
		"--service-account-key-file=" + p.serverKey, "--service-account-signing-key-file=" + p.serverKey,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--authorization-mode=RBAC", "--allow-privileged",
		"--audit-policy-file=" + p.write(t, "audit.yaml", []byte(auditPolicy)),
		"--audit-log-path=" + p.auditLog(), "--audit-log-maxsize=4096",
	}
	if p.hasNode {
		return append(flags, p.nodeServerFlags(t)...)
	}
	return append(flags, "--bind-address="+host, "--advertise-address="+host,
		"--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount")
}

// StopAPIServer kills the API server. What it stored stays in etcd.
func (p *Plane) StopAPIServer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.server.Kill()
}

// StartAPIServer replaces the API server with a new one on the same port, and waits until it is ready.
func (p *Plane) StartAPIServer(t testing.TB) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.server.Kill()
	p.server = p.spawn(t, p.serverArgv...)
	Eventually(t, "the API server", func() error {
		for _, child := range []*process.Process{p.etcd, p.server} {
			if child.Exited() {
				t.Fatalf("the control plane ended while starting (%v):\n%s", child.Wait(), child.Tail(20))
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		return p.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// NeedCollector makes sure that the garbage collector runs. Without
// kube-controller-manager the test is skipped, or fails if CI=true.
func (p *Plane) NeedCollector(t testing.TB) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.collector == nil || p.collector.Exited() {
		p.startCollector(t)
	}
}

// refreshCollector restarts a running collector, which by itself looks for new kinds only twice a minute.
func (p *Plane) refreshCollector(t testing.TB) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.collector != nil {
		p.collector.Kill()
		p.startCollector(t)
	}
}

func (p *Plane) startCollector(t testing.TB) {
	t.Helper()
	p.collector = p.spawn(t, Program(t, "kube-controller-manager"), "--kubeconfig="+p.Kubeconfig,
		"--controllers=garbagecollector", "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=500", "--kube-api-burst=1000")
}

func (p *Plane) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.collector.Kill()
	p.server.Kill()
	p.etcd.Kill()
	if err := os.RemoveAll(p.dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// ServerPIDs are the process ids of etcd and the API server.
func (p *Plane) ServerPIDs() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return []int{p.etcd.PID(), p.server.PID()}
}

func (p *Plane) spawn(t testing.TB, argv ...string) *process.Process {
	t.Helper()
	child, err := process.Start(filepath.Join(p.dir, filepath.Base(argv[0])+".log"), nil, argv...)
	must(t, err)
	return child
}

// write puts data in a new file of the Plane's, whose name ends in suffix.
func (p *Plane) write(t testing.TB, suffix string, data []byte) string {
	t.Helper()
	f, err := os.CreateTemp(p.dir, "*-"+suffix)
	must(t, err)
	_, err = f.Write(data)
	must(t, err)
	must(t, f.Close())
	return f.Name()
}

// FreeAddr returns a loopback host:port for a server that is about to start.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := process.FreeAddr()
	must(t, err)
	return addr
}
