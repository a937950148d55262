package admit

import (
	"slices"
	"strings"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/webhook"
)

// The Via of the hooks for requests that change an object without being one of the admission's operations on it.
const (
	viaScale    = "scale"
	viaEviction = "eviction"
	viaChange   = "change" // of a Pod's spec
)

// podEdits are the subresources that take a whole Pod, and change its spec.
var podEdits = []string{"pods/ephemeralcontainers", "pods/resize"}

// Hooks returns the narrowest webhooks that the Admission needs: none while its kind is not served.
func (r *Reviewer) Hooks() (hooks []webhook.Hook) {
	a := r.Admission
	for _, hook := range r.ways() {
		if a.Mutate != nil && hook.Via != viaChange {
			hook.Mutating = true
			hook.Review = r.hookFunc(hook.Via, true)
			hooks = append(hooks, hook)
		}
		if a.Validate != nil || a.Warn != nil {
			hook.Mutating = false
			hook.Review = r.hookFunc(hook.Via, false)
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// ways returns a hook, still without a phase, for each way in which a request can reach the admission's objects.
func (r *Reviewer) ways() []webhook.Hook {
	a := r.Admission
	catalog := r.Binding.World.Host.Catalog()
	resources := catalog.Find(a.Watch.APIVersion, a.Watch.Kind.Kind)
	updates := slices.Contains(a.Operations, "update")
	direct := r.hook("")
	scale := r.hook(viaScale)
	eviction := r.hook(viaEviction)
	change := r.hook(viaChange)
	if len(resources) == 0 && catalog.Unknown(a.Watch.APIVersion) {
		return []webhook.Hook{direct, scale} // without rules, they keep those that are registered
	}

	direct.ObjectSelector = labelSelector(a.Watch.Labels)
	change.ObjectSelector = direct.ObjectSelector
	change.Conditions = []registration.MatchCondition{{Name: "spec-changes", Expression: "object.spec != oldObject.spec"}}
	for _, resource := range resources {
		direct.Rules = append(direct.Rules, rule(resource, a.Operations, resource.Resource))
		if updates && catalog.Scales(resource) {
			scale.Rules = append(scale.Rules, rule(resource, []string{"update"}, resource.Resource+"/scale"))
		}
		if resource.Group != "" || resource.Resource != "pods" {
			continue
		}
		if slices.Contains(a.Operations, "delete") {
			eviction.Rules = append(eviction.Rules, rule(resource, []string{"create"}, "pods/eviction"))
		}
		switch {
		case updates:
			direct.Rules = append(direct.Rules, rule(resource, []string{"update"}, podEdits...))
		case a.Validate == nil || !slices.Contains(a.Operations, "create"):
		case a.DefaultOperations:
			change.Rules = append(change.Rules, rule(resource, []string{"update"}, append([]string{"pods"}, podEdits...)...))
		default:
			change.Rules = append(change.Rules, rule(resource, []string{"update"}, podEdits...))
		}
	}
	return slices.DeleteFunc([]webhook.Hook{direct, scale, eviction, change}, func(h webhook.Hook) bool { return len(h.Rules) == 0 })
}

// hook returns what all the admission's hooks have in common.
func (r *Reviewer) hook(via string) webhook.Hook {
	a := r.Admission
	hook := webhook.Hook{
		Name:       strings.ReplaceAll(a.Name, "_", "-"),
		Via:        via,
		ObjectName: a.Watch.Name,
		Namespaces: r.Binding.World.Namespaces,
		FailOpen:   a.FailOpen,
		Filling:    func() bool { return r.Binding.Filling() != nil },
		Unsettled:  func(age time.Duration) bool { return r.Pending.unsettled(r.Clock.Now(), age) },
	}
	if a.Watch.Namespace != "" {
		hook.Namespaces = []string{a.Watch.Namespace}
	}
	isGlob := func(namespace string) bool { return strings.ContainsAny(namespace, `*?[\`) }
	for _, f := range a.Exclude {
		if len(f.Names) == 0 && f.Labels == "" && f.When == nil {
			hook.ExemptNamespaces = append(hook.ExemptNamespaces, slices.DeleteFunc(slices.Clone(f.Namespaces), isGlob)...)
		}
	}
	return hook
}

func rule(of cluster.Resource, operations []string, resources ...string) registration.RuleWithOperations {
	r := registration.RuleWithOperations{Rule: registration.Rule{APIGroups: []string{of.Group}, APIVersions: []string{of.Version}, Resources: resources}}
	for _, operation := range operations {
		r.Operations = append(r.Operations, registration.OperationType(strings.ToUpper(operation)))
	}
	return r
}

// labelSelector converts a selector that the loader has checked. It has no > and <, so it may select more.
func labelSelector(text string) *metav1.LabelSelector {
	requirements, _ := labels.ParseToRequirements(text)
	if len(requirements) == 0 {
		return nil
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		e := metav1.LabelSelectorRequirement{Key: r.Key(), Operator: metav1.LabelSelectorOpIn, Values: r.Values().List()}
		switch r.Operator() {
		case selection.NotEquals, selection.NotIn:
			e.Operator = metav1.LabelSelectorOpNotIn
		case selection.DoesNotExist:
			e = metav1.LabelSelectorRequirement{Key: r.Key(), Operator: metav1.LabelSelectorOpDoesNotExist}
		case selection.Exists, selection.GreaterThan, selection.LessThan:
			e = metav1.LabelSelectorRequirement{Key: r.Key(), Operator: metav1.LabelSelectorOpExists}
		}
		selector.MatchExpressions = append(selector.MatchExpressions, e)
	}
	return selector
}
