package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const formerLastApplied = "distributed-compute.dominodatalab.com/last-applied"

func TestDistributedComputeTakesOver(t *testing.T) {
	t.Parallel()
	plane := controlplane.Start(t)
	bundle := filepath.Join(controlplane.Root(t), "rules/bundles/distributed-compute")
	for _, app := range []string{"ray", "spark", "dask", "mpi"} {
		plane.InstallCRDs(t, filepath.Join(bundle, "crd-"+app+".yaml"))
	}
	plane.Apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: ssh}, stringData: {ssh-publickey: key}}")
	former := formerOperator{plane: plane}
	former.install(t, "testdata/distributed-compute-former.yaml")

	user := plane.User(t, "operon", controlplane.Masters)
	running := operon.Run(t, operon.Options{Kubeconfig: user.Kubeconfig, Rules: []string{bundle}, Flags: []string{
		"--set", "distributed-compute.mpiInitImage=example.com/init:1",
		"--set", "distributed-compute.mpiSyncImage=example.com/sync:1",
	}})

	for _, before := range former.children {
		if before.GetLabels()["unwanted"] != "" {
			former.waitUntilGone(t, before)
			continue
		}
		after := former.waitUntilAdopted(t, before)
		if after.GetUID() != before.GetUID() {
			t.Errorf("%s %s was made anew", before.GetKind(), before.GetName())
		}
		// The whole spec, with the server's defaults and in its order: any change to the template restarts the pods.
		if was, is := before.Object["spec"], after.Object["spec"]; before.GetKind() == "StatefulSet" && !reflect.DeepEqual(was, is) {
			t.Errorf("StatefulSet %s changed:\n%s", before.GetName(), diff.Diff(was, is))
		}
		if before.GetKind() == "StatefulSet" && after.GetGeneration() != before.GetGeneration() {
			t.Errorf("StatefulSet %s went from generation %d to %d", before.GetName(), before.GetGeneration(), after.GetGeneration())
		}
	}

	t.Run("fields that are no longer wanted go", func(t *testing.T) {
		core, ctx := plane.Client.CoreV1(), t.Context()
		if account, err := core.ServiceAccounts("default").Get(ctx, "a-ray", metav1.GetOptions{}); err != nil || account.Labels["stale"] != "" {
			t.Errorf("ServiceAccount has labels %v (error %v), want no stale one", account.Labels, err)
		}
		service, err := core.Services("default").Get(ctx, "a-ray-client", metav1.GetOptions{})
		if err != nil || len(service.Spec.Ports) != 2 || service.Spec.Ports[1].Port != 8265 {
			t.Errorf("Service has ports %v (error %v), want 10001 and 8265", service.Spec.Ports, err)
		}
		if settings, err := core.ConfigMaps("default").Get(ctx, "b-framework-spark", metav1.GetOptions{}); err != nil || len(settings.Data) != 1 {
			t.Errorf("ConfigMap holds %v (error %v), want only the worker's settings", settings.Data, err)
		}
	})

	plane.Quiet(t, user.Name, 2*time.Second)
	restarted := time.Now()
	running.Restart(t)
	plane.Quiet(t, user.Name, 2*time.Second)
	if writes := plane.Requests(t, user.Name).Since(restarted).Writes().Where(func(r controlplane.Request) bool {
		return r.Namespace == "default"
	}); len(writes) > 0 {
		t.Errorf("a restart wrote to adopted objects:\n%s", writes)
	}

	t.Run("clusters on the edge of what is admitted get their children", func(t *testing.T) {
		text, err := os.ReadFile("testdata/distributed-compute-edges.yaml")
		if err != nil {
			t.Fatal(err)
		}
		plane.Apply(t, string(text))
		for _, name := range []string{"edge-ray-head", "edge-ray-worker", "edge-spark-master", "edge-spark-worker", "edge-dask-scheduler", "edge-dask-worker"} {
			controlplane.Eventually(t, "the StatefulSet and the Service "+name, func() error {
				_, setErr := plane.Client.AppsV1().StatefulSets("default").Get(t.Context(), name, metav1.GetOptions{})
				_, serviceErr := plane.Client.CoreV1().Services("default").Get(t.Context(), name, metav1.GetOptions{})
				return errors.Join(setErr, serviceErr)
			})
		}
	})

	t.Run("an MPI cluster can gain client labels", func(t *testing.T) {
		plane.Apply(t, `{apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: MPICluster, metadata: {name: d},
			spec: {networkPolicy: {clientLabels: {app: launcher}}}}`)
		controlplane.Eventually(t, "the client Service selects them", func() error {
			service, err := plane.Client.CoreV1().Services("default").Get(t.Context(), "d-mpi-client", metav1.GetOptions{})
			if err == nil && service.Spec.Selector["app"] != "launcher" {
				return fmt.Errorf("its selector is %v", service.Spec.Selector)
			}
			return err
		})
	})

	t.Run("a change of claim templates is reported, and the StatefulSet stays", func(t *testing.T) {
		sets := plane.Client.AppsV1().StatefulSets("default")
		before, err := sets.Get(t.Context(), "a-ray-worker", metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		plane.Apply(t, `{apiVersion: distributed-compute.dominodatalab.com/v1alpha1, kind: RayCluster, metadata: {name: a},
			spec: {globalLabels: {team: research}}}`)
		controlplane.Eventually(t, "a Warning names the StatefulSet", func() error {
			events, err := plane.Client.CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "type=Warning"})
			if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, before.Name) }) {
				return fmt.Errorf("none of %d does", len(events.Items))
			}
			return err
		})
		if after, err := sets.Get(t.Context(), before.Name, metav1.GetOptions{}); err != nil || after.ResourceVersion != before.ResourceVersion {
			t.Errorf("StatefulSet is at version %q (error %v), want it untouched at %q", after.ResourceVersion, err, before.ResourceVersion)
		}
	})

	t.Run("the former finalizers come off", func(t *testing.T) {
		for _, cluster := range former.clusters {
			if err := former.client(t, cluster).Delete(t.Context(), cluster.GetName(), metav1.DeleteOptions{}); err != nil {
				t.Fatal(err)
			}
			former.waitUntilGone(t, cluster)
		}
	})
}

// formerOperator stands in for an operator that writes by create and update, and holds what it stored.
type formerOperator struct {
	plane              *controlplane.Plane
	clusters, children []*unstructured.Unstructured
}

// install writes the objects of a file, in which each child follows its cluster.
func (f *formerOperator) install(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range controlplane.Decode(t, string(text)) {
		if strings.HasSuffix(object.GetKind(), "Cluster") {
			f.clusters = append(f.clusters, f.write(t, object))
			continue
		}
		cluster := f.clusters[len(f.clusters)-1]
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cluster, cluster.GroupVersionKind())})
		object.SetAnnotations(map[string]string{formerLastApplied: "first"})
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{
			"app.kubernetes.io/name":       strings.ToLower(strings.TrimSuffix(cluster.GetKind(), "Cluster")),
			"app.kubernetes.io/instance":   cluster.GetName(),
			"app.kubernetes.io/managed-by": "distributed-compute-operator",
		}))
		child := f.write(t, object)
		child.SetAnnotations(map[string]string{formerLastApplied: "second"})
		f.children = append(f.children, f.write(t, child))
	}
}

// write creates the object, or updates it if it came from the server.
func (f *formerOperator) write(t *testing.T, object *unstructured.Unstructured) (stored *unstructured.Unstructured) {
	t.Helper()
	var err error
	if object.GetUID() == "" {
		stored, err = f.client(t, object).Create(t.Context(), object, metav1.CreateOptions{FieldManager: "manager"})
	} else {
		stored, err = f.client(t, object).Update(t.Context(), object, metav1.UpdateOptions{FieldManager: "manager"})
	}
	if err != nil {
		t.Fatalf("write %s %s: %v", object.GetKind(), object.GetName(), err)
	}
	return stored
}

func (f *formerOperator) client(t *testing.T, object *unstructured.Unstructured) dynamic.ResourceInterface {
	return f.plane.Resource(t, object.GetAPIVersion(), object.GetKind(), "default")
}

// waitUntilAdopted waits for the former operator's annotation to go, as it does with every field that no rule names.
func (f *formerOperator) waitUntilAdopted(t *testing.T, child *unstructured.Unstructured) (live *unstructured.Unstructured) {
	t.Helper()
	controlplane.Eventually(t, child.GetKind()+" "+child.GetName()+" is adopted", func() (err error) {
		live, err = f.client(t, child).Get(t.Context(), child.GetName(), metav1.GetOptions{})
		if err == nil && live.GetAnnotations()[formerLastApplied] != "" {
			return fmt.Errorf("it still has %s", formerLastApplied)
		}
		return err
	})
	return live
}

func (f *formerOperator) waitUntilGone(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	controlplane.Eventually(t, object.GetKind()+" "+object.GetName()+" is gone", func() error {
		live, err := f.client(t, object).Get(t.Context(), object.GetName(), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		}
		return fmt.Errorf("it exists, with finalizers %v", live.GetFinalizers())
	})
}
