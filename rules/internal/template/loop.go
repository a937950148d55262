package template

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Loop is a compiled $for or forEach.
type Loop struct {
	// Scope holds the loop's variables.
	Scope *Scope
	Uses  Uses

	outer  *Scope
	levels []level
}

// level binds one or two variables to each item of a list or a map.
type level struct {
	scope *Scope
	over  node
}

// CompileLoop compiles the map of a forEach. It returns nil for a nil node.
func (s *Scope) CompileLoop(n *syntax.Node) *Loop {
	if n == nil {
		return nil
	}
	var loop *Loop
	tree := s.tree(n.Pos, func() node {
		loop = s.c.loop(n, s)
		return nil
	})
	loop.Uses = tree.uses
	return loop
}

func (c *Compiler) loop(n *syntax.Node, s *Scope) *Loop {
	if len(n.Fields) == 0 {
		c.Errors.Addf(n.Pos, `expected a variable and what it ranges over, such as {item: "${list}"}`)
	}
	loop := &Loop{Scope: s, outer: s}
	for _, f := range n.Fields {
		over := c.compile(f.Value, loop.Scope, position{})
		names := splitNames(f.Name())
		if len(names) != 1 && len(names) != 2 {
			c.Errors.Addf(f.Key.Pos, "name one variable, or two as in key, value")
		}
		loop.Scope = loop.Scope.Child()
		for i, name := range names {
			b := &Binding{Name: name, Role: Local, Pos: f.Key.Pos, keyed: i == 1}
			if i == len(names)-1 {
				b.over = over
			}
			loop.Scope.declare(b)
		}
		loop.levels = append(loop.levels, level{loop.Scope, over})
	}
	return loop
}

// Binds reports whether uses has one of the loop's variables.
func (l *Loop) Binds(uses Uses) bool {
	for use := range uses {
		if slices.ContainsFunc(l.levels, func(v level) bool { return v.scope == use.Binding.scope }) {
			return true
		}
	}
	return false
}

// Frames returns a frame inside f for each round of the loop, or an error past limit rounds.
func (l *Loop) Frames(f *Frame, limit int) (frames []*Frame, err error) {
	meter := f.run.meter
	meter.Begin()
	defer meter.End()
	mark := meter.Mark()
	err = l.each(0, l.outer.Enter(f), func(inner *Frame) error {
		if len(frames) == limit {
			return errorAt(l.levels[0].over, fmt.Errorf("more than %d items; narrow the list", limit))
		}
		frames = append(frames, inner)
		return nil
	})
	if len(frames) > 0 {
		// The frames refer to what the loop went through.
		frames[0].kept += meter.KeepAll(mark)
	}
	return frames, err
}

// Variables returns the loop's variables in one of its frames.
func (l *Loop) Variables(f *Frame) map[string]any {
	values := map[string]any{}
	for _, level := range l.levels {
		for _, b := range level.scope.order {
			values[b.Name] = f.of(level.scope).slots[b.slot]
		}
	}
	return values
}

// Unroll returns a scope for each round of a loop over constants, in which its variables are constants too.
func (l *Loop) Unroll(limit int) ([]*Scope, error) {
	if len(l.levels) == 0 {
		return nil, nil
	}
	frames, err := l.Frames(l.outer.constantFrame(), limit)
	scopes := make([]*Scope, len(frames))
	for i, f := range frames {
		scopes[i] = l.outer.Child()
		for name, value := range l.Variables(f) {
			scopes[i].Constant(name, value)
		}
	}
	return scopes, err
}

var roundCost = celfuncs.Cost{Units: 20}

func (l *Loop) each(depth int, f *Frame, visit func(*Frame) error) error {
	if depth == len(l.levels) {
		return visit(f)
	}
	level := l.levels[depth]
	value, ok, err := evalPresent(level.over, f)
	if err != nil || !ok {
		return err
	}
	round := func(key, item, alone ref.Val) error {
		if err := f.spend(level.over, roundCost); err != nil {
			return err
		}
		inner := level.scope.Enter(f)
		if len(inner.slots) == 1 {
			key = alone
		}
		copy(inner.slots, []any{key, item})
		return l.each(depth+1, inner, visit)
	}
	switch collection := toCEL(value).(type) {
	case traits.Lister:
		for i := types.Int(0); i < collection.Size().(types.Int) && err == nil; i++ {
			item := collection.Get(i)
			err = round(i, item, item)
		}
	case traits.Mapper:
		keys := celfuncs.SortedKeys(collection)
		for i := 0; i < len(keys) && err == nil; i++ {
			err = round(keys[i], collection.Get(keys[i]), keys[i])
		}
	case types.Null:
	default:
		err = errorAt(level.over, fmt.Errorf("cannot loop over %s; it takes a list or a map", Describe(value)))
	}
	return err
}
