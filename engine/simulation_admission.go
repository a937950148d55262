package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"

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

func (h *simulatedHooks) review(ctx context.Context, request *admissionv1.AdmissionRequest, mutating bool) *admissionv1.AdmissionResponse {
	hooks := h.all()
	// An object that converts is shown once in each version, and any other just once.
	if len(h.converter.Versions(request.Resource.Resource+"."+request.Resource.Group)) > 0 {
		inVersion := func(rule registrationv1.RuleWithOperations) bool {
			return slices.Contains(rule.APIVersions, request.Resource.Version)
		}
		hooks = slices.DeleteFunc(hooks, func(hook webhook.Hook) bool { return !slices.ContainsFunc(hook.Rules, inVersion) })
	}
	return webhook.Review(ctx, hooks, h.namespace, request, mutating)
}
