package sim

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The resources that have behaviour of their own.
var (
	definitions     = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	deployments     = schema.GroupResource{Group: "apps", Resource: "deployments"}
	namespaces      = schema.GroupResource{Resource: "namespaces"}
	secrets         = schema.GroupResource{Resource: "secrets"}
	serviceAccounts = schema.GroupResource{Resource: "serviceaccounts"}
)

type builtinKind struct {
	kind, plural, shortNames string
	traits                   trait
}

const workload = namespaced | hasStatus | hasGeneration

var builtinGroups = map[schema.GroupVersion][]builtinKind{
	{Version: "v1"}: {
		{"ConfigMap", "configmaps", "cm", namespaced},
		{"Endpoints", "endpoints", "ep", namespaced},
		{"Event", "events", "ev", namespaced},
		{"LimitRange", "limitranges", "limits", namespaced},
		{"Namespace", "namespaces", "ns", hasStatus},
		{"Node", "nodes", "no", hasStatus | statusOnCreate},
		{"PersistentVolume", "persistentvolumes", "pv", hasStatus},
		{"PersistentVolumeClaim", "persistentvolumeclaims", "pvc", namespaced | hasStatus},
		{"Pod", "pods", "po", workload},
		{"PodTemplate", "podtemplates", "", namespaced | hasGeneration},
		{"ReplicationController", "replicationcontrollers", "rc", workload | orphansByDefault},
		{"ResourceQuota", "resourcequotas", "quota", namespaced | hasStatus},
		{"Secret", "secrets", "", namespaced},
		{"Service", "services", "svc", namespaced | hasStatus},
		{"ServiceAccount", "serviceaccounts", "sa", namespaced},
	},
	{Group: "admissionregistration.k8s.io", Version: "v1"}: {
		{"MutatingAdmissionPolicy", "mutatingadmissionpolicies", "", hasGeneration},
		{"MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings", "", hasGeneration},
		{"MutatingWebhookConfiguration", "mutatingwebhookconfigurations", "", hasGeneration},
		{"ValidatingAdmissionPolicy", "validatingadmissionpolicies", "", hasStatus | hasGeneration},
		{"ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", "", hasGeneration},
		{"ValidatingWebhookConfiguration", "validatingwebhookconfigurations", "", hasGeneration},
	},
	{Group: "apiextensions.k8s.io", Version: "v1"}: {
		{"CustomResourceDefinition", "customresourcedefinitions", "crd crds", hasStatus | hasGeneration},
	},
	{Group: "apiregistration.k8s.io", Version: "v1"}: {
		{"APIService", "apiservices", "", hasStatus},
	},
	{Group: "apps", Version: "v1"}: {
		{"ControllerRevision", "controllerrevisions", "", namespaced},
		{"DaemonSet", "daemonsets", "ds", workload},
		{"Deployment", "deployments", "deploy", workload},
		{"ReplicaSet", "replicasets", "rs", workload},
		{"StatefulSet", "statefulsets", "sts", workload},
	},
	{Group: "autoscaling", Version: "v2"}: {
		{"HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa", namespaced | hasStatus},
	},
	{Group: "batch", Version: "v1"}: {
		{"CronJob", "cronjobs", "cj", workload},
		{"Job", "jobs", "", workload | orphansByDefault},
	},
	{Group: "certificates.k8s.io", Version: "v1"}: {
		{"CertificateSigningRequest", "certificatesigningrequests", "csr", hasStatus},
	},
	{Group: "coordination.k8s.io", Version: "v1"}: {
		{"Lease", "leases", "", namespaced},
	},
	{Group: "discovery.k8s.io", Version: "v1"}: {
		{"EndpointSlice", "endpointslices", "", namespaced | hasGeneration},
	},
	{Group: "events.k8s.io", Version: "v1"}: {
		{"Event", "events", "ev", namespaced},
	},
	{Group: "flowcontrol.apiserver.k8s.io", Version: "v1"}: {
		{"FlowSchema", "flowschemas", "", hasStatus | hasGeneration},
		{"PriorityLevelConfiguration", "prioritylevelconfigurations", "", hasStatus | hasGeneration},
	},
	{Group: "networking.k8s.io", Version: "v1"}: {
		{"IPAddress", "ipaddresses", "ip", 0},
		{"Ingress", "ingresses", "ing", workload},
		{"IngressClass", "ingressclasses", "", hasGeneration},
		{"NetworkPolicy", "networkpolicies", "netpol", namespaced | hasGeneration},
		{"ServiceCIDR", "servicecidrs", "", hasStatus},
	},
	{Group: "node.k8s.io", Version: "v1"}: {
		{"RuntimeClass", "runtimeclasses", "", 0},
	},
	{Group: "policy", Version: "v1"}: {
		{"PodDisruptionBudget", "poddisruptionbudgets", "pdb", workload},
	},
	{Group: "rbac.authorization.k8s.io", Version: "v1"}: {
		{"ClusterRole", "clusterroles", "", 0},
		{"ClusterRoleBinding", "clusterrolebindings", "", 0},
		{"Role", "roles", "", namespaced},
		{"RoleBinding", "rolebindings", "", namespaced},
	},
	{Group: "resource.k8s.io", Version: "v1"}: {
		{"DeviceClass", "deviceclasses", "", hasGeneration},
		{"ResourceClaim", "resourceclaims", "", namespaced | hasStatus},
		{"ResourceClaimTemplate", "resourceclaimtemplates", "", namespaced},
		{"ResourceSlice", "resourceslices", "", hasGeneration},
	},
	{Group: "scheduling.k8s.io", Version: "v1"}: {
		{"PriorityClass", "priorityclasses", "pc", hasGeneration},
	},
	{Group: "storage.k8s.io", Version: "v1"}: {
		{"CSIDriver", "csidrivers", "", 0},
		{"CSINode", "csinodes", "", 0},
		{"CSIStorageCapacity", "csistoragecapacities", "", namespaced},
		{"StorageClass", "storageclasses", "sc", 0},
		{"VolumeAttachment", "volumeattachments", "", hasStatus},
		{"VolumeAttributesClass", "volumeattributesclasses", "vac", 0},
	},
}

var builtinKinds = sync.OnceValue(func() []*kind {
	var kinds []*kind
	for gv, group := range builtinGroups {
		for _, b := range group {
			kinds = append(kinds, b.in(gv))
		}
	}
	return kinds
})

func (b builtinKind) in(gv schema.GroupVersion) *kind {
	k := &kind{
		resource:   gv.WithResource(b.plural),
		name:       b.kind,
		singular:   strings.ToLower(b.kind),
		shortNames: strings.Fields(b.shortNames),
		traits:     b.traits | builtin,
		selectable: builtinSelectable[gv.WithKind(b.kind).GroupKind().String()],
		validName:  builtinNameRule(b.kind),
	}
	switch b.kind {
	case "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet":
		k.scale = usualScale
	}
	if HasStruct(k.gvk()) {
		k.traits |= hasStruct
	}
	return k.withModel(func() (*model, error) {
		if k.is(hasStruct) {
			return builtinModel(k)
		}
		return schemalessModel(k)
	})
}
