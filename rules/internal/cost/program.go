package cost

import (
	"errors"
	"regexp"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/operon-dev/operon/celfuncs"
)

const (
	// MeterVariable is the name under which an activation gives a metered program its *Meter.
	MeterVariable = "@meter"
	// RoundFunction stands around the step of a comprehension, and gives its argument.
	RoundFunction = "@round"

	// MaxText is the most bytes of one text.
	MaxText = 16 << 20
	// MaxItems is the most items of one list.
	MaxItems = 1_000_000
)

// ErrTooLarge is the error of a value past MaxText or MaxItems.
var ErrTooLarge = errors.New("the value is over the limit of 16 MiB or 1,000,000 items")

// Functions are the implementations of an environment's functions, by name.
type Functions map[string]*functions.Overload

// FunctionsOf returns the functions of an environment.
func FunctionsOf(env *cel.Env) (Functions, error) {
	all := Functions{}
	for name, declared := range env.Functions() {
		bindings, err := declared.Bindings()
		if err != nil {
			return nil, err
		}
		for _, b := range bindings {
			if b.Operator == name {
				all[name] = b
			}
		}
	}
	// CEL's planner builds these in.
	all[operators.Equals] = &functions.Overload{Binary: types.Equal}
	all[operators.NotEquals] = &functions.Overload{Binary: func(a, b ref.Val) ref.Val { return types.Bool(types.Equal(a, b) != types.True) }}
	return all, nil
}

// Metered makes a program count its calls, its literals and the rounds of its
// comprehensions. rounds has the units of a round, by the ID of each call of
// RoundFunction. cel-go's own cost tracker watches every node, which makes
// evaluation several times slower, and knows nothing of memory.
func (f Functions) Metered(rounds map[int64]int) cel.ProgramOption {
	return cel.CustomDecoratorV2(func(n node) (node, error) {
		switch n := n.(type) {
		case interpreter.InterpretableConstructor:
			return meterLiteral(n), nil
		case interpreter.InterpretableCall:
			if n.Function() == RoundFunction {
				return &round{node: n.Args()[0], units: rounds[n.ID()]}, nil
			}
			return f.meterCall(n)
		}
		return n, nil
	})
}

type node = interpreter.InterpretableV2

func meterOf(frame *interpreter.ExecutionFrame) *Meter {
	meter, _ := frame.ResolveName(MeterVariable)
	return meter.(*Meter)
}

// pay ends the whole program at a limit, in the way that cel-go's own cost limit does.
func pay(m *Meter, c celfuncs.Cost) {
	if m.Spend(c) != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
	}
}

func constantOf(n node) ref.Val {
	if constant, ok := n.(interpreter.InterpretableConst); ok {
		return constant.Value()
	}
	return nil
}

func allConstant(nodes []node) bool {
	return !slices.ContainsFunc(nodes, func(n node) bool { return constantOf(n) == nil })
}

// round is the step of a comprehension.
type round struct {
	node
	units int
}

func (r *round) Eval(vars interpreter.Activation) ref.Val { return r.Exec(interpreter.AsFrame(vars)) }

func (r *round) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	pay(m, celfuncs.Cost{Units: r.units})
	mark := m.Mark()
	result := r.node.Exec(frame)
	m.Settle(mark, result)
	return result
}

// literal is a list or a map that is written out.
type literal struct {
	node
	cost celfuncs.Cost
}

func meterLiteral(n interpreter.InterpretableConstructor) node {
	parts := n.InitVals()
	switch {
	case allConstant(parts): // CEL makes it once
		return n
	case n.Type() == types.ListType:
		return &literal{node: n, cost: celfuncs.ListCost(len(parts))}
	}
	return &literal{node: n, cost: celfuncs.MapCost(len(parts) / 2)}
}

// Unmetered returns a list or a map of a metered program as CEL has planned it.
func Unmetered(n node) node {
	if l, isLiteral := n.(*literal); isLiteral {
		return l.node
	}
	return n
}

func (l *literal) Eval(vars interpreter.Activation) ref.Val { return l.Exec(interpreter.AsFrame(vars)) }

func (l *literal) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	pay(meterOf(frame), l.cost)
	return l.node.Exec(frame)
}

// call is a call of a function that has a price.
type call struct {
	id       int64
	name     string
	args     []node
	function *functions.Overload
	price    celfuncs.Price
}

func (f Functions) meterCall(n interpreter.InterpretableCall) (node, error) {
	name := n.Function()
	function := f[name]
	price, hasPrice := celfuncs.PriceOf(name)
	isFolded := overloads.IsTypeConversionFunction(name) && allConstant(n.Args())
	if !hasPrice || isFolded || function == nil || function.NonStrict || len(n.Args()) == 0 {
		return n, nil
	}
	c := &call{id: n.ID(), name: name, args: n.Args(), function: function, price: price}
	return c, c.compilePattern()
}

// compilePattern compiles a constant regular expression once, as CEL would have for the call that this replaces.
func (c *call) compilePattern() error {
	if !slices.Contains([]string{"matches", "find", "findAll"}, c.name) || len(c.args) < 2 {
		return nil
	}
	pattern, isConstant := constantOf(c.args[1]).(types.String)
	if !isConstant {
		return nil
	}
	compiled, err := regexp.Compile(string(pattern))
	if err != nil || c.name == "findAll" { // its price depends on the matches
		return err
	}
	instructions := celfuncs.RegexSize(string(pattern))
	c.price.Work = func(arg, _, _ ref.Val) celfuncs.Cost {
		text, _ := arg.(types.String)
		return celfuncs.RegexCost(len(text), instructions)
	}
	c.function = &functions.Overload{Binary: func(arg, _ ref.Val) ref.Val {
		text, isText := arg.(types.String)
		switch {
		case !isText:
			return types.NoSuchOverloadErr()
		case c.name == "find":
			return types.String(compiled.FindString(string(text)))
		}
		return types.Bool(compiled.MatchString(string(text)))
	}}
	return nil
}

func (c *call) ID() int64                                { return c.id }
func (c *call) Eval(vars interpreter.Activation) ref.Val { return c.Exec(interpreter.AsFrame(vars)) }

func (c *call) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	start := m.Mark()
	var room [4]ref.Val // spares most calls an allocation
	args := room[:0]
	for _, arg := range c.args {
		value := arg.Exec(frame)
		if types.IsError(value) {
			return value
		}
		args = append(args, value)
	}
	copy(room[:], args)

	before := m.Mark()
	pay(m, c.price.Work(room[0], room[1], room[2]))
	result := c.invoke(args)
	m.Trim(before, 0)
	pay(m, c.price.Result(result, room[0], room[1]))
	m.Settle(start, result)

	switch c.name {
	case operators.Add:
		result = bounded(result)
	case celfuncs.OrderedFunction:
		// A comprehension keeps at most the items of the list that it goes through.
		m.Trim(start, max(m.Since(start)-celfuncs.OwnCost(result).Bytes, 0))
	}
	return types.LabelErrNode(c.id, result)
}

func (c *call) invoke(args []ref.Val) ref.Val {
	f := c.function
	switch {
	case f.OperandTrait != 0 && !args[0].Type().HasTrait(f.OperandTrait):
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	case f.Function != nil:
		return f.Function(slices.Clone(args)...)
	}
	return types.NewErr("no such overload: %s", c.name)
}

// bounded stops a text or a list that keeps doubling. A sum of lists takes no memory, however long it is.
func bounded(v ref.Val) ref.Val {
	tooLarge := false
	switch v := v.(type) {
	case types.String:
		tooLarge = len(v) > MaxText
	case types.Bytes:
		tooLarge = len(v) > MaxText
	case traits.Lister:
		tooLarge = v.Size().(types.Int) > MaxItems
	}
	if tooLarge {
		return types.WrapErr(ErrTooLarge)
	}
	return v
}
