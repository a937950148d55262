package rules

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

func subjectKeys(keys ...string) []string {
	return documentKeys(append(keys, "$for", "name", "watch", "when", "exclude", "operations", "let", "defs")...)
}

// subject reads what rules and admissions share. variables are the Host's
// that this document can see. It returns d in the document's own scope.
func (l *loader) subject(d section, s *Subject, variables ...string) section {
	s.Name = l.name(d)
	s.Pos = d.Pos
	s.When = d.setting("when", d.condition("when"))
	s.scope = d.scope.Child().Host(variables...).Child()
	s.scope.Let(d.Get("let"))
	s.scope.Defs(d.Get("defs"))
	d = d.in(s.scope)
	for _, n := range d.items("exclude") {
		f := l.section(n, "a filter", "namespace", "name", "labels", "when").in(s.scope)
		filter := Filter{Pos: n.Pos, Namespaces: f.globs("namespace"), Names: f.globs("name"), Labels: f.selector("labels"), When: f.condition("when")}
		// A list or a selector that a parameter leaves empty excludes nothing.
		empty := (f.has("namespace") && len(filter.Namespaces) == 0) ||
			(f.has("name") && len(filter.Names) == 0) ||
			(f.has("labels") && filter.Labels == "")
		if len(n.Fields) == 0 {
			f.errorf("", "a filter needs namespace, name, labels or when")
		} else if !empty && !template.Never(filter.When) {
			s.Exclude = append(s.Exclude, filter)
		}
	}
	return d
}

func (s section) globs(key string) []string {
	globs := slices.DeleteFunc(s.texts(key), func(glob string) bool { return glob == "" })
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			s.errorf(key, "%q is no glob; use *, ? and [a-z]", glob)
		}
	}
	return globs
}

func (l *loader) rule(doc *syntax.Node, scope *template.Scope) {
	d := l.section(doc, "a Rule", subjectKeys("every", "minInterval", "steps", "status", "conditions", "finalize", "finalizer", "adopt", "announce", "remember", "serial", "priority")...).in(scope)
	r := &Rule{Announce: d.flag("announce"), Serial: d.flag("serial")}
	l.reading(func() bool {
		l.ruleBody(d, r)
		if template.Never(r.When) {
			l.offRules = append(l.offRules, r)
			return false
		}
		l.bundle.Rules = append(l.bundle.Rules, r)
		return true
	})
}

func (l *loader) ruleBody(d section, r *Rule) {
	if d.has("watch") {
		r.Watch = d.sub("watch", selectionKeys...).watch(true)
	} else {
		d.forbid("needs a watch", "exclude", "status", "conditions", "finalizer", "adopt", "serial")
	}
	r.Every = d.duration("every", d.setting("every", d.tree("every")))
	if value := d.constant("minInterval"); value != nil {
		text, _ := value.(string)
		var err error
		if r.MinInterval, err = time.ParseDuration(text); err != nil || r.MinInterval <= 0 {
			d.errorf("minInterval", "minInterval must be a duration above 0, such as 2s")
		}
	}

	variables := []string{"steps"}
	r.Operations = d.choices("operations", "add", "update", "delete", "tick", "snapshot")
	if len(r.Operations) > 0 {
		variables = append(variables, "operation", "oldObject")
		d.forbid("is not for a rule with operations", "status", "conditions", "finalize", "finalizer", "adopt", "serial", "minInterval")
		checkTimedOperations(d, r.Operations)
	}
	if d.has("remember") {
		variables = append(variables, "last")
	}
	filters := l.reading(func() bool {
		d = l.subject(d, &r.Subject, variables...)
		return true
	})
	if at, found := filters.Host("steps"); found {
		l.errs.Addf(at, "exclude is decided before any step runs, so it cannot read steps")
	}
	l.priority(d, r)
	steps := &stepLoader{l: l, rule: r}
	r.Steps = steps.list(d, "steps", false)
	steps.finalizing = true
	r.Finalize = steps.list(d, "finalize", false)

	after := l.reading(func() bool {
		r.Status = d.status()
		conditions := d.sub("conditions", names(d.Get("conditions"))...).in(d.scope.Child().Host("conditions"))
		r.Conditions = conditions.named()
		r.Remember = d.tree("remember")
		return true
	})
	l.forbidRandom(filters)
	l.forbidRandom(after)
	steps.finish(after)
	if d.has("adopt") {
		a := d.sub("adopt", "managers", "annotations", "finalizers", "labels")
		r.Adopt = &Adopt{Managers: a.texts("managers"), Annotations: a.texts("annotations"), Finalizers: a.texts("finalizers"), Labels: a.selector("labels")}
	}
	l.finalizer(d, r)
	orderStages(r.AllSteps)
	r.Footprint = footprintOf(r)
	r.scope.Finish()
}

func (l *loader) priority(d section, r *Rule) {
	if !r.Serial {
		d.forbid("needs serial: true", "priority")
	}
	uses := l.reading(func() bool {
		r.Priority = d.tree("priority")
		return true
	})
	l.forbidRandom(uses)
	for _, name := range []string{"steps", "last"} {
		if at, found := uses.Host(name); found {
			l.errs.Addf(at, "priority is decided before the pass, so it cannot read %s", name)
		}
	}
}

func checkTimedOperations(d section, operations []string) {
	switch {
	case !slices.Contains(operations, "snapshot"):
		if slices.Contains(operations, "tick") != d.has("every") {
			d.errorf("operations", "tick and every go together; give both or neither")
		}
	case d.has("watch") || len(operations) > 1:
		d.errorf("operations", "a snapshot lists its objects from sources; give it a rule of its own, without watch")
	}
}

func names(n *syntax.Node) (keys []string) {
	if n != nil {
		for _, f := range n.Fields {
			keys = append(keys, f.Name())
		}
	}
	return keys
}

// status compiles each plain field apart, so that one that fails spares the others.
func (s section) status() []Named {
	keys := names(s.Get("status"))
	switch {
	case !s.has("status"):
		return nil
	case len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "$") }):
		return []Named{{Tree: s.tree("status")}}
	}
	return s.sub("status", keys...).named()
}

func (s section) named() (trees []Named) {
	for _, name := range names(s.Node) {
		if strings.Contains(name, "$") {
			s.errorf(name, "the keys of %s are plain names; put %s inside one of them", s.what, name)
		}
		trees = append(trees, Named{name, s.tree(name)})
	}
	return trees
}

// duration checks a duration at load, if it is a constant.
func (s section) duration(key string, t *Tree) *Tree {
	if t != nil {
		if value, ok, err := template.ConstantOf(t); ok && err == nil {
			if d, err := time.ParseDuration(fmt.Sprint(value)); err != nil || d <= 0 {
				s.errorf(key, "%s must be a duration above 0, such as 30s or 5m", key)
			}
		}
	}
	return t
}

// finalizer decides whether the rule needs a finalizer, and names it.
func (l *loader) finalizer(d section, r *Rule) {
	r.Finalizer = d.text("finalizer")
	if r.Finalizer != "" {
		if len(content.IsLabelKey(r.Finalizer)) > 0 || !strings.Contains(r.Finalizer, "/") {
			d.errorf("finalizer", "a finalizer is named like example.com/clean-up")
		}
		return
	}
	owns := func(s *Step) bool { return s.Verb == Apply && len(s.Kinds) > 0 && !s.Keep && !s.Shared }
	needed := len(r.Finalize) > 0
	for _, s := range r.AllSteps {
		leavesSomething := (s.Verb == Apply && !s.Keep) || s.Verb == Mark
		needed = needed || (s.Cluster != nil && leavesSomething)
		r.OrderedTeardown = r.OrderedTeardown || (len(r.Finalize) == 0 && owns(s) && slices.ContainsFunc(s.Needs, owns))
	}
	if r.Watch != nil && (needed || r.OrderedTeardown) {
		name := l.bundle.Name + "." + r.Name
		if len(name) > content.LabelValueMaxLength {
			name = fmt.Sprintf("%.50s-%.4x", name, sha256.Sum256([]byte(name)))
		}
		r.Finalizer = "operon.dev/" + name
	}
}
