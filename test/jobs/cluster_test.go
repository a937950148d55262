//go:build linux && jobs

package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/node"
	"github.com/operon-dev/operon/test/internal/operon"
)

// patience is how long a framework may take over one stage of a test. It allows for a loaded machine.
const patience = 5 * time.Minute

// A cluster is a real API server with one node. operon is one of its pods, and so reaches the others by their names and addresses.
type cluster struct {
	*controlplane.Plane
	node *node.Node
}

// startCluster returns a cluster in which operon runs a built-in bundle, with default parameters.
func startCluster(t *testing.T, bundle string, images map[string]node.Image) cluster {
	t.Helper()
	binary := operon.Binary(t)
	crds, err := operon.Exec(t, "manifests", "--rules", "builtin:"+bundle, "--only", "crds")
	if err != nil {
		t.Fatal(err)
	}
	plane := controlplane.Start(t)
	plane.Apply(t, crds)
	plane.StartControllers(t, "garbagecollector", "replicaset", "job", "endpointslice")

	kubeconfig, err := os.ReadFile(plane.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	images["example.com/operon"] = node.Image{
		Folders:    map[string]string{"/app": filepath.Dir(binary)},
		Files:      map[string]string{"/etc/kubeconfig": string(kubeconfig)},
		Entrypoint: []string{"/app/operon", "run", "--kubeconfig=/etc/kubeconfig", "--rules=builtin:" + bundle},
	}
	c := cluster{plane, node.New(t, images)}
	c.node.Join(plane.Config)
	plane.Apply(t, testdata(t, "operon.yaml"))
	return c
}

// pod waits until exactly one Pod has these labels, and is ready.
func (c cluster) pod(t *testing.T, selector string) *node.Pod {
	t.Helper()
	var found corev1.Pod
	controlplane.Within(t, patience, "the pod "+selector, func() error {
		pods, err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		if len(pods.Items) != 1 {
			return fmt.Errorf("there are %d", len(pods.Items))
		}
		if found = pods.Items[0]; found.DeletionTimestamp != nil || found.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("%s is not running", found.Name)
		}
		return nil
	})
	pod := c.node.Pod(found.Name)
	pod.AwaitReady()
	return pod
}

// killOperon has the node kill operon's pod, and waits for the next.
func (c cluster) killOperon(t *testing.T) {
	t.Helper()
	name := c.pod(t, "app=operon").Name()
	if err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).Delete(t.Context(), name, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	c.pod(t, "app=operon")
}
