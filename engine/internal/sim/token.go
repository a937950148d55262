package sim

import (
	"cmp"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var tokenKind = authenticationv1.SchemeGroupVersion.WithKind("TokenRequest")

// The lifetime of a token, in seconds.
const (
	defaultTokenLife int64 = 3600
	minTokenLife     int64 = 600
	maxTokenLife     int64 = 1 << 32
)

// mintToken answers a TokenRequest with a token that is unique and opens nothing.
func (r *call) mintToken(body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	var req authenticationv1.TokenRequest
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, &req); err != nil {
		return nil, apierrors.NewBadRequest("the body is not a TokenRequest: " + err.Error())
	}
	if r.cluster.stored(r.key()) == nil {
		return nil, r.notFound()
	}
	req.Spec.ExpirationSeconds = cmp.Or(req.Spec.ExpirationSeconds, new(defaultTokenLife))
	life := *req.Spec.ExpirationSeconds
	if life < minTokenLife || life > maxTokenLife {
		return nil, invalid(tokenKind.GroupKind(), r.Name, field.ErrorList{
			field.Invalid(field.NewPath("spec", "expirationSeconds"), life, "may not specify a duration less than 10 minutes or larger than 2^32 seconds"),
		})
	}

	now := r.cluster.now()
	sum := r.cluster.draw(counter{"token", r.key()}, r.DryRun)
	req.SetGroupVersionKind(tokenKind)
	req.Namespace = r.Namespace
	req.CreationTimestamp = now
	req.Status = authenticationv1.TokenRequestStatus{
		Token:               fmt.Sprintf("simulated-token-%x", sum[:12]),
		ExpirationTimestamp: metav1.NewTime(now.Add(time.Duration(life) * time.Second)),
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&req)
	return &unstructured.Unstructured{Object: content}, err
}
