package celfuncs

import (
	"hash/maphash"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// distinct gives what cel-go's does, which compares each item with every
// other. This compares only those that have the same fingerprint.
func distinct(args []ref.Val) (any, error) {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return nil, wrongType("the receiver", "a list", args[0])
	}
	out := []ref.Val{}
	seed := maphash.MakeSeed()
	alike := map[uint64][]ref.Val{}
	for i := range types.Int(size(list)) {
		item := list.Get(i)
		key := fingerprint(seed, item)
		if !slices.ContainsFunc(alike[key], func(other ref.Val) bool { return item.Equal(other) == types.True }) {
			alike[key] = append(alike[key], item)
			out = append(out, item)
		}
	}
	return out, nil
}

// fingerprint is the same for equal values, such as 1 and 1.0.
func fingerprint(seed maphash.Seed, v any) uint64 {
	var sum uint64
	switch v := view(v).(type) {
	case string:
		return maphash.String(seed, v)
	case int64:
		return maphash.Comparable(seed, float64(v))
	case types.Uint:
		return maphash.Comparable(seed, float64(v))
	case quantity:
		return maphash.Comparable(seed, v.q.AsApproximateFloat64())
	case float64:
		return maphash.Comparable(seed, v)
	case bool:
		return maphash.Comparable(seed, v)
	case []any:
		for _, item := range v {
			sum = maphash.Comparable(seed, [2]uint64{sum, fingerprint(seed, item)})
		}
	case map[string]any:
		for key, item := range v {
			sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), fingerprint(seed, item)})
		}
	case traits.Mapper:
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			sum += maphash.Comparable(seed, [2]uint64{fingerprint(seed, key), fingerprint(seed, v.Get(key))})
		}
	case types.Timestamp:
		return maphash.Comparable(seed, v.UnixNano())
	case ref.Val:
		text, _ := textForm(v)
		return maphash.String(seed, text)
	}
	return sum
}
