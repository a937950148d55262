package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// workload is a bundle, and a fleet of its parents.
type workload struct {
	name, rules, crd string
	// text is a parent, with a %d for its number. update is a merge patch that reaches its pods.
	text, update string
	parents      int
	// children are their kinds. Those of the last have the pods.
	children []string
	// writes is what one new parent costs at least.
	writes int
}

const rayContainer = `{containers: [{name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {cpu: "1", memory: 2Gi}}}]}`

var (
	webApp = workload{
		name: "webapp", rules: "examples/webapp", crd: "crd.yaml", parents: 500, writes: 5,
		text:     `{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: app-%d}, spec: {image: "nginx:1.27", replicas: 2}}`,
		update:   `{"spec": {"image": "nginx:1.29"}}`,
		children: []string{"v1 ConfigMap", "v1 ServiceAccount", "v1 Service", "apps/v1 Deployment"},
	}
	ray = workload{
		name: "ray", rules: "rules/bundles/distributed-compute", crd: "crd-ray.yaml", parents: 200, writes: 13,
		text: `{apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: RayCluster, metadata: {name: ray-%d},
			spec: {image: {repository: rayproject/ray, tag: 2.40.0}, worker: {resources: {requests: {cpu: "1", memory: 1Gi}}}}}`,
		update:   `{"spec": {"envVars": [{"name": "LEVEL", "value": "debug"}]}}`,
		children: []string{"v1 ServiceAccount", "v1 Service", "networking.k8s.io/v1 NetworkPolicy", "apps/v1 StatefulSet"},
	}
	kubeRay = workload{
		name: "kuberay", rules: "rules/bundles/kuberay", crd: "crd-cluster.yaml", parents: 200, writes: 6,
		text: `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: ray-%d}, spec: {rayVersion: 2.54.0, upgradeStrategy: {type: Recreate},
			headGroupSpec: {template: {spec: ` + rayContainer + `}},
			workerGroupSpecs: [{groupName: workers, replicas: 3, maxReplicas: 8, template: {spec: ` + rayContainer + `}}]}}`,
		update:   `{"spec": {"headGroupSpec": {"template": {"metadata": {"labels": {"level": "debug"}}}}}}`,
		children: []string{"v1 Service", "v1 Pod"},
	}
)

func (w workload) parent(b *testing.B, n int, namespace string) *unstructured.Unstructured {
	parent := controlplane.Decode(b, fmt.Sprintf(w.text, n))[0]
	parent.SetNamespace(namespace)
	return parent
}

func (w workload) fleet(b *testing.B, size int, namespace string) []*unstructured.Unstructured {
	parents := make([]*unstructured.Unstructured, size)
	for n := range parents {
		parents[n] = w.parent(b, n, namespace)
	}
	return parents
}

// start starts a control plane that serves the workload's kind, and returns the folder of its rules too.
func (w workload) start(b *testing.B) (plane *controlplane.Plane, rules string) {
	plane = controlplane.Start(b)
	rules = filepath.Join(controlplane.Root(b), w.rules)
	plane.InstallCRDs(b, filepath.Join(rules, w.crd))
	return plane, rules
}

func inParallel(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}
