package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// tryInstaller runs kubectl or helm in the project's root, with none of the user's settings.
func tryInstaller(t *testing.T, kubeconfig, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), controlplane.Program(t, program), args...)
	cmd.Dir = controlplane.Root(t)
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w\n%s", program, args, err, &stderr)
	}
	return string(out), nil
}

func runInstaller(t *testing.T, kubeconfig, program string, args ...string) string {
	t.Helper()
	out, err := tryInstaller(t, kubeconfig, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestInstallExamplesRun(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t)
	home := controlplane.SystemNamespace

	t.Run("kustomize base with an overlay", func(t *testing.T) {
		overlay := t.TempDir()
		base, err := filepath.Rel(overlay, filepath.Join(controlplane.Root(t), "examples/install/kustomize"))
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{
			"kustomization.yaml": "resources: [" + base + ", webapp.yaml]\nimages: [{name: operon, newName: example.com/operon, newTag: v1}]\n",
			"webapp.yaml":        printManifests(t, "--rules", "examples/webapp", "--slot", "1"),
		} {
			if err := os.WriteFile(filepath.Join(overlay, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		runInstaller(t, plane.Kubeconfig, "kubectl", "apply", "--server-side", "-k", overlay)
		awaitServed(t, plane, "examples.operon.dev/v1")
		in := findInstallation(t, plane, home, "operon")
		if got := in.pod.Containers[0].Image; got != "example.com/operon:v1" {
			t.Errorf("the image is %s", got)
		}

		// The namespace enforces the restricted profile.
		pods := plane.Client.CoreV1().Pods(home)
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "operon"}, Spec: *in.pod.DeepCopy()}
		if _, err := pods.Create(t.Context(), pod, dryRun); err != nil {
			t.Errorf("the pod is refused: %v", err)
		}
		pod.Spec.SecurityContext = nil
		if _, err := pods.Create(t.Context(), pod, dryRun); err == nil || !strings.Contains(err.Error(), "PodSecurity") {
			t.Errorf("a pod with no security context got %v, want a refusal", err)
		}

		in.startPod(t)
		plane.Apply(t, "{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: shop}, spec: {image: example.com/shop:1}}")
		sighting{"apps/v1", "Deployment", "default", "example.com/shop:1"}.await(t, plane)
		in.checkNothingRefused(t)
	})

	t.Run("chart with its default bundles", func(t *testing.T) {
		plane.Apply(t, printManifests(t, "--rules", "builtin:inventory", "--only", "crds"))
		notes := runInstaller(t, plane.Kubeconfig, "helm", "install", "all", installChart, "--namespace", home)
		if !strings.Contains(notes, "collectionpolicies.") || strings.Contains(notes, "rayclusters.") {
			t.Errorf("the notes should name the CRD that was there, and no other:\n%s", notes)
		}
		awaitServed(t, plane, "distributed-compute.dominodatalab.com/v1alpha1")
		in := findInstallation(t, plane, home, "all")
		pod := in.startPod(t)
		if got, want := pod.Metric(t, "operon_bundle_info"), len(chartBundles); int(got) != want {
			t.Errorf("%v bundles run, want %d", got, want)
		}
		sample, err := os.ReadFile(projectFiles(t, "examples/samples/distributed-compute/ray.yaml")[0])
		if err != nil {
			t.Fatal(err)
		}
		parent := plane.Apply(t, string(sample))[0]
		sighting{"apps/v1", "StatefulSet", "default", "-ray-worker"}.await(t, plane)
		awaitNoFailure(t, in, pod)
		in.checkNothingRefused(t)

		pod.Stop(t)
		runInstaller(t, plane.Kubeconfig, "helm", "uninstall", "all", "--namespace", home)
		in.release(t, "--all")
		kept, err := plane.Resource(t, parent.GetAPIVersion(), parent.GetKind(), "default").Get(t.Context(), parent.GetName(), metav1.GetOptions{})
		if err != nil || len(kept.GetFinalizers()) > 0 || kept.GetDeletionTimestamp() != nil {
			t.Errorf("after the uninstall the sample is %v, %v; want it in place, with no finalizer", kept, err)
		}
		sighting{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", ""}.awaitCount(t, plane, 0)
		sighting{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", ""}.awaitCount(t, plane, 0)
	})
}

func awaitServed(t *testing.T, plane *controlplane.Plane, apiVersion string) {
	t.Helper()
	controlplane.Eventually(t, apiVersion+" to be served", func() error {
		_, err := plane.Client.Discovery().ServerResourcesForGroupVersion(apiVersion)
		return err
	})
}
