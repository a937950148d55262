package builtin

import (
	"slices"
	"strings"
)

// IsClusterScoped reports whether the objects of a built-in kind lie in no namespace.
func IsClusterScoped(kind string) bool { return slices.Contains(clusterScoped, kind) }

var clusterScoped = strings.Fields(`
	CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle ComponentStatus
	DeviceClass DeviceTaintRule FlowSchema IPAddress ImageReview IngressClass MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
	PriorityLevelConfiguration ResourcePoolStatusRequest ResourceSlice RuntimeClass SelfSubjectAccessReview
	SelfSubjectReview SelfSubjectRulesReview ServiceCIDR StorageClass StorageVersion StorageVersionMigration
	SubjectAccessReview TokenReview ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
	ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)
