package celfuncs

import (
	"errors"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// Halt is an error that says why evaluation stopped, and nothing about the value. attempt passes it on.
type Halt string

func (h Halt) Error() string { return string(h) }

// attemptFunctions declares attempt(x): x as an optional, which is empty if x is an error.
func attemptFunctions() []cel.EnvOption {
	t := cel.TypeParamType("T")
	overload := cel.Overload("operon_attempt", []*cel.Type{t}, cel.OptionalType(t),
		cel.OverloadIsNonStrict(), // or CEL would pass the error on without a call
		cel.UnaryBinding(attempt),
	)
	return []cel.EnvOption{cel.Function("attempt", overload)}
}

func attempt(value ref.Val) ref.Val {
	err, failed := value.(*types.Err)
	if !failed {
		return types.OptionalOf(value)
	}
	if _, halted := errors.AsType[Halt](err); halted {
		return err
	}
	return types.OptionalNone
}
