package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A write is a create, update, patch or apply. It works on copies without the
// lock, so that admission can use the cluster, and stores the result only if
// the object has not changed meanwhile.
type write struct {
	*call
	model   *model
	manager string
	force   bool
}

func (r *call) newWrite(manager string) (*write, error) {
	m, err := r.kind.model()
	if err != nil {
		return nil, asStatus(fmt.Errorf("the schema of %s in %s is not usable: %w", r.kind.name, r.Resource.GroupVersion(), err))
	}
	return &write{call: r, model: m, manager: cmp.Or(manager, r.User, "unknown")}, nil
}

// An edit returns what a request wants old to become. It leaves old as it is.
type edit func(old *unstructured.Unstructured) (*unstructured.Unstructured, error)

// modify edits the stored object, again if another write overtakes it. If there
// is no such object, only an apply to the main resource creates it.
func (w *write) modify(ctx context.Context, edit edit) (*unstructured.Unstructured, error) {
	for ctx.Err() == nil {
		obj, err := w.modifyOnce(ctx, edit)
		if !errors.Is(err, errOvertaken) {
			return obj, err
		}
	}
	return nil, ctx.Err()
}

func (w *write) modifyOnce(ctx context.Context, edit edit) (*unstructured.Unstructured, error) {
	stored := w.cluster.stored(w.key())
	if stored == nil {
		if w.Verb != "apply" || w.Subresource != "" {
			return nil, w.notFound()
		}
		obj, err := edit(w.kind.empty())
		if err != nil {
			return nil, err
		}
		return w.insert(ctx, obj)
	}
	old, err := w.cluster.view(w.kind, stored)
	if err != nil {
		return nil, err
	}
	if err := w.model.normalize(old); err != nil {
		return nil, err
	}
	obj, err := edit(old)
	if err != nil {
		return nil, err
	}
	return w.replace(ctx, stored, old, obj)
}

// checkTarget makes sure that obj is the object that the request names.
func (w *write) checkTarget(obj *unstructured.Unstructured) error {
	want := w.kind.gvk()
	if w.Subresource == "scale" {
		want = scaleKind
	}
	if w.kind.is(builtin) && w.Verb != "apply" && obj.GetKind() == "" && obj.GetAPIVersion() == "" {
		obj.SetGroupVersionKind(want)
	}
	switch {
	case obj.GroupVersionKind() != want:
		return apierrors.NewBadRequest(fmt.Sprintf("the object is a %q of %q, but the request is for a %q of %q", obj.GetKind(), obj.GetAPIVersion(), want.Kind, want.GroupVersion()))
	case w.Verb != "create" && obj.GetName() != w.Name:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", obj.GetName(), w.Name))
	case w.kind.is(namespaced) && obj.GetNamespace() != "" && obj.GetNamespace() != w.Namespace:
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(w.Namespace)
	return nil
}

// insert admits and stores a new object.
func (w *write) insert(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	c := w.cluster
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", name)
	}
	obj, err := w.mutate(ctx, obj, nil)
	if err != nil {
		return nil, err
	}
	if w.kind.is(hasStatus) && !w.kind.is(statusOnCreate) {
		delete(obj.Object, "status")
		w.model.setDefaults(obj)
	}
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(c.generateName(w.kind.key(w.Namespace, obj.GetGenerateName()), w.DryRun))
	}
	w.Name = obj.GetName()
	uids := counter{"uid", w.key()}
	obj.SetUID(uidOf(c.draw(uids, true)))
	obj.SetCreationTimestamp(c.now())
	if w.kind.is(hasGeneration) {
		obj.SetGeneration(1)
	}
	d, err := w.check(ctx, obj, nil)
	if err != nil {
		return nil, err
	}
	obj, err = w.forStorage(obj)
	if err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err := w.checkRoomLocked(); err != nil {
		return nil, err
	}
	obj.SetUID(uidOf(c.drawLocked(uids, w.DryRun)))
	if !w.DryRun {
		c.commitLocked(w.key(), obj, d)
	}
	return w.reply(obj)
}

// checkRoomLocked refuses a new object that has nowhere to go.
func (w *write) checkRoomLocked() error {
	c := w.cluster
	resource := w.Resource.GroupResource()
	switch {
	case c.kinds[w.Resource] == nil:
		return notServed()
	case c.getLocked(w.key()) != nil && w.Verb == "apply":
		return errOvertaken
	case c.getLocked(w.key()) != nil:
		return apierrors.NewAlreadyExists(resource, w.Name)
	case deleting(c.getLocked(definitionKey(resource))):
		return statusError(http.StatusForbidden, metav1.StatusReasonForbidden, "create not allowed while custom resource definition is terminating")
	case deleting(c.getLocked(key{resource: namespaces, name: w.Namespace})):
		err := apierrors.NewForbidden(resource, w.Name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", w.Namespace))
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace"}}
		return err
	}
	return nil
}

// replace admits obj and stores it in place of stored, of which old is the
// normalized copy.
func (w *write) replace(ctx context.Context, stored, old, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, err := w.mutate(ctx, obj, old)
	if err != nil {
		return nil, err
	}
	if rv := obj.GetResourceVersion(); rv != "" && rv != old.GetResourceVersion() {
		return nil, w.conflict(errModified)
	}
	obj = w.inherit(obj, old)
	d, err := w.check(ctx, obj, old)
	if err != nil {
		return nil, err
	}
	same := unchanged(obj, old)
	obj, err = w.forStorage(obj)
	if err != nil {
		return nil, err
	}

	c := w.cluster
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.getLocked(w.key()) != stored:
		return nil, errOvertaken
	case same:
		obj = stored
	case !w.DryRun:
		c.commitLocked(w.key(), obj, d)
	}
	return w.reply(obj)
}

// inherit returns obj with what this request cannot change taken from old.
func (w *write) inherit(obj, old *unstructured.Unstructured) *unstructured.Unstructured {
	if w.Subresource == "status" {
		next := old.DeepCopy()
		copyStatus(next, obj)
		next.SetManagedFields(obj.GetManagedFields())
		if w.kind.is(builtin) { // a custom resource's status ignores even a wrong UID
			next.SetUID(cmp.Or(obj.GetUID(), old.GetUID()))
		}
		return next
	}
	ignored := []string{"metadata"}
	if w.kind.is(hasStatus) {
		copyStatus(obj, old)
		ignored = append(ignored, "status")
	}
	obj.SetUID(cmp.Or(obj.GetUID(), old.GetUID()))
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	if deleting(old) {
		obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
		obj.SetDeletionGracePeriodSeconds(cmp.Or(obj.GetDeletionGracePeriodSeconds(), old.GetDeletionGracePeriodSeconds()))
	}
	obj.SetGeneration(old.GetGeneration())
	// A Deployment passes its annotations on to ReplicaSets, so they count as spec.
	annotated := w.Resource.GroupResource() == deployments && !maps.Equal(obj.GetAnnotations(), old.GetAnnotations())
	if w.kind.is(hasGeneration) && (annotated || differ(obj, old, ignored)) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	return obj
}

// differ reports whether two objects differ in more than spelling, outside the ignored top-level fields.
func differ(a, b *unstructured.Unstructured, ignored []string) bool {
	return !equalExcept(a.Object, b.Object, ignored...) && !equalExcept(Respell(a).Object, Respell(b).Object, ignored...)
}

func copyStatus(to, from *unstructured.Unstructured) {
	delete(to.Object, "status")
	if status, ok := from.Object["status"]; ok {
		to.Object["status"] = status
	}
}

// check validates obj and shows it to validating admission. For a
// CustomResourceDefinition it also returns what is to be served.
func (w *write) check(ctx context.Context, obj, old *unstructured.Unstructured) (d *definition, err error) {
	if err := w.model.validate(ctx, obj, old); err != nil {
		return nil, err
	}
	if w.Resource.GroupResource() == definitions && w.Subresource == "" {
		if d, err = parseDefinition(obj); err != nil {
			return nil, err
		}
		if old == nil || old.GetGeneration() != obj.GetGeneration() {
			d.establish(obj)
		}
	}
	_, err = w.admit(ctx, Validating, obj, old)
	return d, err
}

// commitLocked stores obj, with all that follows from it. d is what obj
// defines, if anything.
func (c *Cluster) commitLocked(id key, obj *unstructured.Unstructured, d *definition) {
	if c.finishedLocked(id, obj) {
		c.removeLocked(id)
		return
	}
	if d != nil {
		c.defineLocked(d)
		c.defaultStoredLocked(d)
	}
	before := c.getLocked(id)
	c.putLocked(id, obj)
	c.collectLocked(id)
	if before != nil {
		c.unblockOwnersLocked(before.GetOwnerReferences())
	}
}
