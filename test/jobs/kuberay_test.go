//go:build linux && jobs

package jobs

import (
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/node"
	"github.com/operon-dev/operon/test/internal/operon"
)

func TestKubeRay(t *testing.T) {
	image, _ := frameworkImage(t, "ray")
	image.Env = append(image.Env, "RAY_USAGE_STATS_ENABLED=0")
	rendered, err := operon.Exec(t, "render", "--rules", "rules/bundles/kuberay", "-f", "test/jobs/testdata/kuberay.yaml")
	if err != nil {
		t.Fatal(err)
	}
	objects := controlplane.Decode(t, rendered)
	submitter := submitterCommand(t, objects)

	n := node.New(t, map[string]node.Image{"rayproject/ray:2.54.0": image})
	n.Apply(objects...)
	var head *node.Pod
	for _, pod := range n.Pods() {
		pod.AwaitReady()
		if strings.HasPrefix(pod.Name(), "demo-head-") {
			head = pod
		}
	}
	if head == nil {
		t.Fatal("no head was rendered")
	}

	// The second run is that of a submitter whose Pod is retried.
	head.Exec(submitter...)
	head.Exec(submitter...)
	expectOutput(t, head.Exec("cat", "/tmp/runs"), "499500 small a \"$0\" `id`")
}

// submitterCommand returns what the Job among the objects runs.
func submitterCommand(t *testing.T, objects []*unstructured.Unstructured) []string {
	t.Helper()
	at := slices.IndexFunc(objects, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "Job" })
	if at < 0 {
		t.Fatal("no submitter was rendered")
	}
	var job batchv1.Job
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[at].Object, &job); err != nil {
		t.Fatal(err)
	}
	container := job.Spec.Template.Spec.Containers[0]
	return slices.Concat(container.Command, container.Args)
}
