package celfuncs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"gopkg.in/inf.v0"
	k8s "k8s.io/apiserver/pkg/cel/library"
)

// kubernetesQuantities adds Kubernetes' quantity library, less the functions
// that quantityFunctions defines for more types.
func kubernetesQuantities(env *cel.Env) (*cel.Env, error) {
	theirs, err := cel.NewCustomEnv(k8s.Quantity())
	if err != nil {
		return nil, err
	}
	for name, decl := range theirs.Functions() {
		switch name {
		case "quantity", "isQuantity", "add", "sub":
			continue
		}
		if env, err = cel.FunctionDecls(decl)(env); err != nil {
			return nil, err
		}
	}
	return env, nil
}

func quantityFunctions() []cel.EnvOption {
	return append(quantityOperators(),
		global("quantity", 1, quantityType, func(args []ref.Val) (any, error) { return toQuantity(args[0]) }),
		global("podResources", 1, cel.MapType(cel.StringType, mapType), podResources),
		global("isQuantity", 1, cel.BoolType, func(args []ref.Val) (any, error) {
			_, err := toQuantity(args[0])
			return err == nil, nil
		}),
		global("sumQuantities", 1, quantityType, sumQuantities),
		member("add", 2, quantityType, arithmetic(quantity.plus)),
		member("sub", 2, quantityType, arithmetic(quantity.minus)),
		member("floor", 1, quantityType, onQuantity(func(q quantity) (any, error) {
			return fromDecimal(new(inf.Dec).Round(q.decimal(), 0, inf.RoundFloor), q.q.Format)
		})),
		member("whole", 1, cel.IntType, onQuantity(func(q quantity) (any, error) { return q.scaledInt(0) })),
		member("milli", 1, cel.IntType, onQuantity(func(q quantity) (any, error) { return q.scaledInt(3) })),
		cel.Function("string", cel.Overload("operon_quantity_to_string", []*cel.Type{quantityType}, cel.StringType,
			cel.UnaryBinding(func(q ref.Val) ref.Val { return q.ConvertToType(types.StringType) }))),
	)
}

// quantityOperators only informs the type checker. At run time CEL asks the
// left operand to do the work.
func quantityOperators() []cel.EnvOption {
	var opts []cel.EnvOption
	declare := func(result *cel.Type, names ...string) {
		for _, name := range names {
			for _, right := range []*cel.Type{quantityType, cel.IntType, cel.DoubleType} {
				id := "operon_quantity" + name + right.TypeName()
				opts = append(opts, cel.Function(name, cel.Overload(id, []*cel.Type{quantityType, right}, result)))
			}
		}
	}
	declare(quantityType, operators.Add, operators.Subtract, operators.Multiply, operators.Divide)
	declare(cel.BoolType, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals)
	return opts
}

func onQuantity(f func(quantity) (any, error)) body {
	return func(args []ref.Val) (any, error) {
		q, err := toQuantity(args[0])
		if err != nil {
			return nil, err
		}
		return f(q)
	}
}

func arithmetic(f func(quantity, any) (quantity, error)) body {
	return func(args []ref.Val) (any, error) {
		q, err := toQuantity(args[0])
		if err != nil {
			return nil, err
		}
		return f(q, args[1])
	}
}

func sumQuantities(args []ref.Val) (any, error) {
	terms, err := asList(args[0], "the argument")
	if err != nil {
		return nil, err
	}
	sum, _ := toQuantity(int64(0))
	for i, term := range terms {
		if isNull(term) {
			continue
		}
		if sum, err = sum.plus(term); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return sum, nil
}

func numberFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		global("isInt", 1, cel.BoolType, isInt),
		global("isDuration", 1, cel.BoolType, isDuration),
		global("scaled", 3, cel.IntType, scaled),
	}
}

func isInt(args []ref.Val) (any, error) {
	switch v := view(args[0]).(type) {
	case int64:
		return true, nil
	case string:
		_, err := strconv.ParseInt(v, 10, 64)
		return err == nil, nil
	}
	return false, nil
}

func isDuration(args []ref.Val) (any, error) {
	switch v := view(args[0]).(type) {
	case types.Duration:
		return true, nil
	case string:
		_, err := time.ParseDuration(v)
		return err == nil, nil
	}
	return false, nil
}

func scaled(args []ref.Val) (any, error) {
	total, err := asInt(args[1], "the total")
	if err != nil {
		return nil, err
	}
	roundUp, ok := view(args[2]).(bool)
	if !ok {
		return nil, wrongType("roundUp", "a bool", args[2])
	}
	if n, ok := view(args[0]).(int64); ok {
		return n, nil
	}
	text, ok := view(args[0]).(string)
	if !ok {
		return nil, wrongType("the amount", "an int or a string", args[0])
	}
	digits, isPercent := strings.CutSuffix(text, "%")
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, errors.New("the amount must be a whole number or a percentage, such as 2 or 25%")
	}
	if !isPercent {
		return n, nil
	}
	rounding := inf.RoundFloor
	if roundUp {
		rounding = inf.RoundCeil
	}
	share := new(inf.Dec).Mul(inf.NewDec(n, 2), inf.NewDec(total, 0))
	whole := share.Round(share, 0, rounding).UnscaledBig()
	if !whole.IsInt64() {
		return nil, errors.New("the result is too large for an int")
	}
	return whole.Int64(), nil
}
