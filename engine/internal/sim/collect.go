package sim

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// The garbage collector acts within the write that gives it work. It makes the
// same changes in the same order as a real one, and watches see each of them.

func (c *Cluster) dependentsLocked(owner types.UID) []key {
	return slices.SortedFunc(maps.Keys(c.owned[owner]), compareKeys)
}

func awaitsDependents(obj *unstructured.Unstructured) bool {
	return deleting(obj) && slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents)
}

// finalizeLocked does the work that the collector's two finalizers ask for on an object that is being deleted.
func (c *Cluster) finalizeLocked(id key) {
	owner := c.getLocked(id)
	switch {
	case awaitsDependents(owner):
		for _, dependent := range c.dependentsLocked(owner.GetUID()) {
			c.collectLocked(dependent)
		}
		c.unblockLocked(owner.GetUID())
	case deleting(owner) && slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents):
		for _, dependent := range c.dependentsLocked(owner.GetUID()) {
			c.disownLocked(dependent, func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
		}
		c.dropFinalizerLocked(id, metav1.FinalizerOrphanDependents)
	}
}

// unblockLocked ends the foreground deletion of an owner, once no dependent blocks it.
func (c *Cluster) unblockLocked(owner types.UID) {
	id, exists := c.byUID[owner]
	if !exists || !awaitsDependents(c.getLocked(id)) {
		return
	}
	for dependent := range c.owned[owner] {
		for _, ref := range c.getLocked(dependent).GetOwnerReferences() {
			if ref.UID == owner && ptr.Deref(ref.BlockOwnerDeletion, false) {
				return
			}
		}
	}
	c.dropFinalizerLocked(id, metav1.FinalizerDeleteDependents)
}

func (c *Cluster) unblockOwnersLocked(refs []metav1.OwnerReference) {
	for _, ref := range refs {
		c.unblockLocked(ref.UID)
	}
}

func (c *Cluster) dropFinalizerLocked(id key, finalizer string) {
	stored := c.getLocked(id)
	if stored == nil {
		return
	}
	obj := stored.DeepCopy()
	setFinalizers(obj, slices.DeleteFunc(obj.GetFinalizers(), func(name string) bool { return name == finalizer }))
	if c.finishedLocked(id, obj) {
		c.removeLocked(id)
	} else {
		c.putLocked(id, obj)
	}
}

// collectLocked deletes an object whose owners are all gone, or wait for it to
// go; while it has another owner, it only loses the references. An owner that
// the cluster never held counts as alive, because a snapshot may be partial.
func (c *Cluster) collectLocked(id key) {
	stored := c.getLocked(id)
	if stored == nil || deleting(stored) {
		return
	}
	waits := func(ref metav1.OwnerReference) bool { return awaitsDependents(c.getLocked(c.byUID[ref.UID])) }
	lost := func(ref metav1.OwnerReference) bool { return c.deleted.Has(ref.UID) || waits(ref) }
	refs := stored.GetOwnerReferences()
	switch {
	case !slices.ContainsFunc(refs, lost):
	case len(slices.DeleteFunc(slices.Clone(refs), lost)) > 0:
		c.disownLocked(id, lost)
	case slices.ContainsFunc(refs, waits) && len(c.owned[stored.GetUID()]) > 0:
		c.breakCycleLocked(id)
		c.deleteLocked(id, metav1.DeletePropagationForeground)
	default:
		c.deleteLocked(id, policyOf(stored, metav1.DeletePropagationBackground))
	}
}

// breakCycleLocked keeps an object from blocking its owners if one of its dependents waits too, perhaps for it.
func (c *Cluster) breakCycleLocked(id key) {
	obj := c.getLocked(id).DeepCopy()
	waits := func(dependent key) bool { return awaitsDependents(c.getLocked(dependent)) }
	if !slices.ContainsFunc(c.dependentsLocked(obj.GetUID()), waits) {
		return
	}
	refs := obj.GetOwnerReferences()
	for i := range refs {
		refs[i].BlockOwnerDeletion = new(false)
	}
	obj.SetOwnerReferences(refs)
	c.putLocked(id, obj)
}

func (c *Cluster) disownLocked(id key, drop func(metav1.OwnerReference) bool) {
	stored := c.getLocked(id)
	if stored == nil {
		return
	}
	obj := stored.DeepCopy()
	refs := slices.DeleteFunc(obj.GetOwnerReferences(), drop)
	if len(refs) == 0 {
		refs = nil // removes the field
	}
	obj.SetOwnerReferences(refs)
	c.putLocked(id, obj)
	c.unblockOwnersLocked(stored.GetOwnerReferences())
}
