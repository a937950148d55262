package sim

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestInterceptorSeesRequestsAndCanAnswer(t *testing.T) {
	c := New()
	h := open(t, c, "a", deploymentsV1)
	var got []Request
	c.Intercept(func(r Request) error {
		got = append(got, r)
		return apierrors.NewTooManyRequests("slow down", 1)
	})
	_, watchErr := h.Watch(t.Context(), metav1.ListOptions{})
	for _, err := range []error{
		watchErr,
		errOf(h.tryCreate(`metadata: {name: x}`)),
		errOf(h.tryApply(`metadata: {name: x}`, "status")),
		h.Delete(t.Context(), "x", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}),
	} {
		wantReason(t, err, metav1.StatusReasonTooManyRequests, "slow down")
	}
	want := []Request{
		{User: "a", Verb: "watch", Resource: deploymentsV1, Namespace: "ns"},
		{User: "a", Verb: "create", Resource: deploymentsV1, Namespace: "ns", Name: "x"},
		{User: "a", Verb: "apply", Resource: deploymentsV1, Subresource: "status", Namespace: "ns", Name: "x"},
		{User: "a", Verb: "delete", Resource: deploymentsV1, Namespace: "ns", Name: "x", DryRun: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
	c.Intercept(nil)
	h.create(`metadata: {name: x}`)
}

func TestAdmissionRunsInTheServersOrder(t *testing.T) {
	c := withWidgets(t)
	h := open(t, c, "a", widgetsV1)
	var got []string
	c.Admit(func(_ context.Context, req *admissionv1.AdmissionRequest, phase Phase) *admissionv1.AdmissionResponse {
		obj := h.must(decode(req.Object.Raw))
		got = append(got, fmt.Sprintf("%s %s by %s named=%t %v", phase, req.Operation, req.UserInfo.Username, req.Name != "", obj.Object["spec"]))
		return &admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(`[{"op":"add","path":"/spec","value":{"port":80,"typo":1}}]`)}
	})
	obj := h.create(`metadata: {generateName: x-}, spec: {}`)
	h.merge(obj.GetName(), `{status: {size: 1}}`, "status")
	wantStrings(t, "reviews", got,
		"Mutating CREATE by a named=false map[size:1]",
		"Validating CREATE by a named=true map[port:80 size:1]")
	wantField(t, obj, "spec", `{port: 80, size: 1}`)
}

func TestDenialStopsTheRequest(t *testing.T) {
	for code, reason := range map[int32]metav1.StatusReason{0: metav1.StatusReasonForbidden, 422: metav1.StatusReasonInvalid} {
		c := New()
		h := open(t, c, "a", configMapsV1)
		h.create(`metadata: {name: x}`)
		c.Admit(func(_ context.Context, req *admissionv1.AdmissionRequest, phase Phase) *admissionv1.AdmissionResponse {
			message := fmt.Sprintf("%s old=%t", req.Operation, req.OldObject.Raw != nil)
			return &admissionv1.AdmissionResponse{Allowed: phase == Mutating, Result: &metav1.Status{Code: code, Message: message}}
		})
		wantReason(t, errOf(h.tryApply(`metadata: {name: z}`)), reason, "CREATE old=false")
		wantReason(t, errOf(h.tryPatch("x", types.MergePatchType, `{data: {k: v}}`)), reason, "UPDATE old=true")
		wantReason(t, h.Delete(t.Context(), "x", metav1.DeleteOptions{}), reason, "DELETE old=true")
		wantNames(t, c, "x")
		wantField(t, h.get("x"), "data", "null")
	}
}

func TestWriteOvertakenDuringAdmissionStartsAgain(t *testing.T) {
	c := New()
	h := open(t, c, "a", configMapsV1)
	overtake := func(write func()) {
		c.Admit(func(context.Context, *admissionv1.AdmissionRequest, Phase) *admissionv1.AdmissionResponse {
			c.Admit(nil)
			write()
			return nil
		})
	}
	overtake(func() { h.create(`metadata: {name: x}, data: {a: v}`) })
	h.apply(`metadata: {name: x}, data: {b: v}`)
	overtake(func() { h.merge("x", `{data: {c: v}}`) })
	wantField(t, h.merge("x", `{data: {d: v}}`), "data", `{a: v, b: v, c: v, d: v}`)

	overtake(func() { h.create(`metadata: {name: z}`) })
	wantReason(t, errOf(h.tryApply(`metadata: {name: z, resourceVersion: "1"}`)), metav1.StatusReasonConflict, "has been modified")
}

func TestAdmissionSeesAStructAndChangesOnlyWhatItPatches(t *testing.T) {
	c := New()
	h := open(t, c, "a", deploymentsV1)
	c.Admit(func(_ context.Context, req *admissionv1.AdmissionRequest, phase Phase) *admissionv1.AdmissionResponse {
		if phase == Validating {
			return nil
		}
		wantField(t, h.must(decode(req.Object.Raw)), "spec", `{selector: null, strategy: {}, template: {metadata: {}, spec: {containers: [
			{name: a, resources: {limits: {cpu: 500m}}}, {name: b, resources: {}}]}}}`)
		return &admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(`[
			{"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "first"}},
			{"op": "add", "path": "/spec/strategy/type", "value": "Recreate"}]`)}
	})
	h.create(`metadata: {name: x}, spec: {paused: false, template: {spec: {containers: [{name: a, resources: {limits: {cpu: 0.5}}}, {name: b}]}}}`)
	wantField(t, c.Objects()[0], "spec", `{paused: false, strategy: {type: Recreate}, template: {spec: {containers: [
		{name: first}, {name: a, resources: {limits: {cpu: 0.5}}}, {name: b}]}}}`)
}
