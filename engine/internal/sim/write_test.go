package sim

import (
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestSameRequestsGiveSameObjects(t *testing.T) {
	run := func() []*unstructured.Unstructured {
		c := New()
		h := open(t, c, "a", configMapsV1)
		h.create(`metadata: {generateName: x-}`)
		h.create(`metadata: {generateName: x-}`)
		return c.Objects()
	}
	objs := run()
	if diff := cmp.Diff(objs, run()); diff != "" {
		t.Errorf("two runs differ:\n%s", diff)
	}
	if name := objs[1].GetName(); !regexp.MustCompile(`^x-[a-z0-9]{5}$`).MatchString(name) {
		t.Errorf("generated name = %q, want x- and five characters", name)
	}
	wantField(t, objs[0], "metadata.creationTimestamp", `"2030-01-01T00:00:00Z"`)
}

func TestRecreatedObjectHasAnotherUID(t *testing.T) {
	h := open(t, New(), "a", configMapsV1)
	first := h.create(`metadata: {name: x}`).GetUID()
	wantReason(t, errOf(h.tryCreate(`metadata: {name: x}`)), metav1.StatusReasonAlreadyExists, `"x"`)
	h.remove("x")
	if second := h.create(`metadata: {name: x}`).GetUID(); second == first {
		t.Errorf("both objects have UID %s", first)
	}
}

func TestWriteThatChangesNothingStoresNothing(t *testing.T) {
	c := New()
	h := open(t, c, "a", secrets.WithVersion("v1"))
	const fields = `metadata: {name: x}, stringData: {k: v}`
	want := h.apply(fields)
	wantField(t, want, "data", `{k: dg==}`)
	wantField(t, want, "stringData", "null")
	c.Clock().Step(time.Minute)
	h.apply(fields)
	h.merge("x", `{data: {k: dg==}}`)
	h.must(h.Update(t.Context(), want, metav1.UpdateOptions{}))
	if diff := cmp.Diff(want, h.get("x")); diff != "" {
		t.Errorf("the Secret changed:\n%s", diff)
	}
}

func TestStaleResourceVersionConflicts(t *testing.T) {
	h := open(t, New(), "a", deploymentsV1)
	stale := h.create(`metadata: {name: x}`)
	h.merge("x", `{spec: {replicas: 2}}`)
	const patch = `{metadata: {resourceVersion: "101"}}`
	for _, err := range []error{
		errOf(h.Update(t.Context(), stale, metav1.UpdateOptions{})),
		errOf(h.UpdateStatus(t.Context(), stale, metav1.UpdateOptions{})),
		errOf(h.tryPatch("x", types.MergePatchType, patch)),
		errOf(h.tryPatch("x", types.MergePatchType, patch, "status")),
		errOf(h.tryPatch("x", types.MergePatchType, patch, "scale")),
		errOf(h.tryPatch("x", types.JSONPatchType, `[{op: replace, path: /metadata/resourceVersion, value: "101"}]`)),
		errOf(h.tryApply(`metadata: {name: x, resourceVersion: "101"}`, "status")),
		h.Delete(t.Context(), "x", *metav1.NewRVDeletionPrecondition("101")),
	} {
		wantReason(t, err, metav1.StatusReasonConflict, "has been modified")
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	h.create(`metadata: {name: x}`)
	before := c.Objects()
	ctx, dry := t.Context(), []string{metav1.DryRunAll}
	changed := h.object(`metadata: {name: x}, data: {k: v}`)
	for _, reply := range []*unstructured.Unstructured{
		h.must(h.Create(ctx, h.object(`metadata: {name: z}, data: {k: v}`), metav1.CreateOptions{DryRun: dry})),
		h.must(h.Update(ctx, changed, metav1.UpdateOptions{DryRun: dry})),
		h.must(h.Apply(ctx, "x", changed, metav1.ApplyOptions{DryRun: dry})),
		h.must(h.Patch(ctx, "x", types.MergePatchType, []byte(`{"data":{"k":"v"}}`), metav1.PatchOptions{DryRun: dry})),
	} {
		wantField(t, reply, "data.k", "v")
	}
	h.must(nil, h.Delete(ctx, "x", metav1.DeleteOptions{DryRun: dry}))
	if diff := cmp.Diff(before, c.Objects()); diff != "" {
		t.Errorf("the cluster changed:\n%s", diff)
	}
}

func TestBuiltinKindsAreDecodedAsByAServer(t *testing.T) {
	h := open(t, New(), "a", deploymentsV1)
	obj := h.object(`metadata: {name: x}, spec: {typo: 1, paused: null,
		template: {spec: {containers: [{name: c, typo: 1, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}`)
	obj.Object["spec"].(map[string]any)["replicas"] = 3 // a plain int
	wantField(t, h.must(h.Create(t.Context(), obj, metav1.CreateOptions{})), "spec",
		`{replicas: 3, selector: null, template: {spec: {containers: [{name: c, resources: {limits: {cpu: "1", memory: 1Gi}}}]}}}`)
	wantReason(t, errOf(h.tryCreate(`metadata: {name: z}, spec: {replicas: many}`)), metav1.StatusReasonBadRequest, ".spec.replicas")
}

func TestBadMetadataIsRefused(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	for metadata, text := range map[string]string{
		`{}`:                                 "metadata.name: Required",
		`{name: Upper}`:                      "metadata.name: Invalid",
		`{name: x, labels: {k: "a b"}}`:      "metadata.labels",
		`{name: x, annotations: {"a b": v}}`: "metadata.annotations",
	} {
		wantReason(t, errOf(h.tryCreate("metadata: "+metadata)), metav1.StatusReasonInvalid, text)
	}
	wantReason(t, errOf(h.tryCreate(`metadata: {name: x, labels: {k: 1}}`)), metav1.StatusReasonBadRequest, "labels")
	wantReason(t, errOf(h.tryCreate(`metadata: {name: x, namespace: other}`)), metav1.StatusReasonBadRequest, "namespace")
	wantNames(t, c)
}

func TestStrategicMergeIsForBuiltinKinds(t *testing.T) {
	c := withWidgets(t)
	pods := open(t, c, "a", schema.GroupVersionResource{Version: "v1", Resource: "pods"})
	pods.create(`metadata: {name: x}, spec: {containers: [{name: a, image: one}, {name: b}]}`)
	obj := pods.must(pods.tryPatch("x", types.StrategicMergePatchType, `{spec: {containers: [{name: a, image: two}]}}`))
	wantField(t, obj, "spec.containers", `[{name: a, image: two}, {name: b}]`)

	widgets := open(t, c, "a", widgetsV1)
	widgets.create(`metadata: {name: x}`)
	wantReason(t, errOf(widgets.tryPatch("x", types.StrategicMergePatchType, `{}`)), metav1.StatusReasonUnsupportedMediaType, "Widget")
}

func TestConcurrentPatchesAreAllKept(t *testing.T) {
	h := open(t, New(), "a", configMapsV1)
	h.create(`metadata: {name: x}`)
	var wg sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		wg.Go(func() {
			if _, err := h.tryPatch("x", types.MergePatchType, `{data: {`+name+`: v}}`); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	wantField(t, h.get("x"), "data", `{a: v, b: v, c: v, d: v, e: v, f: v}`)
}

func TestScaleChangesOnlyTheReplicas(t *testing.T) {
	for resource, name := range map[schema.GroupVersionResource]string{deploymentsV1: "replicas", widgetsV1: "size"} {
		c := withWidgets(t)
		open(t, c, "a", resource).apply(`metadata: {name: x}, spec: {` + name + `: 2}`)
		h := open(t, c, "scaler", resource)
		wantField(t, h.get("x", "scale"), "spec.replicas", "2")
		scale := h.merge("x", `{spec: {replicas: 5}}`, "scale")
		wantField(t, scale, "spec.replicas", "5")
		delete(scale.Object, "spec")
		h.must(h.Update(t.Context(), scale, metav1.UpdateOptions{}, "scale"))
		obj := h.get("x")
		wantField(t, obj, "spec."+name, "0")
		wantField(t, obj, "metadata.generation", "3")
		wantStrings(t, "owners", owners(obj), "scaler Update/scale {f:spec:{f:"+name+":{}}}")

		scale = parse(t, `{ apiVersion: autoscaling/v1, kind: Scale, metadata: {name: x}, spec: {replicas: 4} }`)
		h.must(h.Apply(t.Context(), "x", scale, metav1.ApplyOptions{Force: true}, "scale"))
		wantField(t, h.get("x"), "spec."+name, "4")
		wantReason(t, errOf(h.tryPatch("x", types.MergePatchType, `{spec: {replicas: -1}}`, "scale")), metav1.StatusReasonInvalid, "spec.replicas")
	}
}

func TestTokensAreUniqueAndExpireByTheClock(t *testing.T) {
	c := New()
	h := open(t, c, "a", serviceAccounts.WithVersion("v1"))
	mint := func(spec string) (*unstructured.Unstructured, error) {
		return h.Create(t.Context(), parse(t, "metadata: {name: x}\nspec: "+spec), metav1.CreateOptions{}, "token")
	}
	wantReason(t, errOf(mint(`{}`)), metav1.StatusReasonNotFound, `"x" not found`)
	h.create(`metadata: {name: x}`)
	first := h.must(mint(`{}`))
	wantField(t, first, "status.expirationTimestamp", `"2030-01-01T01:00:00Z"`)
	c.Clock().Step(time.Minute)
	second := h.must(mint(`{expirationSeconds: 600}`))
	wantField(t, second, "status.expirationTimestamp", `"2030-01-01T00:11:00Z"`)
	if token := (objectFields{content: first.Object}).Get("status.token"); token == (objectFields{content: second.Object}).Get("status.token") {
		t.Errorf("both tokens are %q", token)
	}
	wantReason(t, errOf(mint(`{expirationSeconds: 599}`)), metav1.StatusReasonInvalid, "10 minutes")
}
