package bench

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
)

const (
	benchNode = `{apiVersion: v1, kind: Node, metadata: {name: node-%d}, status: {allocatable: {pods: "250"}}}`
	benchGPU  = `{apiVersion: tensor-fusion.ai/v1, kind: GPU,
  metadata: {name: gpu-%[1]d-%[2]d, labels: {tensor-fusion.ai/managed-by: node-%[1]d, tensor-fusion.ai/gpupool: p}},
  status: {phase: Running, capacity: {tflops: "100", vram: 16Gi}, available: {tflops: "100", vram: 16Gi}}}`
	benchHolder = `{apiVersion: v1, kind: Pod,
  metadata: {name: holder-%[1]d-%[2]d, labels: {tensor-fusion.ai/component: worker}, finalizers: [tensor-fusion.ai/finalizer],
    annotations: {tensor-fusion.ai/gpu-ids: gpu-%[1]d-%[2]d, tensor-fusion.ai/vram-request: 1Gi}},
  spec: {nodeName: node-%[1]d, containers: [{name: main, image: app}]}}`
	benchWorker = `{apiVersion: v1, kind: Pod,
  metadata: {name: worker-%d, labels: {tensor-fusion.ai/component: worker}, annotations: {tensor-fusion.ai/gpupool: p, tensor-fusion.ai/vram-request: 1Gi}},
  spec: {schedulingGates: [{name: tensor-fusion.ai/gpu}], containers: [{name: main, image: app}]}}`
)

// BenchmarkGPUSharingDecision times one worker from its creation until it has a GPU and all has settled, on nodes of 8 GPUs.
func BenchmarkGPUSharingDecision(b *testing.B) {
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprint("idle-", nodes), func(b *testing.B) { allocateIn(b, gpuFleet(b, nodes, false)) })
		b.Run(fmt.Sprint("busy-", nodes), func(b *testing.B) { allocateIn(b, gpuFleet(b, nodes, true)) })
	}
}

func allocateIn(b *testing.B, sim *engine.Simulation) {
	workers := 0
	for b.Loop() {
		workers++
		createIn(b, sim, fmt.Sprintf(benchWorker, workers))
		if err := sim.Settle(); err != nil {
			b.Fatal(err)
		}
	}
	for _, o := range sim.Cluster("").Objects() {
		if o.GetKind() == "Pod" && o.GetAnnotations()["tensor-fusion.ai/gpu-ids"] == "" {
			b.Fatalf("%s has no GPU", o.GetName())
		}
	}
}

// gpuFleet returns a running simulation. In a busy one, every GPU has a holder.
func gpuFleet(b *testing.B, nodes int, busy bool) *engine.Simulation {
	bundle := loadGPUSharing(b, "standalone=true")
	sim := engine.NewSimulation(engine.SimulationOptions{})
	b.Cleanup(sim.Close)
	if err := sim.Define(bundle); err != nil {
		b.Fatal(err)
	}
	for node := range nodes {
		createIn(b, sim, fmt.Sprintf(benchNode, node))
		for gpu := range 8 {
			createIn(b, sim, fmt.Sprintf(benchGPU, node, gpu))
			if busy {
				createIn(b, sim, fmt.Sprintf(benchHolder, node, gpu))
			}
		}
	}
	if err := sim.Load(bundle); err != nil {
		b.Fatal(err)
	}
	return sim
}

func createIn(b *testing.B, sim *engine.Simulation, text string) {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), o); err != nil {
		b.Fatal(err)
	}
	if _, _, err := sim.Cluster("").Apply(o, engine.ApplyOptions{}); err != nil {
		b.Fatal(err)
	}
}
