package celfuncs

import (
	"fmt"
	"maps"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
)

func mergeFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		global("merge", 1, cel.DynType, func(args []ref.Val) (any, error) {
			layers, err := asList(args[0], "a single argument")
			if err != nil {
				return nil, err
			}
			return layer(layers, Merge)
		}),
		global("merge", 2, cel.DynType, func(args []ref.Val) (any, error) {
			return layer([]any{args[0], args[1]}, Merge)
		}),
		global("overlay", 2, cel.DynType, func(args []ref.Val) (any, error) {
			return layer([]any{args[0], args[1]}, overlay)
		}),
		global("mergeBy", 3, listType, mergeBy),
		global("strategicMerge", 2, cel.DynType, strategicMerge),
		global("strategicMerge", 3, cel.DynType, strategicMerge),
	}
}

// Merge applies over to base as a JSON merge patch (RFC 7386): maps merge
// deeply, anything else replaces, and a null in over removes its key. over is
// an unstructured value, and base may hold CEL values too. Neither is changed,
// but the result may share parts with them.
func Merge(base, over any) any {
	patch, ok := over.(map[string]any)
	if !ok {
		return over
	}
	out := shallowCopy(base, len(patch))
	for key, v := range patch {
		if v == nil {
			delete(out, key)
		} else {
			out[key] = Merge(out[key], v)
		}
	}
	return out
}

// overlay is Merge with null as an ordinary value.
func overlay(base, over any) any {
	patch, ok := over.(map[string]any)
	if !ok {
		return over
	}
	out := shallowCopy(base, len(patch))
	for key, v := range patch {
		out[key] = overlay(out[key], v)
	}
	return out
}

// shallowCopy copies v if it is a map, and otherwise gives an empty one.
func shallowCopy(v any, room int) map[string]any {
	if m, _ := view(v).(map[string]any); len(m) > 0 {
		return maps.Clone(m)
	}
	return make(map[string]any, room)
}

// layer combines the layers from first to last, skipping empty optionals.
func layer(layers []any, combine func(base, over any) any) (any, error) {
	c := copier{keepTypes: true, shares: true}
	var out any = map[string]any{}
	for i, l := range layers {
		l, ok := unwrap(l)
		if !ok {
			continue
		}
		l, err := c.root(l)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			out = l
		} else {
			out = combine(out, l)
		}
	}
	return out, nil
}

func mergeBy(args []ref.Val) (any, error) {
	key, err := parsePath(args[0])
	if err != nil {
		return nil, err
	}
	out := []any{}
	places := map[any][]int{}
	for n, which := range []string{"the first list", "the second list"} {
		items, err := asList(args[n+1], which)
		if err != nil {
			return nil, err
		}
		for i, item := range items {
			item, ok := unwrap(item)
			if !ok {
				continue
			}
			id, err := identityAt(item, key)
			if err != nil {
				return nil, fmt.Errorf("item %d of %s: %w", i, which, err)
			}
			if n == 0 || len(places[id]) == 0 {
				places[id] = append(places[id], len(out))
				out = append(out, item)
				continue
			}
			for _, place := range places[id] {
				out[place] = item
			}
		}
	}
	return out, nil
}

func identityAt(item any, key path) (any, error) {
	v := key.find(item)
	if v == nil {
		return nil, fmt.Errorf("it has no %q", key)
	}
	return identity(v)
}

func strategicMerge(args []ref.Val) (any, error) {
	var sides [2]map[string]any
	for i, what := range []string{"the base", "the patch"} {
		m, err := asMap(args[i], what)
		if err != nil {
			return nil, err
		}
		copied, err := readable(m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		sides[i], _ = copied.(map[string]any)
	}
	if len(args) == 2 {
		return StrategicMerge(sides[0], sides[1], "")
	}
	typeName, err := asText(args[2], "the type name")
	if err != nil {
		return nil, err
	}
	return StrategicMerge(sides[0], sides[1], typeName)
}
