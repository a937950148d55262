package celfuncs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// Frozen returns v in a form that goroutines can share. It is as from SharedNative, except that
// quantities, timestamps and the like keep their types, and that an optional at the top stays one.
func Frozen(v any, meter Meter) (ref.Val, error) {
	inner, present := unwrap(v)
	if !present {
		return types.OptionalNone, nil
	}
	c := copier{keepTypes: true, shares: true, meter: meter}
	out, err := c.metered(inner)
	if err != nil {
		return nil, err
	}
	frozen := toVal(out)
	if _, isOptional := v.(*types.Optional); isOptional {
		frozen = types.OptionalOf(frozen)
	}
	return frozen, nil
}

// AppendKey appends to key a spelling of a value from Frozen that no other value has.
func AppendKey(key []byte, frozen any) ([]byte, error) {
	var err error
	switch v := frozen.(type) {
	case nil, types.Null:
		return append(key, '~'), nil
	case string:
		return appendText(key, v), nil
	case types.String:
		return appendText(key, string(v)), nil
	case bool:
		return strconv.AppendBool(key, v), nil
	case int64:
		return append(strconv.AppendInt(append(key, 'i'), v, 10), ';'), nil
	case float64:
		return append(strconv.AppendFloat(append(key, 'd'), v, 'g', -1, 64), ';'), nil
	case []any:
		key = append(key, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			key, err = AppendKey(key, v[i])
		}
		return append(key, ']'), err
	case map[string]any:
		names := slices.AppendSeq(make([]string, 0, len(v)), maps.Keys(v))
		slices.Sort(names)
		key = append(key, '{')
		for i := 0; i < len(names) && err == nil; i++ {
			key, err = AppendKey(appendText(key, names[i]), v[names[i]])
		}
		return append(key, '}'), err
	case *types.Optional:
		if !v.HasValue() {
			return append(key, '!'), nil
		}
		return AppendKey(append(key, '?'), v.GetValue())
	case quantity:
		return fmt.Appendf(key, "quantity %s %s;", v, v.q.Format), nil
	case types.Timestamp:
		return fmt.Appendf(key, "time %s;", v.Format(time.RFC3339Nano)), nil
	case ref.Val:
		if text, ok := textForm(v); ok {
			return AppendKey(fmt.Appendf(key, "%T ", v), text)
		}
		switch plain := v.Value().(type) {
		case string, bool, int64, float64, []any, map[string]any:
			if v.Type() != types.TypeType {
				return AppendKey(key, plain)
			}
		}
	}
	return nil, fmt.Errorf("%s is not data", typeOf(frozen))
}

func appendText(key []byte, text string) []byte {
	return append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
}
