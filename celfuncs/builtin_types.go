package celfuncs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs/builtin"
)

func typeFunctions() []cel.EnvOption {
	return []cel.EnvOption{global("typeProblems", 2, cel.ListType(cel.StringType), typeProblems)}
}

// typeProblems lists what keeps a value from being of a built-in type. Like every error here, it quotes no value.
func typeProblems(args []ref.Val) (any, error) {
	name, err := asText(args[1], "the type")
	if err != nil {
		return nil, err
	}
	want := builtin.ForName(name)
	if want == nil {
		return nil, fmt.Errorf("unknown type %.64q; name a built-in kind or a part of one, such as Pod, PodSpec or Container", name)
	}
	if isNull(args[0]) {
		return []any{}, nil
	}
	value, err := Native(args[0])
	if err != nil {
		return nil, err
	}
	return appendTypeProblems([]any{}, name, value, want), nil
}

func appendTypeProblems(problems []any, path string, value any, want *builtin.Type) []any {
	if value == nil || want == nil {
		return problems
	}
	if needed, fits := fitsForm(value, want); !fits {
		return append(problems, path+" must be "+needed)
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			problems = appendTypeProblems(problems, path+"."+strconv.Itoa(i), item, want.Item())
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			field := want.Field(key).Type
			if field == nil && want.Form == builtin.Struct {
				problems = append(problems, fmt.Sprintf("%s has no field %.64q", path, key))
			}
			problems = appendTypeProblems(problems, path+"."+key, value[key], field)
		}
	}
	return problems
}

// fitsForm says what a type needs, and whether a value is that. It does not look into a list or a map.
func fitsForm(value any, want *builtin.Type) (needed string, fits bool) {
	switch want.Form {
	case builtin.Text, builtin.Time:
		return "text; put it in quotes", is[string](value)
	case builtin.Integer:
		return "a whole number", is[int64](value)
	case builtin.Bool:
		return "true or false", is[bool](value)
	case builtin.List:
		return "a list", is[[]any](value)
	case builtin.Map, builtin.Struct:
		return "a map", is[map[string]any](value)
	case builtin.NumberOrText:
		if want.Name == "Quantity" {
			_, err := toQuantity(value)
			return "a quantity, such as 500m or 2Gi", err == nil
		}
		return "a whole number or text", is[int64](value) || is[string](value)
	}
	return "", true
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
