package preview

import (
	"context"
	"encoding/json"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// access is something that the user may or may not do.
type access struct {
	resource                     schema.GroupResource
	subresource, namespace, verb string
}

// dryRun asks the source whether it would refuse a write, and returns the refusal.
// The source knows nothing of the simulator's earlier writes, so an answer that may be due to that is no refusal.
func (m *Mirror) dryRun(ctx context.Context, r sim.Request, action clienttesting.Action) error {
	key := objectKey{r.Resource.GroupResource(), r.Namespace, r.Name}
	if create, isCreate := action.(clienttesting.CreateActionImpl); isCreate && create.CreateOptions.FieldManager != object.CreateManager {
		return nil // it is no child, but a call or one of operon's records
	}
	if m.deleted.Has(key) {
		return nil
	}
	if !m.may(ctx, r, action.GetVerb()) {
		return nil
	}
	err := m.source.dryRun(ctx, r, action, m.handedOver[key])
	switch {
	case apierrors.IsForbidden(err) && r.Verb == "apply" && !m.may(ctx, r, "create"):
	case apierrors.IsForbidden(err) && strings.HasSuffix(err.Error(), " not found"):
		// Admission misses an object that an earlier step makes, such as a pod's account.
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return err
	}
	if r.Verb == "delete" && !r.DryRun {
		m.deleted.Insert(key)
	}
	if held := handsOver(action); held != nil && !r.DryRun {
		m.handedOver[key] = held
	}
	return nil
}

// handsOver returns the fields of operon's apply if a request sets them, and so changes what a later apply removes.
func handsOver(action clienttesting.Action) object.Fields {
	patch, isPatch := action.(clienttesting.PatchActionImpl)
	var body map[string]any
	if !isPatch || patch.PatchType != types.MergePatchType || utiljson.Unmarshal(patch.Patch, &body) != nil || object.At(body, "metadata", "managedFields") == nil {
		return nil
	}
	return object.New(&unstructured.Unstructured{Object: body}).Applied(object.Manager)
}

// may reports whether the user may make a request. A dry run needs the same rights as a write.
func (m *Mirror) may(ctx context.Context, r sim.Request, verb string) bool {
	wanted := access{resource: r.Resource.GroupResource(), subresource: r.Subresource, namespace: r.Namespace, verb: verb}
	allowed, known := m.allowed[wanted]
	if !known {
		allowed = m.source.allows(ctx, wanted)
		m.allowed[wanted] = allowed
	}
	if !allowed {
		m.untried.Insert(wanted.resource.String())
	}
	return allowed
}

// allows is false too if the source does not say.
func (s *Source) allows(ctx context.Context, a access) bool {
	review := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": authorizationv1.SchemeGroupVersion.String(),
		"kind":       "SelfSubjectAccessReview",
		"spec": map[string]any{"resourceAttributes": map[string]any{
			"group":       a.resource.Group,
			"resource":    a.resource.Resource,
			"subresource": a.subresource,
			"namespace":   a.namespace,
			"verb":        a.verb,
		}},
	}}
	reply, err := s.client.Resource(authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")).Create(ctx, review, metav1.CreateOptions{})
	return err == nil && object.At(reply.Object, "status", "allowed") == true
}

// dryRun sends a write as a dry run, without the resourceVersions, which are the simulator's.
// The source does not know of fields that were handed over, so a merge patch stands in for an apply that could remove those.
func (s *Source) dryRun(ctx context.Context, r sim.Request, action clienttesting.Action, handedOver object.Fields) error {
	client := s.client.Resource(r.Resource).Namespace(r.Namespace)
	dry := []string{metav1.DryRunAll}
	switch action := action.(type) {
	case clienttesting.CreateActionImpl:
		options := action.CreateOptions
		options.DryRun = dry
		_, err := client.Create(ctx, action.Object.(*unstructured.Unstructured), options)
		return err
	case clienttesting.DeleteActionImpl:
		return client.Delete(ctx, r.Name, metav1.DeleteOptions{DryRun: dry})
	case clienttesting.PatchActionImpl:
		var body map[string]any
		if err := utiljson.Unmarshal(action.Patch, &body); err != nil {
			return err
		}
		unstructured.RemoveNestedField(body, "metadata", "resourceVersion")
		options := action.PatchOptions
		options.DryRun = dry
		if handedOver != nil && r.Verb == "apply" && options.FieldManager == object.Manager {
			body = handedOver.AsMergePatch(body)
			action.PatchType = types.MergePatchType
			options = metav1.PatchOptions{DryRun: dry, FieldValidation: metav1.FieldValidationStrict}
		}
		patch, err := json.Marshal(body)
		if err != nil {
			return err
		}
		var subresources []string
		if r.Subresource != "" {
			subresources = append(subresources, r.Subresource)
		}
		_, err = client.Patch(ctx, r.Name, action.PatchType, patch, options, subresources...)
		return err
	}
	return nil
}
