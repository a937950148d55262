package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const gpuSharingPool = `
apiVersion: tensor-fusion.ai/v1
kind: GPUPool
metadata:
  name: general
  annotations: {tensor-fusion.ai/is-default-pool: "true"}
spec:
  qosConfig: {defaultQoS: low}
  componentConfig:
    client: {remoteModeImage: client, embeddedModeImage: embedded, operatorEndpoint: "http://connections"}
    worker:
      image: worker
      podTemplate: {template: {spec: {containers: [{name: worker}]}}}
`

// gpuSharingPod has much that a careless merge would drop or reorder: a repeated
// variable, two ports of one number, and lists that are not sorted.
const gpuSharingPod = `
metadata:
  generateName: app-
  labels:
    tensor-fusion.ai/enabled: "true"
    tensor-fusion.ai/port-name: dns
    example.com/a_b: c
  annotations:
    tensor-fusion.ai/inject-container: main
    tensor-fusion.ai/vram-limit: 1Gi
    example.com/text: "${not} $(evaluated) ~1"
spec:
  activeDeadlineSeconds: 2147483647
  automountServiceAccountToken: false
  tolerations: [{key: z, operator: Exists}, {key: a, operator: Exists}]
  securityContext: {runAsUser: 0}
  volumes: [{name: z, emptyDir: {}}, {name: a, emptyDir: {}}]
  initContainers: [{name: z-first, image: init}]
  containers:
    - {name: side, image: side, resources: {limits: {nvidia.com/gpu: 1}}}
    - name: main
      image: app
      args: ["", "$(Z)"]
      env: [{name: Z, value: "1"}, {name: EMPTY}, {name: Z, value: "$(Z)2"}]
      ports: [{containerPort: 53, protocol: UDP}, {name: dns, containerPort: 53}]
      volumeMounts: [{name: z, mountPath: /z}, {name: a, mountPath: /a}]
      resources: {limits: {cpu: 500m}}
`

// gpuSharing is a control plane of its own, since the bundle's webhook sees every namespace.
type gpuSharing struct {
	plane  *controlplane.Plane
	client kubernetes.Interface // not throttled
	user   string
}

// It runs alone, since fifty requests in line must all be answered within a webhook's timeout.
func TestGPUSharingAdmission(t *testing.T) {
	bundle := filepath.Join(controlplane.Root(t), "rules", "bundles", "gpu-sharing")
	crds, err := filepath.Glob(filepath.Join(bundle, "crd-*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	plane := controlplane.Start(t)
	plane.InstallCRDs(t, crds...)
	plane.Apply(t, gpuSharingPool)
	user := plane.User(t, "gpu-sharing", controlplane.Masters)
	instance := operon.Run(t, operon.Options{Kubeconfig: user.Kubeconfig, Rules: []string{bundle}})
	config := rest.CopyConfig(plane.Config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	g := gpuSharing{plane: plane, client: kubernetes.NewForConfigOrDie(config), user: user.Name}

	t.Run("a dry run writes nothing and holds no port", g.dryRunHasNoEffect)
	t.Run("a second call changes nothing", g.isIdempotent)
	t.Run("nothing of the pod is lost", g.losesNothing)
	t.Run("50 pods at once keep to a grey release", g.greyReleaseIsExact)
	t.Run("50 pods at once get the lowest 50 ports", g.hostPortsAreDistinct)
	t.Run("the webhook asks for labelled pods only", g.webhookIsNarrow)
	instance.Kill()
	t.Run("an outage stops only labelled pods outside the system namespaces", g.outageIsContained)
}

func (g gpuSharing) dryRunHasNoEffect(t *testing.T) {
	g.plane.Quiet(t, g.user, restTime)
	start := time.Now()
	pod := g.pod(t, g.plane.Namespace(t))
	pod.Labels["tensor-fusion.ai/host-port"] = "auto"
	for range 3 {
		if got := g.dryRun(t, pod).Annotations["tensor-fusion.ai/port-number"]; got != "42000" {
			t.Errorf("a dry run got port %q, want 42000", got)
		}
	}
	g.plane.Quiet(t, g.user, time.Second)
	if writes := g.plane.Requests(t, g.user).Since(start).Writes().Except("leases"); len(writes) > 0 {
		t.Errorf("dry runs caused writes:\n%s", writes)
	}
}

func (g gpuSharing) isIdempotent(t *testing.T) {
	for _, local := range []string{"true", "false"} {
		pod := g.pod(t, g.plane.Namespace(t))
		pod.Labels["tensor-fusion.ai/host-port"] = "auto"
		pod.Annotations["tensor-fusion.ai/is-local-gpu"] = local
		once := g.dryRun(t, pod)
		if !gpuConverted(once) {
			t.Fatalf("local=%s: the pod was not converted", local)
		}
		pod.Labels, pod.Annotations, pod.Spec = once.Labels, once.Annotations, once.Spec
		twice := g.dryRun(t, pod)
		// It tells one request from another.
		delete(once.Annotations, "operon.dev/admission")
		delete(twice.Annotations, "operon.dev/admission")
		if diff := cmp.Diff(
			[]any{once.Labels, once.Annotations, once.Spec},
			[]any{twice.Labels, twice.Annotations, twice.Spec},
		); diff != "" {
			t.Errorf("local=%s (-once +twice):\n%s", local, diff)
		}
	}
}

func (g gpuSharing) losesNothing(t *testing.T) {
	pod := g.pod(t, g.plane.Namespace(t))
	got := g.dryRun(t, pod)
	if !gpuConverted(got) {
		t.Fatal("the pod was not converted")
	}
	delete(pod.Labels, "tensor-fusion.ai/enabled")
	want := g.dryRun(t, pod)

	// Additions come last, so cutting each list to its old length must give the old pod.
	main, old := &got.Spec.Containers[1], want.Spec.Containers[1]
	main.Env, main.VolumeMounts = main.Env[:len(old.Env)], main.VolumeMounts[:len(old.VolumeMounts)]
	got.Spec.Volumes = got.Spec.Volumes[:len(want.Spec.Volumes)]
	got.Spec.InitContainers = got.Spec.InitContainers[:len(want.Spec.InitContainers)]
	if diff := cmp.Diff(want.Spec, got.Spec); diff != "" {
		t.Errorf("spec without the additions (-want +got):\n%s", diff)
	}
	for _, pair := range [][2]map[string]string{{want.Labels, got.Labels}, {want.Annotations, got.Annotations}} {
		for key, value := range pair[0] {
			if pair[1][key] != value {
				t.Errorf("%s = %q, want %q", key, pair[1][key], value)
			}
		}
	}
}

func (g gpuSharing) greyReleaseIsExact(t *testing.T) {
	pod := g.pod(t, g.plane.Namespace(t))
	owner := g.plane.ApplyIn(t, pod.Namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}")[0]
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
	pod.Annotations["tensor-fusion.ai/enabled-replicas"] = "20"
	converted := 0
	for _, created := range g.createAtOnce(t, pod, 50) {
		if gpuConverted(created) {
			converted++
		}
	}
	if converted != 20 {
		t.Fatalf("%d of 50 pods were converted, want 20", converted)
	}
	controlplane.Eventually(t, "one workload with a worker for each converted pod", func() error {
		list, err := g.plane.Resource(t, "tensor-fusion.ai/v1", "TensorFusionWorkload", pod.Namespace).
			List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		if len(list.Items) != 1 {
			return fmt.Errorf("there are %d workloads", len(list.Items))
		}
		if status, _ := list.Items[0].Object["status"].(map[string]any); status["workerCount"] != int64(20) {
			return fmt.Errorf("its status is %v", status)
		}
		return nil
	})
}

func (g gpuSharing) hostPortsAreDistinct(t *testing.T) {
	pod := g.pod(t, g.plane.Namespace(t))
	pod.Labels["tensor-fusion.ai/host-port"] = "auto"
	pod.Annotations["tensor-fusion.ai/workload"] = "elsewhere"
	var got, want []int
	for i, created := range g.createAtOnce(t, pod, 50) {
		port := int(created.Spec.Containers[1].Ports[1].HostPort)
		if noted := created.Annotations["tensor-fusion.ai/port-number"]; noted != strconv.Itoa(port) {
			t.Errorf("%s has host port %d, but its annotation says %q", created.Name, port, noted)
		}
		got, want = append(got, port), append(want, 42000+i)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("host ports = %v, want 42000 to 42049", got)
	}
}

func (g gpuSharing) webhookIsNarrow(t *testing.T) {
	list, err := g.client.AdmissionregistrationV1().MutatingWebhookConfigurations().List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var hooks []admissionv1.MutatingWebhook
	for _, configuration := range list.Items {
		hooks = append(hooks, configuration.Webhooks...)
	}
	hooks = slices.DeleteFunc(hooks, func(h admissionv1.MutatingWebhook) bool {
		return !slices.Contains(h.Rules[0].Resources, "pods")
	})
	if len(hooks) == 0 {
		t.Fatal("there is no webhook for pods")
	}
	for _, hook := range hooks {
		// The last entry is called only for pods that the first has annotated.
		followsFirst := slices.ContainsFunc(hook.MatchConditions, func(c admissionv1.MatchCondition) bool {
			return c.Name == "noted" && strings.Contains(c.Expression, "operon.dev/mutation")
		})
		selector := metav1.FormatLabelSelector(hook.ObjectSelector)
		if selector != "tensor-fusion.ai/enabled in (true)" && !followsFirst {
			t.Errorf("%s: object selector = %q", hook.Name, selector)
		}
		if len(hook.Rules) != 1 || !slices.Equal(hook.Rules[0].Resources, []string{"pods"}) ||
			!slices.Equal(hook.Rules[0].Operations, []admissionv1.OperationType{admissionv1.Create}) {
			t.Errorf("%s: rules = %+v, want the creation of pods only", hook.Name, hook.Rules)
		}
	}
}

func (g gpuSharing) outageIsContained(t *testing.T) {
	g.dryRun(t, g.pod(t, metav1.NamespaceSystem))
	g.dryRun(t, g.pod(t, controlplane.SystemNamespace))
	pod := g.pod(t, g.plane.Namespace(t))
	_, err := g.client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
	if err == nil || !strings.Contains(err.Error(), "calling webhook") {
		t.Errorf("a labelled pod got %v, want the webhook's failure", err)
	}
	delete(pod.Labels, "tensor-fusion.ai/enabled")
	g.dryRun(t, pod)
}

func (g gpuSharing) pod(t *testing.T, namespace string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte(gpuSharingPod), pod); err != nil {
		t.Fatal(err)
	}
	pod.Namespace = namespace
	return pod
}

func (g gpuSharing) dryRun(t *testing.T, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	admitted, err := g.client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, options)
	if err != nil {
		t.Fatal(err)
	}
	return admitted
}

func (g gpuSharing) createAtOnce(t *testing.T, pod *corev1.Pod, n int) []*corev1.Pod {
	t.Helper()
	created, errs := make([]*corev1.Pod, n), make([]error, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			// As a controller would, try again if a loaded machine made the webhook time out.
			errs[i] = retry.OnError(retry.DefaultRetry, apierrors.IsInternalError, func() (err error) {
				created[i], err = g.client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod.DeepCopy(), metav1.CreateOptions{})
				return err
			})
		})
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return created
}

func gpuConverted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == "inject-lib" })
}
