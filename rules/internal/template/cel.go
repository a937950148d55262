package template

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
)

// Limits of an expression; docs/trees.md lists them for authors.
const (
	maxExpression = 10_000
	maxNames      = 64
)

// A program's free names are rewritten to numbered slots, and calls of defs to
// callFunction. One CEL environment then serves every scope of a bundle.
const (
	slotPrefix   = "@"
	callFunction = "@call"
)

func slotName(i int) string { return slotPrefix + strconv.Itoa(i) }

var typeNames = map[string]bool{
	"bool": true, "bytes": true, "double": true, "int": true, "uint": true, "string": true,
	"list": true, "map": true, "type": true, "null_type": true, "optional_type": true,
}

// Refusal is the error that fail() raises.
type Refusal struct{ Why string }

func (r *Refusal) Error() string { return r.Why }

// Source is a value whose get, list, where and on methods expressions can call.
type Source interface {
	ref.Val
	Call(method string, args []ref.Val) ref.Val
}

var sourceMethods = map[string][]int{"get": {1, 2}, "list": {0, 1, 2}, "where": {2, 3}, "on": {1}}

// Environment holds the functions that expressions can call. It is safe for concurrent use.
type Environment struct {
	env          *cel.Env
	declarations map[string]*decls.FunctionDecl
	functions    cost.Functions
	// isGlobal says of each function and macro whether it can be called without a receiver.
	isGlobal map[string]bool
}

// NewEnvironment returns operon's functions, and those that the options declare.
func NewEnvironment(functions []cel.EnvOption) (*Environment, error) {
	base, err := standard()
	if err != nil || len(functions) == 0 {
		return base, err
	}
	env, err := base.env.Extend(functions...)
	if err != nil {
		return nil, err
	}
	return environmentOf(env)
}

// standard is built once, as it takes milliseconds and never changes.
var standard = sync.OnceValues(func() (*Environment, error) {
	t := cel.TypeParamType("T")
	options := []cel.EnvOption{
		celfuncs.Library(),
		cel.ParserExpressionSizeLimit(maxExpression),
		cel.Function(callFunction, cel.Overload(callFunction, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType)),
		cel.Function(cost.RoundFunction, cel.Overload(cost.RoundFunction, []*cel.Type{t}, t)),
		cel.Function("fail", cel.Overload("fail", []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(fail))),
	}
	for method, arities := range sourceMethods {
		options = append(options, sourceMethod(method, arities))
	}
	for i := range maxNames {
		options = append(options, cel.Variable(slotName(i), cel.DynType))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	return environmentOf(env)
})

func environmentOf(env *cel.Env) (*Environment, error) {
	functions, err := cost.FunctionsOf(env)
	if err != nil {
		return nil, err
	}
	isGlobal := map[string]bool{}
	for name, f := range env.Functions() {
		for _, overload := range f.OverloadDecls() {
			isGlobal[name] = isGlobal[name] || !overload.IsMemberFunction()
		}
	}
	for _, m := range env.Macros() {
		isGlobal[m.Function()] = isGlobal[m.Function()] || !m.IsReceiverStyle()
	}
	return &Environment{env: env, declarations: env.Functions(), functions: functions, isGlobal: isGlobal}, nil
}

func fail(why ref.Val) ref.Val { return types.WrapErr(&Refusal{Why: fmt.Sprint(why.Value())}) }

func sourceMethod(method string, arities []int) cel.EnvOption {
	result := cel.DynType
	if method == "get" {
		result = cel.OptionalType(cel.DynType)
	}
	var overloads []cel.FunctionOpt
	for _, arity := range arities {
		args := make([]*cel.Type, arity+1)
		for i := range args {
			args[i] = cel.DynType
		}
		overloads = append(overloads, cel.MemberOverload(fmt.Sprint("source_", method, arity), args, result,
			cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				if source, ok := args[0].(Source); ok {
					return source.Call(method, args[1:])
				}
				return types.NewErr("%s() is a method of sources, not of a %s; read a map with m[?key]", method, args[0].Type().TypeName())
			})))
	}
	return cel.Function(method, overloads...)
}

func toCEL(v any) ref.Val {
	if val, ok := v.(ref.Val); ok {
		return val
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}
