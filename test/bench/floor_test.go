package bench

import (
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// list returns the objects of a kind, which is written as "apps/v1 Deployment".
func list(b *testing.B, plane *controlplane.Plane, kind, namespace string) []unstructured.Unstructured {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	found, err := plane.Resource(b, apiVersion, kind, namespace).List(b.Context(), metav1.ListOptions{})
	if err != nil {
		b.Fatal(err)
	}
	return found.Items
}

// writeFloor copies a namespace's parents, with their statuses, and their children to a new namespace. It returns the time and its own CPU.
func writeFloor(b *testing.B, plane *controlplane.Plane, parentKind string, childKinds []string, namespace string) costs {
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		if err := plane.Resource(b, "admissionregistration.k8s.io/v1", kind, "").DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
			b.Fatal(err)
		}
	}
	var copies []*unstructured.Unstructured
	for _, parent := range list(b, plane, parentKind, namespace) {
		copies = append(copies, bare(parent))
	}
	for _, kind := range childKinds {
		for _, child := range list(b, plane, kind, namespace) {
			delete(child.Object, "status")
			copies = append(copies, bare(child))
		}
	}
	to := plane.Namespace(b)
	time.Sleep(time.Second) // for the server to forget the webhooks
	began := time.Now()
	cpu := cpuSeconds(b, os.Getpid())
	create(b, plane, to, copies)
	return costs{seconds: time.Since(began).Seconds(), cpu: cpuSeconds(b, os.Getpid()) - cpu}
}

// bare cuts an object's metadata down to its name and labels, and drops the address that it was given.
func bare(o unstructured.Unstructured) *unstructured.Unstructured {
	labels := o.GetLabels()
	o.Object["metadata"] = map[string]any{"name": o.GetName()}
	o.SetLabels(labels)
	if ip, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); ip != corev1.ClusterIPNone {
		unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(o.Object, "spec", "clusterIPs")
	}
	return &o
}

// create creates objects, and writes the status of those that have one.
func create(b *testing.B, plane *controlplane.Plane, namespace string, objects []*unstructured.Unstructured) {
	clients := map[string]dynamic.ResourceInterface{}
	for _, o := range objects {
		if clients[o.GetKind()] == nil {
			clients[o.GetKind()] = plane.Resource(b, o.GetAPIVersion(), o.GetKind(), namespace)
		}
	}
	inParallel(b, len(objects), func(i int) error {
		client := clients[objects[i].GetKind()]
		stored, err := client.Create(b.Context(), objects[i], metav1.CreateOptions{})
		if status := objects[i].Object["status"]; err == nil && status != nil {
			stored.Object["status"] = status
			_, err = client.UpdateStatus(b.Context(), stored, metav1.UpdateOptions{})
		}
		return err
	})
}
