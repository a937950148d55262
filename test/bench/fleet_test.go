package bench

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

var (
	scale      = flag.Float64("fleet.scale", 1, "multiplies the number of parents in BenchmarkFleet and BenchmarkRehearsal")
	bystanders = flag.Int("fleet.bystanders", 0, "ConfigMaps of 50 KiB, which no rule selects, to put into BenchmarkFleet's cluster")
)

// fleetUser is operon's user, whose requests are counted.
const fleetUser = "operon"

// BenchmarkFleet takes many parents through their life on a real API server. It compares
// operon with the floor: a client that writes the same objects and decides nothing.
func BenchmarkFleet(b *testing.B) {
	for _, w := range []workload{webApp, ray, kubeRay} {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				startFleet(b, w).measure()
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

type fleet struct {
	b         *testing.B
	work      workload
	plane     *controlplane.Plane
	operon    *operon.Instance
	namespace string
	parents   []*unstructured.Unstructured
}

func startFleet(b *testing.B, w workload) *fleet {
	plane, rules := w.start(b)
	inParallel(b, *bystanders, func(i int) error {
		_, err := plane.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(b.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("bystander-", i)}, Data: map[string]string{"filler": strings.Repeat("x", 50<<10)},
		}, metav1.CreateOptions{})
		return err
	})
	f := &fleet{b: b, work: w, plane: plane, namespace: plane.Namespace(b)}
	f.parents = w.fleet(b, int(float64(w.parents)**scale), f.namespace)
	f.operon = operon.Run(b, operon.Options{Kubeconfig: plane.User(b, fleetUser, controlplane.Masters).Kubeconfig, Rules: []string{rules}})
	f.awaitSilence()
	return f
}

func (f *fleet) measure() {
	b := f.b
	size := float64(len(f.parents))
	created := f.phase(func() { create(b, f.plane, f.namespace, f.parents) })
	if created.writes < float64(f.work.writes)*size {
		b.Fatalf("%v writes for %v parents, want at least %d for each", created.writes, size, f.work.writes)
	}
	b.ReportMetric(1000*created.seconds/size, "ms/create")
	b.ReportMetric(1000*created.cpu/size, "cpu-ms/create")
	b.ReportMetric(created.writes/size, "writes/create")
	b.ReportMetric(created.reads/size, "reads/create")

	updated := f.phase(f.updateAll)
	b.ReportMetric(updated.writes/size, "writes/update")
	b.ReportMetric(updated.reads/size, "reads/update")
	b.ReportMetric(f.repairTime().Seconds()*1000, "ms/repair")
	b.ReportMetric(peakMiB(b, f.operon.PID()), "peak-MiB")

	f.awaitSilence()
	f.operon.Stop(b)
	f.delete(f.podOwners()[0])
	b.ReportMetric(f.phase(func() { f.operon.Restart(b) }).writes, "writes/restart")
	b.ReportMetric(peakMiB(b, f.operon.PID()), "restart-MiB")
	f.operon.Stop(b)

	parentKind := f.parents[0].GetAPIVersion() + " " + f.parents[0].GetKind()
	floor := writeFloor(b, f.plane, parentKind, f.work.children, f.namespace)
	b.ReportMetric(created.seconds/floor.seconds, "time/floor")
	b.ReportMetric(created.cpu/floor.seconds, "cpu/floor")
	// These two are what the ratios above would be if deciding cost nothing.
	b.ReportMetric((created.serverCPU+floor.cpu)/float64(runtime.NumCPU())/floor.seconds, "least-time/floor")
	b.ReportMetric(floor.cpu/floor.seconds, "least-cpu/floor")
}

// costs are those of a phase, until operon's last write.
type costs struct {
	seconds, writes, reads float64
	// cpu is operon's, and serverCPU that of etcd and the API server, in seconds.
	cpu, serverCPU float64
}

func (f *fleet) phase(act func()) costs {
	b := f.b
	began := time.Now()
	pid := f.operon.PID()
	serverCPU := cpuSeconds(b, f.plane.ServerPIDs()...)
	var cpu float64
	if f.operon.Ready() == nil {
		cpu = cpuSeconds(b, pid)
	}
	act()
	f.awaitSilence()
	spent := costs{cpu: cpuSeconds(b, f.operon.PID()) - cpu, serverCPU: cpuSeconds(b, f.plane.ServerPIDs()...) - serverCPU}
	requests := f.plane.Requests(b, fleetUser).Since(began).Except("leases")
	writes := requests.Writes()
	if len(writes) == 0 {
		b.Fatal("operon has written nothing")
	}
	spent.seconds = writes[len(writes)-1].Time.Sub(began).Seconds()
	spent.writes = float64(len(writes))
	spent.reads = float64(len(requests.Reads()))
	return spent
}

// awaitSilence waits until operon has had no pass for a while. It asks seldom, as asking costs operon CPU.
func (f *fleet) awaitSilence() {
	for before := -1.0; ; {
		time.Sleep(2 * time.Second)
		passes := f.operon.Metric(f.b, "operon_passes_total")
		if passes == before {
			return
		}
		before = passes
	}
}

func (f *fleet) client(o *unstructured.Unstructured) dynamic.ResourceInterface {
	return f.plane.Resource(f.b, o.GetAPIVersion(), o.GetKind(), f.namespace)
}

func (f *fleet) updateAll() {
	client := f.client(f.parents[0])
	inParallel(f.b, len(f.parents), func(i int) error {
		_, err := client.Patch(f.b.Context(), f.parents[i].GetName(), types.MergePatchType, []byte(f.work.update), metav1.PatchOptions{})
		return err
	})
}

// podOwners returns the children that are pods, or have a pod template.
func (f *fleet) podOwners() []unstructured.Unstructured {
	return list(f.b, f.plane, f.work.children[len(f.work.children)-1], f.namespace)
}

func (f *fleet) delete(child unstructured.Unstructured) {
	if err := f.client(&child).Delete(f.b.Context(), child.GetName(), metav1.DeleteOptions{}); err != nil {
		f.b.Fatal(err)
	}
}

// repairTime deletes some children, one at a time, and returns the median time until there is a new one.
func (f *fleet) repairTime() time.Duration {
	const samples = 21
	children := f.podOwners()
	client := f.client(&children[0])
	newest, err := client.List(f.b.Context(), metav1.ListOptions{Limit: 1})
	if err != nil {
		f.b.Fatal(err)
	}
	events, err := client.Watch(f.b.Context(), metav1.ListOptions{ResourceVersion: newest.GetResourceVersion()})
	if err != nil {
		f.b.Fatal(err)
	}
	defer events.Stop()
	var times []time.Duration
	for i := range samples {
		began := time.Now()
		f.delete(children[i*len(children)/samples])
		for event := range events.ResultChan() {
			if event.Type == watch.Added {
				break
			}
		}
		times = append(times, time.Since(began))
		time.Sleep(200 * time.Millisecond)
	}
	slices.Sort(times)
	return times[samples/2]
}
