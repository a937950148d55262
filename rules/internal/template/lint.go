package template

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Linter checks trees against schemas. It walks them as evaluation would,
// but with shapes for values: what is wanted flows down into lets and defs,
// and what is known flows up.
//
// A let or a def may serve objects of several kinds, so a place is at fault
// only if it is wrong every time that it is reached.
type Linter struct {
	Kinds shape.Kinds
	// Scopes holds every scope that a walk has come through.
	Scopes map[*Scope]bool

	host     func(*Binding) *shape.Shape
	locals   map[*Binding]*shape.Shape
	lets     map[*Binding]map[*shape.Shape]*shape.Shape // what each gave, by what was wanted
	verdicts map[question]verdict
	budget   int
}

type question struct {
	file         string
	line, column int
	about        string
}

// verdict has no message if the place was right at least once.
type verdict struct {
	at      syntax.Pos
	message string
	warning bool
}

// NewLinter returns a Linter for the trees of one bundle.
func NewLinter(kinds shape.Kinds) *Linter {
	return &Linter{Kinds: kinds, Scopes: map[*Scope]bool{}, locals: map[*Binding]*shape.Shape{}, verdicts: map[question]verdict{}}
}

// Begin starts on the trees of one document. host gives the shapes of the Host's names there.
func (l *Linter) Begin(host func(*Binding) *shape.Shape) {
	l.host, l.lets, l.budget = host, map[*Binding]map[*shape.Shape]*shape.Shape{}, 1_000_000
}

// Tree checks a tree, whose value should have the shape want, and returns what it has.
func (l *Linter) Tree(t *Tree, want *shape.Shape) *shape.Shape {
	if t == nil {
		return nil
	}
	l.Scopes[t.scope] = true
	return l.node(t.root, want)
}

// Edits checks a tree from CompileEdits that starts from a value of that shape.
func (l *Linter) Edits(t *Tree, start *shape.Shape) {
	if t != nil {
		l.edits(t.root.(*pipe), start)
	}
}

// Loop checks a forEach, and gives its variables their shapes for the trees that follow.
func (l *Linter) Loop(loop *Loop) {
	if loop == nil {
		return
	}
	for _, level := range loop.levels {
		over := l.node(level.over, nil)
		l.judge(level.over.pos(), "loop", over == nil || over.Is(shape.List, shape.Map, shape.Nothing), "a loop takes a list or a map, not %s", typeOf(over))
		for i, s := range loopVariables(over, len(level.scope.order)) {
			l.locals[level.scope.order[i]] = s
		}
	}
}

func loopVariables(over *shape.Shape, count int) []*shape.Shape {
	var key *shape.Shape
	if over.Is(shape.List) {
		key = shape.Simple(shape.Integer)
	}
	switch count {
	case 1:
		return []*shape.Shape{over.Item()}
	case 2:
		return []*shape.Shape{key, over.Value()}
	}
	return nil
}

// Report calls f for each fault.
func (l *Linter) Report(f func(at syntax.Pos, message string, warning bool)) {
	for _, v := range l.verdicts {
		if v.message != "" {
			f(v.at, v.message, v.warning)
		}
	}
}

func (l *Linter) judge(at syntax.Pos, about string, right bool, format string, args ...any) {
	q := question{at.File, at.Line, at.Column, about}
	if _, asked := l.verdicts[q]; right {
		l.verdicts[q] = verdict{}
	} else if !asked {
		l.verdicts[q] = verdict{at, fmt.Sprintf(format, args...), about == "habit"}
	}
}

func typeOf(s *shape.Shape) shape.Type {
	if s == nil {
		return ""
	}
	return s.Type
}

// fits checks the type of a value, and returns got.
func (l *Linter) fits(at syntax.Pos, want, got *shape.Shape, hint string) *shape.Shape {
	if want != nil {
		l.judge(at, "type", want.Takes(got), "expected %s here, not %s%s", want.Type, typeOf(got), hint)
	}
	return got
}

// field checks a key, and returns the shape under it.
func (l *Linter) field(at syntax.Pos, s *shape.Shape, key string) *shape.Shape {
	field, ok := s.Field(key)
	switch {
	case ok:
		l.judge(at, "."+key, true, "")
	case s.Is(shape.Map):
		l.judge(at, "."+key, false, "%s has no field %q%s", s.Name, key, syntax.Suggest(key, s.Keys()))
	default:
		l.judge(at, "."+key, false, "this is %s, so it has no field %q", s.Type, key)
	}
	return field
}

func (l *Linter) node(n node, want *shape.Shape) *shape.Shape {
	if l.budget--; l.budget < 0 {
		return nil
	}
	switch n := n.(type) {
	case *literal:
		return l.literal(n, want)
	case *expression:
		return walk{l, n, nil}.expr(n.ast.Expr(), want)
	case *presence:
		l.node(n.name.tree.root, nil)
		return shape.Simple(shape.Bool)
	case *text:
		return l.text(n, want)
	case *object:
		return l.object(n, want)
	case *list:
		return l.fits(n.at, want, shape.ListOf(l.items(n.items, want.Item())), "")
	case *splice:
		return l.node(n.list, shape.ListOf(want)).Item()
	case *merge:
		for i, layer := range n.layers.items {
			l.items([]node{layer}, under(want, n.layers.items[i+1:]))
		}
		return &shape.Shape{Type: shape.Map, Inferred: true}
	case *patch:
		return l.node(n.value, want)
	case *pipe:
		want = cmp.Or(shape.Named(n.typeName), want)
		start := l.node(n.start, under(want, n.edits.items))
		if want != nil && (!want.Objects || want.Fields != nil) {
			start = want
		}
		return l.edits(n, start)
	case *repeat:
		l.Loop(n.loop)
		l.node(n.body, want)
		return &shape.Shape{Type: shape.Map, Inferred: true}
	}
	return l.heads(n, func(n node) *shape.Shape { return l.node(n, want) }, func(node) *shape.Shape { return nil })
}

// under returns what is wanted of a map that later layers cover: nothing, of the keys that they replace or remove.
func under(want *shape.Shape, layers []node) *shape.Shape {
	if want == nil || want.Fields == nil {
		return want
	}
	covered := *want
	covered.Fields = maps.Clone(want.Fields)
	for _, layer := range layers {
		if o, ok := layer.(*object); ok {
			for _, e := range o.entries {
				key, _ := e.key.(*literal)
				value, _ := e.value.(*literal)
				if _, isList := e.value.(*list); key != nil && (isList || value != nil && value.value == nil) {
					covered.Fields[fmt.Sprint(key.value)] = nil
				}
			}
		}
	}
	return &covered
}

// heads walks $let, $if and $first with inner for their bodies, and anything else with leaf.
func (l *Linter) heads(n node, inner, leaf func(node) *shape.Shape) *shape.Shape {
	got := shape.Simple(shape.Nothing)
	switch n := n.(type) {
	case nil:
	case *local:
		l.Scopes[n.scope] = true
		for _, b := range n.scope.order {
			delete(l.lets, b)
		}
		return inner(n.body)
	case *choice:
		l.node(n.condition, shape.Simple(shape.Bool))
		return shape.Join(inner(n.then), inner(n.otherwise))
	case *first:
		for _, c := range n.cases {
			got = shape.Join(got, l.each(c, inner))
		}
	default:
		return leaf(n)
	}
	return got
}

// each is the counterpart of expand: it walks a list item or an edit down to its leaves.
func (l *Linter) each(n node, leaf func(node) *shape.Shape) *shape.Shape {
	if r, ok := n.(*repeat); ok {
		l.Loop(r.loop)
		return l.each(r.body, leaf)
	}
	return l.heads(n, func(n node) *shape.Shape { return l.each(n, leaf) }, leaf)
}

func (l *Linter) items(items []node, want *shape.Shape) *shape.Shape {
	got := shape.Simple(shape.Nothing)
	for _, item := range items {
		got = shape.Join(got, l.each(item, func(n node) *shape.Shape { return l.node(n, want) }))
	}
	return got
}

func (l *Linter) edits(p *pipe, it *shape.Shape) *shape.Shape {
	if !it.Is(shape.Map) || it.Inferred {
		it = nil // edits may give it any shape
	}
	l.locals[p.scope.order[0]] = it
	var edit func(node) *shape.Shape
	edit = func(n node) *shape.Shape {
		if edits, ok := n.(*list); ok {
			for _, e := range edits.items {
				l.each(e, edit)
			}
			return nil
		}
		return l.node(n, it)
	}
	edit(p.edits)
	return it
}

var bareExpression = regexp.MustCompile(`^(\$|\$\(|\$ \{|\{\{? *)?(self|params|steps)\.\??[a-zA-Z]\w*(\.\??\w+)*[ )}]*$`)

func (l *Linter) literal(n *literal, want *shape.Shape) *shape.Shape {
	got, hint := shape.Of(n.value), ""
	text, isText := n.value.(string)
	switch {
	case bareExpression.MatchString(text):
		l.judge(n.at, "habit", false, "this is plain text; an expression is written ${%s}", strings.Trim(text, "$(){} "))
	case want.Is(shape.Text) && !isText:
		hint = "; put it in quotes"
	case want.Is(shape.Bool, shape.Integer, shape.Number) && isText:
		hint = "; write it without quotes"
		if _, err := strconv.ParseFloat(text, 64); err != nil && text != "true" && text != "false" {
			hint = ""
		}
	}
	return l.fits(n.at, want, got, hint)
}

func (l *Linter) text(n *text, want *shape.Shape) *shape.Shape {
	var first *shape.Shape
	for i, part := range n.parts {
		if _, computed := part.(*expression); computed {
			got := l.node(part, nil)
			l.judge(part.pos(), "text", !got.Is(shape.Map, shape.List), "%s cannot be part of a text; use toJSON() or join()", typeOf(got))
			if i == 0 {
				first = got
			}
		}
	}
	hint := ""
	if tail, ok := n.parts[len(n.parts)-1].(*literal); ok && len(n.parts) == 2 && tail.value == "\n" {
		const advice = "the line break after the expression makes this text; write >- or |- above it"
		hint = "; " + advice
		l.judge(n.at, "habit", want != nil || first.Is(shape.Text), advice)
	}
	return l.fits(n.at, want, shape.Simple(shape.Text), hint)
}

func (l *Linter) object(n *object, want *shape.Shape) *shape.Shape {
	got := &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{}, Inferred: true}
	if l.fits(n.at, want, got, ""); !want.Is(shape.Map) {
		want = nil
	} else if want.Objects && want.Fields == nil {
		want = l.Kinds.Get(n.constant("apiVersion"), n.constant("kind"))
	}
	computed := false
	for _, e := range n.entries {
		key, constant := e.key.(*literal)
		if !constant {
			l.node(e.key, nil)
			l.node(e.value, want.Value())
			computed = true
			continue
		}
		name := fmt.Sprint(key.value)
		if value, ok := e.value.(*literal); ok && value.value == nil {
			continue // it removes the key, which may well be one that does not belong
		}
		got.Fields[name] = l.node(e.value, l.wanted(key.at, want, name))
	}
	if computed {
		got.Fields = nil
	}
	return got
}

// wanted checks a key that a template writes, and returns what its value should be.
func (l *Linter) wanted(at syntax.Pos, want *shape.Shape, key string) *shape.Shape {
	if !want.Is(shape.Map) || strings.HasPrefix(key, "$") { // a directive of a strategic patch
		return nil
	}
	return l.field(at, want, key)
}

func (n *object) constant(key string) string {
	for _, e := range n.entries {
		k, _ := e.key.(*literal)
		if v, _ := e.value.(*literal); k != nil && v != nil && k.value == key {
			return fmt.Sprint(v.value)
		}
	}
	return ""
}
