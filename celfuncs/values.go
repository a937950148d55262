package celfuncs

import (
	"fmt"
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

func toVal(v any) ref.Val {
	return types.DefaultTypeAdapter.NativeToValue(v)
}

// optionalOf is empty when v is nil.
func optionalOf(v any) ref.Val {
	if v == nil {
		return types.OptionalNone
	}
	return types.OptionalOf(toVal(v))
}

// unwrap removes every layer of optional, and reports whether a value is left.
func unwrap(v any) (any, bool) {
	for {
		opt, ok := v.(*types.Optional)
		if !ok {
			return v, true
		}
		if !opt.HasValue() {
			return nil, false
		}
		v = opt.GetValue()
	}
}

// The types in which CEL wraps Go maps and lists. Others, such as a sum of lists, have to build their Value.
var (
	wrappedMap  = reflect.TypeOf(toVal(map[string]any{}))
	wrappedList = reflect.TypeOf(toVal([]any{}))
)

// Bare returns the map[string]any or []any that a CEL value wraps, or else v. To go
// through that takes no wrapper for each part. It is only for reading.
func Bare(v any) any {
	if t := reflect.TypeOf(v); t == wrappedMap || t == wrappedList {
		switch inner := v.(ref.Val).Value(); inner.(type) {
		case map[string]any, []any:
			return inner
		}
	}
	return v
}

// view shows the top level of v as a Go value, with nil for both null and an
// empty optional. What lies below may still be CEL values. A map may be the
// caller's own, so the result is only for reading.
func view(v any) any {
	v, _ = unwrap(v)
	switch v := v.(type) {
	case types.Null:
		return nil
	case types.String:
		return string(v)
	case types.Int:
		return int64(v)
	case types.Double:
		return float64(v)
	case types.Bool:
		return bool(v)
	case traits.Mapper:
		return viewMap(v)
	case traits.Lister:
		return viewList(v)
	case map[string]string, []string, int, int32:
		return view(toVal(v))
	}
	return v
}

// viewMap returns m itself if it has a key that is not a string.
func viewMap(m traits.Mapper) any {
	if raw, ok := m.Value().(map[string]any); ok {
		return raw
	}
	out := make(map[string]any, size(m))
	for it := m.Iterator(); it.HasNext() == types.True; {
		key := it.Next()
		name, ok := key.(types.String)
		if !ok {
			return m
		}
		out[string(name)] = m.Get(key)
	}
	return out
}

// viewList returns l itself if it is too long. Adding lists copies nothing,
// so a list can be far longer than the memory that it takes.
func viewList(l traits.Lister) any {
	n := size(l)
	if n > maxNodes {
		return l
	}
	out := make([]any, n)
	for i := range out {
		out[i] = l.Get(types.Int(i))
	}
	return out
}

func size(v traits.Sizer) int {
	n, _ := v.Size().(types.Int)
	return int(n)
}

// dig views what lies under the keys, or gives nil.
func dig(v any, keys ...string) any {
	v = view(v)
	for _, key := range keys {
		m, _ := v.(map[string]any)
		v = view(m[key])
	}
	return v
}

func asText(v any, what string) (string, error) {
	s, ok := view(v).(string)
	if !ok {
		return "", wrongType(what, "a string", v)
	}
	return s, nil
}

func asInt(v any, what string) (int64, error) {
	n, ok := view(v).(int64)
	if !ok {
		return 0, wrongType(what, "an int", v)
	}
	return n, nil
}

// asList takes null and an empty optional for an empty list.
func asList(v any, what string) ([]any, error) {
	switch l := view(v).(type) {
	case nil:
		return nil, nil
	case []any:
		return l, nil
	case traits.Lister:
		return nil, errTooManyNodes
	}
	return nil, wrongType(what, "a list", v)
}

// asMap takes null and an empty optional for an empty map.
func asMap(v any, what string) (map[string]any, error) {
	switch m := view(v).(type) {
	case nil:
		return nil, nil
	case map[string]any:
		return m, nil
	case traits.Mapper:
		return nil, fmt.Errorf("%s must have only strings as keys", what)
	}
	return nil, wrongType(what, "a map", v)
}

// wrongType names the type of got but never its value, which may be a secret.
func wrongType(what, want string, got any) error {
	return fmt.Errorf("%s must be %s, not %s", what, want, typeOf(got))
}

func typeOf(v any) string {
	v, ok := unwrap(v)
	if !ok {
		return "an empty optional"
	}
	switch name := toVal(v).Type().TypeName(); name {
	case "null_type":
		return "null"
	case "int":
		return "an int"
	case "bytes":
		return name
	default:
		return "a " + name
	}
}

// isNull reports whether v is null or an empty optional.
func isNull(v any) bool {
	v, _ = unwrap(v)
	_, null := v.(types.Null)
	return null || v == nil
}
