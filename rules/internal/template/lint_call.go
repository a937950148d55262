package template

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// invocation is a call, with the shapes of its arguments. A method's receiver is the first.
type invocation struct {
	at       syntax.Pos
	name     string
	isMethod bool
	exprs    []ast.Expr
	args     []*shape.Shape
}

func (w walk) call(e ast.Expr) *shape.Shape {
	c := e.AsCall()
	call := invocation{name: c.FunctionName(), exprs: c.Args()}
	if c.IsMemberFunction() {
		if target := c.Target(); target.Kind() == ast.IdentKind && w.x.env.isGlobal[target.AsIdent()+"."+call.name] {
			call.name = target.AsIdent() + "." + call.name
		} else {
			call.isMethod = true
			call.exprs = append([]ast.Expr{target}, call.exprs...)
		}
	}
	switch {
	case call.name == callFunction:
		return w.def(w.x.binding(call.exprs[0]), call.exprs[1].AsList().Elements())
	case isSelection(call.name):
		return w.index(e)
	}
	call.at = w.at(e)
	call.args = w.all(call.exprs)
	w.checkArguments(call)
	got := w.resultOf(call)
	if got.Is(shape.Text) && slices.ContainsFunc(call.args, (*shape.Shape).IsRandom) {
		return got.With(func(s *shape.Shape) { s.Random = true })
	}
	return got
}

func (w walk) resultOf(call invocation) *shape.Shape {
	args := call.args
	switch call.name {
	case cost.RoundFunction, celfuncs.OrderedFunction, "dyn":
		return args[0]
	case "fail":
		return shape.Simple(shape.Nothing)
	case "cel.@mapInsert":
		if len(args) == 2 {
			return shape.Merging{KeepsNull: true}.Merge(args[0], args[1].AsOptional())
		}
		return &shape.Shape{Type: shape.Map, Inferred: true, Elem: args[2]}
	}
	if got, carried := shape.Carry(call.name, args); carried {
		return got
	}
	declared := w.x.env.declarations[call.name]
	if declared == nil {
		return nil
	}
	got, ok := shape.Call(declared, call.isMethod, args)
	if !ok && args[0].IsQuantity() && !call.isMethod {
		return nil
	}
	// A def may be called with several types, and only some of its branches be for each.
	w.l.ask(call.at, "call", ok, func() verdict { return verdict{message: call.mismatch()} })
	if !ok {
		return nil
	}
	return got
}

// mismatch says that no overload takes the arguments, and what is most likely wanted.
func (call invocation) mismatch() string {
	var names []string
	for _, arg := range call.args {
		names = append(names, arg.String())
	}
	function := call.name + "()"
	if operator, ok := operators.FindReverse(call.name); ok {
		function = operator
	}
	if call.name == operators.Conditional {
		function = "?"
		names = names[:1]
	}
	has := func(types ...shape.Type) bool {
		return slices.ContainsFunc(call.args, func(arg *shape.Shape) bool { return arg.Is(types...) })
	}
	hint := ""
	switch {
	case slices.Contains([]string{"orValue", "or", "hasValue", "value"}, call.name) && !call.args[0].IsOptional():
		return fmt.Sprintf("%s is for optionals, and this is %s; select it with .? or [?…]", function, names[0])
	case slices.ContainsFunc(call.args, (*shape.Shape).IsOptional):
		hint = "; give the optional a default with orValue()"
	case has(shape.Text) && has(shape.Opaque):
		hint = "; convert the text, as with timestamp(), duration() or quantity()"
	case has(shape.Text) && has(shape.Integer, shape.Double, shape.Number, shape.Bool):
		hint = "; convert one, as with string() or int()"
	case has(shape.Integer) && has(shape.Double):
		hint = "; convert the integer with double()"
	}
	return fmt.Sprintf("%s does not take %s%s", function, strings.Join(names, " and "), hint)
}

// checkArguments finds the slips that the types of a function's declaration let through.
func (w walk) checkArguments(call invocation) {
	switch call.name {
	case "type":
		w.forget(call.exprs[0], nil)
	case operators.Equals, operators.NotEquals:
		w.comparison(call, call.args[0], call.args[1])
	case operators.In:
		if key, isConstant := call.args[0].Text(); isConstant {
			w.l.probed[key] = true
		}
		if call.args[1].Is(shape.List) {
			w.membership(call)
		}
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		isUnsure := call.args[0].Is(shape.Number) || (call.args[1].Is(shape.Number) && call.args[0].Is(shape.Integer, shape.Double))
		w.l.warn(call.at, "number", !isUnsure, "a field of type number is an integer whenever it is whole; convert it with double() first")
	case "at":
		w.path(call, call.args[0], call.args[1])
	case "get":
		if w.l.memo != nil && call.isMethod && len(call.args) == 2 {
			isComplete := slices.ContainsFunc(call.args[0].Cases(), func(source *shape.Shape) bool { return source == nil || !source.Namespaced })
			w.l.judge(call.at, "namespace", isComplete, "the memo %s has no self to take a namespace from; write get(namespace, name)", w.l.memo.Name)
		}
	case "where":
		if source := call.args[0]; source != nil && source.Type == shape.Source {
			w.path(call, source.Elem, call.args[1])
		}
	case "pick", "omit", "replaceAt":
		for _, path := range call.args[1].Item().Cases() {
			w.path(call, call.args[0], path)
		}
	}
	for i, want := range celfuncs.Takes(call.name) {
		if i < len(call.args) {
			got := call.args[i].Present()
			w.l.judge(call.at, fmt.Sprint("argument", i), got.MayBe(typesOf(shape.OfType(want))...),
				"%s() takes %s here, not %s", call.name, shape.OfType(want), got)
		}
	}
}

// typesOf returns the types of which a value can have the type of s.
func typesOf(s *shape.Shape) []shape.Type {
	switch s.Type {
	case shape.Text:
		return []shape.Type{shape.Text, shape.Scalar}
	case shape.Integer, shape.Double, shape.Number:
		return []shape.Type{shape.Integer, shape.Double, shape.Number, shape.Scalar}
	case shape.Scalar:
		return []shape.Type{shape.Text, shape.Integer, shape.Double, shape.Number, shape.Scalar}
	case shape.Map, shape.Source:
		return []shape.Type{shape.Map, shape.Source}
	}
	return []shape.Type{s.Type}
}

func (w walk) path(call invocation, from, spelt *shape.Shape) {
	path, known := shape.PathOf(spelt)
	if !known {
		return
	}
	_, deadEnd, key := path.Follow(from)
	w.l.ask(call.at, "path "+strings.Join(path.Keys, "."), deadEnd == nil, func() verdict {
		v := noField(deadEnd, key)
		v.warning = true // it gives nothing, and fails no step
		return v
	})
}

func (w walk) membership(call invocation) {
	list := call.args[1]
	if len(list.Items) == 0 {
		w.comparison(call, call.args[0], list.Item())
	}
	for _, item := range list.Items {
		if _, isConstant := item.Text(); isConstant {
			w.enumeration(call, call.args[0], item)
		}
	}
	if len(list.Items) > 0 {
		w.comparison(call, call.args[0], list.Item().AnyText())
	}
}

// comparison finds two values that can never be equal.
func (w walk) comparison(call invocation, a, b *shape.Shape) {
	canEqual := slices.ContainsFunc(a.Cases(), func(x *shape.Shape) bool {
		return slices.ContainsFunc(b.Cases(), func(y *shape.Shape) bool { return mayEqual(x, y) })
	})
	w.l.ask(call.at, "equality", canEqual, func() verdict {
		message := fmt.Sprintf("%s never equals %s", a, b)
		if a.IsOptional() != b.IsOptional() {
			message += "; give the optional a default with orValue()"
		}
		return verdict{message: message, warning: true}
	})
	w.enumeration(call, a, b)
	w.enumeration(call, b, a)
	// What follows may be only for some of the texts that a name can be.
	w.forget(call.exprs[0], a.AnyText())
}

func mayEqual(a, b *shape.Shape) bool {
	switch {
	case a == nil || b == nil || a == shape.Simple(shape.Nothing) || b == shape.Simple(shape.Nothing):
		return true
	case a.Optional != b.Optional:
		return false
	case a.IsQuantity() || a.Is(shape.Unknown, shape.Null, shape.Nothing):
		return true
	}
	return b.MayBe(typesOf(a)...)
}

// enumeration finds a text that a field's enum lacks.
func (w walk) enumeration(call invocation, field, other *shape.Shape) {
	text, isConstant := other.Text()
	if !isConstant {
		return
	}
	var allowed []string
	possible := false
	for _, c := range field.Cases() {
		if c != nil && c.Constant != nil { // a default
			possible = possible || *c.Constant == text
			continue
		}
		possible = possible || c.Allows(text)
		if c != nil {
			allowed = append(allowed, c.Enum...)
		}
	}
	w.l.ask(call.at, "="+text, possible || len(allowed) == 0, func() verdict {
		return verdict{message: fmt.Sprintf("this is never %q%s", text, syntax.Suggest(text, allowed)), warning: true}
	})
}
