//go:build kubelet

package kubelet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

const (
	home = controlplane.SystemNamespace
	// workspace holds the workloads.
	workspace = "work"
	// patience allows for the kubelet, which takes up to two minutes to deliver a ConfigMap.
	patience = 5 * time.Minute
)

type cluster struct{ plane *controlplane.Plane }

// await asks once a second, so as to leave the machine to the cluster.
func await(t *testing.T, what string, check func() error) {
	t.Helper()
	controlplane.Within(t, patience, what, func() error {
		err := check()
		if err != nil {
			time.Sleep(time.Second)
		}
		return err
	})
}

func (c cluster) pods(t *testing.T) []corev1.Pod {
	t.Helper()
	list, err := c.plane.Client.CoreV1().Pods(home).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	return list.Items
}

// awaitTwoPods waits until the pods are two and ready, with none on its way in or out. None may have crashed.
func (c cluster) awaitTwoPods(t *testing.T) {
	t.Helper()
	await(t, "two ready pods", func() error {
		pods := c.pods(t)
		if len(pods) != 2 {
			return fmt.Errorf("there are %d", len(pods))
		}
		for _, pod := range pods {
			statuses := pod.Status.ContainerStatuses
			if pod.DeletionTimestamp != nil || len(statuses) == 0 || !statuses[0].Ready {
				return fmt.Errorf("%s is not ready", pod.Name)
			}
			if statuses[0].RestartCount > 0 {
				t.Fatalf("%s has restarted: %v", pod.Name, statuses[0].LastTerminationState.Terminated)
			}
		}
		return nil
	})
}

// awaitMetric waits until every pod serves a line, or until none does.
func (c cluster) awaitMetric(t *testing.T, line string, want bool) {
	t.Helper()
	await(t, fmt.Sprintf("%s to be %t on every pod", line, want), func() error {
		for _, pod := range c.pods(t) {
			text, err := c.plane.Client.CoreV1().Pods(home).ProxyGet("http", pod.Name, "8080", "metrics", nil).DoRaw(t.Context())
			if err != nil {
				return err
			}
			if strings.Contains(string(text), "\n"+line) != want {
				return fmt.Errorf("it is not on %s", pod.Name)
			}
		}
		return nil
	})
}

func (c cluster) awaitState(t *testing.T, bundle, state string) {
	t.Helper()
	await(t, bundle+" to be "+state, func() error {
		var status struct {
			Bundles []struct{ Name, State string }
		}
		// Its exit code may tell of the state.
		text := c.sh(t, "operon status -o json || true")
		if err := json.Unmarshal([]byte(text), &status); err != nil {
			return err
		}
		for _, b := range status.Bundles {
			if b.Name == bundle && b.State == state {
				return nil
			}
		}
		return fmt.Errorf("the status is %s", text)
	})
}

func (c cluster) leader(t *testing.T) string {
	t.Helper()
	lease, err := c.plane.Client.CoordinationV1().Leases(home).Get(t.Context(), "operon", metav1.GetOptions{})
	must(t, err)
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod
}

// objects names all that the cluster holds, but for Events, CRDs, the node's Lease and the workloads.
func (c cluster) objects(t *testing.T) sets.Set[string] {
	t.Helper()
	groups, err := c.plane.Client.Discovery().ServerPreferredResources()
	must(t, err)
	names := sets.New[string]()
	// The API server registers an APIService for each CRD's group.
	ignored := []string{"events", "customresourcedefinitions", "apiservices", "componentstatuses"}
	for _, group := range groups {
		version, err := schema.ParseGroupVersion(group.GroupVersion)
		must(t, err)
		for _, resource := range group.APIResources {
			if !slices.Contains(resource.Verbs, "list") || slices.Contains(ignored, resource.Name) {
				continue
			}
			list, err := c.plane.Dynamic.Resource(version.WithResource(resource.Name)).List(t.Context(), metav1.ListOptions{})
			must(t, err)
			for _, obj := range list.Items {
				if obj.GetNamespace() != workspace && obj.GetNamespace() != corev1.NamespaceNodeLease {
					names.Insert(resource.Kind + "/" + obj.GetNamespace() + "/" + obj.GetName())
				}
			}
		}
	}
	return names
}

func (c cluster) showPods(t *testing.T) {
	t.Helper()
	t.Log(c.sh(t, `kubectl -n operon-system get pods -o wide
		kubectl -n operon-system get events --sort-by .lastTimestamp | tail -n 20
		kubectl -n operon-system logs -l app.kubernetes.io/name=operon --prefix --tail 40 --ignore-errors || true`))
}
