package object

import "strings"

// operon's keys on the objects that it writes. They are stored formats.
const (
	// Manager is operon's field manager. Those of marks and finalizers start with it.
	Manager = "operon"
	// CreateManager is that of a plain create.
	CreateManager = Manager + "-create"
	// ClaimPrefix starts the key of each annotation that holds a Claim.
	ClaimPrefix = "claim.operon.dev/"
	// HashAnnotation says which parent's template a shared child has.
	HashAnnotation = "operon.dev/hash"
	// CrowdedAnnotation is on a shared child that has had more parents than there is room for claims.
	CrowdedAnnotation = "operon.dev/crowded"
	// OutlineAnnotation says which fields a plain create has set. See Outline.
	OutlineAnnotation = "operon.dev/outline"
	// ClustersAnnotation lists the other clusters in which a parent has children.
	ClustersAnnotation = "operon.dev/clusters"
	// AdmissionAnnotation identifies an object from its serial admission until it is stored.
	AdmissionAnnotation = "operon.dev/admission"
	// FenceAnnotation is written only to give an object a new resourceVersion, and has the one before.
	FenceAnnotation = "operon.dev/fence"
	// PausedKey is the annotation, or label, by which a user has operon leave an object alone.
	PausedKey = "operon.dev/paused"
	// InstallationLabel is on what an installation keeps for itself. Its value is the installation's name.
	InstallationLabel = "operon.dev/installation"

	bundleLabelPrefix      = "bundle.operon.dev/"
	markManagerPrefix      = Manager + "-mark-"
	finalizerManagerPrefix = Manager + "-finalizer-"
)

// BundleLabel is the label by which a bundle's caches find its children and marks. It proves nothing.
func BundleLabel(bundle string) string { return bundleLabelPrefix + bundle }

// IsBundleLabel reports whether a key is the label of some bundle.
func IsBundleLabel(key string) bool { return strings.HasPrefix(key, bundleLabelPrefix) }

// IsClaimKey reports whether a key is one of the annotations that say whose an object is, and what it was made from.
func IsClaimKey(key string) bool {
	return strings.HasPrefix(key, ClaimPrefix) || key == HashAnnotation || key == CrowdedAnnotation || key == OutlineAnnotation
}

// IsOurManager reports whether a field manager is one of operon's.
func IsOurManager(manager string) bool {
	return manager == Manager || manager == CreateManager || IsMarkManager(manager) || strings.HasPrefix(manager, finalizerManagerPrefix)
}

// IsMarkManager reports whether a field manager is that of a mark.
func IsMarkManager(manager string) bool { return strings.HasPrefix(manager, markManagerPrefix) }

// Installation identifies one installation of operon. Several may run one
// bundle, and then their finalizers and marks have the same names.
type Installation string

// InstallationOf returns the identity of the installation with a name in a namespace.
func InstallationOf(namespace, name string) Installation {
	return Installation(Hash([]string{namespace, name}))
}

// FinalizerManager returns the field manager under which the installation adds finalizers.
func (i Installation) FinalizerManager() string { return finalizerManagerPrefix + string(i) }

// FinalizerHolder returns the installation that added a finalizer to an object from
// WithManagedFields, or "" if the object does not say.
func (o *Object) FinalizerHolder(finalizer string) Installation {
	for _, entry := range o.ManagedFields {
		installation, isFinalizer := strings.CutPrefix(entry.Manager, finalizerManagerPrefix)
		if isFinalizer && entry.FieldsV1 != nil && strings.Contains(string(entry.FieldsV1.GetRawBytes()), `v:\"`+finalizer+`\"`) {
			return Installation(installation)
		}
	}
	return ""
}
