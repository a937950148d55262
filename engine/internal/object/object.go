// Package object is the engine's vocabulary: objects as they are cached,
// references to them, and the claims that say whose they are.
package object

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Object is an object from the API server. It is shared, and never changed.
// Its managedFields, which are often most of it, are reduced to what operon needs.
type Object struct {
	unstructured.Unstructured
	// Version is the resourceVersion as a number, or 0 if it is none.
	Version uint64
	// LastWriter is the field manager that changed it last since operon applied it, operon's bookkeeping aside.
	LastWriter string
	// ManagedFields is whole only in an object from WithManagedFields.
	ManagedFields []metav1.ManagedFieldsEntry

	applied []appliedFields
	created Fields // those of CreateManager
	written bool   // operon has written it since it was created
	// claimed says that one such write was that of a child's claim.
	claimed bool
	copied  []string // the bundle labels that someone else has written
	claims  atomic.Pointer[[]Claim]
	bound   atomic.Pointer[boundClaims]
}

type appliedFields struct {
	manager string
	fields  Fields
}

// New takes u over.
func New(u *unstructured.Unstructured) *Object {
	o := &Object{Unstructured: *u, Version: VersionOf(u.Object)}
	metadata := Map(u.Object, "metadata")
	managedFields, hasThem := metadata["managedFields"]
	if hasThem { // metadata without them may be that of another Object
		delete(metadata, "managedFields")
	}
	entries, _ := managedFields.([]any)

	// The times are in RFC 3339 and UTC, so they compare as text.
	created := Text(metadata, "creationTimestamp")
	var lastWrite, firstApply, createdAt string
	for _, e := range entries {
		entry, _ := e.(map[string]any)
		if Text(entry, "subresource") == "status" {
			continue
		}
		manager := Text(entry, "manager")
		at := Text(entry, "time")
		ours := IsOurManager(manager)
		if ours && at >= created {
			o.written = true
			o.claimed = o.claimed || (!IsMarkManager(manager) && holdsClaim(entry))
		}
		if !ours {
			o.noteCopiedLabels(Map(entry, "fieldsV1", "f:metadata", "f:labels"))
		}
		switch {
		case manager == CreateManager:
			o.created = Map(entry, "fieldsV1")
			createdAt = at
		case ours && Text(entry, "operation") == string(metav1.ManagedFieldsOperationApply):
			o.applied = append(o.applied, appliedFields{manager, Map(entry, "fieldsV1")})
			firstApply = min(cmp.Or(firstApply, at), at)
		case !ours && at >= lastWrite, ours && at > lastWrite && beyondMetadata(Map(entry, "fieldsV1")):
			o.LastWriter = manager
			lastWrite = at
		}
	}
	if o.created != nil {
		for _, e := range entries {
			if entry, _ := e.(map[string]any); Text(entry, "manager") != CreateManager && Text(entry, "subresource") == "" {
				o.created = withoutShells(o.created, Map(entry, "fieldsV1"))
			}
		}
	}
	if lastWrite < cmp.Or(firstApply, createdAt) {
		o.LastWriter = "" // whoever only removes a field leaves no entry, and must not be taken for an earlier writer
	}
	return o
}

// holdsClaim reports whether an entry of managedFields has the annotation of a claim.
func holdsClaim(entry map[string]any) bool {
	for field := range Map(entry, "fieldsV1", "f:metadata", "f:annotations") {
		if IsClaimKey(strings.TrimPrefix(field, "f:")) {
			return true
		}
	}
	return false
}

func (o *Object) noteCopiedLabels(labels map[string]any) {
	for field := range labels {
		if key := strings.TrimPrefix(field, "f:"); IsBundleLabel(key) {
			o.copied = append(o.copied, key)
		}
	}
}

// Copied reports whether another field manager holds a bundle's label. Whoever has
// written that has copied the whole object, and holds the fields of its template too.
func (o *Object) Copied(bundle string) bool { return slices.Contains(o.copied, BundleLabel(bundle)) }

// Restored reports whether an object with a claim was created by someone else, as from
// a backup: the server has no record of a write by operon since its creation.
// For a child only the write of a claim counts, since another rule may patch, mark or finalize it meanwhile.
func (o *Object) Restored(c Claim) bool {
	if c.Mark {
		return !o.written
	}
	return !o.claimed
}

// Paused reports whether operon has been asked to write nothing for the object.
func (o *Object) Paused() bool { return o.pausedIn("annotations") || o.pausedIn("labels") }

// Protected reports whether operon has been asked to write nothing to the object. That is
// Paused, unless operon's own template has set the key: nothing could then take it off again.
func (o *Object) Protected() bool {
	for _, field := range []string{"annotations", "labels"} {
		if o.pausedIn(field) && At(o.Applied(Manager), "f:metadata", "f:"+field, "f:"+PausedKey) == nil {
			return true
		}
	}
	return false
}

func (o *Object) pausedIn(field string) bool {
	return Text(o.Object, "metadata", field, PausedKey) == "true"
}

// OrphaningAnnotation has the UID of a parent that was deleted so that its dependents stay.
const OrphaningAnnotation = "operon.dev/orphaning"

// Orphaning reports whether the object is being deleted so that its dependents stay.
func (o *Object) Orphaning() bool {
	return o.Deleting() && (slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents) || o.Annotation(OrphaningAnnotation) == string(o.GetUID()))
}

// VersionOf returns the resourceVersion of an unstructured object as a number, or 0 if it is none.
func VersionOf(data map[string]any) uint64 {
	version, _ := strconv.ParseUint(Text(data, "metadata", "resourceVersion"), 10, 64)
	return version
}

func beyondMetadata(fieldsV1 map[string]any) bool {
	return len(fieldsV1) > 1 || fieldsV1["f:metadata"] == nil
}

// WithManagedFields is New for an object whose fields may have to change hands.
func WithManagedFields(u *unstructured.Unstructured) *Object {
	entries := u.GetManagedFields()
	o := New(u)
	o.ManagedFields = entries
	return o
}

// Data returns the unstructured content, or nil for a nil Object.
func (o *Object) Data() map[string]any {
	if o == nil {
		return nil
	}
	return o.Object
}

// Applied returns the fields that one of operon's managers holds, or nil. Until its
// first apply, Manager counts as holding what a plain create has set.
func (o *Object) Applied(manager string) Fields {
	for _, a := range o.applied {
		if a.manager == manager {
			return a.fields
		}
	}
	if manager == Manager && o.created != nil {
		return parseOutline(o.Annotation(OutlineAnnotation)).asApplied(o.created)
	}
	return nil
}

// HeldByCreate reports whether a plain create holds fields. No apply can remove those.
func (o *Object) HeldByCreate() bool { return o.created != nil }

// Deleting reports whether the object has a deletionTimestamp.
func (o *Object) Deleting() bool { return Text(o.Object, "metadata", "deletionTimestamp") != "" }

// Annotation returns an annotation's value without copying them all.
func (o *Object) Annotation(key string) string { return Text(o.Object, "metadata", "annotations", key) }

// Controller returns the owner reference that is the controller, or nil.
func (o *Object) Controller() *metav1.OwnerReference { return metav1.GetControllerOfNoCopy(o) }

// HasOwner reports whether any owner reference of an object has that UID.
func HasOwner(data map[string]any, uid types.UID) bool {
	owners, _ := Map(data, "metadata")["ownerReferences"].([]any)
	for _, o := range owners {
		if owner, _ := o.(map[string]any); Text(owner, "uid") == string(uid) {
			return true
		}
	}
	return false
}

// Compare orders objects by namespace, name and kind.
func Compare(a, b *Object) int {
	if order := cmp.Compare(a.GetNamespace(), b.GetNamespace()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetKind(), b.GetKind()))
}
