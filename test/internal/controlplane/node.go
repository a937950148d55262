package controlplane

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/process"
)

const (
	nodeName     = "test-node"
	nodeIP       = "10.200.0.1"
	podCIDR      = "10.200.0.0/24"
	serviceCIDR  = "10.96.0.0/16"
	apiServiceIP = "10.96.0.1"
	// runtimeSocket lies on the tmpfs that test/kubelet/init mounts.
	runtimeSocket = "/run/containerd/containerd.sock"
)

// StartWithNode starts a whole cluster of one node, which has the images of these archives.
// It sets up a network and mounts file systems, so it runs only in the namespaces that test/kubelet/run makes.
func StartWithNode(t testing.TB, images ...string) *Plane {
	t.Helper()
	host, err := os.Hostname()
	must(t, err)
	if host != nodeName {
		t.Fatal("a node needs namespaces of its own; run make test-kubelet")
	}
	run(t, "ip", "link", "set", "lo", "up")
	run(t, "ip", "link", "add", "cni0", "address", "02:00:00:00:00:01", "type", "bridge")
	run(t, "ip", "address", "add", nodeIP+"/24", "dev", "cni0")
	run(t, "ip", "link", "set", "cni0", "up")
	run(t, "ip", "route", "add", serviceCIDR, "dev", "cni0")

	p := &Plane{hasNode: true}
	t.Cleanup(p.stop)
	p.start(t, nil)
	p.startRuntime(t, images)
	p.startControllers(t)
	p.startKubelet(t)
	Within(t, 5*time.Minute, "the node", func() error {
		node, err := p.Client.CoreV1().Nodes().Get(t.Context(), nodeName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
		if !ready || len(node.Spec.Taints) > 0 {
			return errors.New("it is not ready")
		}
		return nil
	})
	return p
}

// nodeServerFlags let pods reach the API server, and the API server reach the kubelet.
func (p *Plane) nodeServerFlags(t testing.TB) []string {
	t.Helper()
	cert, key := p.ca.issue(t, &x509.Certificate{
		Subject:     pkix.Name{CommonName: adminName, Organization: []string{Masters}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return []string{
		"--advertise-address=" + nodeIP, "--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate=" + p.write(t, "client.crt", cert), "--kubelet-client-key=" + p.write(t, "client.key", key),
	}
}

const networkConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "` + podCIDR + `", "routes": [{"dst": "` + serviceCIDR + `"}]}
}]}`

// A user namespace has no right to cgroups, AppArmor or a lower OOM score.
const runtimeConfig = `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  sandbox_image = "example.com/pause:v1"
  containerd.snapshotter = "overlayfs"
  cni.bin_dir = %q
  cni.conf_dir = %q
`

func (p *Plane) startRuntime(t testing.TB, images []string) {
	t.Helper()
	networks := t.TempDir()
	must(t, os.WriteFile(filepath.Join(networks, "pods.conflist"), []byte(networkConfig), 0o644))
	config := fmt.Appendf(nil, runtimeConfig, filepath.Dir(Program(t, "host-local")), networks)
	p.daemon(t, "containerd", "--config="+p.write(t, "containerd.toml", config), "--address="+runtimeSocket)
	Eventually(t, "containerd", func() error {
		_, err := os.Stat(runtimeSocket)
		return err
	})
	for _, archive := range images {
		run(t, "ctr", "--address="+runtimeSocket, "--namespace=k8s.io", "images", "import", archive)
	}
}

func (p *Plane) startControllers(t testing.TB) {
	t.Helper()
	common := []string{"--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	p.daemon(t, "kube-scheduler", common...)
	p.daemon(t, "kube-controller-manager", append(common, "--root-ca-file="+p.write(t, "ca.crt", p.ca.pem),
		"--service-account-private-key-file="+p.serverKey, "--flex-volume-plugin-dir="+t.TempDir())...)
}

const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix://` + runtimeSocket + `
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
evictionHard: {memory.available: 0%%, nodefs.available: 0%%, nodefs.inodesFree: 0%%, imagefs.available: 0%%}
imageGCHighThresholdPercent: 100
resolvConf: ""
volumePluginDir: /var/lib/volume-plugins
authentication: {x509: {clientCAFile: %q}}
tlsCertFile: %q
tlsPrivateKeyFile: %q
`

func (p *Plane) startKubelet(t testing.TB) {
	t.Helper()
	cert, key := p.ca.issueServer(t, nodeIP)
	config := fmt.Appendf(nil, kubeletConfig, p.write(t, "ca.crt", p.ca.pem), p.write(t, "kubelet.crt", cert), p.write(t, "kubelet.key", key))
	p.daemon(t, "kubelet", "--config="+p.write(t, "kubelet.yaml", config), "--kubeconfig="+p.Kubeconfig, "--node-ip="+nodeIP)
	// The settings of conntrack are the host's.
	p.daemon(t, "kube-proxy", "--kubeconfig="+p.Kubeconfig, "--proxy-mode=iptables", "--cluster-cidr="+podCIDR,
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")
}

// daemon runs a program until the test ends, and shows the end of its log if the test has failed.
func (p *Plane) daemon(t testing.TB, name string, args ...string) {
	t.Helper()
	child, err := process.Start(filepath.Join("/var/log", name+".log"), nil, append([]string{Program(t, name)}, args...)...)
	must(t, err)
	t.Cleanup(func() {
		child.Kill()
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", name, child.Tail(5))
		}
	})
}

func run(t testing.TB, name string, args ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
}
