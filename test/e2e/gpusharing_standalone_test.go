package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// sharingPod takes a name, and whether it is local. Two fit on a GPU.
const sharingPod = `
apiVersion: v1
kind: Pod
metadata:
  name: %s
  labels: {tensor-fusion.ai/enabled: "true"}
  annotations: {tensor-fusion.ai/is-local-gpu: "%t", tensor-fusion.ai/vram-request: 6Gi}
spec:
  serviceAccountName: app
  containers: [{name: main, image: app}]
`

// standalone is the bundle, with the rights that its manifests give it, beside a real scheduler, with two nodes of one GPU each.
type standalone struct {
	plane     *controlplane.Plane
	client    kubernetes.Interface
	instance  *operon.Instance
	namespace string
	serveAddr string
}

func TestGPUSharingStandsAlone(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t, controlplane.EnforceOwnerReferences)
	plane.StartScheduler(t)
	in := installOperon(t, plane, controlplane.SystemNamespace, "operon", "--rules", "builtin:gpu-sharing", "--set", "gpu-sharing.standalone=true")
	plane.Apply(t, gpuSharingPool)
	config := rest.CopyConfig(plane.Config)
	config.QPS = -1
	s := standalone{plane: plane, client: kubernetes.NewForConfigOrDie(config), namespace: plane.Namespace(t), serveAddr: controlplane.FreeAddr(t)}
	plane.ApplyIn(t, s.namespace, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}")
	s.addNode(t, "a")
	s.addNode(t, "b")
	s.instance = in.startPod(t, "--serve-addr="+s.serveAddr)

	s.clientLearnsItsWorker(t)
	s.noGPUIsGivenTwice(t)
	s.quotasAndClustersAreKept(t)
	awaitNoFailure(t, in, s.instance)
	in.checkNothingRefused(t)
}

func (s standalone) patch(t *testing.T, apiVersion, kind, namespace, name, patch string, subresource ...string) {
	t.Helper()
	_, err := s.plane.Resource(t, apiVersion, kind, namespace).Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	if err != nil {
		t.Fatal(err)
	}
}

func (s standalone) addNode(t *testing.T, name string) {
	s.plane.Apply(t, fmt.Sprintf(`
apiVersion: v1
kind: Node
metadata: {name: %[1]s}
---
apiVersion: tensor-fusion.ai/v1
kind: GPU
metadata:
  name: gpu-%[1]s
  labels: {tensor-fusion.ai/managed-by: %[1]s, tensor-fusion.ai/gpupool: general}
`, name))
	s.patch(t, "v1", "Node", "", name, `{"status": {"allocatable": {"cpu": "8", "memory": "8Gi", "pods": "50"}}}`, "status")
	s.patch(t, "v1", "Node", "", name, `{"spec": {"taints": null}}`)
	s.patch(t, "tensor-fusion.ai/v1", "GPU", "", "gpu-"+name, `{"status": {"phase": "Running", "capacity": {"tflops": "1", "vram": "16Gi"}}}`, "status")
}

// boundWorkers waits until that many workers are bound, each to the node of its GPU, and no other holds one.
func (s standalone) boundWorkers(t *testing.T, want int) (bound []corev1.Pod) {
	t.Helper()
	controlplane.Eventually(t, "the workers are bound", func() error {
		pods, err := s.client.CoreV1().Pods(s.namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "tensor-fusion.ai/component=worker"})
		if err != nil {
			return err
		}
		bound = nil
		holders := map[string]int{}
		for _, pod := range pods.Items {
			gpu := pod.Annotations["tensor-fusion.ai/gpu-ids"]
			if gpu == "" && pod.Spec.NodeName == "" {
				continue
			}
			holders[gpu]++
			if holders[gpu] > 2 {
				t.Fatalf("%s has been given %q, which was full", pod.Name, gpu)
			}
			if gpu != "gpu-"+pod.Spec.NodeName {
				return fmt.Errorf("%s has %q, and is on the node %q", pod.Name, gpu, pod.Spec.NodeName)
			}
			bound = append(bound, pod)
		}
		if len(bound) != want {
			return fmt.Errorf("%d are, want %d", len(bound), want)
		}
		return nil
	})
	return bound
}

func (s standalone) clientLearnsItsWorker(t *testing.T) {
	s.plane.ApplyIn(t, s.namespace, fmt.Sprintf(sharingPod, "client", false))
	worker := s.boundWorkers(t, 1)[0].Name
	path := "/api/connection?name=" + worker + "&namespace=" + s.namespace
	own := s.token(t, &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: "client"})

	replies := make(chan string, 1)
	go func() { replies <- s.get(path, own) }()
	select {
	case reply := <-replies:
		t.Fatalf("got %q before the worker ran", reply)
	case <-time.After(500 * time.Millisecond):
	}
	s.patch(t, "v1", "Pod", s.namespace, worker, `{"status": {"phase": "Running", "podIP": "192.0.2.7"}}`, "status")
	if reply := <-replies; !strings.HasPrefix(reply, "200 native+192.0.2.7+8000+"+worker) {
		t.Errorf("the client got %q", reply)
	}

	for _, c := range []struct{ who, path, token, want string }{
		{"no token", path, "", `401 {"error":"unauthorized"}`},
		{"an unknown token", path, "unknown", `401 {"error":"unauthorized"}`},
		{"the token of no pod", path, s.token(t, nil), `401 {"error":"unauthorized"}`},
		{"an unknown path", "/api/config", own, `404 {"error":"not found"}`},
	} {
		if got := s.get(c.path, c.token); got != c.want {
			t.Errorf("%s got %q, want %q", c.who, got, c.want)
		}
	}
}

func (s standalone) token(t *testing.T, of *authenticationv1.BoundObjectReference) string {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: of}}
	reply, err := s.client.CoreV1().ServiceAccounts(s.namespace).CreateToken(t.Context(), "app", request, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return reply.Status.Token
}

// get returns the status and the body of the reply, or the error.
func (s standalone) get(path, token string) string {
	request, err := http.NewRequest(http.MethodGet, "http://"+s.serveAddr+path, nil)
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func (s standalone) noGPUIsGivenTwice(t *testing.T) {
	s.patch(t, "v1", "Node", "", "a", `{"spec": {"unschedulable": true}}`)
	s.patch(t, "v1", "Node", "", "b", `{"spec": {"unschedulable": true}}`)
	for i := range 10 {
		s.plane.ApplyIn(t, s.namespace, fmt.Sprintf(sharingPod, fmt.Sprint("local-", i), true))
	}
	s.patch(t, "v1", "Node", "", "a", `{"spec": {"unschedulable": null}}`)
	s.patch(t, "v1", "Node", "", "b", `{"spec": {"unschedulable": null}}`)
	s.instance.Kill()
	s.instance.Restart(t)
	s.boundWorkers(t, 4)
	time.Sleep(time.Second)
	s.boundWorkers(t, 4)
}

func (s standalone) quotasAndClustersAreKept(t *testing.T) {
	s.plane.ApplyIn(t, s.namespace, `
{apiVersion: tensor-fusion.ai/v1, kind: GPUResourceQuota, metadata: {name: team}, spec: {total: {maxWorkers: 4}}}
---
{apiVersion: tensor-fusion.ai/v1, kind: TensorFusionCluster, metadata: {name: lab}, spec: {gpuPools: [{name: main, specTemplate: {}}]}}`)
	sighting{"tensor-fusion.ai/v1", "GPUResourceQuota", s.namespace, `"workers":4`}.await(t, s.plane)
	sighting{"tensor-fusion.ai/v1", "GPU", "", `"vram":"4Gi"`}.awaitCount(t, s.plane, 2)
	cluster := sighting{"tensor-fusion.ai/v1", "TensorFusionCluster", "", `"readyGPUPools":["lab-main"]`}
	cluster.await(t, s.plane)
	if err := s.plane.Resource(t, cluster.apiVersion, cluster.kind, "").Delete(t.Context(), "lab", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	sighting{cluster.apiVersion, cluster.kind, "", ""}.awaitCount(t, s.plane, 0)
}
