package rules

import (
	"errors"
	"slices"
	"strings"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// section is a YAML map of the language, with the scope that its values are compiled in.
// Its methods report a bad value, and return a zero one.
type section struct {
	*syntax.Node
	l     *loader
	what  string
	scope *template.Scope
}

func (l *loader) mapping(n *syntax.Node, what string) *syntax.Node {
	if n == nil {
		return &syntax.Node{Kind: syntax.Map}
	}
	if n.Kind != syntax.Map && !n.IsNull() {
		l.errs.Addf(n.Pos, "%s must be a map", what)
	}
	return n
}

func (l *loader) section(n *syntax.Node, what string, keys ...string) section {
	n = l.mapping(n, what)
	for _, f := range n.Fields {
		if !slices.Contains(keys, f.Name()) {
			l.errs.Addf(f.Key.Pos, "%s has no key %q%s", what, f.Name(), syntax.Suggest(f.Name(), keys))
		}
	}
	return section{Node: n, l: l, what: what, scope: l.bundle.scope}
}

func (s section) in(scope *template.Scope) section {
	s.scope = scope
	return s
}

func (s section) sub(key string, keys ...string) section {
	return s.l.section(s.Get(key), key, keys...).in(s.scope)
}

func (s section) has(key string) bool { return s.Get(key) != nil }

func (s section) errorf(key, format string, args ...any) {
	at := s.Pos
	for _, f := range s.Fields {
		if f.Name() == key {
			at = f.Key.Pos
		}
	}
	s.l.errs.Addf(at, format, args...)
}

func (s section) need(keys ...string) {
	for _, key := range keys {
		if s.Get(key).IsNull() {
			s.errorf(key, "%s needs %s", s.what, key)
		}
	}
}

func (s section) forbid(why string, keys ...string) {
	for _, key := range keys {
		if s.has(key) {
			s.errorf(key, "%s %s", key, why)
		}
	}
}

func (s section) items(key string) []*syntax.Node {
	n := s.Get(key)
	if n.IsNull() {
		return nil
	}
	if n.Kind != syntax.List {
		s.errorf(key, "%s must be a list; put a dash before each entry", key)
	}
	return n.Items
}

func (s section) tree(key string) *Tree      { return s.l.record(s.scope.Compile(s.Get(key))) }
func (s section) edits(key string) *Tree     { return s.l.record(s.scope.CompileEdits(s.Get(key))) }
func (s section) condition(key string) *Tree { return s.l.record(s.scope.CompileCondition(s.Get(key))) }

// setting checks that a tree reads no object.
func (s section) setting(key string, t *Tree) *Tree {
	if t != nil {
		if at, found := template.UsesOf(t).Host("self"); found {
			s.errorf(key, "%s holds for all objects, so it cannot read self (at %s); use exclude, or a step's when", key, at)
		}
	}
	return t
}

func (s section) constant(key string) any {
	t := s.scope.Compile(s.Get(key))
	if t == nil {
		return nil
	}
	value, _, err := template.ConstantOf(t)
	s.l.report(t.Pos, err)
	return value
}

func (l *loader) report(at Pos, err error) {
	if placed, ok := errors.AsType[*Error](err); ok {
		at = placed.Pos
		err = placed.Err
	}
	if err != nil && !errors.Is(err, template.ErrInvalid) {
		l.errs.Addf(at, "%w", err)
	}
}

func (s section) text(key string) string {
	value := s.constant(key)
	text, ok := value.(string)
	if !ok && value != nil {
		s.errorf(key, "%s must be text, not %s", key, template.Describe(value))
	}
	return text
}

func (s section) flag(key string) bool {
	value := s.constant(key)
	flag, ok := value.(bool)
	if !ok && value != nil {
		s.errorf(key, "%s must be true or false, not %s", key, template.Describe(value))
	}
	return flag
}

// texts reads a list of texts, or one text.
func (s section) texts(key string) (texts []string) {
	value := s.constant(key)
	list, ok := value.([]any)
	if !ok && value != nil {
		list = []any{value}
	}
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		} else {
			s.errorf(key, "%s must list texts, not %s", key, template.Describe(item))
		}
	}
	return texts
}

func (s section) choice(key string, allowed ...string) string {
	return s.oneOf(key, s.text(key), allowed)
}

func (s section) choices(key string, allowed ...string) []string {
	texts := s.texts(key)
	for _, text := range texts {
		s.oneOf(key, text, allowed)
	}
	return texts
}

func (s section) oneOf(key, text string, allowed []string) string {
	if text != "" && !slices.Contains(allowed, text) {
		s.errorf(key, "%s cannot be %q; choose from %s", key, text, strings.Join(allowed, ", "))
		return ""
	}
	return text
}

func (s section) selector(key string) string {
	text, err := selectorText(s.constant(key))
	if err != nil {
		s.errorf(key, "%s: %w", key, err)
	}
	return text
}

// selectorText spells a label selector that narrows a watch. An absent one narrows nothing.
func selectorText(value any) (string, error) {
	if value == nil {
		return "", nil
	}
	selector, err := celfuncs.Selector(value)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}
