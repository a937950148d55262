package rules

import (
	"slices"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

var podKind = Kind{APIVersion: "v1", Kind: "Pod"}

func defaultOperations(kind Kind) []string {
	if kind == podKind {
		// Little of a Pod may change once it exists, so a mutation on update would get the update refused.
		return []string{"create"}
	}
	return []string{"create", "update"}
}

func (l *loader) admission(doc *syntax.Node, scope *template.Scope) {
	d := l.section(doc, "an Admission", subjectKeys("failurePolicy", "mutate", "validate", "warn", "serial")...).in(scope)
	a := &Admission{FailOpen: d.choice("failurePolicy", "Fail", "Ignore") == "Ignore"}
	a.Watch = &Watch{}
	d.need("watch")
	if d.has("watch") {
		a.Watch = d.sub("watch", "apiVersion", "kind", "namespace", "name", "labels").watch(false)
	}
	a.Operations = d.choices("operations", "create", "update", "delete")
	if len(a.Operations) == 0 {
		a.Operations = defaultOperations(a.Watch.Kind)
		a.DefaultOperations = true
	}
	if !d.has("mutate") && !d.has("validate") && !d.has("warn") {
		d.errorf("", "an Admission needs mutate, validate or warn")
	}
	uses := l.reading(func() bool {
		d = l.subject(d, &a.Subject, "operation", "oldObject", "request")
		a.Mutate = d.edits("mutate")
		a.Validate = d.tree("validate")
		a.Warn = d.tree("warn")
		a.Serial = d.condition("serial")
		a.scope.Finish()
		if template.Never(a.When) {
			l.offAdmissions = append(l.offAdmissions, a)
			return false
		}
		l.bundle.Admissions = append(l.bundle.Admissions, a)
		return true
	})
	if !slices.Equal(a.Operations, []string{"create"}) {
		l.forbidRandom(uses)
	}
}
