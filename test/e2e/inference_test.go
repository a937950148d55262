package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
)

const (
	dynamoAlpha = "nvidia.com/v1alpha1"
	dynamoBeta  = "nvidia.com/v1beta1"
	graphKind   = "DynamoGraphDeployment"
	graphCRD    = "dynamographdeployments.nvidia.com"
)

func TestInference(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t)
	followInferencePage(t, plane)
	t.Run("managers share a graph across its versions", func(t *testing.T) { shareGraphAcrossVersions(t, plane) })
	t.Run("the CRD is pointed back at operon", func(t *testing.T) { redirectConversion(t, plane) })
	t.Run("a takeover changes no pod template", func(t *testing.T) { takeOverComponent(t, plane) })
	t.Run("a failed engine's peers go at once", func(t *testing.T) { failEngine(t, plane) })
}

// followInferencePage runs the page's commands from the root of the checkout, and leaves its operon running.
func followInferencePage(t *testing.T, plane *controlplane.Plane) {
	root := controlplane.Root(t)
	shell := manual.NewShell(t, root)
	shell.Connect(t, plane)
	for _, block := range manual.Read(t, filepath.Join(root, "docs/bundles/inference.md")).Blocks {
		shell.Follow(t, block)
	}
	controlplane.Eventually(t, "the workers of the v1beta1 sample", func() error {
		found, err := plane.Client.AppsV1().Deployments("llm").List(t.Context(), metav1.ListOptions{
			LabelSelector: "nvidia.com/dynamo-graph-deployment-name=assistant,nvidia.com/dynamo-component=Decode",
		})
		if err == nil && (len(found.Items) != 1 || found.Items[0].Spec.Template.Spec.Containers[0].VolumeMounts[0].SubPath != "tuning.yaml") {
			err = fmt.Errorf("found %d, want one whose first mount has the subPath from the note", len(found.Items))
		}
		return err
	})
}

// To find what an apply removes, the server converts parts of the object to each manager's version.
func shareGraphAcrossVersions(t *testing.T, plane *controlplane.Plane) {
	apply := func(apiVersion, manager, spec string) *unstructured.Unstructured {
		t.Helper()
		text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: shared}, spec: %s}", apiVersion, graphKind, spec)
		stored, err := plane.Resource(t, apiVersion, graphKind, "llm").
			Apply(t.Context(), "shared", controlplane.Decode(t, text)[0], metav1.ApplyOptions{FieldManager: manager, Force: true})
		if err != nil {
			t.Fatalf("%s applies %s: %v", manager, spec, err)
		}
		return stored
	}
	const component = `{components: [{name: W, type: decode, %s podTemplate: {spec: {containers: [{name: main, image: engine}]}}}]}`
	apply(dynamoBeta, "gitops", fmt.Sprintf(component, "compilationCache: {pvcName: kernels, mountPath: /k}, sharedMemorySize: 1Gi,"))
	apply(dynamoAlpha, "planner", "{services: {W: {replicas: 3}}}")
	stored := apply(dynamoBeta, "gitops", fmt.Sprintf(component, ""))

	got := fmt.Sprint(stored.Object["spec"])
	want := "map[components:[map[name:W podTemplate:map[spec:map[containers:[map[image:engine name:main]]]] replicas:3 type:decode]]]"
	if got != want {
		t.Errorf("the spec is\n%s\nwant\n%s", got, want)
	}
}

func redirectConversion(t *testing.T, plane *controlplane.Plane) {
	definitions := plane.Resource(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "")
	elsewhere := "https://" + controlplane.FreeAddr(t) + "/convert"
	patch := fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"url": %q, "caBundle": null}}}}}`, elsewhere)
	if _, err := definitions.Patch(t.Context(), graphCRD, types.MergePatchType, []byte(patch), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	controlplane.Eventually(t, "v1beta1 to work again", func() error {
		crd, err := definitions.Get(t.Context(), graphCRD, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if url, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "webhook", "clientConfig", "url"); url == elsewhere {
			return errors.New("the CRD still names the other webhook")
		}
		_, err = plane.Resource(t, dynamoBeta, graphKind, "llm").List(t.Context(), metav1.ListOptions{})
		return err
	})
}

// A real server fills a template with defaults, which the kept one must bring back exactly.
func takeOverComponent(t *testing.T, plane *controlplane.Plane) {
	namespace := plane.Namespace(t)
	// While the Lease is live, the namespace is the former operator's.
	plane.ApplyIn(t, namespace, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: dynamo-operator-namespace-scope},
  spec: {renewTime: "2100-01-01T00:00:00.000000Z", leaseDurationSeconds: 30}}`)
	// Only under the Lease does admission let this in, so it shows that operon has seen the Lease.
	controlplane.Eventually(t, "operon to leave the namespace", func() error {
		_, err := plane.TryApply(t, namespace, "{apiVersion: "+dynamoAlpha+", kind: DynamoModel, metadata: {name: m}, spec: {modelName: '', baseModelName: ''}}")
		return err
	})
	component := plane.ApplyIn(t, namespace, "{apiVersion: "+dynamoBeta+", kind: DynamoComponentDeployment, metadata: {name: c}, spec: {type: frontend}}")[0]
	before := plane.ApplyIn(t, namespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: c
  annotations: {nvidia.com/last-applied-hash: 5d41}
  ownerReferences: [{apiVersion: %s, kind: DynamoComponentDeployment, name: c, uid: %s, controller: true}]
spec:
  selector: {matchLabels: {nvidia.com/selector: c}}
  template:
    metadata: {labels: {nvidia.com/selector: c}}
    spec:
      containers: [{name: main, image: as-it-was, env: [{name: Z, value: "1"}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]
      volumes: [{name: scratch, emptyDir: {}}]`, dynamoBeta, component.GetUID()))[0]
	if err := plane.Client.CoordinationV1().Leases(namespace).Delete(t.Context(), "dynamo-operator-namespace-scope", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}

	var after *unstructured.Unstructured
	controlplane.Eventually(t, "the Deployment to be adopted", func() (err error) {
		after, err = plane.Resource(t, "apps/v1", "Deployment", namespace).Get(t.Context(), "c", metav1.GetOptions{})
		if err == nil && after.GetAnnotations()["inference.operon.dev/kept-template"] == "" {
			err = errors.New("it has no record")
		}
		return err
	})
	was, _, _ := unstructured.NestedMap(before.Object, "spec", "template")
	is, _, _ := unstructured.NestedMap(after.Object, "spec", "template")
	if fmt.Sprint(is) != fmt.Sprint(was) {
		t.Errorf("the template is\n%v\nwant\n%v", is, was)
	}
}

// With no kubelet, a pod on a node goes only if it is deleted with no grace period.
func failEngine(t *testing.T, plane *controlplane.Plane) {
	plane.InstallCRDs(t, filepath.Join(controlplane.Root(t), "test/golden/inference/apis/grove.yaml"))
	namespace := plane.Namespace(t)
	pods := plane.Client.CoreV1().Pods(namespace)
	for _, name := range []string{"leader", "follower", "leaving"} {
		plane.ApplyIn(t, namespace, `
apiVersion: v1
kind: Pod
metadata:
  name: `+name+`
  labels: {nvidia.com/dynamo-failover-engine-group-member: "true", grove.io/podcliquescalinggroup: g,
           grove.io/podcliquescalinggroup-replica-index: "0", grove.io/podclique-pod-index: "0"}
spec: {nodeName: absent, containers: [{name: main, image: engine}]}`)
	}
	if err := pods.Delete(t.Context(), "leaving", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	failed := []byte(`{"status": {"phase": "Failed"}}`)
	if _, err := pods.Patch(t.Context(), "leader", types.MergePatchType, failed, metav1.PatchOptions{}, "status"); err != nil {
		t.Fatal(err)
	}
	controlplane.Eventually(t, "the group to go", func() error {
		left, err := pods.List(t.Context(), metav1.ListOptions{})
		if err == nil && len(left.Items) > 0 {
			err = fmt.Errorf("%s is still there", left.Items[0].Name)
		}
		return err
	})
}
