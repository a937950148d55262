package bench

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

var (
	gpuNodes     = flag.Int("gpu.nodes", 1000, "nodes of 8 GPUs in BenchmarkGPUSharingAllocation")
	gpuPods      = flag.Int("gpu.pods", 1000, "pods in each round of BenchmarkGPUSharingAllocation")
	schedulerQPS = flag.Int("gpu.scheduler-qps", 0, "the scheduler's requests a second in BenchmarkGPUSharingAllocation; 0 leaves its default")
)

const (
	gpuAPI       = "tensor-fusion.ai/v1"
	gpuSystem    = "tensor-fusion-sys"
	fleetTimeout = 20 * time.Minute

	poolNode = `{apiVersion: v1, kind: Node, metadata: {name: node-%d, labels: {nvidia.com/gpu.present: "true", topology.kubernetes.io/zone: a}},
  status: {allocatable: {cpu: "64", memory: 512Gi, pods: "110"}}}`
	poolGPU = `{apiVersion: tensor-fusion.ai/v1, kind: GPU,
  metadata: {name: gpu-%[1]d-%[2]d, labels: {tensor-fusion.ai/managed-by: node-%[1]d, tensor-fusion.ai/gpupool: general}},
  status: {phase: Running, capacity: {tflops: "100", vram: 16Gi}, available: {tflops: "100", vram: 16Gi}}}`
	closedQuota = `{apiVersion: tensor-fusion.ai/v1, kind: GPUResourceQuota, metadata: {name: closed}, spec: {total: {maxWorkers: 0}}}`
	// sharingPod takes its number, that of its Job, and its GiB of VRAM.
	sharingPod = `{apiVersion: v1, kind: Pod,
  metadata: {name: sharing-%d, labels: {tensor-fusion.ai/enabled: "true"},
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job-%[2]d, uid: job-%[2]d, controller: true}],
    annotations: {tensor-fusion.ai/is-local-gpu: "true", tensor-fusion.ai/tflops-request: "10", tensor-fusion.ai/tflops-limit: "20",
      tensor-fusion.ai/vram-request: %[3]dGi, tensor-fusion.ai/vram-limit: %[3]dGi}},
  spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]}}`
)

// BenchmarkGPUSharingAllocation has operon place pods and a real scheduler bind them: one after the other, and then both at once.
func BenchmarkGPUSharingAllocation(b *testing.B) {
	for b.Loop() {
		allocation(b)
	}
	b.ReportMetric(0, "ns/op")
}

func allocation(b *testing.B) {
	const user = "operon"
	root := controlplane.Root(b)
	bundle := filepath.Join(root, "rules", "bundles", "gpu-sharing")
	plane := controlplane.Start(b, "--disable-admission-plugins=TaintNodesByCondition")
	plane.InstallCRDs(b, filepath.Join(bundle, "crd-pools.yaml"), filepath.Join(bundle, "crd-nodes.yaml"), filepath.Join(bundle, "crd-workloads.yaml"))
	pool, err := os.ReadFile(filepath.Join(root, "examples", "samples", "gpu-sharing", "1-pool.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	plane.Apply(b, string(pool)+"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+gpuSystem+"}}")
	instance := operon.Run(b, operon.Options{
		Kubeconfig: plane.User(b, user, controlplane.Masters).Kubeconfig, Rules: []string{bundle}, Flags: []string{"--set=gpu-sharing.standalone=true", "--serve-addr=" + controlplane.FreeAddr(b)},
	})
	// A leader's first minute would add a fence for each pod; see docs/serial.md.
	firstMinute := time.After(time.Minute)
	buildFleet(b, plane)
	<-firstMinute

	var schedulerFlags []string
	if *schedulerQPS > 0 {
		schedulerFlags = []string{fmt.Sprint("--kube-api-qps=", *schedulerQPS), fmt.Sprint("--kube-api-burst=", 2**schedulerQPS)}
	}
	each := float64(*gpuPods)
	rate := func(from, to time.Time) float64 { return each / to.Sub(from).Seconds() }

	// First each of the two has the machine to itself.
	namespace, release := heldPods(b, plane, user)
	cpu := instance.Metric(b, "process_cpu_seconds_total")
	writes := instance.Metric(b, "operon_writes_total")
	placing := followPods(b, plane, namespace, isPlaced, release)
	plane.Quiet(b, user, 3*time.Second)
	binding := followPods(b, plane, namespace, isBound, func() { plane.StartScheduler(b, schedulerFlags...) })
	plane.Quiet(b, user, 3*time.Second)
	b.ReportMetric(placing.first.Sub(placing.released).Seconds(), "s-to-first")
	b.ReportMetric(rate(placing.first, placing.last), "placed/s")
	b.ReportMetric(rate(binding.first, binding.last), "bound/s")
	b.ReportMetric(1000*(instance.Metric(b, "process_cpu_seconds_total")-cpu)/each, "cpu-ms/pod")
	b.ReportMetric((instance.Metric(b, "operon_writes_total")-writes)/each, "writes/pod")

	namespace, release = heldPods(b, plane, user)
	both := followPods(b, plane, namespace, isBound, release)
	b.ReportMetric(rate(both.released, both.last), "together/s")
	b.ReportMetric(peakMiB(b, instance.PID()), "peak-MiB")
}

// heldPods fills a new namespace with pods that a quota holds back until release. They are
// all there before their time begins, as making them would take most of the machine.
func heldPods(b *testing.B, plane *controlplane.Plane, user string) (namespace string, release func()) {
	namespace = plane.Namespace(b)
	plane.ApplyIn(b, namespace, closedQuota)
	plane.Quiet(b, user, time.Second)
	create(b, plane, namespace, numbered(b, *gpuPods, func(n int) string { return fmt.Sprintf(sharingPod, n, n/10, 1+n/10%8) }))
	plane.Quiet(b, user, 3*time.Second)
	return namespace, func() {
		if err := plane.Resource(b, gpuAPI, "GPUResourceQuota", namespace).Delete(b.Context(), "closed", metav1.DeleteOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}

func numbered(b *testing.B, count int, text func(n int) string) (objects []*unstructured.Unstructured) {
	for n := range count {
		objects = append(objects, controlplane.Decode(b, text(n))...)
	}
	return objects
}

// buildFleet stands in for discovery and the kubelets, until the pool has all its GPUs and runs.
func buildFleet(b *testing.B, plane *controlplane.Plane) {
	setStatuses := func(apiVersion, kind, prefix, status string) {
		client := plane.Resource(b, apiVersion, kind, gpuSystem)
		inParallel(b, *gpuNodes, func(n int) error {
			controlplane.Within(b, fleetTimeout, "a "+kind, func() error {
				_, err := client.Patch(b.Context(), fmt.Sprint(prefix, n), types.MergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{}, "status")
				return err
			})
			return nil
		})
	}
	create(b, plane, "", numbered(b, *gpuNodes, func(n int) string { return fmt.Sprintf(poolNode, n) }))
	setStatuses(gpuAPI, "GPUNode", "node-", `{"phase": "Pending", "totalGPUs": 8, "managedGPUs": 8, "totalTFlops": "800", "totalVRAM": "128Gi"}`)
	setStatuses("v1", "Pod", "hypervisor-node-", `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`)
	createGPUs(b, plane)
	controlplane.Within(b, fleetTimeout, "the pool to have every GPU", func() error {
		pool, err := plane.Resource(b, gpuAPI, "GPUPool", "").Get(b.Context(), "general", metav1.GetOptions{})
		if err != nil {
			return err
		}
		want := resource.NewQuantity(int64(8*100**gpuNodes), resource.DecimalSI).String()
		got, _, _ := unstructured.NestedString(pool.Object, "status", "totalTFlops")
		if got != want {
			return fmt.Errorf("it has %s TFLOPS, want %s", got, want)
		}
		return nil
	})
}

// createGPUs takes the status subresource off their CRD meanwhile, so that each takes one write and not two.
func createGPUs(b *testing.B, plane *controlplane.Plane) {
	gpus := numbered(b, 8**gpuNodes, func(n int) string { return fmt.Sprintf(poolGPU, n/8, n%8) })
	client := plane.Resource(b, gpuAPI, "GPU", "")
	setSubresources := func(subresources string, createKeepsStatus bool) {
		patch := `[{"op": "add", "path": "/spec/versions/0/subresources", "value": ` + subresources + `}]`
		crds := plane.Resource(b, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "")
		if _, err := crds.Patch(b.Context(), "gpus.tensor-fusion.ai", types.JSONPatchType, []byte(patch), metav1.PatchOptions{}); err != nil {
			b.Fatal(err)
		}
		probe := controlplane.Decode(b, fmt.Sprintf(poolGPU, *gpuNodes, 0))[0]
		controlplane.Eventually(b, "the changed CRD to be served", func() error {
			reply, err := client.Create(b.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err == nil && (reply.Object["status"] != nil) != createKeepsStatus {
				return fmt.Errorf("a new GPU has the status %v", reply.Object["status"])
			}
			return err
		})
	}
	setSubresources(`{}`, true)
	inParallel(b, len(gpus), func(i int) error {
		_, err := client.Create(b.Context(), gpus[i], metav1.CreateOptions{})
		return err
	})
	setSubresources(`{"status": {}}`, false)
}

func isPlaced(pod *corev1.Pod) bool { return len(pod.Spec.SchedulingGates) == 0 }
func isBound(pod *corev1.Pod) bool  { return pod.Spec.NodeName != "" }

// milestones are the times of a release, and at which a watch has told of the first and the last pod to be done.
type milestones struct{ released, first, last time.Time }

// followPods releases the pods of a namespace, and returns when all are done.
func followPods(b *testing.B, plane *controlplane.Plane, namespace string, isDone func(*corev1.Pod) bool, release func()) (m milestones) {
	pods := plane.Client.CoreV1().Pods(namespace)
	now, err := pods.List(b.Context(), metav1.ListOptions{Limit: 1})
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.Context(), fleetTimeout)
	defer cancel()
	// The server ends a watch that falls behind.
	events, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pods.Watch})
	if err != nil {
		b.Fatal(err)
	}
	defer events.Stop()
	m.released = time.Now()
	release()
	done := map[string]bool{}
	for len(done) < *gpuPods {
		event := <-events.ResultChan()
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			b.Fatalf("the watch has ended with %d of %d pods done: %v", len(done), *gpuPods, event.Object)
		}
		if isDone(pod) {
			done[pod.Name] = true
			m.last = time.Now()
			m.first = cmp.Or(m.first, m.last)
		}
	}
	return m
}
