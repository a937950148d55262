package webhook

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Review answers a request as an API server's calls to the mutating, or to the validating, hooks together would.
// It is for a cluster in this process, in which operon has one replica.
func Review(ctx context.Context, hooks []Hook, ownNamespace string, raw *admissionv1.AdmissionRequest, mutating bool) *admissionv1.AdmissionResponse {
	hooks = slices.DeleteFunc(slices.Clone(hooks), func(h Hook) bool { return h.Mutating != mutating || !h.covers(raw, ownNamespace) })
	if len(hooks) == 0 {
		return respond(raw.UID, nil, Verdict{})
	}
	request, err := decodeRequest(raw)
	if err != nil {
		return respond(raw.UID, nil, unreadable())
	}
	request.MayDecide = decidesAlone
	return respond(raw.UID, request.Object, chain(ctx, hooks, request))
}

func decidesAlone(bool) bool { return true }

// chain asks the hooks in turn, and then once more those whose result another has changed.
func chain(ctx context.Context, hooks []Hook, request Request) Verdict {
	var all Verdict
	left := make([]map[string]any, len(hooks)) // what each that may be repeated made of the object
	for _, repeated := range []bool{false, true} {
		request.Repeated = repeated
		for i, h := range hooks {
			if repeated && (left[i] == nil || object.Equal(left[i], request.Object)) {
				continue
			}
			verdict := h.Review(ctx, &request)
			all.Warnings = append(all.Warnings, verdict.Warnings...)
			if verdict.Refusal != nil || verdict.ForLeader {
				verdict.Warnings = all.Warnings
				return verdict
			}
			if verdict.Object != nil {
				request.Object = verdict.Object
				all.Object = verdict.Object
			}
			if h.repeats() && !verdict.Once {
				left[i] = request.Object
			}
		}
	}
	return all
}

func decodeRequest(raw *admissionv1.AdmissionRequest) (Request, error) {
	current, currentErr := decodeObject(raw, raw.Object)
	old, oldErr := decodeObject(raw, raw.OldObject)
	if current == nil && old == nil {
		return Request{}, errors.New("the request has no object")
	}
	return Request{
		UID:         string(raw.UID),
		Operation:   raw.Operation,
		Resource:    raw.Resource,
		Subresource: raw.SubResource,
		Namespace:   raw.Namespace,
		Name:        raw.Name,
		User:        raw.UserInfo,
		DryRun:      ptr.Deref(raw.DryRun, false),
		Object:      current,
		Old:         old,
	}, errors.Join(currentErr, oldErr)
}

func decodeObject(raw *admissionv1.AdmissionRequest, text runtime.RawExtension) (data map[string]any, err error) {
	if len(text.Raw) == 0 {
		return nil, nil
	}
	if err := utiljson.Unmarshal(text.Raw, &data); err != nil || data == nil {
		return nil, err
	}
	object.Set(data, nil, "metadata", "managedFields")
	// A request about a Namespace names it as its namespace too.
	if raw.Namespace != "" && (data["apiVersion"] != "v1" || data["kind"] != "Namespace") {
		object.Set(data, raw.Namespace, "metadata", "namespace")
	}
	return data, nil
}

func unreadable() Verdict {
	return Refuse(http.StatusBadRequest, metav1.StatusReasonBadRequest, "the request has no readable object")
}

// respond spells a verdict on the object that was sent.
func respond(uid types.UID, sent map[string]any, verdict Verdict) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: uid, Allowed: verdict.Refusal == nil, Result: verdict.Refusal}
	for _, warning := range verdict.Warnings {
		if line := oneLine(warning); !slices.Contains(response.Warnings, line) {
			response.Warnings = append(response.Warnings, line)
		}
	}
	if !response.Allowed || verdict.Object == nil || object.Equal(sent, verdict.Object) {
		return response
	}
	patch, err := jsonPatch(sent, verdict.Object)
	if err != nil {
		return respond(uid, nil, Refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError, "the mutated object is not JSON: "+err.Error()))
	}
	response.Patch = patch
	response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	return response
}

// oneLine makes a warning fit a header. An API server drops one that has a control character.
func oneLine(text string) string {
	parts := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), unicode.IsControl)
	return strings.TrimSpace(strings.Join(parts, " "))
}
