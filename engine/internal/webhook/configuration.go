package webhook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/serve"
)

// callTimeout is how long the API server waits for an answer.
const callTimeout = 10 * time.Second

// A kind is one of the two kinds of webhook configuration.
type kind struct {
	name     string
	resource schema.GroupVersionResource
	verb     string // in URL paths
}

var (
	mutating   = kind{"MutatingWebhookConfiguration", registration.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"), "mutate"}
	validating = kind{"ValidatingWebhookConfiguration", registration.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"), "validate"}
	kinds      = [...]kind{mutating, validating}
)

func kindOf(h Hook) kind {
	if h.Mutating {
		return mutating
	}
	return validating
}

// Both kinds use the mutating types, which only add the optional reinvocationPolicy.
type (
	configuration = registration.MutatingWebhookConfiguration
	entry         = registration.MutatingWebhook
)

// notOnlyFinalizers is false for an update that changes the finalizers and nothing else.
// The API server evaluates it, so a deletion can finish while operon is down.
const notOnlyFinalizers = `request.operation != 'UPDATE' ||
object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) ||
object.exists(k, k != 'metadata' && !(k in oldObject && object[k] == oldObject[k])) ||
oldObject.exists(k, !(k in object)) ||
object.metadata.exists(k, !(k in ` + bookkeeping + `) && !(k in oldObject.metadata && object.metadata[k] == oldObject.metadata[k])) ||
oldObject.metadata.exists(k, !(k in ` + bookkeeping + `) && !(k in object.metadata))`

const bookkeeping = `['finalizers', 'generation', 'managedFields', 'resourceVersion']`

// contents are the entries of a bundle's configurations, in the order of kinds. One without entries does not exist.
type contents [len(kinds)][]entry

// A draft works out contents. It spells out every default, so that what the API server stores has the same digest.
type draft struct {
	options  Options
	bundle   string
	endpoint serve.Endpoint
	secret   string
	live     *registered
}

func (d draft) contents(hooks []Hook) (all contents) {
	for i, k := range kinds {
		for _, h := range hooks {
			if kindOf(h) == k {
				all[i] = append(all[i], d.entriesOf(h, d.live.configurations[i].Webhooks)...)
			}
		}
		if len(all[i]) > 0 {
			all[i] = append(all[i], d.probeEntry(k, digest(all[i])))
		}
	}
	return all
}

func (d draft) onlyProbe() contents {
	return contents{{d.probeEntry(mutating, "reachable")}}
}

func (d draft) entriesOf(h Hook, live []entry) (entries []entry) {
	if len(h.Rules) == 0 {
		if i := slices.IndexFunc(live, func(e entry) bool { return e.Name == d.entryName(h.label()) }); i >= 0 {
			h.Rules = live[i].Rules
		}
	}
	hooks := []Hook{h}
	if h.repeats() {
		again, tidy := h.sequels()
		hooks = append(hooks, again, tidy)
	}
	for _, h := range hooks {
		if len(h.Rules) > 0 {
			entries = append(entries, d.hookEntry(h))
		}
	}
	return entries
}

func (d draft) hookEntry(h Hook) entry {
	e := d.newEntry(kindOf(h), h.label(), newRoute(d.bundle, h, d.secret).path())
	if h.FailOpen {
		e.FailurePolicy = new(registration.Ignore)
	}
	if h.Via == viaAgain {
		e.ReinvocationPolicy = new(registration.IfNeededReinvocationPolicy)
	}
	for _, rule := range h.Rules {
		rule.Scope = cmp.Or(rule.Scope, new(registration.AllScopes))
		e.Rules = append(e.Rules, rule)
	}
	e.ObjectSelector = cmp.Or(h.ObjectSelector, &metav1.LabelSelector{})

	e.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{namespaces(metav1.LabelSelectorOpNotIn, h.exempt(d.options.Namespace))}
	if len(h.Namespaces) > 0 {
		e.NamespaceSelector.MatchExpressions = append(e.NamespaceSelector.MatchExpressions, namespaces(metav1.LabelSelectorOpIn, h.Namespaces))
	}

	e.MatchConditions = slices.Clone(h.Conditions)
	if h.ObjectName != "" {
		// In the deletion of a collection, only the old object has the name.
		e.MatchConditions = append(e.MatchConditions, registration.MatchCondition{
			Name:       "object-name",
			Expression: "(oldObject != null ? oldObject : object).metadata.?name.orValue('') == " + strconv.Quote(h.ObjectName),
		})
	}
	if h.Via != viaTidy && slices.ContainsFunc(h.Rules, coversUpdate) {
		e.MatchConditions = append(e.MatchConditions, registration.MatchCondition{Name: "not-only-finalizers", Expression: notOnlyFinalizers})
	}
	return e
}

func coversUpdate(r registration.RuleWithOperations) bool {
	return slices.Contains(r.Operations, registration.Update) || slices.Contains(r.Operations, registration.OperationAll)
}

func (d draft) entryName(label string) string { return label + "." + slug(d.bundle) + ".operon.dev" }

func (d draft) newEntry(k kind, label, path string) entry {
	e := entry{
		Name:                    d.entryName(label),
		ClientConfig:            d.endpoint.ClientConfig(path),
		NamespaceSelector:       &metav1.LabelSelector{},
		FailurePolicy:           new(registration.Fail),
		MatchPolicy:             new(registration.Equivalent),
		SideEffects:             new(registration.SideEffectClassNone),
		TimeoutSeconds:          new(int32(callTimeout / time.Second)),
		AdmissionReviewVersions: []string{"v1"},
	}
	if k == mutating {
		e.ReinvocationPolicy = new(registration.NeverReinvocationPolicy)
	}
	return e
}

func namespaces(op metav1.LabelSelectorOperator, names []string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: op, Values: slices.Compact(slices.Sorted(slices.Values(names))),
	}
}

// digest is "" for a configuration that is not to exist.
func digest(entries []entry) string {
	if len(entries) == 0 {
		return ""
	}
	text, _ := json.Marshal(entries) // API types always encode
	return hash(text)
}

// digestOf is "" for a configuration that does not exist.
func digestOf(c *configuration) string {
	if c.ResourceVersion != "" && len(c.Webhooks) == 0 {
		return "empty"
	}
	return digest(c.Webhooks)
}
