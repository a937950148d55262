package bench

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/test/internal/controlplane"
)

func BenchmarkLoad(b *testing.B) {
	for _, builtin := range rules.Builtin() {
		b.Run(strings.TrimPrefix(builtin, "builtin:"), func(b *testing.B) {
			folder := rules.Read(builtin)[0]
			b.ReportAllocs()
			for b.Loop() {
				if _, err := folder.Load(rules.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// rig is a workload on the simulator, whose own time is part of each figure.
type rig struct {
	*testing.B
	*engine.Simulation
}

func newRig(b *testing.B, w workload) rig {
	b.Helper()
	bundle, err := rules.Read(path.Join("../..", w.rules))[0].Load(rules.Options{})
	if err != nil {
		b.Fatal(err)
	}
	r := rig{b, engine.NewSimulation(engine.SimulationOptions{})}
	b.Cleanup(r.Close)
	if err := r.Load(bundle); err != nil {
		b.Fatal(err)
	}
	return r
}

// change applies an object, and returns the number of writes that operon answers with.
func (r rig) change(obj *unstructured.Unstructured) int {
	r.Writes()
	if _, _, err := r.Cluster("").Apply(obj, engine.ApplyOptions{}); err != nil {
		r.Fatal(err)
	}
	if err := r.Settle(); err != nil {
		r.Fatal(err)
	}
	return len(r.Writes())
}

// BenchmarkCreate makes a parent, and runs passes until it has its children.
func BenchmarkCreate(b *testing.B) {
	for _, w := range []workload{webApp, ray} {
		b.Run(w.name, func(b *testing.B) {
			r := newRig(b, w)
			for n := 0; b.Loop(); n++ {
				if writes := r.change(w.parent(b, n, "default")); writes != w.writes {
					b.Fatalf("%d writes, want %d", writes, w.writes)
				}
			}
		})
	}
}

// BenchmarkNoOp edits a parent in a way that changes no child, so every template is evaluated and nothing is written.
func BenchmarkNoOp(b *testing.B) {
	for _, w := range []workload{webApp, ray} {
		b.Run(w.name, func(b *testing.B) {
			r, parent := newRig(b, w), w.parent(b, 0, "default")
			r.change(parent)
			for n := 0; b.Loop(); n++ {
				parent.SetAnnotations(map[string]string{"touched": fmt.Sprint(n)})
				if writes := r.change(parent); writes != 0 {
					b.Fatalf("%d writes, want none", writes)
				}
			}
		})
	}
}

// BenchmarkOnePodChanges shows that the cost of an event does not grow with the number of cached objects.
func BenchmarkOnePodChanges(b *testing.B) {
	pod := func(cluster int) *unstructured.Unstructured {
		return controlplane.Decode(b, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: pod-%d, namespace: default, labels: {
			app.kubernetes.io/name: ray, app.kubernetes.io/instance: ray-%[1]d, app.kubernetes.io/component: head,
			app.kubernetes.io/version: 2.40.0, app.kubernetes.io/managed-by: distributed-compute-operator}}}`, cluster))[0]
	}
	for _, count := range []int{500, 50_000} {
		b.Run(fmt.Sprint("among-", count), func(b *testing.B) {
			r, pods := newRig(b, ray), make([]*unstructured.Unstructured, count)
			for i := range pods {
				pods[i] = pod(i)
			}
			if err := r.Cluster("").Restore(pods...); err != nil {
				b.Fatal(err)
			}
			r.change(ray.parent(b, 0, "default"))
			head := pod(0)
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				head.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": []string{"True", "False"}[n%2]}}}
				if writes := r.change(head); writes != 1 {
					b.Fatalf("%d writes, want the status", writes)
				}
			}
		})
	}
}
