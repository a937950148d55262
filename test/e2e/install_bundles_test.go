package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// A sampleLife says what a bundle makes of its samples.
type sampleLife struct {
	params   []string
	standIns []string // globs of files with other projects' CRDs
	more     []string // globs of samples besides those in the bundle's own folder

	made []sighting
	// edit is a merge patch for the sample that edited names as Kind/name, and changed what follows from it.
	edited, edit string
	changed      sighting
	// gone go with the samples. held have a finalizer of another project's controller, for which the test stands in.
	gone, held []sighting
	// logged is what the pod prints along the way.
	logged []string
}

var sampleLives = map[string]sampleLife{
	"distributed-compute": {
		params: []string{"mpiInitImage=example.com/init:1", "mpiSyncImage=example.com/sync:1"},
		made: []sighting{
			{"apps/v1", "StatefulSet", "", "-ray-worker"}, {"apps/v1", "StatefulSet", "", "-spark-worker"},
			{"apps/v1", "StatefulSet", "", "-dask-worker"}, {"networking.k8s.io/v1", "NetworkPolicy", "", "-mpi"},
		},
		edited: "RayCluster/demo", edit: `{"spec": {"podSecurityPolicy": "strict", "autoscaling": {"maxReplicas": 5, "averageCPUUtilization": 50}}}`,
		changed: sighting{"rbac.authorization.k8s.io/v1", "RoleBinding", "default", "demo-ray"},
		gone:    []sighting{{"apps/v1", "StatefulSet", "", ""}, {"rbac.authorization.k8s.io/v1", "Role", "default", "demo-ray"}},
	},
	"dpu": {
		params:   []string{"network=true", "hostAPIServer=https://api.example.com", "hostCACert=none"},
		standIns: []string{"test/golden/dpu/stand-in-crds.yaml"},
		made: []sighting{
			{"provisioning.dpu.nvidia.com/v1alpha1", "DPUSet", "fabric", ""}, {"provisioning.dpu.nvidia.com/v1alpha1", "BFB", "fabric", `"finalizers"`},
			{"argoproj.io/v1alpha1", "Application", "", `"console"`}, {"v1", "Secret", "fabric", "flows-kubeconfig"},
			{"svc.dpu.nvidia.com/v1alpha1", "DPUServiceIPAM", "", "DPUIPAMObjectReady"},
		},
		edited: "DPUServiceTemplate/console", edit: `{"spec": {"helmChart": {"source": {"version": "9.9.9"}}}}`,
		changed: sighting{"argoproj.io/v1alpha1", "Application", "", "9.9.9"},
		gone:    []sighting{{"argoproj.io/v1alpha1", "Application", "", ""}, {"v1", "Secret", "fabric", "flows-kubeconfig"}},
		held:    []sighting{{"argoproj.io/v1alpha1", "Application", "", ""}},
	},
	"kuberay": {
		made: []sighting{
			{"v1", "Pod", "default", "demo-small-worker-"}, {"v1", "Secret", "default", "auth_token"},
			{"ray.io/v1", "RayCluster", "default", `"RayJob"`}, {"ray.io/v1", "RayCluster", "default", `"RayService"`},
		},
		edited: "RayCluster/demo", edit: `{"spec": {"enableInTreeAutoscaling": true}}`,
		changed: sighting{"rbac.authorization.k8s.io/v1", "Role", "default", "pods/resize"},
		gone:    []sighting{{"ray.io/v1", "RayCluster", "", ""}, {"v1", "Pod", "default", "ray.io/cluster"}},
	},
	"gpu-sharing": {
		made: []sighting{
			{"tensor-fusion.ai/v1", "GPUNode", "", ""}, {"batch/v1", "Job", "tensor-fusion-sys", ""},
			{"tensor-fusion.ai/v1", "TensorFusionWorkload", "research", "notebook"}, {"tensor-fusion.ai/v1", "TensorFusionConnection", "research", ""},
			{"v1", "Pod", "research", "example.com/gpu/worker:1"},
		},
		edited: "GPUPool/general", edit: `{"spec": {"componentConfig": {"worker": {"image": "example.com/gpu/worker:2"}}}}`,
		changed: sighting{"v1", "Pod", "research", "example.com/gpu/worker:2"},
		gone:    []sighting{{"tensor-fusion.ai/v1", "GPUNode", "", ""}, {"v1", "Pod", "research", ""}},
	},
	"inference": {
		standIns: []string{"test/golden/inference/apis/lws.yaml", "test/golden/inference/apis/volcano.yaml", "test/golden/inference/apis/pool.yaml"},
		more:     []string{"examples/samples/inference/optional-apis/*.yaml"},
		made: []sighting{
			{"apps/v1", "Deployment", "llm", "chat-worker"}, {"networking.k8s.io/v1", "Ingress", "llm", ""},
			{"rbac.authorization.k8s.io/v1", "RoleBinding", "llm", "dynamo-planner"}, {"rbac.authorization.k8s.io/v1", "RoleBinding", "llm", `"kind":"Role"`},
			{"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "llm", ""}, {"inference.networking.k8s.io/v1", "InferencePool", "llm", ""},
		},
		edited: "DynamoGraphDeployment/chat", edit: `{"spec": {"services": {"Worker": {"replicas": 17}}}}`,
		changed: sighting{"apps/v1", "Deployment", "llm", `"replicas":17`},
		gone:    []sighting{{"apps/v1", "Deployment", "llm", ""}, {"v1", "Service", "llm", ""}},
	},
	"inventory": {
		params: []string{"sinkFile=-", "useSecretForToken=true", "clusterToken=not-a-real-token"},
		made:   []sighting{{"apps/v1", "DaemonSet", "devzero-system", `"runtimeClassName":"nvidia"`}, {"v1", "Secret", "devzero-system", ""}},
		edited: "DaemonSet/zxporter-nodemon-gpu", edit: `{"metadata": {"annotations": {"devzero.io/gpu-runtime-class": "absent"}}}`,
		changed: sighting{"apps/v1", "DaemonSet", "devzero-system", `"restartPolicy":"Always","schedulerName"`},
		logged:  []string{"example.com/web:1.0"},
	},
}

// Each bundle is installed alone, so that no other's rights hide one that it lacks.
func TestInstallGivesEachBundleAllTheRightsThatItUses(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t, controlplane.EnforceOwnerReferences)
	for _, life := range sampleLives {
		if len(life.standIns) > 0 {
			plane.InstallCRDs(t, projectFiles(t, life.standIns...)...)
		}
	}
	// The API server has heard of the stand-ins once it has heard of these.
	crds := printManifests(t, "--rules", "rules/bundles", "--only", "crds")
	plane.Apply(t, crds)
	awaitOwnerKinds(t, plane, crds)
	plane.NeedCollector(t)
	for _, path := range rules.Builtin() {
		bundle := strings.TrimPrefix(path, "builtin:")
		t.Run(bundle, func(t *testing.T) {
			life, known := sampleLives[bundle]
			if !known {
				t.Fatal("sampleLives says nothing of this bundle")
			}
			life.play(t, plane, bundle)
		})
	}
}

func (life sampleLife) play(t *testing.T, plane *controlplane.Plane, bundle string) {
	flags := []string{"--rules", "builtin:" + bundle}
	for _, param := range life.params {
		flags = append(flags, "--set", bundle+"."+param)
	}
	in := installOperon(t, plane, controlplane.SystemNamespace, bundle, flags...)
	t.Cleanup(func() { in.checkNothingRefused(t) })
	pod := in.startPod(t)

	var samples []*unstructured.Unstructured
	for _, file := range projectFiles(t, append([]string{"examples/samples/" + bundle + "/*.yaml"}, life.more...)...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		// An admission may read what the file before has just made.
		controlplane.Eventually(t, file+" to be admitted", func() error {
			stored, err := plane.TryApply(t, metav1.NamespaceDefault, string(text))
			if err == nil {
				samples = append(samples, stored...)
			}
			return err
		})
	}
	for _, s := range life.made {
		s.await(t, plane)
	}
	awaitNoFailure(t, in, pod)

	edited := samples[slices.IndexFunc(samples, func(obj *unstructured.Unstructured) bool { return obj.GetKind()+"/"+obj.GetName() == life.edited })]
	client := plane.Resource(t, edited.GetAPIVersion(), edited.GetKind(), edited.GetNamespace())
	if _, err := client.Patch(t.Context(), edited.GetName(), types.MergePatchType, []byte(life.edit), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	life.changed.await(t, plane)
	awaitNoFailure(t, in, pod)
	for _, text := range life.logged {
		if !strings.Contains(pod.Logs(), text) {
			t.Errorf("the pod did not print %q", text)
		}
	}

	for _, obj := range slices.Backward(samples) {
		if obj.GetKind() != "Namespace" {
			life.deleteSample(t, plane, obj)
		}
	}
	for _, s := range life.gone {
		s.awaitCount(t, plane, 0)
	}
	awaitNoFailure(t, in, pod)
	pod.Stop(t)
	in.release(t, bundle)
}

func projectFiles(t *testing.T, globs ...string) (files []string) {
	t.Helper()
	for _, glob := range globs {
		found, _ := filepath.Glob(filepath.Join(controlplane.Root(t), glob))
		if len(found) == 0 {
			t.Fatalf("no file matches %s", glob)
		}
		files = append(files, found...)
	}
	return files
}

func awaitNoFailure(t *testing.T, in *installation, pod *operon.Instance) {
	t.Helper()
	in.plane.Quiet(t, in.account.Name, 2*time.Second)
	controlplane.Eventually(t, "every pass and watch to succeed", func() error {
		failing, unsynced := pod.Metric(t, "operon_failing_objects"), pod.Metric(t, "operon_watches", `state="unsynced"`)
		if failing+unsynced > 0 {
			return fmt.Errorf("%v objects fail, and %v watches do not sync", failing, unsynced)
		}
		return nil
	})
}

func (life sampleLife) deleteSample(t *testing.T, plane *controlplane.Plane, obj *unstructured.Unstructured) {
	t.Helper()
	client := plane.Resource(t, obj.GetAPIVersion(), obj.GetKind(), obj.GetNamespace())
	controlplane.Eventually(t, obj.GetKind()+"/"+obj.GetName()+" to go", func() error {
		err := client.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		for _, s := range life.held {
			s.letGo(t, plane)
		}
		return cmp.Or(err, errors.New("it is still there"))
	})
}

// letGo takes the finalizers off the objects of this kind that are being deleted.
func (s sighting) letGo(t *testing.T, plane *controlplane.Plane) {
	t.Helper()
	list, err := plane.Resource(t, s.apiVersion, s.kind, s.namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range list.Items {
		if obj.GetDeletionTimestamp() == nil {
			continue
		}
		_, err := plane.Resource(t, s.apiVersion, s.kind, obj.GetNamespace()).
			Patch(t.Context(), obj.GetName(), types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			t.Fatal(err)
		}
	}
}
