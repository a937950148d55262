package sim

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

func (r *call) delete(ctx context.Context, opts metav1.DeleteOptions) error {
	for ctx.Err() == nil {
		if err := r.deleteOnce(ctx, opts); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return ctx.Err()
}

func (r *call) deleteOnce(ctx context.Context, opts metav1.DeleteOptions) error {
	c := r.cluster
	id := r.key()
	stored := c.stored(id)
	if stored == nil {
		return r.notFound()
	}
	if p := opts.Preconditions; p != nil {
		if err := r.checkUID(ptr.Deref(p.UID, ""), stored); err != nil {
			return err
		}
		if p.ResourceVersion != nil && *p.ResourceVersion != stored.GetResourceVersion() {
			return r.conflict(errModified)
		}
	}
	old, err := c.view(r.kind, stored)
	if err != nil {
		return err
	}
	for _, phase := range []Phase{Mutating, Validating} {
		if _, err := r.admit(ctx, phase, nil, old); err != nil {
			return err
		}
	}
	if r.DryRun {
		return nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.getLocked(id) != stored {
		return errOvertaken
	}
	policy := metav1.DeletePropagationBackground
	if r.kind.is(orphansByDefault) {
		policy = metav1.DeletePropagationOrphan
	}
	c.deleteLocked(id, ptr.Deref(opts.PropagationPolicy, policyOf(stored, policy)))
	return nil
}

// policyFinalizers has the finalizer by which each policy asks the garbage collector for work.
var policyFinalizers = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
}

// policyOf returns the policy that an object's finalizers ask for, if any.
func policyOf(obj *unstructured.Unstructured, otherwise metav1.DeletionPropagation) metav1.DeletionPropagation {
	for policy, finalizer := range policyFinalizers { // validation admits only one of them
		if slices.Contains(obj.GetFinalizers(), finalizer) {
			return policy
		}
	}
	return otherwise
}

// finalizersFor returns obj's finalizers, with that of the policy in place of any other policy's.
func finalizersFor(obj *unstructured.Unstructured, policy metav1.DeletionPropagation) []string {
	finalizers := obj.GetFinalizers()
	for other, finalizer := range policyFinalizers {
		if other != policy {
			finalizers = slices.DeleteFunc(finalizers, func(name string) bool { return name == finalizer })
		} else if !slices.Contains(finalizers, finalizer) {
			finalizers = append(finalizers, finalizer)
		}
	}
	return finalizers
}

func setFinalizers(obj *unstructured.Unstructured, finalizers []string) {
	if len(finalizers) == 0 {
		finalizers = nil // removes the field
	}
	obj.SetFinalizers(finalizers)
}

func deleting(obj *unstructured.Unstructured) bool {
	return obj != nil && obj.GetDeletionTimestamp() != nil
}

// deleteLocked removes an object, or marks it if finalizers or contents hold it back.
func (c *Cluster) deleteLocked(id key, policy metav1.DeletionPropagation) {
	stored := c.getLocked(id)
	if stored == nil {
		return
	}
	finalizers := finalizersFor(stored, policy)
	contents := slices.SortedFunc(c.contentsLocked(id), compareKeys)
	if len(finalizers) == 0 && len(contents) == 0 {
		c.removeLocked(id)
		return
	}
	if deleting(stored) && slices.Equal(finalizers, stored.GetFinalizers()) {
		return
	}
	obj := stored.DeepCopy()
	setFinalizers(obj, finalizers)
	if !deleting(obj) {
		obj.SetDeletionTimestamp(new(c.now()))
		obj.SetDeletionGracePeriodSeconds(new(int64(0)))
		if generation := obj.GetGeneration(); generation > 0 {
			obj.SetGeneration(generation + 1)
		}
	}
	c.putLocked(id, obj)
	for _, content := range contents {
		c.deleteLocked(content, metav1.DeletePropagationBackground)
	}
	c.finalizeLocked(id)
}

// contentsLocked yields what must go before id can: the objects in a Namespace,
// or of a CustomResourceDefinition.
func (c *Cluster) contentsLocked(id key) iter.Seq[key] {
	return func(yield func(key) bool) {
		switch id.resource {
		case definitions:
			maps.Keys(c.tableLocked(schema.ParseGroupResource(id.name)).objects)(yield)
		case namespaces:
			for _, t := range c.tables {
				for content := range t.objects {
					if content.namespace == id.name && !yield(content) {
						return
					}
				}
			}
		}
	}
}

// finishedLocked reports whether obj is being deleted and nothing holds it back.
func (c *Cluster) finishedLocked(id key, obj *unstructured.Unstructured) bool {
	if !deleting(obj) || len(obj.GetFinalizers()) > 0 {
		return false
	}
	for range c.contentsLocked(id) {
		return false
	}
	return true
}

// removeLocked takes an object out of the store, then its dependents, and then
// the owners, Namespace or definition that were waiting for it.
func (c *Cluster) removeLocked(id key) {
	stored := c.getLocked(id)
	uid := stored.GetUID()
	c.putLocked(id, nil)
	c.deleted.Insert(uid)
	if id.resource == definitions {
		c.defineLocked(&definition{resource: schema.ParseGroupResource(id.name)})
	}
	for _, dependent := range c.dependentsLocked(uid) {
		c.collectLocked(dependent)
	}
	c.unblockOwnersLocked(stored.GetOwnerReferences())
	for _, container := range []key{definitionKey(id.resource), {resource: namespaces, name: id.namespace}} {
		if c.finishedLocked(container, c.getLocked(container)) {
			c.removeLocked(container)
		}
	}
}
