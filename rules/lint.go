package rules

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"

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
	_, findings := f.LoadAndLint(options, crds)
	return findings
}

// LoadAndLint is Lint, and also returns the bundle that Load would. That is nil only if a finding is an error.
func (f Folder) LoadAndLint(options Options, crds []map[string]any) (*Bundle, []Finding) {
	if f.Err != nil {
		return nil, []Finding{{Pos{File: f.Path}, SeverityError, f.Err.Error()}}
	}
	loaded := f.load(options)
	findings := lint(loaded, options, crds)
	b, err := loaded.finish()
	if err != nil && len(loaded.errs) == 0 {
		return nil, append(findings, Finding{Pos{File: f.Path}, SeverityError, err.Error()})
	}
	return b, findings
}

func lint(loaded *loader, options Options, crds []map[string]any) []Finding {
	// What the parameters switch off is checked too, in a copy of the bundle.
	b := new(*loaded.bundle)
	b.Rules = slices.Concat(b.Rules, loaded.offRules)
	b.Admissions = slices.Concat(b.Admissions, loaded.offAdmissions)
	b.Endpoints = slices.Concat(b.Endpoints, loaded.offEndpoints)
	known := slices.Concat(crds, b.CRDs)
	for _, base := range options.Bases {
		if len(b.OverlaysOn(base.Name)) > 0 {
			known = append(known, base.CRDs...)
		}
	}
	l := &linter{Linter: template.NewLinter(shape.NewKinds(known)), bundle: b, known: newKnownKinds(known)}
	for _, e := range loaded.errs {
		l.add(e.Pos, SeverityError, "%v", e.Err)
	}
	for _, c := range slices.Concat(b.Conversions, loaded.offConversions) {
		l.conversion(c, slices.Concat(b.CRDs, crds))
	}
	for _, f := range loaded.validatedFields {
		l.validations(f)
	}
	l.run(slices.Concat(b.Overlays, loaded.offOverlays), options)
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
	known    knownKinds
	declared []syntax.Field // its parameters
	params   *shape.Shape
	findings []Finding
}

func (l *linter) add(at Pos, severity Severity, format string, args ...any) {
	l.findings = append(l.findings, Finding{at, severity, fmt.Sprintf(format, args...)})
}

// What the keys of the language take, and what its variables hold.
var (
	boolShape       = shape.Simple(shape.Bool)
	integerShape    = shape.Simple(shape.Integer)
	unknownOptional = (*shape.Shape)(nil).AsOptional()
	textShape       = shape.Simple(shape.Text)
	conditionShape  = shape.Struct("a condition", map[string]*shape.Shape{
		"status": shape.Join(boolShape, shape.Condition.Fields["status"]), "reason": textShape, "message": textShape,
	}, "status")
	eventShape    = shape.Struct("an event", map[string]*shape.Shape{"type": shape.OneOf("Normal", "Warning"), "reason": textShape, "message": textShape})
	clusterShape  = shape.Struct("cluster", map[string]*shape.Shape{"namespace": textShape, "name": textShape, "key": textShape})
	problemsShape = shape.ListOf(shape.Struct("a problem", map[string]*shape.Shape{"field": textShape, "message": textShape}))
)

func (l *linter) run(overlays []*Overlay, options Options) {
	b := l.bundle
	l.declared = declaredParams(b.Folder)
	l.params = &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{}} // the loader has checked its keys
	for _, f := range l.declared {
		l.params.Fields[f.Name()] = shape.FromParameter("params."+f.Name(), f.Value.Data())
	}
	l.Scopes[b.scope] = true
	l.Begin(l.host(nil))
	l.Tree(b.When, boolShape)
	for _, s := range b.Sources {
		l.checkKind(s.Pos, s.Kind)
		l.Tree(s.When, boolShape)
	}
	for _, s := range b.Sinks {
		l.Tree(s.When, boolShape)
		l.Tree(s.Body, nil)
		for _, setting := range s.Settings {
			l.Tree(setting, nil)
		}
	}
	for _, r := range b.Rules {
		l.rule(r)
	}
	for _, a := range b.Admissions {
		self := l.subject(&a.Subject, map[string]*shape.Shape{"request": shape.Struct("request", map[string]*shape.Shape{
			"namespace": textShape, "name": textShape, "dryRun": boolShape, "userInfo": shape.Named("UserInfo"),
		})})
		l.Edits(a.Mutate, self)
		l.problems(a.Validate)
		l.problems(a.Warn)
		l.Tree(a.Serial, boolShape)
		l.blindSpots(a)
	}
	for _, o := range overlays {
		l.overlay(o, options)
	}
	for _, e := range b.Endpoints {
		l.endpoint(e)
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
		sources.Fields[s.Name] = &shape.Shape{Type: shape.Source, Elem: l.shapeOf(s.Kind), Namespaced: s.Namespace == "" && l.known.isNamespaced(s.Kind)}
	}
	return func(b *template.Binding) *shape.Shape {
		switch {
		case b.Role == template.HostSource:
			return sources.Fields[b.Name]
		case b.Role == template.HostFunction:
			return hostResults()[b.Name]
		case b.Name == "sources":
			return sources
		case b.Name == "params":
			return l.params
		}
		return variables[b.Name]
	}
}

// hostResults has what the engine's functions give.
var hostResults = sync.OnceValue(func() map[string]*shape.Shape {
	return map[string]*shape.Shape{
		"now":               shape.OfType(cel.TimestampType),
		"reached":           boolShape,
		"owners":            shape.ListOf(shape.Named("OwnerReference")),
		"kubernetesVersion": textShape,
		"random":            {Type: shape.Text, Random: true},
		"keyPair":           shape.Struct("a key pair", map[string]*shape.Shape{"private": textShape, "public": textShape}),
	}
})

// declaredParams returns the entries of the Bundle's params.
func declaredParams(f Folder) []syntax.Field {
	params := f.header().Get("params")
	if params == nil {
		return nil
	}
	return params.Fields
}

func (l *linter) shapeOf(k Kind) *shape.Shape { return l.Kinds.Get(k.APIVersion, k.Kind) }

// subject begins a rule or an admission, and returns the shape of its objects.
func (l *linter) subject(s *Subject, variables map[string]*shape.Shape) (self *shape.Shape) {
	if s.Watch != nil {
		l.checkKind(s.Pos, s.Watch.Kind)
		self = l.shapeOf(s.Watch.Kind)
	}
	variables["self"] = self
	variables["oldObject"] = self
	variables["operation"] = shape.OneOf(s.Operations...)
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
	variables := map[string]*shape.Shape{"steps": steps, "last": unknownOptional, "conditions": shape.MapOf(shape.Condition)}
	self := l.subject(&r.Subject, variables)
	l.Tree(r.Every, textShape)
	l.Tree(r.Priority, integerShape)
	for _, s := range r.AllSteps {
		variables["current"] = l.target(s).AsOptional()
		l.step(r, s)
	}
	l.status(r, self)
	l.Tree(r.Remember, nil)
}

// unusedNames goes by place, since a table compiles a name once for each row.
func (l *linter) unusedNames() {
	nouns := map[template.Role]string{template.Let: "name", template.Def: "def", template.HostSource: "source"}
	byName := map[string]bool{} // "" stands for a computed name
	for use := range l.bundle.mentions {
		if use.Binding.Name == "sources" {
			byName[use.Field] = true
		}
	}
	declared := map[Pos]*template.Binding{}
	used := map[Pos]bool{}
	shared := map[string]bool{} // by name, since public lists a let and a def of one name together
	for scope := range l.Scopes {
		for _, b := range scope.Bindings() {
			declared[b.Pos] = b
			shared[b.Name] = shared[b.Name] || (b.Listed && b.Shared)
			used[b.Pos] = used[b.Pos] || b.Used || (b.Role == template.HostSource && (byName[b.Name] || byName[""]))
		}
	}
	for at, b := range declared {
		if l.bundle.scope.Imported(at.File) {
			continue // other bundles may use it
		}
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
	for _, f := range l.declared {
		if !read[f.Name()] && !read[""] {
			l.add(f.Key.Pos, SeverityWarning, "nothing uses the parameter %q", f.Name())
		}
	}
}
