package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Target is an object's name, and where to send requests about it.
type Target struct {
	object.Ref
	In       *Cluster
	Resource Resource
}

// Fetch reads the object from the server, with its managedFields. It returns nil if the server says that there is none.
func (t Target) Fetch(ctx context.Context) (*object.Object, error) {
	u, err := t.In.Reader(t.Resource.GroupVersionResource, t.Namespace).Get(ctx, t.Name, metav1.GetOptions{})
	if IsAbsent(err, t.Name) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", t.Ref, Explain(err, t.Resource, t.Namespace, "get"))
	}
	return object.WithManagedFields(u), nil
}

// IsAbsent reports whether an error is the server's word that no object has a name. Not every 404
// is: a proxy gives one, and so does a server that is starting and does not know the kind yet.
func IsAbsent(err error, name string) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}
