package celfuncs

import (
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

func collectionFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		member("keys", 1, listType, inKeyOrder(func(_ traits.Mapper, key ref.Val) ref.Val { return key })),
		member("values", 1, listType, inKeyOrder(traits.Mapper.Get)),
		member("compact", 1, cel.DynType, compact),
		global("empty", 1, cel.BoolType, func(args []ref.Val) (any, error) { return isEmpty(args[0]), nil }),
		global("nonEmpty", 1, optionalType, func(args []ref.Val) (any, error) { return firstNonEmpty(args), nil }),
		global("coalesce", 1, optionalType, coalesce),
	}
}

// inKeyOrder lists what f gives for each key of the receiver.
func inKeyOrder(f func(m traits.Mapper, key ref.Val) ref.Val) body {
	return func(args []ref.Val) (any, error) {
		v, _ := unwrap(args[0])
		switch m := v.(type) {
		case nil, types.Null:
			return []ref.Val{}, nil
		case traits.Mapper:
			out := SortedKeys(m)
			for i, key := range out {
				out[i] = f(m, key)
			}
			return out, nil
		}
		return nil, wrongType("the receiver", "a map", v)
	}
}

func isEmpty(v any) bool {
	v, _ = unwrap(v)
	switch v := toVal(v).(type) {
	case types.Null:
		return true
	case types.String:
		return v == ""
	case traits.Sizer:
		return size(v) == 0
	}
	return false
}

func compact(args []ref.Val) (any, error) {
	switch v := view(args[0]).(type) {
	case map[string]any:
		out := maps.Clone(v)
		maps.DeleteFunc(out, func(_ string, item any) bool { return isEmpty(item) })
		for key, item := range out {
			out[key], _ = unwrap(item)
		}
		return out, nil
	case []any:
		out := slices.DeleteFunc(slices.Clone(v), isEmpty)
		for i, item := range out {
			out[i], _ = unwrap(item)
		}
		return out, nil
	case traits.Lister:
		return nil, errTooManyNodes
	}
	return nil, wrongType("the receiver", "a list or a map with string keys", args[0])
}

func coalesce(args []ref.Val) (any, error) {
	candidates, err := asList(args[0], "the argument")
	if err != nil {
		return nil, err
	}
	return firstNonEmpty(candidates), nil
}

func firstNonEmpty[T any](candidates []T) ref.Val {
	for _, v := range candidates {
		if !isEmpty(v) {
			value, _ := unwrap(v)
			return optionalOf(value)
		}
	}
	return types.OptionalNone
}
