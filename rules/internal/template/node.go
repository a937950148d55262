package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// evaluator gives an unstructured value that may hold CEL values at any
// depth. Values are shared, and never changed.
type evaluator interface {
	eval(*Frame) (any, error)
}

type node interface {
	evaluator
	pos() syntax.Pos
}

type place struct{ at syntax.Pos }

func (p place) pos() syntax.Pos { return p.at }

func errorAt(n node, err error) error { return &syntax.Error{Pos: n.pos(), Err: err} }

type (
	// invalid stands in for what did not compile.
	invalid struct{ place }
	literal struct {
		place
		value any
	}
	object struct {
		place
		entries []entry
	}
	entry struct{ key, value node }
	list  struct {
		place
		items []node
	}
	// local is $let.
	local struct {
		place
		scope *Scope
		body  node
	}
	// choice is $if. A branch is dead if constants rule it out.
	choice struct {
		place
		condition, then, otherwise node
		thenDead, elseDead         bool
	}
	// presence is whether a name of $given has a value.
	presence struct {
		place
		name *Binding
	}
	// repeat is $for.
	repeat struct {
		place
		loop *Loop
		body node
	}
	first struct {
		place
		cases []node
	}
	splice struct {
		place
		list node
	}
	merge struct {
		place
		layers *list
	}
)

// ErrInvalid is the error of a tree that did not compile. The reason has been reported.
var ErrInvalid = errors.New("the tree has errors")

func (*invalid) eval(*Frame) (any, error)    { return nil, ErrInvalid }
func (n *literal) eval(*Frame) (any, error)  { return n.value, nil }
func (n *splice) eval(f *Frame) (any, error) { return n.list.eval(f) }

func (n *local) eval(f *Frame) (any, error) {
	inner := n.scope.Enter(f)
	defer inner.leave(f)
	return n.body.eval(inner)
}

func (n *presence) eval(f *Frame) (any, error) {
	value, err := f.read(n.name)
	_, ok := present(value)
	return ok, err
}

func (n *object) eval(f *Frame) (any, error) {
	if err := f.spend(n, celfuncs.MapCost(len(n.entries))); err != nil {
		return nil, err
	}
	out := make(map[string]any, len(n.entries))
	for _, e := range n.entries {
		key, ok, err := evalPresent(e.key, f)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		name, err := asText(key)
		if err != nil {
			return nil, errorAt(e.key, err)
		}
		value, ok, err := evalPresent(e.value, f)
		if err != nil {
			return nil, err
		}
		if ok {
			out[name] = value
		}
	}
	if len(out) == 0 && len(n.entries) > 0 {
		return celfuncs.Emptied(), nil
	}
	return out, nil
}

func (n *list) eval(f *Frame) (any, error) {
	out := make([]any, 0, len(n.items))
	for _, item := range n.items {
		err := expand(item, f, func(leaf node, f *Frame) error { return appendItems(&out, leaf, f) })
		if err != nil {
			return nil, err
		}
	}
	return out, f.spend(n, celfuncs.ListCost(0))
}

// expand visits what a list item or an edit comes to once its heads and cases are worked out.
func expand(n node, f *Frame, visit func(node, *Frame) error) error {
	switch n := n.(type) {
	case *local:
		inner := n.scope.Enter(f)
		defer inner.leave(f)
		return expand(n.body, inner, visit)
	case *repeat:
		return n.loop.each(0, f, func(inner *Frame) error { return expand(n.body, inner, visit) })
	case *choice:
		branch, err := n.choose(f)
		if err != nil || branch == nil {
			return err
		}
		return expand(branch, f, visit)
	case *first:
		for _, c := range n.cases {
			chosen := false
			err := expand(c, f, func(leaf node, f *Frame) error {
				err := visit(leaf, f)
				chosen = chosen || !errors.Is(err, errAbsent)
				return err
			})
			if err != nil || chosen {
				return err
			}
		}
		return nil
	}
	if err := visit(n, f); !errors.Is(err, errAbsent) {
		return err
	}
	return nil
}

// errAbsent is how a visitor tells expand that a leaf gave nothing.
var errAbsent = errors.New("absent")

func appendItems(out *[]any, n node, f *Frame) error {
	value, ok, err := evalPresent(n, f)
	if err != nil {
		return err
	}
	if !ok {
		return errAbsent
	}
	if _, spliced := n.(*splice); !spliced {
		*out = append(*out, value)
		return f.spend(n, placeCost(1))
	}
	switch items := toCEL(value).(type) {
	case types.Null:
	case traits.Lister:
		count := int(items.Size().(types.Int))
		if len(*out)+count > cost.MaxItems {
			return errorAt(n, cost.ErrTooLarge)
		}
		if err := f.spend(n, placeCost(count)); err != nil {
			return err
		}
		for it := items.Iterator(); it.HasNext() == types.True; {
			if item, ok := present(it.Next()); ok {
				*out = append(*out, item)
			}
		}
	default:
		return errorAt(n, fmt.Errorf("$splice takes a list, not %s", Describe(value)))
	}
	return nil
}

// placeCost is that of appending items to a list, which grows by doubling.
func placeCost(items int) celfuncs.Cost {
	return celfuncs.Cost{Units: 2 * items, Bytes: 2 * celfuncs.ItemBytes * items}
}

func (n *choice) choose(f *Frame) (node, error) {
	holds, err := evalCondition(n.condition, f)
	if holds {
		return n.then, nil
	}
	return n.otherwise, err
}

func (n *choice) eval(f *Frame) (any, error) {
	branch, err := n.choose(f)
	if err != nil || branch == nil {
		return absent, err
	}
	return branch.eval(f)
}

func (n *first) eval(f *Frame) (result any, err error) {
	result = absent
	err = expand(n, f, func(leaf node, f *Frame) error {
		if _, found := present(result); found {
			return nil // a later round of a $for
		}
		value, ok, err := evalPresent(leaf, f)
		if err == nil && !ok {
			return errAbsent
		}
		result = value
		return err
	})
	return result, err
}

// eval joins the rounds into a map. In a list, expand splices them instead.
func (n *repeat) eval(f *Frame) (any, error) {
	out := map[string]any{}
	return out, n.loop.each(0, f, func(inner *Frame) error {
		value, ok, err := evalPresent(n.body, inner)
		if err != nil || !ok {
			return err
		}
		entries, err := asMap(value, f)
		if err != nil {
			return errorAt(n, fmt.Errorf("$for outside a list joins maps, but %w; for a list, put a dash before it", err))
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, twice := out[key]; twice {
				return errorAt(n, fmt.Errorf("two rounds of $for give the key %q; for a list, put a dash before it", key))
			}
			out[key] = entries[key]
		}
		return f.spend(n, celfuncs.Cost{Units: 8 * len(entries)})
	})
}

func (n *merge) eval(f *Frame) (any, error) {
	layers, err := n.layers.eval(f)
	if err != nil {
		return nil, err
	}
	var out any
	for _, layer := range layers.([]any) {
		switch kind := toCEL(layer).Type(); {
		case kind == types.NullType:
		case kind != types.MapType:
			return nil, errorAt(n, fmt.Errorf("$merge takes maps, not %s", Describe(layer)))
		case out == nil:
			out = layer // the largest, as a rule, and the only one that is not walked whole
		default:
			out, err = layOver(layer, out, f)
			if err != nil {
				return nil, errorAt(n, err)
			}
		}
	}
	if out == nil {
		out = map[string]any{}
	}
	return out, nil
}

// layOver returns base with a layer over it.
func layOver(layer, base any, f *Frame) (any, error) {
	layer, err := celfuncs.SharedNative(layer, f.run.meter)
	if err == nil {
		err = f.Spend(celfuncs.MergeCost(base, layer))
	}
	if err != nil {
		return nil, err
	}
	return celfuncs.Merge(base, layer), nil
}

func evalPresent(n node, f *Frame) (any, bool, error) {
	value, err := n.eval(f)
	if err != nil {
		return nil, false, err
	}
	value, ok := present(value)
	return value, ok, nil
}

func evalCondition(n node, f *Frame) (bool, error) {
	value, ok, err := evalPresent(n, f)
	if err != nil || !ok {
		return false, err
	}
	holds, isBool := toCEL(value).(types.Bool)
	if !isBool {
		return false, errorAt(n, fmt.Errorf("a condition must be true or false, not %s; test for a field with has()", Describe(value)))
	}
	return bool(holds), nil
}

func asMap(value any, f *Frame) (map[string]any, error) {
	if m, ok := value.(map[string]any); ok {
		return m, nil
	}
	native, err := celfuncs.SharedNative(value, f.run.meter)
	m, ok := native.(map[string]any)
	if err == nil && !ok {
		err = fmt.Errorf("it got %s", Describe(value))
	}
	return m, err
}

// mayBeAbsent reports whether the text of a tree shows that it can give nothing.
func mayBeAbsent(n node) bool {
	switch n := n.(type) {
	case *expression:
		e := n.ast.Expr()
		if e.Kind() == ast.CallKind && e.AsCall().FunctionName() == callFunction {
			e = e.AsCall().Args()[0]
		}
		b := n.binding(e)
		return n.optional || (b != nil && b.tree != nil && b.tree.optional)
	case *text:
		return slices.ContainsFunc(n.parts, mayBeAbsent)
	case *local:
		return mayBeAbsent(n.body)
	case *choice:
		return n.otherwise == nil || mayBeAbsent(n.then) || mayBeAbsent(n.otherwise)
	case *first:
		return !slices.ContainsFunc(n.cases, func(c node) bool {
			_, loops := c.(*repeat)
			return !loops && !mayBeAbsent(c)
		})
	case *pipe:
		return n.start != nil && mayBeAbsent(n.start)
	}
	return false
}
