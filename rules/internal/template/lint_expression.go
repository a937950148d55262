package template

import (
	"maps"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// walk lints one expression. An optional has the shape of its value.
type walk struct {
	*Linter
	x *expression
	// bound holds the variables of the comprehensions around.
	bound map[string]*shape.Shape
}

// results has the functions whose result has one type whatever their arguments.
var results = func() map[string]*shape.Shape {
	byName := map[string]*shape.Shape{}
	for t, names := range map[shape.Type]string{
		shape.Bool:    "_==_ _!=_ _<_ _<=_ _>_ _>=_ _&&_ _||_ !_ @in hasValue contains startsWith endsWith matches ready deleting isTrue empty",
		shape.Integer: "size int",
		shape.Text:    "string join lowerAscii upperAscii trim label annotation toJSON toYAML toBase64 hash sha256 shortName shellQuote",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = shape.Simple(t)
		}
	}
	return byName
}()

func (w walk) at(e ast.Expr) syntax.Pos { return w.x.posOf(w.x.offset(e.ID())) }

// value checks the type of what e gave. The place is that of the whole expression.
func (w walk) value(e ast.Expr, want, got *shape.Shape) *shape.Shape {
	if want == nil {
		return got
	}
	at, hint := w.x.at, ""
	if e != w.x.ast.Expr() {
		at = w.at(e)
	}
	if want.Is(shape.Text) && got.Is(shape.Integer, shape.Number, shape.Bool) {
		hint = "; convert it with string()"
	}
	return w.fits(at, want, got, hint)
}

func (w walk) expr(e ast.Expr, want *shape.Shape) *shape.Shape {
	if w.budget--; w.budget < 0 {
		return nil
	}
	switch e.Kind() {
	case ast.LiteralKind:
		return w.value(e, want, shapeOfValue(e.AsLiteral()))
	case ast.IdentKind:
		b := w.x.binding(e)
		if b == nil {
			return w.value(e, want, w.bound[e.AsIdent()])
		}
		return w.name(e, b, want)
	case ast.SelectKind:
		got := w.selection(e, e.AsSelect().Operand(), e.AsSelect().FieldName())
		if e.AsSelect().IsTestOnly() {
			got = shape.Simple(shape.Bool)
		}
		return w.value(e, want, got)
	case ast.ListKind:
		item := shape.Simple(shape.Nothing)
		for _, element := range e.AsList().Elements() {
			item = shape.Join(item, w.expr(element, want.Item()))
		}
		return w.value(e, want, shape.ListOf(item))
	case ast.MapKind:
		return w.value(e, want, w.mapLiteral(e.AsMap(), want))
	case ast.ComprehensionKind:
		return w.comprehension(e.AsComprehension(), want)
	case ast.CallKind:
		return w.call(e, want)
	}
	return nil
}

func shapeOfValue(value any) *shape.Shape {
	native, err := celfuncs.Native(value)
	if err != nil {
		return nil
	}
	return shape.Of(native)
}

func (w walk) name(e ast.Expr, b *Binding, want *shape.Shape) *shape.Shape {
	switch b.Role {
	case Let:
		got, known := w.lets[b][want]
		if !known && b.tree != nil {
			if got = w.node(b.tree.root, want); w.lets[b] == nil {
				w.lets[b] = map[*shape.Shape]*shape.Shape{}
			}
			w.lets[b][want] = got
		}
		return got
	case Local:
		return w.value(e, want, w.locals[b])
	case Constant:
		return w.value(e, want, shapeOfValue(b.value))
	}
	return w.value(e, want, w.host(b))
}

// selection checks operand.key, and points at the key if it is wrong.
func (w walk) selection(e, operand ast.Expr, key string) *shape.Shape {
	from := w.expr(operand, nil)
	text := []rune(w.x.text)
	offset := min(w.x.offset(e.ID()), len(text))
	if before, _, found := strings.Cut(string(text[offset:]), key); found {
		offset += len([]rune(before))
	}
	return w.field(w.x.posOf(offset), from, key)
}

func (w walk) mapLiteral(m ast.MapExpr, want *shape.Shape) *shape.Shape {
	got, computed := &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{}, Inferred: true}, false
	for _, entry := range m.Entries() {
		key, value := entry.AsMapEntry().Key(), entry.AsMapEntry().Value()
		if name, constant := literalText(key); constant {
			got.Fields[name] = w.expr(value, w.wanted(w.at(key), want, name))
			continue
		}
		w.expr(key, nil)
		w.expr(value, nil)
		computed = true
	}
	if computed {
		got.Fields = nil
	}
	return got
}

func (w walk) comprehension(c ast.ComprehensionExpr, want *shape.Shape) *shape.Shape {
	over, start := w.expr(c.IterRange(), nil), w.expr(c.AccuInit(), nil)
	inner := walk{w.Linter, w.x, map[string]*shape.Shape{}}
	maps.Copy(inner.bound, w.bound)
	if c.HasIterVar2() {
		pair := loopVariables(over, 2)
		inner.bound[c.IterVar()], inner.bound[c.IterVar2()] = pair[0], pair[1]
	} else {
		inner.bound[c.IterVar()] = over.Item()
	}
	inner.bound[c.AccuVar()] = start
	var stepWants *shape.Shape
	if c.Result().Kind() == ast.IdentKind && start.Is(shape.List) {
		stepWants = want
	}
	if step := inner.expr(c.LoopStep(), stepWants); step == nil || step != start {
		inner.bound[c.AccuVar()] = shape.Join(start, step)
	}
	return inner.expr(c.Result(), want)
}

func (w walk) call(e ast.Expr, want *shape.Shape) *shape.Shape {
	c := e.AsCall()
	name, args := c.FunctionName(), c.Args()
	if c.IsMemberFunction() {
		args = append([]ast.Expr{c.Target()}, args...)
	}
	switch name {
	case callFunction:
		return w.def(w.x.binding(args[0]), args[1].AsList().Elements(), want)
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if key, constant := literalText(args[1]); constant {
			return w.value(e, want, w.selection(e, args[0], key))
		}
		w.expr(args[1], nil)
		return w.value(e, want, w.expr(args[0], nil).Value())
	case operators.Conditional:
		w.expr(args[0], shape.Simple(shape.Bool))
		return shape.Join(w.expr(args[1], want), w.expr(args[2], want))
	case "or", "orValue":
		return shape.Join(w.expr(args[0], want), w.expr(args[1], want))
	case cost.RoundFunction, celfuncs.OrderedFunction, "value", "dyn":
		return w.expr(args[0], want)
	case "of":
		return w.expr(args[len(args)-1], want)
	case "none", "fail":
		w.arguments(args, nil)
		return shape.Simple(shape.Nothing)
	case operators.Add:
		if want.Item() == nil {
			want = nil
		}
		got := w.arguments(args, want)
		if sum := shape.Join(got[0], got[1]); sum.Is(shape.List, shape.Text, shape.Integer) {
			return sum
		}
		return nil
	}
	return w.value(e, want, result(name, w.arguments(args, nil)))
}

func (w walk) arguments(args []ast.Expr, want *shape.Shape) []*shape.Shape {
	got := make([]*shape.Shape, len(args))
	for i, arg := range args {
		got[i] = w.expr(arg, want)
	}
	return got
}

// result returns what a function gives. A method's receiver is its first argument.
func result(function string, args []*shape.Shape) *shape.Shape {
	if len(args) == 0 {
		return nil
	}
	switch receiver := args[0]; {
	case receiver.Is(shape.Source) && function == "on":
		return receiver
	case receiver.Is(shape.Source) && function == "get":
		return receiver.Elem
	case receiver.Is(shape.Source):
		return shape.ListOf(receiver.Elem)
	case function == "first" || function == "last":
		return receiver.Item()
	case receiver.Is(shape.List) && (function == "reverse" || function == "slice" || function == "distinct" || function == "@sortByAssociatedKeys"):
		return receiver
	case function == "controller":
		return shape.Named("OwnerReference")
	}
	return results[function]
}

func (w walk) def(b *Binding, args []ast.Expr, want *shape.Shape) *shape.Shape {
	got := w.arguments(args, nil)
	if b.tree == nil {
		return nil
	}
	for i, parameter := range b.inner.order {
		w.locals[parameter] = got[i]
	}
	return w.node(b.tree.root, want)
}
