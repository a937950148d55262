package sim

import (
	"context"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

func (r *call) create(ctx context.Context, obj *unstructured.Unstructured, opts metav1.CreateOptions) (*unstructured.Unstructured, error) {
	w, err := r.newWrite(opts.FieldManager)
	if err != nil {
		return nil, err
	}
	if err := w.checkTarget(obj); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() != "" {
		return nil, apierrors.NewBadRequest("resourceVersion should not be set on objects to be created")
	}
	if opts.FieldValidation == metav1.FieldValidationStrict {
		if _, err := w.model.mergeType.FromUnstructured(obj.Object); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	if obj, err = w.trackUpdate(w.kind.empty(), obj); err != nil {
		return nil, err
	}
	return w.insert(ctx, obj)
}

func (r *call) update(ctx context.Context, obj *unstructured.Unstructured, opts metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	w, err := r.newWrite(opts.FieldManager)
	if err != nil {
		return nil, err
	}
	return w.modify(ctx, func(old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		if err := w.checkUID(obj.GetUID(), old); err != nil {
			return nil, err
		}
		if obj.GetResourceVersion() == "" && w.kind.is(custom) && w.Subresource != "scale" {
			return nil, invalid(w.kind.gvk().GroupKind(), w.Name, field.ErrorList{
				field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"),
			})
		}
		return w.overwrite(old, obj.DeepCopy())
	})
}

func (r *call) patch(ctx context.Context, pt types.PatchType, patch []byte, opts metav1.PatchOptions) (*unstructured.Unstructured, error) {
	w, err := r.newWrite(opts.FieldManager)
	if err != nil {
		return nil, err
	}
	return w.modify(ctx, func(old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		base := old
		if w.Subresource == "scale" || pt == types.JSONPatchType {
			var err error
			if base, err = w.reply(old); err != nil {
				return nil, err
			}
		}
		obj, err := patched(base, pt, patch)
		if err != nil {
			return nil, err
		}
		return w.overwrite(old, obj)
	})
}

// overwrite returns what old becomes when body is the whole of its resource or subresource.
func (w *write) overwrite(old, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := w.checkTarget(body); err != nil {
		return nil, err
	}
	if w.Subresource != "scale" {
		return w.trackUpdate(old, body)
	}
	obj := old.DeepCopy()
	if err := w.kind.scaleTo(obj, body); err != nil {
		return nil, err
	}
	return w.trackUpdate(old, obj)
}

func (r *call) apply(ctx context.Context, patch []byte, opts metav1.PatchOptions) (*unstructured.Unstructured, error) {
	w, err := r.newWrite(opts.FieldManager)
	if err != nil {
		return nil, err
	}
	w.force = ptr.Deref(opts.Force, false)
	intent, err := w.decodeIntent(patch)
	if err != nil {
		return nil, err
	}
	return w.modify(ctx, func(old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		// Only an absent object makes the UID a precondition. For another
		// object, a server finds a change to an immutable field.
		if old.GetUID() == "" {
			if err := w.checkUID(intent.GetUID(), old); err != nil {
				return nil, err
			}
		}
		return w.trackApply(old, intent.DeepCopy())
	})
}

// decodeIntent returns the body of an apply in terms of the main resource.
func (w *write) decodeIntent(patch []byte) (*unstructured.Unstructured, error) {
	data, err := yaml.ToJSON(patch)
	if err != nil {
		return nil, apierrors.NewBadRequest("the body is not YAML: " + err.Error())
	}
	body, err := decode(data)
	if err != nil {
		return nil, err
	}
	if body.GetName() == "" {
		body.SetName(w.Name)
	}
	if err := w.checkTarget(body); err != nil {
		return nil, err
	}
	if w.Subresource != "scale" {
		return body, nil
	}
	intent := w.kind.empty()
	intent.SetName(w.Name)
	return intent, w.kind.scaleTo(intent, body)
}

// checkUID enforces the precondition uid, if it is set.
func (r *call) checkUID(uid types.UID, old *unstructured.Unstructured) error {
	if uid != "" && uid != old.GetUID() {
		return r.conflict(fmt.Errorf("uid mismatch: the request is for UID %q, and the stored object has %q", uid, old.GetUID()))
	}
	return nil
}

// patched returns a patched copy of obj.
func patched(obj *unstructured.Unstructured, pt types.PatchType, patch []byte) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, asStatus(err)
	}
	goType, unknown := scheme.Scheme.New(obj.GroupVersionKind())
	switch {
	case pt == types.MergePatchType:
		data, err = jsonpatch.MergePatch(data, patch)
	case pt == types.StrategicMergePatchType && unknown == nil:
		data, err = strategicpatch.StrategicMergePatch(data, patch, goType)
	case pt == types.JSONPatchType:
		var ops jsonpatch.Patch
		if ops, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if data, err = ops.Apply(data); err != nil {
			return nil, statusError(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
		}
	default:
		return nil, statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			fmt.Sprintf("a %s takes no patch of type %s", obj.GetKind(), pt))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return decode(data)
}
