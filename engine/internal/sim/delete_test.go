package sim

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const dropFinalizers = `{metadata: {finalizers: null}}`

func ownedBy(name string, owners ...*unstructured.Unstructured) string {
	var refs []string
	for _, o := range owners {
		refs = append(refs, fmt.Sprintf(`{apiVersion: %s, kind: %s, name: %s, uid: %q}`, o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID()))
	}
	return fmt.Sprintf(`metadata: {name: %s, ownerReferences: [%s]}`, name, strings.Join(refs, ", "))
}

func TestFinalizersHoldAnObjectAndItsDependents(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	h.create(ownedBy("child", h.create(`metadata: {name: x, finalizers: [example.com/a]}`)))
	h.remove("x")
	h.remove("x")
	wantNames(t, c, "child", "x")
	wantField(t, h.get("x"), "metadata.deletionTimestamp", `"2030-01-01T00:00:00Z"`)
	wantField(t, h.get("x"), "metadata.resourceVersion", `"103"`)
	err := errOf(h.tryPatch("x", types.MergePatchType, `{metadata: {finalizers: [example.com/a, example.com/b]}}`))
	wantReason(t, err, metav1.StatusReasonInvalid, "no new finalizers")
	h.merge("x", dropFinalizers)
	wantNames(t, c)
}

func TestDeleteChecksTheUID(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	uid := h.create(`metadata: {name: x}`).GetUID()
	wantReason(t, h.Delete(t.Context(), "x", *metav1.NewPreconditionDeleteOptions("other")), metav1.StatusReasonConflict, "uid mismatch")
	h.must(nil, h.Delete(t.Context(), "x", *metav1.NewPreconditionDeleteOptions(string(uid))))
	wantNames(t, c)
}

func TestDependentGoesWithItsLastOwner(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	a, b := h.create(`metadata: {name: a}`), h.create(`metadata: {name: b}`)
	h.create(ownedBy("grandchild", h.create(ownedBy("child", a, b))))
	h.remove("a")
	wantNames(t, c, "b", "child", "grandchild")
	h.remove("b")
	wantNames(t, c)
	h.create(ownedBy("late", a))
	wantNames(t, c)
}

func TestPropagationPolicy(t *testing.T) {
	jobs := schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	for _, tc := range []struct {
		owner  schema.GroupVersionResource
		policy *metav1.DeletionPropagation
		left   []string
	}{
		{deploymentsV1, nil, nil},
		{deploymentsV1, new(metav1.DeletePropagationOrphan), []string{"child"}},
		{jobs, nil, []string{"child"}},
		{jobs, new(metav1.DeletePropagationBackground), nil},
	} {
		c := New()
		h := open(t, c, "a", tc.owner)
		open(t, c, "a", configMapsV1).create(ownedBy("child", h.create(`metadata: {name: x}`)))
		h.must(nil, h.Delete(t.Context(), "x", metav1.DeleteOptions{PropagationPolicy: tc.policy}))
		wantNames(t, c, tc.left...)
		for _, obj := range c.Objects() {
			wantField(t, obj, "metadata.ownerReferences", "null")
		}
	}
}

func TestWatchesSeeEachStageOfOrphaning(t *testing.T) {
	h := open(t, New(), "a", configMapsV1)
	h.create(ownedBy("child", h.create(`metadata: {name: x}`)))
	w := h.watch(metav1.ListOptions{ResourceVersion: "102"})
	h.must(nil, h.Delete(t.Context(), "x", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
	wantEvents(t, w, "MODIFIED x 103", "MODIFIED child 104", "DELETED x 105")
}

func TestNamespaceGoesAfterItsContents(t *testing.T) {
	c := New()
	spaces, h := open(t, c, "a", namespaces.WithVersion("v1")), open(t, c, "a", configMapsV1)
	spaces.create(`metadata: {name: ns}`)
	h.create(`metadata: {name: plain}`)
	h.create(`metadata: {name: held, finalizers: [example.com/a]}`)
	h.must(c.Client("a").Resource(configMapsV1).Namespace("other").Create(t.Context(), h.object(`metadata: {name: outside}`), metav1.CreateOptions{}))
	spaces.remove("ns")
	wantNames(t, c, "held", "outside", "ns")
	wantReason(t, errOf(h.tryCreate(`metadata: {name: late}`)), metav1.StatusReasonForbidden, "being terminated")
	h.merge("held", dropFinalizers)
	wantNames(t, c, "outside")
}

func TestDeleteCollectionFollowsTheSelector(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	h.create(`metadata: {name: a, labels: {k: v}}`)
	h.create(`metadata: {name: b}`)
	h.must(nil, h.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "k"}))
	wantNames(t, c, "b")
}
