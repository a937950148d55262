package template

import (
	"errors"

	"github.com/google/cel-go/common/types"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Tree is a compiled YAML value. It is safe for concurrent use. A nil Tree is absent.
//
// Package rules exports it, with every field and method, so what only the loader needs is a function.
type Tree struct {
	Pos syntax.Pos

	uses     Uses
	scope    *Scope
	root     node
	optional bool // it is a let or a def that may be absent, and so always holds an optional
}

// eval evaluates a let or a def.
func (t *Tree) eval(f *Frame) (any, error) {
	value, err := t.root.eval(f)
	if value == nil {
		value = types.NullValue
	}
	if _, wrapped := value.(*types.Optional); t.optional && !wrapped && err == nil {
		value = types.OptionalOf(toCEL(value))
	}
	return value, err
}

// Eval returns the tree's value as a fresh unstructured value, or false if it is absent.
func (t *Tree) Eval(f *Frame) (any, bool, error) { return t.evalAs(celfuncs.MeteredNative, f) }

// Read is Eval for a value that is only read, and so may share parts with others.
func (t *Tree) Read(f *Frame) (any, bool, error) { return t.evalAs(celfuncs.SharedNative, f) }

func (t *Tree) evalAs(convert conversion, f *Frame) (any, bool, error) {
	if t == nil {
		return nil, false, nil
	}
	inner := t.begin(f)
	defer inner.end(f)
	return evalAs(convert, t.root, inner)
}

// Holds evaluates a condition. A nil Tree holds.
func (t *Tree) Holds(f *Frame) (bool, error) {
	if t == nil {
		return true, nil
	}
	inner := t.begin(f)
	defer inner.end(f)
	return evalCondition(t.root, inner)
}

// Edit returns the result of a tree from CompileEdits, which is only for reading.
func (t *Tree) Edit(f *Frame, start map[string]any) (any, error) {
	inner := t.begin(f)
	defer inner.end(f)
	return t.root.(*pipe).run(inner, start)
}

// begin returns the frame to evaluate the tree in. Its end must follow.
func (t *Tree) begin(outer *Frame) *Frame {
	outer.run.meter.Begin()
	return t.scope.Enter(outer)
}

func (f *Frame) end(outer *Frame) {
	f.leave(outer)
	f.run.meter.End()
}

// UsesOf returns what a tree reads.
func UsesOf(t *Tree) Uses { return t.uses }

// ElseEmpty gives a tree that is an $if without $else the empty text as its $else. It is for the time of loading only.
func ElseEmpty(t *Tree) *Tree {
	if c, ok := t.root.(*choice); ok && c.otherwise == nil {
		c.otherwise = &literal{place: c.place, value: ""}
	}
	return t
}

// IsPlainMap reports whether a tree is a map that no form governs.
func IsPlainMap(t *Tree) bool {
	_, ok := t.root.(*object)
	return ok
}

// ConstantOf returns the value of a tree that constants decide. It is for the time of loading only.
func ConstantOf(t *Tree) (any, bool, error) {
	value, ok, err := t.Eval(t.scope.constantFrame())
	if errors.Is(err, errNotConstant) {
		err = errorAt(t.root, errNotConstant)
	}
	return value, ok, err
}

// Never reports whether constants make a condition false. It is for the time of loading only.
func Never(t *Tree) bool {
	if t == nil {
		return false
	}
	holds, decided := t.scope.decide(t.root)
	return decided && !holds
}

// conversion makes a value unstructured: as a fresh copy, or sharing parts with it.
type conversion func(any, celfuncs.Meter) (any, error)

func evalShared(n node, f *Frame) (any, bool, error) { return evalAs(celfuncs.SharedNative, n, f) }

func evalAs(convert conversion, n node, f *Frame) (any, bool, error) {
	value, ok, err := evalPresent(n, f)
	if err != nil || !ok {
		return nil, false, err
	}
	value, err = convert(value, f.run.meter)
	if err != nil {
		return nil, false, errorAt(n, err)
	}
	return value, true, nil
}

// Describe names the type of a value for a message, and never shows the value.
func Describe(value any) string {
	switch name := toCEL(value).Type().TypeName(); name {
	case "null_type":
		return "null"
	case "int":
		return "an int"
	default:
		return "a " + name
	}
}
