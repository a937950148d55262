package template

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// walk lints one expression.
type walk struct {
	l *Linter
	x *expression
	// bound holds the variables of the comprehensions around.
	bound map[string]*shape.Shape
}

func (l *Linter) expression(x *expression) *shape.Shape {
	root := x.ast.Expr()
	got := walk{l: l, x: x}.expr(root)
	if b := x.binding(root); b != nil && b.isParameter {
		return got // the call that gave it is to blame
	}
	return got.With(func(s *shape.Shape) {
		// A map that a tree wrote is best shown where it stands.
		if !s.Inferred || s.At.Line == 0 {
			s.At = x.at
		}
	})
}

func (w walk) at(e ast.Expr) syntax.Pos { return w.placeOf(e, "") }

// spot is a part of an expression, or a key that follows it.
type spot struct {
	x   *expression
	id  int64
	key string
}

// placeOf remembers each place, since the body of a def is walked once for each call.
func (w walk) placeOf(e ast.Expr, key string) syntax.Pos {
	s := spot{x: w.x, id: e.ID(), key: key}
	at, known := w.l.places[s]
	if !known {
		at = w.x.keyPos(e, key)
		w.l.places[s] = at
	}
	return at
}

func (w walk) expr(e ast.Expr) *shape.Shape {
	if !w.l.spend() {
		return nil
	}
	switch e.Kind() {
	case ast.LiteralKind:
		return shapeOfValue(e.AsLiteral(), 0)
	case ast.IdentKind:
		return w.name(e)
	case ast.SelectKind:
		s := e.AsSelect()
		got := w.selection(e, s.Operand(), s.FieldName(), s.IsTestOnly())
		if s.IsTestOnly() {
			return shape.Simple(shape.Bool)
		}
		return got
	case ast.ListKind:
		return w.listLiteral(e.AsList())
	case ast.MapKind:
		return w.mapLiteral(e)
	case ast.ComprehensionKind:
		return w.comprehension(e.AsComprehension())
	case ast.CallKind:
		return w.call(e)
	}
	return nil
}

func (w walk) name(e ast.Expr) *shape.Shape {
	b := w.x.binding(e)
	switch {
	case b == nil:
		return w.bound[e.AsIdent()]
	case b.Role == Let:
		return w.l.let(b)
	case b.Role == Local:
		return w.l.values[b]
	case b.Role == Constant && !slices.Contains(engineWords, b.Name):
		if _, known := w.l.values[b]; !known {
			w.l.values[b] = shapeOfValue(b.value, 0)
		}
		return w.l.values[b]
	}
	return w.l.host(b)
}

// forget replaces what is known of a name that the expression looks into, since what follows may depend on the answer.
func (w walk) forget(e ast.Expr, left *shape.Shape) {
	if e.Kind() != ast.IdentKind {
		return
	}
	if b := w.x.binding(e); b != nil {
		w.l.values[b] = left
	} else if _, isBound := w.bound[e.AsIdent()]; isBound {
		w.bound[e.AsIdent()] = left
	}
}

// selection checks operand.key, and points at the key if it is wrong. A probe only asks whether the key is there.
func (w walk) selection(e, operand ast.Expr, key string, probe bool) *shape.Shape {
	from := w.expr(operand)
	if probe || from.IsOptional() {
		w.l.probed[key] = true
	}
	return w.l.field(w.placeOf(e, key), from, key)
}

// keyPos returns the place of a key that follows the place of e.
func (x *expression) keyPos(e ast.Expr, key string) syntax.Pos {
	text := []rune(x.text)
	offset := min(x.offset(e.ID()), len(text))
	if before, _, found := strings.Cut(string(text[offset:]), key); found {
		offset += len([]rune(before))
	}
	return x.posOf(offset)
}

func (w walk) listLiteral(list ast.ListExpr) *shape.Shape {
	items := w.all(list.Elements())
	for _, i := range list.OptionalIndices() {
		items[i] = items[i].Present()
	}
	got := shape.ListOf(shape.Join(items...))
	if len(list.OptionalIndices()) == 0 {
		got.Items = items
	}
	return got
}

func (w walk) mapLiteral(e ast.Expr) *shape.Shape {
	got := shape.NewMap(w.at(e))
	for _, written := range e.AsMap().Entries() {
		entry := written.AsMapEntry()
		name, isConstant := w.expr(entry.Key()).Text()
		value := w.expr(entry.Value())
		key := shape.Key{At: w.at(entry.Key()), Maybe: value.MayBeAbsent()}
		if entry.IsOptional() {
			value = value.Present()
		}
		if isConstant {
			got.Write(name, key, value)
		} else {
			got.WriteAny(value)
		}
	}
	return got
}

func (w walk) comprehension(c ast.ComprehensionExpr) *shape.Shape {
	over := w.expr(c.IterRange())
	start := w.expr(c.AccuInit())
	inner := walk{l: w.l, x: w.x, bound: map[string]*shape.Shape{}}
	maps.Copy(inner.bound, w.bound)
	inner.bound[c.AccuVar()] = start
	if isBinding(c) {
		return inner.expr(c.Result())
	}

	at := w.at(c.IterRange())
	w.l.judge(at, "range", !over.IsOptional(), "this goes through an optional; give it a default, as in .orValue([])")
	w.l.judge(at, "loop", over.MayBe(shape.List, shape.Map), "this goes through %s; it takes a list or a map", over.Present())
	if c.HasIterVar2() {
		pair := loopVariables(over, 2)
		inner.bound[c.IterVar()] = pair[0]
		inner.bound[c.IterVar2()] = pair[1]
	} else {
		inner.bound[c.IterVar()] = over.Item()
	}
	inner.bound[c.AccuVar()] = inner.expr(c.LoopStep()).Each(func(step *shape.Shape) *shape.Shape {
		if step == start && step.Is(shape.List, shape.Map) {
			return shape.Simple(shape.Nothing) // the round that adds nothing
		}
		return step
	})
	return inner.expr(c.Result())
}

func (w walk) all(list []ast.Expr) []*shape.Shape {
	got := make([]*shape.Shape, len(list))
	for i, e := range list {
		got[i] = w.expr(e)
	}
	return got
}

func (w walk) index(e ast.Expr) *shape.Shape {
	args := e.AsCall().Args()
	optional := e.AsCall().FunctionName() != operators.Index
	var got *shape.Shape
	if key, isLiteral := literalText(args[1]); isLiteral {
		got = w.selection(e, args[0], key, optional)
	} else {
		from := w.expr(args[0])
		got = from.Value().Uniform()
		if key, isConstant := w.expr(args[1]).Text(); isConstant {
			got, _ = from.Field(key)
		}
		optional = optional || from.IsOptional()
	}
	if optional {
		return got.AsOptional()
	}
	return got
}

// def returns what a def, or a function of the Host, gives.
func (w walk) def(b *Binding, args []ast.Expr) *shape.Shape {
	got := w.all(args)
	if b.tree == nil {
		return w.l.host(b)
	}
	for i, parameter := range b.inner.order {
		if given := w.x.binding(args[i]); (given == nil || !given.isParameter) && !got[i].Is(shape.Map) {
			got[i] = got[i].GivenAt(w.at(args[i]))
		}
		w.l.values[parameter] = got[i]
	}
	if b.isMemo {
		defer func(outer *Binding) { w.l.memo = outer }(w.l.memo)
		w.l.memo = b
	}
	return w.l.result(b.tree)
}
