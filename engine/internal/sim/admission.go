package sim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
)

// Phase is a stage of admission.
type Phase string

// The phases, in the order in which a request meets them.
const (
	Mutating   Phase = "Mutating"
	Validating Phase = "Validating"
)

type admitFunc func(context.Context, *admissionv1.AdmissionRequest, Phase) *admissionv1.AdmissionResponse

// Admit has f review, in both phases, each create, update and delete that a
// client asks of a main resource or its scale. A nil response allows the request. f may use
// the cluster, and sees a request again if the object changes meanwhile; nil
// removes it.
func (c *Cluster) Admit(f func(ctx context.Context, req *admissionv1.AdmissionRequest, phase Phase) *admissionv1.AdmissionResponse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.admit = f
}

// mutate returns obj as mutating admission leaves it.
func (w *write) mutate(ctx context.Context, obj, old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	mutated, err := w.admit(ctx, Mutating, obj, old)
	if err != nil || mutated == obj || w.Subresource == "scale" {
		return mutated, err
	}
	if err := w.checkTarget(mutated); err != nil {
		return nil, err
	}
	return mutated, w.model.normalize(mutated)
}

// admit runs one phase of admission, and returns obj itself unless that changes it.
// old is nil for a creation, obj for a deletion.
func (r *call) admit(ctx context.Context, phase Phase, obj, old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if r.Subresource != "" && r.Subresource != "scale" {
		return obj, nil
	}
	return r.inEachVersion(obj, old, func(r *call, obj, old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patch, err := r.review(ctx, phase, obj, old)
		if err != nil || len(patch) == 0 || phase != Mutating || obj == nil {
			return obj, err
		}
		shown, err := r.shown(obj)
		if err != nil {
			return nil, err
		}
		mutated, err := patched(shown, types.JSONPatchType, patch)
		if err != nil {
			return nil, apierrors.NewInternalError(fmt.Errorf("apply the admission webhook's patch: %w", err))
		}
		if r.Subresource == "scale" {
			obj = obj.DeepCopy()
			return obj, r.kind.scaleTo(obj, mutated)
		}
		mutated.Object = asWritten(mutated.Object, shown.Object, obj.Object).(map[string]any)
		return mutated, nil
	})
}

// shown returns obj as admission sees it.
func (r *call) shown(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if r.Subresource == "scale" {
		return r.kind.scaleOf(obj), nil
	}
	if !r.kind.is(hasStruct) {
		return obj, nil
	}
	content, err := throughStruct(obj)
	return &unstructured.Unstructured{Object: content}, err
}

func (r *call) encodeShown(obj *unstructured.Unstructured) ([]byte, error) {
	shown, err := r.shown(obj)
	if err != nil {
		return nil, err
	}
	return json.Marshal(shown.Object)
}

// review asks the admission hook, and returns its patch. old is nil for a
// creation, obj for a deletion.
func (r *call) review(ctx context.Context, phase Phase, obj, old *unstructured.Unstructured) (patch []byte, err error) {
	r.cluster.mu.Lock()
	admit := r.cluster.admit
	r.cluster.mu.Unlock()
	if admit == nil {
		return nil, nil
	}
	req, err := r.admissionRequest(obj, old)
	if err != nil {
		return nil, asStatus(err)
	}
	resp := admit(ctx, req, phase)
	switch {
	case resp == nil:
		return nil, nil
	case resp.Allowed:
		return resp.Patch, nil
	default:
		return nil, denial(cmp.Or(resp.Result, &metav1.Status{}))
	}
}

func (r *call) admissionRequest(obj, old *unstructured.Unstructured) (req *admissionv1.AdmissionRequest, err error) {
	kind := metav1.GroupVersionKind(r.kind.gvk())
	resource := metav1.GroupVersionResource(r.kind.resource)
	requestKind := metav1.GroupVersionKind(r.Resource.GroupVersion().WithKind(r.kind.name))
	subject := cmp.Or(obj, old)
	uids := counter{"admission", r.kind.key(r.Namespace, cmp.Or(subject.GetName(), subject.GetGenerateName()))}
	if r.DryRun {
		uids.purpose = "dry-run admission"
	}
	req = &admissionv1.AdmissionRequest{
		UID:             uidOf(r.cluster.draw(uids, false)),
		Kind:            kind,
		RequestKind:     &requestKind,
		Resource:        resource,
		RequestResource: new(metav1.GroupVersionResource(r.Resource)),
		SubResource:     r.Subresource,
		Namespace:       r.Namespace,
		Name:            subject.GetName(),
		Operation:       admissionv1.Update,
		UserInfo:        authenticationv1.UserInfo{Username: r.User, Groups: []string{"system:authenticated"}},
		DryRun:          new(r.DryRun),
	}
	if obj == nil {
		req.Operation = admissionv1.Delete
	} else if req.Object.Raw, err = r.encodeShown(obj); err != nil {
		return nil, err
	}
	if old == nil {
		req.Operation = admissionv1.Create
	} else if req.OldObject.Raw, err = r.encodeShown(old); err != nil {
		return nil, err
	}
	return req, nil
}

func denial(result *metav1.Status) error {
	message := "admission webhook denied the request: " + cmp.Or(result.Message, string(result.Reason), "no explanation given")
	err := statusError(http.StatusForbidden, metav1.StatusReasonForbidden, message)
	if result.Code == http.StatusUnprocessableEntity || result.Reason == metav1.StatusReasonInvalid {
		err = statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, message)
	}
	err.ErrStatus.Details = result.Details
	return err
}
