//go:build linux && jobs

package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/node"
)

func TestKubeRayJob(t *testing.T) {
	c := startCluster(t, "kuberay", map[string]node.Image{"rayproject/ray:2.54.0": rayImage(t)})
	jobs := c.Resource(t, "ray.io/v1", "RayJob", metav1.NamespaceDefault)

	c.Apply(t, testdata(t, "kuberay-job.yaml"))
	awaitStatus(t, jobs, "sum", "jobDeploymentStatus", "Running")
	c.killOperon(t)
	status := awaitStatus(t, jobs, "sum", "jobDeploymentStatus", "Complete")
	if status["jobStatus"] != "SUCCEEDED" || textAt(status, "rayJobInfo.endTime") == "" {
		t.Errorf("the status is %v, want that of a job that has succeeded", status)
	}

	// This is what a submitter does whose Pod is retried.
	submitter, err := c.Client.BatchV1().Jobs(metav1.NamespaceDefault).Get(t.Context(), "sum", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	container := submitter.Spec.Template.Spec.Containers[0]
	head := c.pod(t, "ray.io/node-type=head")
	head.Exec(slices.Concat(container.Command, container.Args)...)
	expectOutput(t, head.Exec("cat", "/tmp/runs"), "499500 small a \"$0\" `id`")

	// operon itself submits these, to the same cluster.
	c.Apply(t, strings.ReplaceAll(testdata(t, "kuberay-borrowers.yaml"), "CLUSTER", textAt(status, "rayClusterName")))
	awaitStatus(t, jobs, "endless", "jobDeploymentStatus", "Running")
	c.killOperon(t)
	status = awaitStatus(t, jobs, "broken", "jobDeploymentStatus", "Failed")
	if status["reason"] != "AppFailed" || !strings.Contains(textAt(status, "message"), "exit code 3") {
		t.Errorf("the status is %v, want AppFailed with Ray's message", status)
	}
	awaitStatus(t, jobs, "endless", "jobStatus", "RUNNING")
	if err := jobs.Delete(t.Context(), "endless", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	controlplane.Within(t, patience, "Ray to stop the job", func() error {
		if out := head.Exec("ray", "job", "status", "--address", "http://127.0.0.1:8265", "endless"); !strings.Contains(out, "was stopped") {
			return fmt.Errorf("it says %q", out)
		}
		return nil
	})
	expectOutput(t, c.pod(t, "ray.io/node-type=worker").Exec("cat", "/tmp/starts"), "started")
}

func TestKubeRaySidecar(t *testing.T) {
	c := startCluster(t, "kuberay", map[string]node.Image{"rayproject/ray:2.54.0": rayImage(t)})
	c.Apply(t, testdata(t, "kuberay-sidecar.yaml"))
	status := awaitStatus(t, c.Resource(t, "ray.io/v1", "RayJob", metav1.NamespaceDefault), "beside", "jobDeploymentStatus", "Complete")
	if status["jobStatus"] != "SUCCEEDED" {
		t.Errorf("the status is %v, want that of a job that has succeeded", status)
	}
	awaitClusterGone(t, c, textAt(status, "rayClusterName"))
}

func TestKubeRayService(t *testing.T) {
	images := map[string]node.Image{}
	for _, version := range []string{"1", "2"} {
		image := rayImage(t)
		image.Files["/app/shop.py"] = testdata(t, "shop.py")
		image.Env = append(image.Env, "PYTHONPATH=/app", "SHOP_VERSION="+version)
		images["example.com/shop:"+version] = image
	}
	c := startCluster(t, "kuberay", images)
	services := c.Resource(t, "ray.io/v1", "RayService", metav1.NamespaceDefault)

	manifest := testdata(t, "kuberay-service.yaml")
	c.Apply(t, manifest)
	first := textAt(awaitStatus(t, services, "shop", "serviceStatus", "Running"), "activeServiceStatus.rayClusterName")
	answers := keepAsking(t, c.node.Pod("customer"), "http://shop-serve-svc:8000/")

	manifest = strings.Replace(manifest, "shop:1", "shop:2", 1)
	c.Apply(t, manifest)
	awaitStatus(t, services, "shop", "pendingServiceStatus.rayClusterStatus.state", "ready")
	c.killOperon(t)
	awaitClusterGone(t, c, first)

	c.Apply(t, strings.Replace(manifest, "hello", "welcome", 1))
	controlplane.Within(t, patience, "the new config", func() error {
		if got := answers(); !slices.Contains(got, "welcome from 2") {
			return fmt.Errorf("the answers are %q", slices.Compact(got))
		}
		return nil
	})
	all := answers()
	t.Logf("%d requests were made", len(all))
	expectOutput(t, strings.Join(slices.Compact(all), "\n"), "hello from 1", "hello from 2", "welcome from 2")
}

// keepAsking requests a URL from a pod until the test ends. The function returns each answer, or error, so far.
func keepAsking(t *testing.T, from *node.Pod, url string) func() []string {
	t.Helper()
	var (
		mu      sync.Mutex
		answers []string
		asking  sync.WaitGroup
	)
	ask := func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		answer, err := from.Get(ctx, url)
		if err != nil {
			answer = err.Error()
		}
		mu.Lock()
		defer mu.Unlock()
		answers = append(answers, answer)
	}
	// The node may learn of a Service a moment after its endpoints are reported.
	controlplane.Eventually(t, "a first answer", func() error {
		_, err := from.Get(t.Context(), url)
		return err
	})
	asking.Go(func() { wait.UntilWithContext(t.Context(), ask, 50*time.Millisecond) })
	t.Cleanup(asking.Wait)
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(answers)
	}
}

// awaitStatus returns an object's status once it has a text at a dotted path.
func awaitStatus(t *testing.T, objects dynamic.ResourceInterface, name, path, want string) (status map[string]any) {
	t.Helper()
	controlplane.Within(t, patience, fmt.Sprintf("%s of %s to be %s", path, name, want), func() error {
		found, err := objects.Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if status, _ = found.Object["status"].(map[string]any); textAt(status, path) != want {
			return fmt.Errorf("the status is %v", status)
		}
		return nil
	})
	return status
}

func textAt(fields map[string]any, path string) string {
	text, _, _ := unstructured.NestedString(fields, strings.Split(path, ".")...)
	return text
}

// awaitClusterGone waits for the end of a RayCluster, and of its Pods.
func awaitClusterGone(t *testing.T, c cluster, name string) {
	t.Helper()
	clusters := c.Resource(t, "ray.io/v1", "RayCluster", metav1.NamespaceDefault)
	controlplane.Within(t, patience, "the cluster "+name+" to go", func() error {
		if _, err := clusters.Get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		if slices.ContainsFunc(c.node.Pods(), func(pod *node.Pod) bool { return strings.HasPrefix(pod.Name(), name) }) {
			return errors.New("a pod of it still runs")
		}
		return nil
	})
}
