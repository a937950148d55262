package rules

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/rules/internal/template"
)

// problems checks validate or warn.
func (l *linter) problems(t *Tree) {
	for _, problem := range l.Tree(t, problemsShape).Item().Cases() {
		if problem.Lacks("message", problemsShape.Elem) {
			l.add(cmp.Or(problem.At, t.Pos), SeverityWarning, "a problem needs a message; the admission fails on one without")
		}
	}
}

// blindSpots warns of requests that an admission seems meant for, and that never reach it.
func (l *linter) blindSpots(a *Admission) {
	if a.Watch.Group() == "admissionregistration.k8s.io" {
		l.add(a.Pos, SeverityWarning, "admission %q is never called: the API server shows no webhook a %s; limit who may write one with RBAC", a.Name, a.Watch.Kind.Kind)
	}
	if a.Watch.Namespace == "kube-system" {
		l.add(a.Pos, SeverityWarning, "admission %q is never called: kube-system is always exempt", a.Name)
	}
	if at, reads := readsSelf(a.Validate, "status"); reads && slices.Contains(a.Operations, "update") && l.hasStatusApart(a.Watch.Kind) {
		// With the spec, the status only tells which changes of that are allowed.
		if _, reads := readsSelf(a.Validate, "spec"); !reads {
			l.add(at, SeverityWarning, "a status is written through /status, which admission does not see; limit who may write it with RBAC")
		}
	}
	if a.Watch.Kind == podKind && !slices.Equal(a.Operations, []string{"delete"}) {
		l.podBlindSpots(a)
	}
}

func (l *linter) podBlindSpots(a *Admission) {
	if at, reads := readsSelf(a.Validate, "spec.containers"); reads {
		if _, reads := readsSelf(a.Validate, "spec.ephemeralContainers"); !reads {
			l.add(at, SeverityWarning, "a container that kubectl debug adds through /ephemeralcontainers is not among these; check self.spec.?ephemeralContainers too")
		}
	}
	if at, reads := readsSelf(a.Validate, "spec.nodeName"); reads {
		l.add(at, SeverityWarning, "a scheduler sets nodeName through /binding, which admission does not see; this checks only pods that name their node themselves")
	}
	if at, reads := readsSelf(a.Mutate, "spec.ephemeralContainers"); reads && !slices.Contains(a.Operations, "update") {
		l.add(at, SeverityWarning, "a new Pod has no ephemeralContainers; add update to operations, to mutate what comes through /ephemeralcontainers")
	}
}

// hasStatusApart is false for a kind whose CRD in the bundle makes the status part of the object.
func (l *linter) hasStatusApart(kind Kind) bool {
	for _, crd := range l.bundle.CRDs {
		group, _, _ := unstructured.NestedString(crd, "spec", "group")
		name, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
		if group != kind.Group() || name != kind.Kind {
			continue
		}
		versions, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
		list, _ := versions.([]any)
		return slices.ContainsFunc(list, func(item any) bool {
			version, _ := item.(map[string]any)
			_, found, _ := unstructured.NestedFieldNoCopy(version, "subresources", "status")
			return found
		})
	}
	return true
}

// readsSelf returns the first place at which a tree reads a field of self, or a field of that.
func readsSelf(t *Tree, path string) (first Pos, found bool) {
	if t == nil {
		return first, false
	}
	field, sub, _ := strings.Cut(path, ".")
	for use, at := range template.UsesOf(t) {
		if use.Binding.Name != "self" || use.Field != field || (sub != "" && use.Sub != sub) {
			continue
		}
		if !found || at.String() < first.String() {
			first = at
			found = true
		}
	}
	return first, found
}
