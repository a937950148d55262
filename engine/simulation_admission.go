package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/convert"
	"github.com/operon-dev/operon/engine/internal/sim"
	"github.com/operon-dev/operon/engine/internal/webhook"
)

// simulatedHooks stands in for the webhook configurations, and for the API server's calls to them.
type simulatedHooks struct {
	namespace string
	converter convert.Converter

	mu       sync.Mutex
	byBundle map[string][]webhook.Hook
}

// warningsKey leads from a request's context to the list that collects its warnings.
type warningsKey struct{}

// Review answers an admission request as the loaded bundles' mutating, or validating, webhooks together would.
func (s *Simulation) Review(ctx context.Context, request *admissionv1.AdmissionRequest, mutating bool) *admissionv1.AdmissionResponse {
	return s.hooks.review(ctx, request, mutating)
}

// Set implements controller.Hooks.
func (h *simulatedHooks) Set(bundle string, hooks []webhook.Hook) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byBundle == nil {
		h.byBundle = map[string][]webhook.Hook{}
	}
	h.byBundle[bundle] = hooks
}

// Forget implements controller.Hooks. With no configuration left behind, the bundle's requests pass.
func (h *simulatedHooks) Forget(bundle string) { h.Set(bundle, nil) }

func (h *simulatedHooks) clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.byBundle = nil
}

func (h *simulatedHooks) all() (hooks []webhook.Hook) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, bundle := range slices.Sorted(maps.Keys(h.byBundle)) {
		hooks = append(hooks, h.byBundle[bundle]...)
	}
	return hooks
}

func (h *simulatedHooks) admit(ctx context.Context, request *admissionv1.AdmissionRequest, phase sim.Phase) *admissionv1.AdmissionResponse {
	response := h.review(ctx, request, phase == sim.Mutating)
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*warnings = append(*warnings, response.Warnings...)
	}
	return response
}

func (h *simulatedHooks) review(ctx context.Context, original *admissionv1.AdmissionRequest, mutating bool) *admissionv1.AdmissionResponse {
	request, all := *original, &admissionv1.AdmissionResponse{UID: original.UID, Allowed: true}
	var unapplied []byte // the last patch, which only a further hook needs applied
	for _, hook := range h.all() {
		if hook.Mutating != mutating || !h.covers(hook, &request) {
			continue
		}
		if unapplied != nil {
			patch, err := jsonpatch.DecodePatch(unapplied)
			if err == nil {
				request.Object.Raw, err = patch.Apply(request.Object.Raw)
			}
			if unapplied = nil; err != nil {
				return &admissionv1.AdmissionResponse{Result: &metav1.Status{Message: err.Error()}}
			}
		}
		if !selects(hook, request.Object.Raw) && !selects(hook, request.OldObject.Raw) {
			continue
		}
		response := hook.Review(ctx, &request)
		if all.Warnings = append(all.Warnings, response.Warnings...); !response.Allowed {
			response.Warnings = all.Warnings
			return response
		}
		if len(response.Patch) > len("[]") {
			unapplied, all.PatchType = response.Patch, ptr.To(admissionv1.PatchTypeJSONPatch)
			all.Patch = joinLists(all.Patch, response.Patch)
		}
	}
	return all
}

// joinLists joins two JSON lists that are not empty. The first may be nil.
func joinLists(a, b []byte) []byte {
	if a == nil {
		return b
	}
	return slices.Concat(a[:len(a)-1], []byte(","), b[1:])
}

func (h *simulatedHooks) covers(hook webhook.Hook, r *admissionv1.AdmissionRequest) bool {
	if r.Namespace != "" && (r.Namespace == h.namespace || r.Namespace == metav1.NamespaceSystem || slices.Contains(hook.ExemptNamespaces, r.Namespace) ||
		len(hook.Namespaces) > 0 && !slices.Contains(hook.Namespaces, r.Namespace)) {
		return false
	}
	// An object that converts is shown once in each version, and any other just once.
	anyVersion := len(h.converter.Versions(r.Resource.Resource+"."+r.Resource.Group)) == 0
	return (hook.ObjectName == "" || hook.ObjectName == r.Name) && slices.ContainsFunc(hook.Rules, func(rule registrationv1.RuleWithOperations) bool {
		return slices.Contains(rule.Operations, registrationv1.OperationType(r.Operation)) &&
			slices.Contains(rule.APIGroups, r.Resource.Group) && slices.Contains(rule.Resources, r.Resource.Resource) &&
			(anyVersion || slices.Contains(rule.APIVersions, r.Resource.Version))
	})
}

func selects(hook webhook.Hook, raw []byte) bool {
	if len(raw) == 0 || hook.ObjectSelector == nil {
		return len(raw) > 0
	}
	var o struct{ Metadata struct{ Labels labels.Set } }
	selector, err := metav1.LabelSelectorAsSelector(hook.ObjectSelector)
	return err == nil && json.Unmarshal(raw, &o) == nil && selector.Matches(o.Metadata.Labels)
}
