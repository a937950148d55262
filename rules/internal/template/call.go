package template

import (
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/operon-dev/operon/rules/internal/cost"
)

// closure is a def or a host function, with the frame that declares it.
type closure struct {
	types.Null // makes it a CEL value, which only a defCall receives
	binding    *Binding
	frame      *Frame
}

// defCall is a call of callFunction. Its arguments are written as a list, which it does not take the time to build.
type defCall struct {
	id       int64
	function interpreter.InterpretableV2
	args     []interpreter.InterpretableV2
}

// planDefCalls is the decorator that puts a defCall in the place of each such call.
func planDefCalls(n interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, isCall := n.(interpreter.InterpretableCall)
	if !isCall || call.Function() != callFunction {
		return n, nil
	}
	c := &defCall{id: call.ID(), function: call.Args()[0]}
	switch list := cost.Unmetered(call.Args()[1]).(type) {
	case interpreter.InterpretableConstructor:
		c.args = list.InitVals()
	case interpreter.InterpretableConst:
		for it := list.Value().(traits.Lister).Iterator(); it.HasNext() == types.True; {
			c.args = append(c.args, interpreter.NewConstValue(list.ID(), it.Next()))
		}
	default:
		return nil, fmt.Errorf("internal error: the arguments of a call are planned as %T", list)
	}
	return c, nil
}

func (c *defCall) ID() int64 { return c.id }

func (c *defCall) Eval(vars interpreter.Activation) ref.Val { return c.Exec(interpreter.AsFrame(vars)) }

func (c *defCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	function := c.function.Exec(frame).(*closure)
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.Exec(frame)
		if types.IsError(args[i]) {
			return args[i]
		}
	}
	result, err := function.frame.call(function.binding, args)
	if err != nil {
		return types.LabelErrNode(c.id, types.WrapErr(err))
	}
	return toCEL(result)
}
