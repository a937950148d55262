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
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/serve"
)

const (
	digestAnnotation = "operon.dev/webhooks-hash"

	// callTimeout is how long the API server waits for an answer.
	callTimeout = 10 * time.Second
)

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

func hookPath(bundle string, h Hook) string {
	return "/hooks/" + slug(bundle) + "/" + kindOf(h).verb + "/" + slug(h.Name)
}

// A content is what one configuration should hold. The zero content means no configuration.
type content struct {
	entries []entry
	digest  string // of all entries
	proof   string // what the probe's entry echoes: a digest of the others
}

// contentOf spells out every default, so that what the API server stores has the same digest.
func (o Options) contentOf(k kind, bundle string, hooks []Hook, endpoint serve.Endpoint) content {
	var entries []entry
	for _, h := range hooks {
		if kindOf(h) == k {
			entries = append(entries, o.hookEntry(bundle, h, endpoint))
		}
	}
	if len(entries) == 0 {
		return content{}
	}
	proof := digest(entries)
	entries = append(entries, o.probeEntry(k, bundle, proof, endpoint))
	return content{entries: entries, digest: digest(entries), proof: proof}
}

func (o Options) hookEntry(bundle string, h Hook, endpoint serve.Endpoint) entry {
	e := o.newEntry(kindOf(h), slug(h.Name)+"."+slug(bundle), hookPath(bundle, h), endpoint)
	e.FailurePolicy = ptr.To(cmp.Or(h.FailurePolicy, registration.Fail))
	for _, rule := range h.Rules {
		rule.Scope = cmp.Or(rule.Scope, ptr.To(registration.AllScopes))
		e.Rules = append(e.Rules, rule)
	}
	e.ObjectSelector = cmp.Or(h.ObjectSelector, &metav1.LabelSelector{})

	exempt := append([]string{o.Namespace, metav1.NamespaceSystem}, h.ExemptNamespaces...)
	e.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{namespaces(metav1.LabelSelectorOpNotIn, exempt)}
	if len(h.Namespaces) > 0 {
		e.NamespaceSelector.MatchExpressions = append(e.NamespaceSelector.MatchExpressions, namespaces(metav1.LabelSelectorOpIn, h.Namespaces))
	}

	if h.ObjectName != "" {
		e.MatchConditions = append(e.MatchConditions, registration.MatchCondition{
			Name: "object-name", Expression: "has(request.name) && request.name == " + strconv.Quote(h.ObjectName),
		})
	}
	if slices.ContainsFunc(h.Rules, coversUpdate) {
		e.MatchConditions = append(e.MatchConditions, registration.MatchCondition{Name: "not-only-finalizers", Expression: notOnlyFinalizers})
	}
	return e
}

func coversUpdate(r registration.RuleWithOperations) bool {
	return slices.Contains(r.Operations, registration.Update) || slices.Contains(r.Operations, registration.OperationAll)
}

func (o Options) newEntry(k kind, name, path string, endpoint serve.Endpoint) entry {
	e := entry{
		Name:                    name + ".operon.dev",
		ClientConfig:            endpoint.ClientConfig(path),
		NamespaceSelector:       &metav1.LabelSelector{},
		MatchPolicy:             ptr.To(registration.Equivalent),
		SideEffects:             ptr.To(registration.SideEffectClassNone),
		TimeoutSeconds:          ptr.To(int32(callTimeout / time.Second)),
		AdmissionReviewVersions: []string{"v1"},
	}
	if k == mutating {
		e.ReinvocationPolicy = ptr.To(registration.NeverReinvocationPolicy)
	}
	return e
}

func namespaces(op metav1.LabelSelectorOperator, names []string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: op, Values: slices.Compact(slices.Sorted(slices.Values(names))),
	}
}

func digest(entries []entry) string {
	text, _ := json.Marshal(entries) // API types always encode
	return hash(text)
}
