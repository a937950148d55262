package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// These are the parts of TestDPUBundleServesASecondCluster about chains, interfaces, IPAMs and the guard.

const (
	poolAPI       = "nv-ipam.nvidia.com/v1alpha1"
	ipamNamespace = "dpf-operator-system"
	// ipamWithoutRange is one that the webhook refuses.
	ipamWithoutRange = `{apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceIPAM, metadata: {name: no-range}, spec: {}}`
)

func (c *twoClusters) kindsComeLate(t *testing.T) {
	c.applySample(t, "5-network.yaml")
	c.awaitCondition(t, "DPUServiceChain", "bypass", "ServiceChainSetReconciled", "Error")
	c.awaitCondition(t, "DPUServiceChain", "bypass", "ServiceChainSetReady", "Pending")

	c.dpu.InstallCRDs(t, dpuFixture(t, "dpu-cluster-crds.yaml"))
	c.awaitCondition(t, "DPUServiceChain", "bypass", "ServiceChainSetReconciled", "Success")
}

func (c *twoClusters) networkArrives(t *testing.T) {
	c.awaitInDPUCluster(t, dpuAPI, "ServiceInterfaceSet", "fabric", "uplink")
	c.awaitInDPUCluster(t, poolAPI, "IPPool", ipamNamespace, "tenants")
	onHost := c.host.Requests(t, "operon").Writes().Where(func(r controlplane.Request) bool {
		return r.Resource == "namespaces" || strings.HasSuffix(r.Resource, "sets") || strings.HasSuffix(r.Resource, "pools")
	})
	if len(onHost) > 0 {
		t.Errorf("writes meant for the DPU cluster reached the host:\n%s", onHost)
	}

	ready := []byte(`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	sets := c.dpu.Resource(t, dpuAPI, "ServiceChainSet", "fabric")
	if _, err := sets.Patch(t.Context(), "bypass", types.MergePatchType, ready, metav1.PatchOptions{}, "status"); err != nil {
		t.Fatal(err)
	}
	c.awaitCondition(t, "DPUServiceChain", "bypass", "Ready", "Success")
}

func (c *twoClusters) webhookRefuses(t *testing.T) {
	_, err := c.host.TryApply(t, ipamNamespace, ipamWithoutRange)
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "exactly one of ipv4Subnet and ipv4Network") {
		t.Errorf("apply an IPAM with no range: %v, want the webhook's refusal", err)
	}
}

func (c *twoClusters) formerFieldsComeOff(t *testing.T) {
	left := controlplane.Decode(t, `
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: ServiceChainSet
metadata: {name: former, labels: {dropped: "yes"}}
spec: {nodeSelector: {matchLabels: {rack: a}}}`)[0]
	sets := c.dpu.Resource(t, dpuAPI, "ServiceChainSet", "fabric")
	before, err := sets.Apply(t.Context(), "former", left, metav1.ApplyOptions{FieldManager: "dpuservicechaincontroller"})
	if err != nil {
		t.Fatal(err)
	}
	c.dpu.ApplyIn(t, "fabric", `{apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: ServiceChainSet, metadata: {name: former, labels: {added: "yes"}}}`)

	c.applyChain(t, "former", "first")
	c.awaitCondition(t, "DPUServiceChain", "former", "ServiceChainSetReconciled", "Success")
	after := c.awaitInDPUCluster(t, dpuAPI, "ServiceChainSet", "fabric", "former")
	if after.GetUID() != before.GetUID() {
		t.Error("the set was made anew")
	}
	if labels := after.GetLabels(); labels["dropped"] != "" || labels["added"] != "yes" {
		t.Errorf("the labels are %v, want added and not dropped", labels)
	}
	if selector, found, _ := unstructured.NestedMap(after.Object, "spec", "nodeSelector"); found {
		t.Errorf("the former controller's nodeSelector is still there: %v", selector)
	}
}

func (c *twoClusters) oneClusterFails(t *testing.T) {
	kubeconfig, err := os.ReadFile(c.dpu.User(t, "broken-admin").Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	// The server answers, and lets this user do nothing. The name puts the cluster before east.
	c.host.ApplyIn(t, "dpf-system", fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {name: broken-admin}, stringData: {admin.conf: %q}}
---
{apiVersion: provisioning.dpu.nvidia.com/v1alpha1, kind: DPUCluster, metadata: {name: broken}, spec: {kubeconfig: broken-admin}}`, kubeconfig))
	for conditionType, reason := range map[string]string{"ServiceChainSetReconciled": "Error", "ServiceChainSetReady": "Pending"} {
		message := c.awaitCondition(t, "DPUServiceChain", "bypass", conditionType, reason)
		if !strings.Contains(message, "DPUCluster dpf-system/broken") || strings.Contains(message, "east") {
			t.Errorf("%s says %q, want it to name only the cluster that fails", conditionType, message)
		}
	}

	c.applyChain(t, "former", "second")
	controlplane.Eventually(t, "the working cluster's set follows its chain", func() error {
		set := c.awaitInDPUCluster(t, dpuAPI, "ServiceChainSet", "fabric", "former")
		if edition := set.GetLabels()["edition"]; edition != "second" {
			return fmt.Errorf("its edition is %q", edition)
		}
		return nil
	})

	c.remove(t, dpuAPI, "DPUServiceChain", "former")
	awaitRemoval(t, c.dpu, dpuAPI, "ServiceChainSet", "former")
	c.awaitCondition(t, "DPUServiceChain", "former", "ServiceChainSetReconciled", "AwaitingDeletion")
	clusters := c.host.Resource(t, "provisioning.dpu.nvidia.com/v1alpha1", "DPUCluster", "dpf-system")
	if err := clusters.Delete(t.Context(), "broken", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	awaitRemoval(t, c.host, dpuAPI, "DPUServiceChain", "former")
	c.awaitCondition(t, "DPUServiceChain", "bypass", "Ready", "Success")
}

func (c *twoClusters) guardTrips(t *testing.T) {
	c.host.InstallCRDs(t, dpuFixture(t, "newer-dpf-crd.yaml"))
	controlplane.Eventually(t, "an Event says why the bundle stops", func() error {
		events, err := c.host.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=UnsupportedDPF"})
		if err == nil && len(events.Items) == 0 {
			return errors.New("there is none")
		}
		return err
	})
	c.host.Quiet(t, "operon", restTime)

	since := time.Now()
	c.applyChain(t, "later", "first")
	c.remove(t, dpuAPI, "DPUServiceInterface", "uplink")
	c.remove(t, dpuAPI, "DPUServiceCredentialRequest", "local")
	c.host.ApplyIn(t, ipamNamespace, ipamWithoutRange)
	controlplane.Consistently(t, "operon writes to neither cluster", 2*time.Second, func() error {
		requests := append(c.host.Requests(t, "operon"), c.dpu.Requests(t, secondAdmin)...)
		if writes := requests.Since(since).Writes().Except("leases", "events"); len(writes) > 0 {
			return fmt.Errorf("it sent:\n%s", writes)
		}
		return nil
	})
}

func dpuFixture(t *testing.T, file string) string {
	return filepath.Join(controlplane.Root(t), "test/golden/dpu", file)
}

// applyChain makes or edits a chain whose set has the label edition.
func (c *twoClusters) applyChain(t *testing.T, name, edition string) {
	t.Helper()
	c.host.ApplyIn(t, "fabric", fmt.Sprintf(`
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceChain
metadata: {name: %s}
spec:
  template:
    metadata: {labels: {edition: %s}}
    spec: {template: {spec: {switches: [{ports: [{serviceInterface: {matchLabels: {uplink: p0}}}]}]}}}`, name, edition))
}

func (c *twoClusters) awaitInDPUCluster(t *testing.T, apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	t.Helper()
	var found *unstructured.Unstructured
	client := c.dpu.Resource(t, apiVersion, kind, namespace)
	controlplane.Eventually(t, "the DPU cluster has "+kind+" "+name, func() (err error) {
		found, err = client.Get(t.Context(), name, metav1.GetOptions{})
		return err
	})
	return found
}
