package celfuncs

import (
	"fmt"

	"github.com/google/cel-go/common/types/ref"
	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

// podResources sums the requests and the limits of a pod, or of a list of them, with the scheduler's own code.
func podResources(args []ref.Val) (any, error) {
	pods, isList := view(args[0]).([]any)
	if !isList {
		pods = []any{args[0]}
	}
	requests := corev1.ResourceList{}
	limits := corev1.ResourceList{}
	// A pod that is being resized counts with the larger of what it asks for and what it has.
	options := podresource.PodResourcesOptions{UseStatusResources: true}
	for _, value := range pods {
		pod, err := readPod(value)
		if err != nil {
			return nil, err
		}
		addResources(requests, podresource.PodRequests(pod, options))
		addResources(limits, podresource.PodLimits(pod, options))
	}
	return map[string]any{"requests": quantitiesOf(requests), "limits": quantitiesOf(limits)}, nil
}

func addResources(sum, more corev1.ResourceList) {
	for name, amount := range more {
		total := sum[name]
		total.Add(amount)
		sum[name] = total
	}
}

func quantitiesOf(list corev1.ResourceList) map[string]any {
	quantities := map[string]any{}
	for name, amount := range list {
		quantities[string(name)] = quantity{amount}
	}
	return quantities
}

// podReader reads only what decides a pod's resources, which costs far less than converting all of it.
type podReader struct{ err error }

func readPod(value any) (*corev1.Pod, error) {
	spec, err := asMap(dig(value, "spec"), "a pod's spec")
	if err != nil {
		return nil, err
	}
	var r podReader
	pod := &corev1.Pod{
		Spec: corev1.PodSpec{
			Containers:     r.containers(spec["containers"]),
			InitContainers: r.containers(spec["initContainers"]),
			Overhead:       r.resourceList(spec["overhead"]),
			Resources:      r.requirements(spec["resources"]),
		},
		Status: corev1.PodStatus{
			ContainerStatuses:     r.statuses(dig(value, "status", "containerStatuses")),
			InitContainerStatuses: r.statuses(dig(value, "status", "initContainerStatuses")),
		},
	}
	if pending := itemWith(dig(value, "status", "conditions"), "type", string(corev1.PodResizePending)); pending != nil {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: textAt(pending, "reason")}}
	}
	return pod, r.err
}

func (r *podReader) containers(value any) []corev1.Container {
	items, _ := view(value).([]any)
	containers := make([]corev1.Container, len(items))
	for i, item := range items {
		policy := corev1.ContainerRestartPolicy(textAt(item, "restartPolicy"))
		containers[i] = corev1.Container{Name: textAt(item, "name"), RestartPolicy: &policy}
		if resources := r.requirements(dig(item, "resources")); resources != nil {
			containers[i].Resources = *resources
		}
	}
	return containers
}

func (r *podReader) statuses(value any) []corev1.ContainerStatus {
	items, _ := view(value).([]any)
	statuses := make([]corev1.ContainerStatus, len(items))
	for i, item := range items {
		statuses[i] = corev1.ContainerStatus{
			Name:               textAt(item, "name"),
			Resources:          r.requirements(dig(item, "resources")),
			AllocatedResources: r.resourceList(dig(item, "allocatedResources")),
		}
	}
	return statuses
}

func (r *podReader) requirements(value any) *corev1.ResourceRequirements {
	if view(value) == nil {
		return nil
	}
	return &corev1.ResourceRequirements{Requests: r.resourceList(dig(value, "requests")), Limits: r.resourceList(dig(value, "limits"))}
}

func (r *podReader) resourceList(value any) corev1.ResourceList {
	amounts, ok := view(value).(map[string]any)
	if !ok {
		return nil
	}
	list := make(corev1.ResourceList, len(amounts))
	for name, amount := range amounts {
		q, err := toQuantity(amount)
		if err != nil {
			r.err = fmt.Errorf("%s: %w", name, err)
		}
		list[corev1.ResourceName(name)] = q.q.DeepCopy()
	}
	return list
}

func textAt(value any, key string) string {
	text, _ := view(dig(value, key)).(string)
	return text
}
