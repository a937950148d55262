package bench

import (
	"os"
	"strconv"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/test/internal/controlplane"
)

// BenchmarkGPUSharingWebhook times the handler for one pod, from the JSON of
// the request to the JSON patch. No case reads from the API server.
func BenchmarkGPUSharingWebhook(b *testing.B) {
	for _, c := range []struct{ name, metadata, patchHas string }{
		{"remote", `{generateName: app-, labels: {tensor-fusion.ai/enabled: "true"}, annotations: {
			tensor-fusion.ai/tflops-request: "10", tensor-fusion.ai/tflops-limit: "20",
			tensor-fusion.ai/vram-request: 4Gi, tensor-fusion.ai/vram-limit: 8Gi}}`, "TENSOR_FUSION_CONNECTION_NAME"},
		{"local", `{generateName: app-, labels: {tensor-fusion.ai/enabled: "true"}, annotations: {
			tensor-fusion.ai/is-local-gpu: "true", tensor-fusion.ai/disable-features: gpu-opt,
			tensor-fusion.ai/tflops-limit: "20", tensor-fusion.ai/vram-limit: 8Gi}}`, "HYPERVISOR_PORT"},
		{"native", `{generateName: app-}`, "tensor-fusion-scheduler"},
	} {
		b.Run(c.name, func(b *testing.B) {
			sim := gpuSharingSimulation(b, c.name == "native")
			request := gpuPodRequest(b, c.metadata)
			var response *admissionv1.AdmissionResponse
			b.ReportAllocs()
			for b.Loop() {
				response = sim.Review(b.Context(), request, true)
			}
			if !response.Allowed || !strings.Contains(string(response.Patch), c.patchHas) {
				b.Fatalf("want a patch with %s, got %s %v", c.patchHas, response.Patch, response.Result)
			}
		})
	}
}

// loadGPUSharing loads the bundle with one parameter set, as in "standalone=true".
func loadGPUSharing(b *testing.B, setting string) *rules.Bundle {
	b.Helper()
	var options rules.Options
	if err := options.Params.Set("gpu-sharing." + setting); err != nil {
		b.Fatal(err)
	}
	bundle, err := rules.Read("../../rules/bundles/gpu-sharing")[0].Load(options)
	if err != nil {
		b.Fatal(err)
	}
	return bundle
}

func gpuSharingSimulation(b *testing.B, migrating bool) *engine.Simulation {
	b.Helper()
	bundle := loadGPUSharing(b, "progressiveMigration="+strconv.FormatBool(migrating))
	sim := engine.NewSimulation(engine.SimulationOptions{})
	b.Cleanup(sim.Close)
	if err := sim.Load(bundle); err != nil {
		b.Fatal(err)
	}
	pool, err := os.ReadFile("../../examples/samples/gpu-sharing/1-pool.yaml")
	if err != nil {
		b.Fatal(err)
	}
	if _, _, err := sim.Cluster("").Apply(controlplane.Decode(b, string(pool))[0], engine.ApplyOptions{}); err != nil {
		b.Fatal(err)
	}
	if err := sim.Settle(); err != nil {
		b.Fatal(err)
	}
	return sim
}

func gpuPodRequest(b *testing.B, metadata string) *admissionv1.AdmissionRequest {
	b.Helper()
	pod, err := yaml.YAMLToJSON([]byte(`{apiVersion: v1, kind: Pod, metadata: ` + metadata + `, spec: {
		volumes: [{name: cache, emptyDir: {}}],
		containers: [{
			name: main, image: "example.com/app:1", args: [--serve],
			env: [{name: MODEL, value: small}, {name: BATCH, value: "16"}],
			ports: [{name: http, containerPort: 8080, protocol: TCP}],
			volumeMounts: [{name: cache, mountPath: /cache}],
			resources: {requests: {cpu: "1", nvidia.com/gpu: "1"}, limits: {memory: 2Gi, nvidia.com/gpu: "1"}}}]}}`))
	if err != nil {
		b.Fatal(err)
	}
	return &admissionv1.AdmissionRequest{
		Kind:      metav1.GroupVersionKind{Version: "v1", Kind: "Pod"},
		Resource:  metav1.GroupVersionResource{Version: "v1", Resource: "pods"},
		Operation: admissionv1.Create,
		Namespace: "default",
		Object:    runtime.RawExtension{Raw: pod},
	}
}
