package webhook

import (
	"context"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Hook says which requests the API server is to send, and answers them.
type Hook struct {
	// Name and Via together are unique among a bundle's mutating hooks, or among its validating ones.
	// Via is a DNS label that tells apart further hooks of one name, such as that for /scale.
	Name, Via string
	Mutating  bool

	// Rules are empty while it is not known what the cluster serves. Those that are registered then stay.
	Rules          []registration.RuleWithOperations
	ObjectSelector *metav1.LabelSelector
	// Namespaces confines the hook to these; empty means all.
	Namespaces []string
	// ExemptNamespaces adds to operon's own and kube-system, which are always exempt.
	ExemptNamespaces []string
	// ObjectName, if set, confines the hook to objects of this name.
	ObjectName string
	// Conditions, like ObjectSelector, spare calls. Review must not count on either.
	Conditions []registration.MatchCondition
	// FailOpen lets a request pass that operon cannot answer.
	FailOpen bool

	// Review is called concurrently, and perhaps more than once for a request.
	Review func(context.Context, *Request) Verdict
	// Filling, if set, reports whether Review would have to wait for a cache.
	Filling func() bool
	// Unsettled, if set, reports whether this replica has decided something as
	// the leader, at least this long ago, that the next leader could not see yet.
	Unsettled func(age time.Duration) bool
}

// A Request is one admission request.
type Request struct {
	UID             string
	Operation       admissionv1.Operation
	Resource        metav1.GroupVersionResource
	Subresource     string
	Namespace, Name string
	User            authenticationv1.UserInfo
	DryRun          bool
	// Object is nil in a deletion, and Old in a creation. A hook must change neither.
	Object, Old map[string]any

	// Repeated says that the hook has mutated this object already, and another has changed it since.
	Repeated bool
	// MayDecide reports whether this replica is, right now, the one that decides what only one may.
	// A leader that is handing over takes only a request that it has begun on, in an earlier hook.
	MayDecide func(begun bool) bool
}

// A Verdict is a hook's answer. The zero Verdict lets the request pass as it is.
type Verdict struct {
	Refusal  *metav1.Status
	Warnings []string
	// Object is the request's object after a mutation, or nil if it stays as it is.
	Object map[string]any
	// Once says that the mutation must not be repeated.
	Once bool
	// ForLeader says that the hook has not decided, and that the leader is to.
	ForLeader bool
}

// Refuse returns a verdict that refuses.
func Refuse(code int32, reason metav1.StatusReason, message string) Verdict {
	return Verdict{Refusal: &metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

// label names the hook in its entry and in its path.
func (h Hook) label() string {
	if h.Via == "" {
		return slug(h.Name)
	}
	return h.Via + "." + slug(h.Name)
}

// id names the hook within its bundle.
func (h Hook) id() string { return kindOf(h).verb + "/" + h.label() }

func (h Hook) filling() bool { return h.Filling != nil && h.Filling() }

// exempt returns the namespaces whose requests the hook never sees, given operon's own.
func (h Hook) exempt(own string) []string {
	return append([]string{own, metav1.NamespaceSystem}, h.ExemptNamespaces...)
}

// covers reports whether an API server that has registered the hook as it is now would send it a request.
func (h Hook) covers(r *admissionv1.AdmissionRequest, ownNamespace string) bool {
	namespace := r.Namespace
	if r.Resource.Group == "" && r.Resource.Resource == "namespaces" {
		namespace = r.Name
	}
	if namespace != "" && slices.Contains(h.exempt(ownNamespace), namespace) {
		return false
	}
	if namespace != "" && len(h.Namespaces) > 0 && !slices.Contains(h.Namespaces, namespace) {
		return false
	}
	resource := strings.TrimSuffix(r.Resource.Resource+"/"+r.SubResource, "/")
	return slices.ContainsFunc(h.Rules, func(rule registration.RuleWithOperations) bool {
		return slices.Contains(rule.Operations, registration.OperationType(r.Operation)) &&
			slices.Contains(rule.APIGroups, r.Resource.Group) &&
			slices.Contains(rule.Resources, resource)
	})
}
