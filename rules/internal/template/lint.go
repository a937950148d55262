package template

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Linter checks trees against schemas. It evaluates them with shapes in place
// of values, so whatever is known of a value goes with it through lets, defs
// and functions, to the place that wants something of it.
//
// A let or a def may serve objects of several kinds, so a place is at fault
// only if what it does there is wrong every time that it is reached.
type Linter struct {
	Kinds shape.Kinds
	// Scopes holds every scope that a walk has come through.
	Scopes map[*Scope]bool

	host     func(*Binding) *shape.Shape
	values   map[*Binding]*shape.Shape // of the lets that have been read, and of the other names in scope
	checked  map[fit]bool
	verdicts map[question]verdict
	// probed has the keys whose presence some expression asks about.
	probed map[string]bool
	// places has what placeOf has worked out.
	places map[spot]syntax.Pos
	// memo is the innermost one that the walk is in, if any.
	memo   *Binding
	budget int
}

// NewLinter returns a Linter for the trees of one bundle.
func NewLinter(kinds shape.Kinds) *Linter {
	return &Linter{Kinds: kinds, Scopes: map[*Scope]bool{}, verdicts: map[question]verdict{}, probed: map[string]bool{}, places: map[spot]syntax.Pos{}}
}

// Begin starts on the trees of one document. host gives the shapes of the
// Host's names there; for a function, of its result.
func (l *Linter) Begin(host func(*Binding) *shape.Shape) {
	l.host = host
	l.values = map[*Binding]*shape.Shape{}
	l.checked = map[fit]bool{}
	l.budget = 1_000_000
}

// Tree checks a tree, whose value should have the shape want, and returns what it has.
func (l *Linter) Tree(t *Tree, want *shape.Shape) *shape.Shape {
	if t == nil {
		return nil
	}
	l.Scopes[t.scope] = true
	got := l.node(t.root).Present()
	l.Check(got, want, t.Pos, false)
	return got
}

// Edits checks a tree from CompileEdits that starts from a value of that shape.
func (l *Linter) Edits(t *Tree, start *shape.Shape) {
	if t != nil {
		l.pipe(t.root.(*pipe), start, start)
	}
}

// Loop checks a forEach, and gives its variables their shapes for the trees that follow.
func (l *Linter) Loop(loop *Loop) {
	if loop == nil {
		return
	}
	for _, level := range loop.levels {
		over := l.node(level.over).Present()
		l.judge(level.over.pos(), "loop", over.MayBe(shape.List, shape.Map), "a loop takes a list or a map, not %s", over)
		for i, s := range loopVariables(over, len(level.scope.order)) {
			l.values[level.scope.order[i]] = s
		}
	}
}

func loopVariables(over *shape.Shape, count int) []*shape.Shape {
	switch count {
	case 1:
		return []*shape.Shape{over.Item()}
	case 2:
		key := over.Each(func(c *shape.Shape) *shape.Shape {
			if c.Is(shape.List) {
				return shape.Simple(shape.Integer)
			}
			return c.Item()
		})
		return []*shape.Shape{key, over.Value()}
	}
	return nil
}

// spend reports whether the document has any of its budget left. Defs that call one another twice over would take for ever.
func (l *Linter) spend() bool {
	l.budget--
	return l.budget >= 0
}

// none is the shape of a tree that gives nothing.
var none = shape.Simple(shape.Nothing).AsOptional()

// node returns the shape of a node's value. It is an optional where that may be absent.
func (l *Linter) node(n node) *shape.Shape {
	if !l.spend() {
		return nil
	}
	switch n := n.(type) {
	case *literal:
		return l.literal(n)
	case *expression:
		return l.expression(n)
	case *presence:
		l.let(n.name)
		return shape.Simple(shape.Bool)
	case *text:
		return l.text(n)
	case *object:
		return l.object(n)
	case *list:
		return shape.ListOf(l.items(n.items).Present()).GivenAt(n.at)
	case *splice:
		items := l.node(n.list).Present()
		l.judge(n.at, "splice", items.MayBe(shape.List), "$splice takes a list, not %s", items)
		return l.spliced(items, n.list.pos())
	case *merge:
		return l.merge(n)
	case *patch:
		return l.node(n.value)
	case *pipe:
		return l.pipe(n, l.node(n.start), shape.Named(n.typeName))
	case *repeat:
		l.Loop(n.loop)
		return shape.Merging{KeepsNull: true}.Merge(shape.NewMap(n.at), l.node(n.body).AsOptional())
	}
	return l.heads(n, l.node, func(node) *shape.Shape { return nil })
}

// spliced returns the items of a list. One that has no place of its own gets the list's.
func (l *Linter) spliced(list *shape.Shape, at syntax.Pos) *shape.Shape {
	if !list.MayBe(shape.List) {
		return nil
	}
	return list.Item().With(func(item *shape.Shape) {
		if item.At.Line == 0 {
			item.At = at
		}
	})
}

// heads walks $let, $if and $first with inner for their bodies, and anything else with leaf.
func (l *Linter) heads(n node, inner, leaf func(node) *shape.Shape) *shape.Shape {
	switch n := n.(type) {
	case nil:
		return none
	case *local:
		l.Scopes[n.scope] = true
		for _, b := range n.scope.order {
			delete(l.values, b)
		}
		return inner(n.body)
	case *choice:
		l.Check(l.node(n.condition), shape.Simple(shape.Bool), n.condition.pos(), false)
		return shape.Join(inner(n.then), inner(n.otherwise))
	case *first:
		cases := make([]*shape.Shape, len(n.cases))
		for i, c := range n.cases {
			cases[i] = l.each(c, inner).Present()
		}
		if mayBeAbsent(n) {
			cases = append(cases, none)
		}
		return shape.Join(cases...)
	}
	return leaf(n)
}

// each is the counterpart of expand: it walks a list item or an edit down to its leaves.
func (l *Linter) each(n node, leaf func(node) *shape.Shape) *shape.Shape {
	if r, ok := n.(*repeat); ok {
		l.Loop(r.loop)
		return shape.Join(l.each(r.body, leaf), none)
	}
	return l.heads(n, func(n node) *shape.Shape { return l.each(n, leaf) }, leaf)
}

func (l *Linter) items(items []node) *shape.Shape {
	got := make([]*shape.Shape, len(items))
	for i, item := range items {
		got[i] = l.each(item, l.node)
	}
	return shape.Join(got...)
}

// let returns the shape that an expression sees of a let.
func (l *Linter) let(b *Binding) *shape.Shape {
	got, known := l.values[b]
	if !known && b.tree != nil {
		got = l.result(b.tree)
		if b.given {
			got = got.Present()
		}
		l.values[b] = got
	}
	return got
}

// result returns the shape of a let or a def.
func (l *Linter) result(t *Tree) *shape.Shape {
	got := l.node(t.root)
	if t.optional {
		return got.AsOptional()
	}
	if _, isText := t.root.(*text); isText {
		return got.Present()
	}
	return got
}

func (l *Linter) merge(n *merge) *shape.Shape {
	out := shape.NewMap(n.at)
	for i, item := range n.layers.items {
		layer := l.each(item, l.node)
		l.judge(item.pos(), "layer", layer.MayBe(shape.Map), "$merge takes maps, not %s", layer.Present())
		switch {
		case !layer.MayBe(shape.Map):
		case i == 0:
			out = layer.Present().Each(func(c *shape.Shape) *shape.Shape {
				if c.Is(shape.Null, shape.Nothing) {
					return out
				}
				return c
			})
		default:
			out = shape.Merging{}.Merge(out, layer)
		}
	}
	return out
}

// pipe returns what edits make of start. If their schema is known, it checks them against that.
func (l *Linter) pipe(p *pipe, start, schema *shape.Shape) *shape.Shape {
	it := start.Present()
	strategic := shape.Merging{Strategic: true}
	var edit func(n node, maybe bool)
	edit = func(n node, maybe bool) {
		if edits, ok := n.(*list); ok {
			for _, item := range edits.items {
				l.each(item, func(leaf node) *shape.Shape {
					edit(leaf, maybe || leaf != item)
					return nil
				})
			}
			return
		}
		// A later round of a $for may see what this one has not written yet.
		l.values[p.scope.order[0]] = it.Opened()
		if schema != nil {
			l.values[p.scope.order[0]] = schema
		}
		got := l.node(n)
		if maybe {
			got = got.AsOptional()
		}
		switch n.(type) {
		case *object, *patch:
			l.Check(got, schema, n.pos(), false)
			l.checkMergeKeys(got, schema, n.pos())
			it = strategic.Merge(it, got)
		default:
			l.Check(it, schema, p.at, false)
			if got.MayBeAbsent() && got != nil {
				got = shape.Join(it, got)
			}
			it = got.Present()
		}
	}
	edit(p.edits, false)
	l.Check(it, schema, p.at, false)
	if it == nil {
		it = schema
	}
	if start.IsOptional() {
		return it.AsOptional()
	}
	return it
}

var bareExpression = regexp.MustCompile(`^(\$|\$\(|\$ \{|\{\{? *)?(self|params|steps)\.\??[a-zA-Z]\w*(\.\??\w+)*[ )}]*$`)

func (l *Linter) literal(n *literal) *shape.Shape {
	text, isText := n.value.(string)
	if bareExpression.MatchString(text) {
		l.warn(n.at, "habit", false, "this is plain text; an expression is written ${%s}", strings.Trim(text, "$(){} "))
	}
	hint := "put it in quotes"
	if isText {
		hint = ""
		if unquotable.MatchString(text) {
			hint = "write it without quotes"
		}
	}
	return shapeOfValue(n.value, 0).With(func(s *shape.Shape) {
		s.At = n.at
		s.Hint = &shape.Hint{At: n.at, Text: hint}
	})
}

var unquotable = regexp.MustCompile(`^(true|false|-?[0-9.]+)$`)

const lineBreakAdvice = "the line break after the expression makes this text; write >- or |- above it"

func (l *Linter) text(n *text) *shape.Shape {
	got := &shape.Shape{Type: shape.Text, At: n.at}
	var constant strings.Builder
	known := true
	parts := make([]*shape.Shape, len(n.parts))
	for i, part := range n.parts {
		if plain, ok := part.(*literal); ok {
			fmt.Fprint(&constant, plain.value)
			got.Pieces = append(got.Pieces, fmt.Sprint(plain.value))
			continue
		}
		parts[i] = l.node(part)
		value := parts[i].Present()
		l.judge(part.pos(), "text", !value.Is(shape.Map, shape.List), "%s cannot be part of a text; use toJSON() or join()", value)
		piece, isConstant := value.Text()
		constant.WriteString(piece)
		known = known && isConstant && constant.Len() < 1024
		got.Random = got.Random || value.IsRandom()
		got.Optional = got.Optional || parts[i].IsOptional()
	}
	if known {
		got.Constant = new(constant.String())
	}
	if tail, ok := n.parts[len(n.parts)-1].(*literal); ok && len(n.parts) == 2 && tail.value == "\n" {
		got.Hint = &shape.Hint{At: n.at, Text: lineBreakAdvice}
		l.warn(n.at, "habit", parts[0].Is(shape.Text), lineBreakAdvice)
	}
	return got
}

func (l *Linter) object(n *object) *shape.Shape {
	got := shape.NewMap(n.at)
	for _, e := range n.entries {
		key := l.node(e.key)
		value := l.node(e.value)
		name, isConstant := key.Text()
		if !isConstant {
			got.WriteAny(value.Present())
			continue
		}
		got.Write(name, shape.Key{At: e.key.pos(), Maybe: value.MayBeAbsent() || key.MayBeAbsent()}, value.Present())
	}
	return got
}

// shapeOfValue returns the shape of a constant.
func shapeOfValue(value any, depth int) *shape.Shape {
	const maxDepth, maxItems = 6, 300
	switch v := toCEL(value).(type) {
	case types.String:
		return shape.Literal(string(v))
	case *types.Optional:
		if !v.HasValue() {
			return none
		}
		return shapeOfValue(v.GetValue(), depth).AsOptional()
	case traits.Lister:
		if depth > maxDepth || v.Size().(types.Int) > maxItems {
			return shape.ListOf(nil)
		}
		var items []*shape.Shape
		for it := v.Iterator(); it.HasNext() == types.True; {
			items = append(items, shapeOfValue(it.Next(), depth+1))
		}
		return &shape.Shape{Type: shape.List, Elem: shape.Join(items...), Items: items}
	case traits.Mapper:
		s := shape.NewMap(syntax.Pos{})
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			name, isText := key.(types.String)
			if !isText || depth > maxDepth || len(s.Fields) > maxItems {
				s.WriteAny(nil)
				break
			}
			s.Write(string(name), shape.Key{}, shapeOfValue(v.Get(key), depth+1))
		}
		return s
	default:
		celType, _ := v.Type().(*types.Type)
		if celType == nil {
			return nil
		}
		return shape.OfType(celType)
	}
}
