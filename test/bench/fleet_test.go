package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

var (
	scale      = flag.Float64("fleet.scale", 1, "multiplies the number of parents in BenchmarkFleet and BenchmarkRehearsal")
	bystanders = flag.Int("fleet.bystanders", 0, "ConfigMaps of 50 KiB, which no rule selects, to put into BenchmarkFleet's cluster")
)

type workload struct {
	name, rules, crd string
	// text is a parent, with a %d for its number.
	text     string
	parents  int
	children []string
	// writes is what one new parent costs.
	writes int
}

var (
	webApp = workload{
		name: "webapp", rules: "examples/webapp", crd: "crd.yaml", parents: 500, writes: 5,
		text:     `{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: app-%d}, spec: {image: "nginx:1.27", replicas: 2}}`,
		children: []string{"v1 ConfigMap", "v1 ServiceAccount", "v1 Service", "apps/v1 Deployment"},
	}
	ray = workload{
		name: "ray", rules: "rules/bundles/distributed-compute", crd: "crd-ray.yaml", parents: 200, writes: 13,
		text: `{apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: RayCluster, metadata: {name: ray-%d},
			spec: {image: {repository: rayproject/ray, tag: 2.40.0}, worker: {resources: {requests: {cpu: "1", memory: 1Gi}}}}}`,
		children: []string{"v1 ServiceAccount", "v1 Service", "networking.k8s.io/v1 NetworkPolicy", "apps/v1 StatefulSet"},
	}
	workloads = []workload{webApp, ray}
)

func (w workload) parent(b *testing.B, n int, namespace string) *unstructured.Unstructured {
	parent := controlplane.Decode(b, fmt.Sprintf(w.text, n))[0]
	parent.SetNamespace(namespace)
	return parent
}

// BenchmarkFleet creates many parents on a real API server, and compares
// operon with the floor: a client that writes the same objects and decides nothing.
func BenchmarkFleet(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				fleet(b, w)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func fleet(b *testing.B, w workload) {
	const user = "operon"
	plane, dir := controlplane.Start(b), filepath.Join(controlplane.Root(b), w.rules)
	plane.InstallCRDs(b, filepath.Join(dir, w.crd))
	namespace, floor := plane.Namespace(b), plane.Namespace(b)
	inParallel(b, *bystanders, func(i int) error {
		_, err := plane.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(b.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("bystander-", i)}, Data: map[string]string{"filler": strings.Repeat("x", 50<<10)},
		}, metav1.CreateOptions{})
		return err
	})
	instance := operon.Run(b, operon.Options{Kubeconfig: plane.User(b, user, controlplane.Masters).Kubeconfig, Rules: []string{dir}})

	parents := make([]*unstructured.Unstructured, int(float64(w.parents)**scale))
	for n := range parents {
		parents[n] = w.parent(b, n, namespace)
	}
	cpu, began := instance.Metric(b, "process_cpu_seconds_total"), time.Now()
	create(b, plane, namespace, parents)
	for instance.Metric(b, "operon_writes_total") < float64(w.writes*len(parents)) {
		time.Sleep(250 * time.Millisecond)
	}
	plane.Quiet(b, user, 2*time.Second)
	cpu = instance.Metric(b, "process_cpu_seconds_total") - cpu
	requests := plane.Requests(b, user).Since(began)
	writes := requests.Writes()
	took := writes[len(writes)-1].Time.Sub(began).Seconds()
	b.ReportMetric(peakMiB(b, instance.PID()), "peak-MiB")
	instance.Stop(b)

	floorTook := writeFloor(b, plane, append(w.children, parents[0].GetAPIVersion()+" "+parents[0].GetKind()), namespace, floor).Seconds()
	each := float64(len(parents))
	b.ReportMetric(float64(len(writes))/each, "writes/object")
	b.ReportMetric(float64(len(requests.Reads()))/each, "reads/object")
	b.ReportMetric(1000*took/each, "ms/object")
	b.ReportMetric(1000*cpu/each, "cpu-ms/object")
	b.ReportMetric(took/floorTook, "time/floor")
	b.ReportMetric(cpu/floorTook, "cpu/floor")
}

// writeFloor copies the objects of some kinds to another namespace, with the statuses of the last kind.
func writeFloor(b *testing.B, plane *controlplane.Plane, kinds []string, from, to string) time.Duration {
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		if err := plane.Resource(b, "admissionregistration.k8s.io/v1", kind, "").DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
			b.Fatal(err)
		}
	}
	var copies []*unstructured.Unstructured
	for _, name := range kinds {
		apiVersion, kind, _ := strings.Cut(name, " ")
		list, err := plane.Resource(b, apiVersion, kind, from).List(b.Context(), metav1.ListOptions{})
		if err != nil {
			b.Fatal(err)
		}
		for _, o := range list.Items {
			name, labels := o.GetName(), o.GetLabels()
			o.Object["metadata"] = map[string]any{"name": name}
			o.SetLabels(labels)
			if ip, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); ip != corev1.ClusterIPNone {
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
				unstructured.RemoveNestedField(o.Object, "spec", "clusterIPs")
			}
			if o.GetAPIVersion()+" "+o.GetKind() != kinds[len(kinds)-1] {
				delete(o.Object, "status")
			}
			copies = append(copies, &o)
		}
	}
	time.Sleep(time.Second) // for the server to forget the webhooks
	began := time.Now()
	create(b, plane, to, copies)
	return time.Since(began)
}

// create creates objects, and writes the status of those that have one.
func create(b *testing.B, plane *controlplane.Plane, namespace string, objects []*unstructured.Unstructured) {
	clients := map[string]dynamic.ResourceInterface{}
	for _, o := range objects {
		if clients[o.GetKind()] == nil {
			clients[o.GetKind()] = plane.Resource(b, o.GetAPIVersion(), o.GetKind(), namespace)
		}
	}
	inParallel(b, len(objects), func(i int) error {
		client := clients[objects[i].GetKind()]
		stored, err := client.Create(b.Context(), objects[i], metav1.CreateOptions{})
		if status := objects[i].Object["status"]; err == nil && status != nil {
			stored.Object["status"] = status
			_, err = client.UpdateStatus(b.Context(), stored, metav1.UpdateOptions{})
		}
		return err
	})
}

func inParallel(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}

// peakMiB returns a process's highest resident size, or 0 where there is no /proc.
func peakMiB(b *testing.B, pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	m := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if m == nil {
		return 0
	}
	kib, err := strconv.ParseFloat(string(m[1]), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kib / 1024
}
