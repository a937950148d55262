package rules

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

var (
	narrowingKeys = []string{"namespace", "name", "labels", "fields"}
	selectionKeys = append([]string{"apiVersion", "kind"}, narrowingKeys...)

	apiVersionForm = regexp.MustCompile(`^(v\d\w*|[a-z0-9][-a-z0-9.]*/(\w+|\*))$`)
	kindForm       = regexp.MustCompile(`^([A-Z][-a-zA-Z0-9]*|\*)$`)
)

func (l *loader) source(key, n *syntax.Node, scope *template.Scope) {
	d := l.section(n, "a source", slices.Concat(selectionKeys, []string{"when", "live", "onDemand", "withoutStatus", "description", "$for"})...).in(scope)
	s := &Source{Name: key.Text(), Pos: key.Pos, Live: d.flag("live"), fromTable: d.has("$for")}
	s.OnDemand = d.flag("onDemand")
	if s.Live && s.OnDemand {
		d.errorf("onDemand", "a live source has no watch, so it cannot be onDemand too; give one of the two")
	}
	s.WithoutStatus = d.flag("withoutStatus")
	if s.WithoutStatus && (s.Live || s.OnDemand) {
		d.errorf("withoutStatus", "withoutStatus is for a source that is cached whole; leave it out beside live or onDemand")
	}
	if s.fromTable {
		name, _, err := template.ConstantOf(scope.Compile(key))
		l.report(key.Pos, err)
		s.Name = fmt.Sprint(name)
		l.claimName(d, s.Name)
	}
	s.Selection = d.watch(false).Selection
	s.When = d.setting("when", d.condition("when"))
	s.Read = !template.Never(s.When)
	l.bundle.Sources = append(l.bundle.Sources, s)
}

// watch reads a selection. With settings, the keys that narrow it may read sources.
func (s section) watch(settings bool) *Watch {
	s.need("apiVersion", "kind")
	w := &Watch{Selection: Selection{Kind: Kind{s.text("apiVersion"), s.text("kind")}}}
	if w.APIVersion != "" && !apiVersionForm.MatchString(w.APIVersion) {
		s.errorf("apiVersion", "%q is no apiVersion; write v1, GROUP/VERSION or GROUP/*", w.APIVersion)
	}
	if w.Kind.Kind != "" && !kindForm.MatchString(w.Kind.Kind) {
		s.errorf("kind", "%q is no kind; write it as in a manifest, such as ConfigMap", w.Kind.Kind)
	}
	for _, key := range narrowingKeys {
		t := s.setting(key, s.tree(key))
		if t == nil {
			continue
		}
		if s.Get(key).IsNull() {
			s.errorf(key, "%s has no value, and so would select every object; give it one, or leave the key out", key)
		}
		value, _, err := template.ConstantOf(t)
		if err != nil && settings {
			if w.Settings == nil {
				w.Settings = map[string]*Tree{}
			}
			w.Settings[key] = template.ElseEmpty(t)
			continue
		}
		if err == nil && value != nil {
			err = w.Narrow(key, value)
		}
		s.l.report(t.Pos, err)
	}
	return w
}

// Narrow sets namespace, name, labels or fields.
func (s *Selection) Narrow(key string, value any) error {
	text, isText := value.(string)
	if value == nil {
		return fmt.Errorf("%s is null or absent, which would select every object; if that is meant, give it '' with orValue", key)
	}
	if key != "labels" && !isText {
		return fmt.Errorf("%s must be text, not %s", key, template.Describe(value))
	}
	switch key {
	case "namespace":
		s.Namespace = text
	case "name":
		s.Name = text
	case "fields":
		s.Fields = text
		if _, err := fields.ParseSelector(text); err != nil {
			return fmt.Errorf("fields: %w", err)
		}
	case "labels":
		selector, err := selectorText(value)
		if err != nil {
			return fmt.Errorf("labels: %w", err)
		}
		s.Labels = selector
	}
	return nil
}

// sourcesOf returns the sources that a name, and the field selected from it, can stand for.
func (l *loader) sourcesOf(b *template.Binding, field string) []*Source {
	return slices.DeleteFunc(slices.Clone(l.bundle.Sources), func(s *Source) bool {
		switch {
		case b.Role == template.HostSource:
			return s.Name != b.Name
		case b.Role != template.HostVariable || b.Name != "sources":
			return true
		case field == "" || field == template.AnyKey:
			return !s.fromTable && slices.ContainsFunc(l.bundle.Sources, func(s *Source) bool { return s.fromTable })
		}
		return s.Name != field
	})
}

// markReadSources clears Read on the sources that need no watch.
func (l *loader) markReadSources() {
	read := map[*Source]bool{}
	for use := range l.uses {
		method := use.Field
		if use.Binding.Role != template.HostSource {
			method = use.Sub
		}
		for _, s := range l.sourcesOf(use.Binding, use.Field) {
			read[s] = read[s] || method != "served"
		}
	}
	for _, s := range l.bundle.Sources {
		s.Read = s.Read && read[s]
	}
	_, l.bundle.ReadsOtherClusters = l.uses.Host("on")
}
