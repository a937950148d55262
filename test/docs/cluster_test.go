package docs

import (
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// rollOutDeployments stands in for the Deployment controller and for nodes without labels, until the test ends.
func rollOutDeployments(t *testing.T, plane *controlplane.Plane) {
	deployments := plane.Client.AppsV1().Deployments("tutorial")
	report := func() {
		list, err := deployments.List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return // the next round tries again
		}
		for _, d := range list.Items {
			if d.Status.ObservedGeneration != d.Generation {
				d.Status = statusOf(d)
				_, _ = deployments.UpdateStatus(t.Context(), &d, metav1.UpdateOptions{}) // as above
			}
		}
	}
	var running sync.WaitGroup
	running.Go(func() { wait.Until(report, 200*time.Millisecond, t.Context().Done()) })
	t.Cleanup(running.Wait)
}

// statusOf is that of a finished rollout, or of one whose first new pod finds no node.
func statusOf(d appsv1.Deployment) appsv1.DeploymentStatus {
	replicas := *d.Spec.Replicas
	progress := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"}
	status := appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation,
		Replicas:           replicas,
		UpdatedReplicas:    replicas,
		ReadyReplicas:      replicas,
		AvailableReplicas:  replicas,
	}
	if len(d.Spec.Template.Spec.NodeSelector) > 0 {
		progress.Reason = "ReplicaSetUpdated"
		status.Replicas++
		status.UpdatedReplicas = 1
		status.UnavailableReplicas = 1
	}
	status.Conditions = []appsv1.DeploymentCondition{progress, {Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}}
	return status
}
