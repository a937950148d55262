package manifests

import (
	"fmt"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	rulesDir  = "/etc/operon/rules"
	paramsDir = "/etc/operon/params"
	certDir   = "/etc/operon/tls"
)

var memoryRequest = resource.MustParse("128Mi")

func (in Install) controller() []runtime.Object {
	return []runtime.Object{in.service(), in.deployment(), in.disruptionBudget()}
}

// service leads to ready pods only, so that one which never starts refuses no request.
func (in Install) service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: in.meta(in.Namespace, in.Name+"-webhook"),
		Spec: corev1.ServiceSpec{
			Selector: in.selector(),
			Ports:    []corev1.ServicePort{{Name: "webhook", Port: 443, TargetPort: intstr.FromString("webhook")}},
		},
	}
}

// deployment ends a pod only once its successor has been ready for long enough to be in every node's routes.
func (in Install) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: in.meta(in.Namespace, in.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas:        &in.Replicas,
			Selector:        &metav1.LabelSelector{MatchLabels: in.selector()},
			MinReadySeconds: 5,
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1))},
			},
			Template: corev1.PodTemplateSpec{ObjectMeta: in.meta("", ""), Spec: in.pod()},
		},
	}
}

func (in Install) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: in.meta(in.Namespace, in.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: in.selector()},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

func (in Install) pod() corev1.PodSpec {
	pod := corev1.PodSpec{
		ServiceAccountName: in.Name,
		// A stopping pod answers until no request reaches it, finishes its passes and flushes its sinks.
		TerminationGracePeriodSeconds: new(int64(60)),
		// The image names a user, and OpenShift admits only one of its own choosing.
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: in.selector()},
		}},
		Containers: []corev1.Container{in.container()},
	}
	mount := func(name, dir string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: true})
	}
	// Each bundle has a whole volume: a projection would have to list its files, and a subPath is never updated.
	// All are optional, so that a deleted ConfigMap stops its own bundle and no other.
	mountRules := func(name, dir, configMap string) {
		mount(name, path.Join(rulesDir, dir), corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: configMap}, Optional: new(true),
		}})
	}
	for _, b := range in.Bundles {
		mountRules("rules-"+b.Name, b.Name, in.bundleName(b))
	}
	for slot := 1; slot <= Slots; slot++ {
		// No bundle's name has an underscore.
		mountRules(fmt.Sprint("slot-", slot), fmt.Sprint("slot_", slot), in.slotName(slot))
	}
	params := corev1.LocalObjectReference{Name: in.paramsName()}
	mount("params", paramsDir, corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: params}},
		{Secret: &corev1.SecretProjection{LocalObjectReference: params}},
	}}})
	if in.CertSecret != "" {
		mount("tls", certDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: in.CertSecret}})
	}
	return pod
}

func (in Install) container() corev1.Container {
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")}},
			PeriodSeconds: period, TimeoutSeconds: 5, FailureThreshold: failures,
		}
	}
	return corev1.Container{
		Name:  "operon",
		Image: in.Image,
		Args:  in.args(),
		Env: []corev1.EnvVar{
			podField("POD_NAMESPACE", "metadata.namespace"),
			podField("POD_IP", "status.podIP"),
			{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{
				ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
			}},
		},
		Ports: []corev1.ContainerPort{
			{Name: "metrics", ContainerPort: 8080}, {Name: "health", ContainerPort: 8081}, {Name: "webhook", ContainerPort: 9443},
		},
		LivenessProbe:  probe("/healthz", 10, 6),
		ReadinessProbe: probe("/readyz", 2, 5),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: memoryRequest},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: in.Memory},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

func podField(name, fieldPath string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fieldPath}}}
}

// args elect a leader for one replica too, since a rollout runs two.
func (in Install) args() []string {
	args := []string{
		"run", "--name=" + in.Name, "--leader-elect", "--serve-addr=:8080", "--rules=" + rulesDir,
		"--params=" + path.Join(paramsDir, paramsFile), "--params=" + path.Join(paramsDir, secretParamsFile),
	}
	for _, namespace := range in.WatchNamespaces {
		args = append(args, "--watch-namespace="+namespace)
	}
	if in.CertSecret != "" {
		args = append(args, "--webhook-cert-dir="+certDir)
	}
	if in.Rollout != "" {
		args = append(args, "--rollout="+in.Rollout)
	}
	if in.RolloutDeadline != 0 {
		args = append(args, "--rollout-deadline="+in.RolloutDeadline.String())
	}
	return args
}
