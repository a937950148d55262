//go:build linux

package node

import (
	"errors"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const (
	nodeName   = "stand-in"
	syncPeriod = 250 * time.Millisecond
)

// Join makes the Node the scheduler and the kubelet of an API server on loopback, until the test ends. It runs the Pods of the
// default namespace, reports their status, and kills those that are deleted. Pods reach that server at its usual address.
func (n *Node) Join(config *rest.Config) {
	n.t.Helper()
	client, err := kubernetes.NewForConfig(config)
	n.must(err)
	server, err := url.Parse(config.Host)
	n.must(err)
	_, err = client.CoreV1().Nodes().Create(n.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}, metav1.CreateOptions{})
	n.must(err)
	n.mu.Lock()
	n.relayed = server.Host
	n.mu.Unlock()

	n.running.Go(func() {
		for sleep(n.ctx, syncPeriod) {
			if err := n.sync(client); err != nil && n.ctx.Err() == nil {
				n.t.Errorf("the node has stopped following the API server: %v", err)
				return
			}
		}
	})
}

func (n *Node) sync(client kubernetes.Interface) error {
	// The Pods are listed first, so that what was made before them is there too.
	core := client.CoreV1()
	pods, podsErr := core.Pods(namespace).List(n.ctx, metav1.ListOptions{})
	services, servicesErr := core.Services(namespace).List(n.ctx, metav1.ListOptions{})
	secrets, secretsErr := core.Secrets(namespace).List(n.ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, servicesErr, secretsErr); err != nil {
		return err
	}
	var wanted []*corev1.Pod
	for _, pod := range pods.Items {
		if pod.Spec.NodeName == nodeName && pod.DeletionTimestamp == nil {
			wanted = append(wanted, pod.DeepCopy())
		}
	}
	for _, pod := range n.Pods() {
		if slices.ContainsFunc(wanted, func(w *corev1.Pod) bool { return w.UID == pod.definition.UID }) {
			continue
		}
		if err := n.remove(pod); err != nil {
			return err
		}
	}
	if err := n.follow(wanted, services.Items, secrets.Items); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := n.report(client, &pod); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}

// follow starts the pods that are new, and has the Services select by the labels of now.
func (n *Node) follow(pods []*corev1.Pod, services []corev1.Service, secrets []corev1.Secret) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, service := range services {
		n.storeLocked(&service)
	}
	for _, secret := range secrets {
		n.storeLocked(&secret)
	}
	for _, pod := range pods {
		if known := n.pods[pod.Name]; known != nil {
			known.definition.Labels = pod.Labels
		}
	}
	return n.startLocked(pods)
}

// report makes the write that a Pod is waiting for, if any.
func (n *Node) report(client kubernetes.Interface, stored *corev1.Pod) error {
	pods := client.CoreV1().Pods(namespace)
	if stored.DeletionTimestamp != nil {
		only := metav1.NewUIDPreconditions(string(stored.UID))
		return pods.Delete(n.ctx, stored.Name, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: only})
	}
	if stored.Spec.NodeName == "" {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: stored.Name}, Target: corev1.ObjectReference{Name: nodeName}}
		return pods.Bind(n.ctx, binding, metav1.CreateOptions{})
	}
	status := n.statusOf(stored.Name)
	status.QOSClass = stored.Status.QOSClass
	if equality.Semantic.DeepEqual(status, stored.Status) {
		return nil
	}
	stored.Status = status
	_, err := pods.UpdateStatus(n.ctx, stored, metav1.UpdateOptions{})
	return err
}

func (n *Node) statusOf(name string) corev1.PodStatus {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.pods[name]
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if p.readyLocked() {
		ready.Status = corev1.ConditionTrue
	}
	status := corev1.PodStatus{
		Phase: p.phaseLocked(), Conditions: []corev1.PodCondition{ready},
		PodIP: p.address.String(), PodIPs: []corev1.PodIP{{IP: p.address.String()}},
	}
	for _, c := range p.containers {
		state := corev1.ContainerState{Terminated: c.ended}
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: c.definition.Name, Ready: c.ready, State: state})
	}
	return status
}

func (p *Pod) phaseLocked() corev1.PodPhase {
	lasts := func(c *container) bool { return c.ended == nil }
	switch {
	case slices.ContainsFunc(p.initContainers, lasts):
		return corev1.PodPending
	case slices.ContainsFunc(p.containers, lasts):
		return corev1.PodRunning
	case slices.ContainsFunc(p.containers, func(c *container) bool { return c.ended.ExitCode != 0 }):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}
