package template

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/operon-dev/operon/celfuncs"
)

// AnyKey stands in a path for a key that is computed.
const AnyKey = "*"

// Origin is a place that a tree's objects can come from: either a map with a
// constant apiVersion and kind, or a path into a name that the Host supplies.
// Lists and optionals are looked through.
type Origin struct {
	APIVersion, Kind string

	Name string
	Path []string

	binding  *Binding // of Name
	text     string   // a constant, found while looking for a kind
	isText   bool     // also if that is empty
	ruledOut bool     // constants left nothing here
	computed bool     // text with an expression in it
	inside   trace    // of a map that is written out
}

// BindingOf returns what an origin's Name stands for.
func BindingOf(o Origin) *Binding { return o.binding }

// Origins returns every place that the tree's objects can come from, and
// perhaps a few more. It is for the time of loading only.
func (t *Tree) Origins() (found []Origin) {
	t.trace(func(o Origin) {
		if o.Name != "" || o.Kind != "" {
			found = append(found, o)
		}
	})
	return found
}

// HasDeadBranch reports whether constants rule out a place that the tree's objects could come from.
func HasDeadBranch(t *Tree) (dead bool) {
	t.trace(func(o Origin) { dead = dead || o.ruledOut })
	return dead
}

func (t *Tree) trace(emit func(Origin)) {
	t.follow(emit, nil)
}

// follow traces the values at a path.
func (t *Tree) follow(emit func(Origin), path []string) {
	if t != nil {
		tracer{budget: new(200_000), emit: emit}.node(t.root, path)
	}
}

// spend reports whether any of the budget is left. Defs that call one another twice over would take for ever.
func (t tracer) spend() bool {
	*t.budget--
	return *t.budget >= 0
}

// tracer follows values backwards. Each method asks where the value at path
// inside its argument comes from.
type tracer struct {
	emit   func(Origin)
	budget *int
	// arguments trace the parameters of the defs being followed.
	arguments map[*Binding]trace
}

type trace func(emit func(Origin), path []string)

func (t tracer) with(emit func(Origin)) tracer {
	t.emit = emit
	return t
}

func (t tracer) node(n node, path []string) {
	if !t.spend() {
		return
	}
	switch n := n.(type) {
	case *literal:
		t.value(n.value, path)
	case *expression:
		if n.known == nil {
			t.expr(n, n.ast.Expr(), nil, path)
		} else if value, err := celfuncs.Native([]any{n.known}); err == nil {
			t.value(value, path)
		}
	case *text:
		t.emit(Origin{computed: true})
	case *object:
		t.object(n, path)
	case *list:
		t.nodes(n.items, path)
	case *first:
		t.nodes(n.cases, path)
	case *choice:
		if n.thenDead || n.elseDead {
			t.emit(Origin{ruledOut: true})
		}
		if !n.thenDead {
			t.node(n.then, path)
		}
		if !n.elseDead {
			t.node(n.otherwise, path)
		}
	case *local:
		t.node(n.body, path)
	case *repeat:
		t.node(n.body, path)
	case *splice:
		t.node(n.list, path)
	case *merge:
		t.node(n.layers, path)
	case *patch:
		t.node(n.value, path)
	case *pipe:
		t.nodes([]node{n.start, n.edits}, path)
	}
}

func (t tracer) nodes(list []node, path []string) {
	for _, n := range list {
		t.node(n, path)
	}
}

func (t tracer) object(n *object, path []string) {
	t.fields(path, func(t tracer, path []string) {
		for _, e := range n.entries {
			key, constant := e.key.(*literal)
			if path[0] == AnyKey || (constant && key.value == path[0]) || (!constant && !namesKind(path)) {
				t.node(e.value, path[1:])
			}
		}
	})
}

func namesKind(path []string) bool { return path[0] == "apiVersion" || path[0] == "kind" }

// fields traces a map, given how to trace a path into it.
func (t tracer) fields(path []string, into func(tracer, []string)) {
	if len(path) > 0 {
		into(t, path)
		return
	}
	t.emit(Origin{inside: func(emit func(Origin), path []string) { into(t.with(emit), path) }})
	texts := func(key string) (found []string) {
		into(t.with(func(o Origin) {
			if o.text != "" {
				found = append(found, o.text)
			}
		}), []string{key})
		return found
	}
	for _, apiVersion := range texts("apiVersion") {
		for _, kind := range texts("kind") {
			t.emit(Origin{APIVersion: apiVersion, Kind: kind})
		}
	}
}

func (t tracer) value(v any, path []string) {
	switch v := v.(type) {
	case string:
		if len(path) == 0 {
			t.emit(Origin{text: v, isText: true})
		}
	case []any:
		if len(v) == 0 {
			t.emit(Origin{ruledOut: true})
		}
		for _, item := range v {
			t.value(item, path)
		}
	case map[string]any:
		t.fields(path, func(t tracer, path []string) {
			for key, field := range v {
				if path[0] == key || path[0] == AnyKey {
					t.value(field, path[1:])
				}
			}
		})
	}
}

// binding returns the name that e is, or nil.
func (x *expression) binding(e ast.Expr) *Binding {
	if e.Kind() == ast.IdentKind {
		if slot, ok := parseSlot(e.AsIdent()); ok {
			return x.bindings[slot]
		}
	}
	return nil
}

// expr traces a part of an expression. bound traces its comprehension variables.
func (t tracer) expr(x *expression, e ast.Expr, bound map[string]trace, path []string) {
	if !t.spend() {
		return
	}
	switch e.Kind() {
	case ast.LiteralKind:
		t.value(e.AsLiteral().Value(), path)
	case ast.IdentKind:
		if b := x.binding(e); b != nil {
			t.name(b, path)
		} else if variable := bound[e.AsIdent()]; variable != nil {
			variable(t.emit, path)
		}
	case ast.SelectKind:
		t.expr(x, e.AsSelect().Operand(), bound, prepend(e.AsSelect().FieldName(), path))
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			t.expr(x, item, bound, path)
		}
	case ast.MapKind:
		t.fields(path, func(t tracer, path []string) {
			for _, entry := range e.AsMap().Entries() {
				key, constant := literalText(entry.AsMapEntry().Key())
				if path[0] == AnyKey || key == path[0] || (!constant && !namesKind(path)) {
					t.expr(x, entry.AsMapEntry().Value(), bound, path[1:])
				}
			}
		})
	case ast.CallKind:
		t.call(x, e.AsCall(), bound, path)
	case ast.ComprehensionKind:
		c := e.AsComprehension()
		inner := map[string]trace{}
		maps.Copy(inner, bound)
		items := t.later(x, c.IterRange(), bound)
		inner[c.IterVar()] = items
		inner[c.AccuVar()] = t.later(x, c.AccuInit(), bound)
		inner[c.IterVar2()] = func(emit func(Origin), path []string) {
			items(emit, path)
			items(emit, prepend(AnyKey, path))
		}
		t.expr(x, c.LoopStep(), inner, path)
		t.expr(x, c.Result(), inner, path)
	}
}

func (t tracer) later(x *expression, e ast.Expr, bound map[string]trace) trace {
	return func(emit func(Origin), path []string) { t.with(emit).expr(x, e, bound, path) }
}

func (t tracer) name(b *Binding, path []string) {
	switch {
	case b.Role == Constant:
		if value, err := celfuncs.Native([]any{b.value}); err == nil {
			t.value(value, path)
		}
	case b.Role == Let && b.tree != nil:
		t.node(b.tree.root, path)
	case t.arguments[b] != nil:
		t.arguments[b](t.emit, path)
	case b.Role == Local:
		t.node(b.over, path)
		if b.keyed {
			t.node(b.over, prepend(AnyKey, path))
		}
	default:
		t.emit(Origin{Name: b.Name, binding: b, Path: path})
	}
}

func (t tracer) call(x *expression, c ast.CallExpr, bound map[string]trace, path []string) {
	name := c.FunctionName()
	args := c.Args()
	switch {
	case isSelection(name):
		key, constant := literalText(args[1])
		if !constant {
			key = AnyKey
			t.expr(x, args[0], bound, path) // an item of a list
		}
		t.expr(x, args[0], bound, prepend(key, path))
		return
	case name == callFunction:
		if def := x.binding(args[0]); def.tree != nil {
			inner := t
			inner.arguments = map[*Binding]trace{}
			maps.Copy(inner.arguments, t.arguments)
			for i, arg := range args[1].AsList().Elements() {
				inner.arguments[def.inner.order[i]] = t.later(x, arg, bound)
			}
			inner.node(def.tree.root, path)
		}
		return
	case (name == "@groupBy" || name == "cel.@mapInsert") && len(path) > 0:
		// These put what they are given under computed keys.
		t.expr(x, args[len(args)-1], bound, path[1:])
	case c.IsMemberFunction() && name == "at":
		if dotted, constant := literalText(args[0]); constant {
			path = append(strings.Split(dotted, "."), path...)
		}
		args = []ast.Expr{c.Target()}
	case name == operators.Conditional:
		args = args[1:]
	case c.IsMemberFunction() && name == "values":
		args = []ast.Expr{c.Target()}
		path = prepend(AnyKey, path)
	case c.IsMemberFunction() && sourceMethods[name] != nil:
		args = []ast.Expr{c.Target()}
	case c.IsMemberFunction():
		args = slices.Concat([]ast.Expr{c.Target()}, args)
	case strings.HasPrefix(name, "_") && name != operators.Add:
		return // a comparison or arithmetic
	}
	for _, arg := range args {
		t.expr(x, arg, bound, path)
	}
}
