package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// Severity says how much a Finding matters.
type Severity string

// The severities. An error keeps the bundle from loading, or fails a step when it runs.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

// Finding is something that Lint has to say about a place.
type Finding struct {
	Pos      Pos
	Severity Severity
	Message  string
}

// Lint reports what Load does, and besides: fields and types that the schemas
// do not allow, names that nothing uses, and steps that cross namespaces.
// crds gives schemas beyond the built-in ones and the bundle's own.
func (f Folder) Lint(options Options, crds []map[string]any) []Finding {
	if f.Err != nil {
		return []Finding{{Pos{File: f.Path}, SeverityError, f.Err.Error()}}
	}
	loaded := f.load(options)
	b := loaded.bundle
	b.Rules, b.Admissions = append(b.Rules, loaded.offRules...), append(b.Admissions, loaded.offAdmissions...)
	l := &linter{Linter: template.NewLinter(shape.NewKinds(slices.Concat(crds, b.CRDs))), bundle: b}
	for _, e := range loaded.errs {
		l.add(e.Pos, SeverityError, "%v", e.Err)
	}
	for _, c := range slices.Concat(b.Conversions, loaded.offConversions) {
		l.conversion(c, slices.Concat(b.CRDs, crds))
	}
	l.run()
	// What did not compile may well use the names that seem unused.
	if len(loaded.errs) == 0 {
		l.unusedNames()
		l.unusedParams()
	}
	conceal := b.concealer()
	for i := range l.findings {
		l.findings[i].Message = conceal(l.findings[i].Message)
	}
	slices.SortFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(l.findings)
}

type linter struct {
	*template.Linter
	bundle   *Bundle
	findings []Finding
}

func (l *linter) add(at Pos, severity Severity, format string, args ...any) {
	l.findings = append(l.findings, Finding{at, severity, fmt.Sprintf(format, args...)})
}

// What the keys of the language take, and what its variables hold.
var (
	boolShape      = shape.Simple(shape.Bool)
	textShape      = shape.Simple(shape.Text)
	conditionShape = shape.Struct("a condition", map[string]*shape.Shape{"status": nil, "reason": textShape, "message": textShape})
	eventShape     = shape.Struct("an event", map[string]*shape.Shape{"type": textShape, "reason": textShape, "message": textShape})
	clusterShape   = shape.Struct("cluster", map[string]*shape.Shape{"namespace": textShape, "name": textShape, "key": textShape})
	problemsShape  = shape.ListOf(shape.Struct("a problem", map[string]*shape.Shape{"field": textShape, "message": textShape}))
)

func (l *linter) run() {
	b := l.bundle
	l.Scopes[b.scope] = true
	l.Begin(l.host(nil))
	l.Tree(b.When, boolShape)
	for _, s := range b.Sources {
		l.checkKind(s.Pos, s.Kind)
		l.Tree(s.When, boolShape)
	}
	for _, r := range b.Rules {
		l.rule(r)
	}
	for _, a := range b.Admissions {
		self := l.subject(&a.Subject, map[string]*shape.Shape{"request": shape.Struct("request", map[string]*shape.Shape{
			"namespace": textShape, "name": textShape, "dryRun": boolShape, "userInfo": shape.Named("UserInfo"),
		})})
		l.Edits(a.Mutate, self)
		l.Tree(a.Validate, problemsShape)
		l.Tree(a.Warn, problemsShape)
		l.Tree(a.Serial, boolShape)
		l.blindSpots(a)
	}
	l.Report(func(at Pos, message string, warning bool) {
		if warning {
			l.add(at, SeverityWarning, "%s", message)
		} else {
			l.add(at, SeverityError, "%s", message)
		}
	})
}

// host gives the shapes of the sources, and of the variables in a map that may change meanwhile.
func (l *linter) host(variables map[string]*shape.Shape) func(*template.Binding) *shape.Shape {
	sources := &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{}}
	for _, s := range l.bundle.Sources {
		sources.Fields[s.Name] = &shape.Shape{Type: shape.Source, Elem: l.shapeOf(s.Kind)}
	}
	return func(b *template.Binding) *shape.Shape {
		switch {
		case b.Role == template.HostSource:
			return sources.Fields[b.Name]
		case b.Name == "sources":
			return sources
		}
		return variables[b.Name]
	}
}

func (l *linter) shapeOf(k Kind) *shape.Shape { return l.Kinds.Get(k.APIVersion, k.Kind) }

// checkKind finds a slip in a group whose kinds are known.
func (l *linter) checkKind(at Pos, k Kind) {
	kinds, versions := l.Kinds.Siblings(k.APIVersion, k.Kind)
	if len(kinds) == 0 || k.Kind == "*" || k.Kind == "" || slices.Contains(kinds, k.Kind) {
		return
	}
	if len(versions) > 0 {
		l.add(at, SeverityError, "%s has no kind %s; its apiVersion is %s", k.APIVersion, k.Kind, versions[0])
	} else if near := syntax.Suggest(k.Kind, kinds); strings.HasSuffix(near, "?") && !strings.Contains(strings.Split(k.APIVersion, "/")[0], ".") {
		// Groups with a dot are left alone: another bundle's CRDs may add to them.
		l.add(at, SeverityError, "%s has no kind %s%s", k.APIVersion, k.Kind, near)
	}
}

// subject begins a rule or an admission, and returns the shape of its objects.
func (l *linter) subject(s *Subject, variables map[string]*shape.Shape) (self *shape.Shape) {
	if s.Watch != nil {
		l.checkKind(s.Pos, s.Watch.Kind)
		self = l.shapeOf(s.Watch.Kind)
	}
	variables["self"], variables["oldObject"], variables["operation"] = self, self, textShape
	l.Begin(l.host(variables))
	l.Scopes[s.scope] = true
	l.Tree(s.When, boolShape)
	for _, filter := range s.Exclude {
		l.Tree(filter.When, boolShape)
	}
	return self
}

func (l *linter) rule(r *Rule) {
	steps := &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{}}
	for _, s := range r.AllSteps {
		steps.Fields[s.Name] = l.outcome(s)
	}
	variables := map[string]*shape.Shape{"steps": steps}
	self := l.subject(&r.Subject, variables)
	for _, s := range r.AllSteps {
		variables["current"] = l.target(s)
		l.step(r, s)
	}
	status, _ := self.Field("status")
	for _, field := range r.Status {
		want, ok := status, true
		if field.Name != "" {
			want, ok = status.Field(field.Name)
		}
		if l.Tree(field.Tree, want); !ok && status.Is(shape.Map) {
			l.add(field.Tree.Pos, SeverityError, "%s has no field %q%s", status.Name, field.Name, syntax.Suggest(field.Name, status.Keys()))
		}
	}
	for _, condition := range r.Conditions {
		l.Tree(condition.Tree, conditionShape)
	}
	l.Tree(r.Remember, nil)
}

// target returns the shape of a step's objects, if they are of one kind.
func (l *linter) target(s *Step) *shape.Shape {
	if len(s.Kinds) != 1 || s.Verb == Call {
		return nil
	}
	return l.shapeOf(s.Kinds[0])
}

func (l *linter) outcome(s *Step) *shape.Shape {
	object := l.target(s)
	item := shape.Struct("an item", map[string]*shape.Shape{"state": textShape, "message": textShape, "action": textShape, "each": nil, "object": object})
	return &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{
		"state": textShape, "reason": textShape, "message": textShape, "ready": boolShape,
		"object": object, "objects": shape.ListOf(object), "children": shape.ListOf(object), "items": shape.ListOf(item),
	}}
}

func (l *linter) step(r *Rule, s *Step) {
	if s.scope == nil {
		return
	}
	if s.CrossNamespace {
		l.add(s.Pos, SeverityNote, "step %q of rule %q may reach other namespaces", s.Name, r.Name)
	}
	for _, k := range s.Kinds {
		l.checkKind(s.Body.Pos, k)
	}
	l.Scopes[s.scope] = true
	l.Loop(s.loop)
	l.Tree(cmp.Or(s.When, s.Filter), boolShape)
	l.Tree(s.Cluster, clusterShape)
	l.Tree(s.Reason, textShape)
	l.Tree(s.Message, textShape)
	if s.Limit != nil {
		l.Tree(s.Limit.Key, nil)
		l.Tree(s.Limit.Count, shape.Simple(shape.Integer))
	}
	if s.Call != nil {
		l.Tree(s.Call.URL, textShape)
		l.Tree(s.Call.Body, nil)
	}
	objects := *cmp.Or(l.target(s), &shape.Shape{Type: shape.Map})
	objects.Objects = true
	l.Tree(s.Body, map[Verb]*shape.Shape{Apply: &objects, Require: boolShape, Event: eventShape}[s.Verb])
	if s.Verb == Patch {
		l.Edits(s.With, l.target(s))
	} else {
		l.Tree(s.With, l.target(s))
	}
}

// unusedNames goes by place, since a table compiles a name once for each row.
func (l *linter) unusedNames() {
	nouns := map[template.Role]string{template.Let: "name", template.Def: "def", template.HostSource: "source"}
	byName, anyByName := map[string]bool{}, false
	for use := range l.bundle.mentions {
		if use.Binding.Name == "sources" {
			byName[use.Field], anyByName = true, anyByName || use.Field == ""
		}
	}
	declared, used := map[Pos]*template.Binding{}, map[Pos]bool{}
	shared := map[string]bool{} // by name, since public lists a let and a def of one name together
	for scope := range l.Scopes {
		for _, b := range scope.Bindings() {
			declared[b.Pos] = b
			shared[b.Name] = shared[b.Name] || (b.Listed && b.Shared)
			used[b.Pos] = used[b.Pos] || b.Used || b.Role == template.HostSource && (byName[b.Name] || anyByName)
		}
	}
	for at, b := range declared {
		if noun, ok := nouns[b.Role]; ok && !used[at] {
			l.add(at, SeverityWarning, "nothing uses the %s %q", noun, b.Name)
		} else if b.Listed && !shared[b.Name] {
			l.add(at, SeverityWarning, "no other file uses %q; take it out of public", b.Name)
		}
	}
}

func (l *linter) unusedParams() {
	read := map[string]bool{}
	for use := range l.bundle.mentions {
		if use.Binding.Name == "params" {
			read[use.Field] = true
		}
	}
	for _, doc := range (&loader{}).parse(l.bundle.Folder)["Bundle"] {
		for _, f := range (&loader{}).mapping(doc.Get("params"), "params").Fields {
			if !read[f.Name()] && !read[""] {
				l.add(f.Key.Pos, SeverityWarning, "nothing uses the parameter %q", f.Name())
			}
		}
	}
}
