package celfuncs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/parser"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

func keyedMacros() []cel.EnvOption {
	return slices.Concat(
		keyedMacro("sortBy", listType, sortBy), // replaces cel-go's, which is not stable
		keyedMacro("distinctBy", listType, distinctBy),
		keyedMacro("groupBy", mapType, groupBy),
		keyedMacro("takeWhile", listType, takeWhile),
	)
}

type keyedItem struct{ key, item ref.Val }

// keyedMacro declares list.name(x, key), which expands to
// @name(list.map(x, [key, x])).
func keyedMacro(name string, result *cel.Type, f func([]keyedItem) (any, error)) []cel.EnvOption {
	expand := func(e cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		pairs, err := parser.MakeMap(e, orderedRange(e, target), []ast.Expr{args[0], e.NewList(args[1], e.Copy(args[0]))})
		if err != nil {
			return nil, err
		}
		if name == "takeWhile" {
			pairs = untilKeyFails(e, pairs.AsComprehension())
		}
		return e.NewCall("@"+name, pairs), nil
	}
	call := func(args []ref.Val) (any, error) {
		pairs := args[0].(traits.Lister)
		items := make([]keyedItem, size(pairs))
		for i := range items {
			pair := pairs.Get(types.Int(i)).(traits.Lister)
			items[i] = keyedItem{key: pair.Get(types.IntZero), item: pair.Get(types.IntOne)}
		}
		return f(items)
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro(name, 2, expand)),
		cel.Function("@"+name, cel.Overload("operon_"+name, []*cel.Type{listType}, result, bind(name, call))),
	}
}

func sortBy(items []keyedItem) (any, error) {
	var failure error
	slices.SortStableFunc(items, func(a, b keyedItem) int {
		order, err := compare(a.key, b.key)
		failure = cmp.Or(failure, err)
		return order
	})
	out := make([]ref.Val, len(items))
	for i, it := range items {
		out[i] = it.item
	}
	return out, failure
}

// compare orders what < does, and also versions, and lists item by item.
func compare(a, b ref.Val) (int, error) {
	switch a := a.(type) {
	case traits.Comparer:
		if order, ok := a.Compare(b).(types.Int); ok {
			return int(order), nil
		}
	case apiservercel.Semver:
		if b, ok := b.(apiservercel.Semver); ok {
			return a.Compare(b.Version), nil
		}
	case traits.Lister:
		if b, ok := b.(traits.Lister); ok {
			return compareLists(a, b)
		}
	}
	return 0, fmt.Errorf("%s and %s have no order", a.Type().TypeName(), b.Type().TypeName())
}

func compareLists(a, b traits.Lister) (int, error) {
	for i := range types.Int(min(size(a), size(b))) {
		if order, err := compare(a.Get(i), b.Get(i)); order != 0 || err != nil {
			return order, err
		}
	}
	return cmp.Compare(size(a), size(b)), nil
}

func distinctBy(items []keyedItem) (any, error) {
	var out []ref.Val
	seen := make(map[any]bool, len(items))
	for _, it := range items {
		id, err := identity(it.key)
		if err != nil {
			return nil, err
		}
		if !seen[id] {
			seen[id] = true
			out = append(out, it.item)
		}
	}
	return out, nil
}

// identity gives a Go map key that equal values share.
func identity(v any) (any, error) {
	v = view(v)
	if _, ok := v.(string); ok {
		return v, nil
	}
	return digest(v)
}

func groupBy(items []keyedItem) (any, error) {
	groups := map[ref.Val][]ref.Val{}
	for _, it := range items {
		key := toVal(view(it.key))
		switch key.(type) {
		case types.String, types.Int, types.Bool:
			groups[key] = append(groups[key], it.item)
		default:
			return nil, wrongType("the key", "a string, an int or a bool", it.key)
		}
	}
	out := make(map[ref.Val]ref.Val, len(groups))
	for key, group := range groups {
		out[key] = toVal(group)
	}
	return out, nil
}

// untilKeyFails has the loop that makes pairs end after the first whose key is not true.
func untilKeyFails(e cel.MacroExprFactory, loop ast.ComprehensionExpr) ast.Expr {
	count := func() ast.Expr { return e.NewCall(overloads.Size, e.NewAccuIdent()) }
	last := e.NewCall(operators.Index, e.NewAccuIdent(), e.NewCall(operators.Subtract, count(), e.NewLiteral(types.IntOne)))
	lastKey := e.NewCall(operators.Index, last, e.NewLiteral(types.IntZero))
	goesOn := e.NewCall(operators.LogicalOr,
		e.NewCall(operators.Equals, count(), e.NewLiteral(types.IntZero)),
		e.NewCall(operators.Equals, lastKey, e.NewLiteral(types.True)))
	return e.NewComprehension(loop.IterRange(), loop.IterVar(), loop.AccuVar(), loop.AccuInit(), goesOn, loop.LoopStep(), loop.Result())
}

func takeWhile(items []keyedItem) (any, error) {
	out := []ref.Val{}
	for _, it := range items {
		holds, ok := it.key.(types.Bool)
		if !ok {
			return nil, wrongType("the condition", "a bool", it.key)
		}
		if !holds {
			break
		}
		out = append(out, it.item)
	}
	return out, nil
}
