package celfuncs

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// OrderedFunction puts a map in key order and passes anything else through.
// Expressions cannot spell its name.
const OrderedFunction = "@ordered"

var comprehensions = []string{
	"all", "exists", "exists_one", "existsOne", "filter", "map",
	"transformList", "transformMap", "transformMapEntry",
}

// orderComprehensions redefines the comprehension macros to visit maps in key
// order. In Go's random order, a list made from a map would differ at each
// pass, and roll the pods that it ends up in.
func orderComprehensions(env *cel.Env) (*cel.Env, error) {
	var macros []cel.Macro
	for _, m := range env.Macros() {
		if !m.IsReceiverStyle() || !slices.Contains(comprehensions, m.Function()) {
			continue
		}
		expand := m.Expander()
		macros = append(macros, cel.ReceiverMacro(m.Function(), m.ArgCount(),
			func(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
				return expand(f, orderedRange(f, target), args)
			}))
	}
	env, err := cel.Macros(macros...)(env)
	if err != nil {
		return nil, err
	}
	t := cel.TypeParamType("T")
	return cel.Function(OrderedFunction,
		cel.Overload("operon_ordered", []*cel.Type{t}, t),
		cel.SingletonUnaryBinding(ordered),
	)(env)
}

func orderedRange(f cel.MacroExprFactory, target ast.Expr) ast.Expr {
	if target.Kind() == ast.ListKind {
		return target
	}
	return f.NewCall(OrderedFunction, target)
}

func ordered(v ref.Val) ref.Val {
	if m, ok := v.(traits.Mapper); ok && size(m) > 1 {
		return orderedMap{m}
	}
	return v
}

// An orderedMap also hides the map's Fold, so that comprehensions of two
// variables use its Iterator too.
type orderedMap struct{ traits.Mapper }

func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, SortedKeys(m.Mapper)).Iterator()
}

// SortedKeys returns the keys in the order in which maps are iterated. Those of different types go by the name of the type.
func SortedKeys(m traits.Mapper) []ref.Val {
	keys := make([]ref.Val, 0, size(m))
	for it := m.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if byType := cmp.Compare(a.Type().TypeName(), b.Type().TypeName()); byType != 0 {
			return byType
		}
		order, _ := compare(a, b) // bools, numbers and strings all have an order
		return order
	})
	return keys
}
