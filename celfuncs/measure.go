package celfuncs

import (
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// Cost is what some work takes. It follows from the values alone, so it is the same on every machine.
type Cost struct {
	// Units are simple operations, such as reading a field or adding two numbers.
	Units int
	// Bytes is an estimate of the memory.
	Bytes int
}

// Plus returns the cost of both.
func (c Cost) Plus(other Cost) Cost {
	return Cost{Units: c.Units + other.Units, Bytes: c.Bytes + other.Bytes}
}

func (c Cost) times(n int) Cost { return Cost{Units: c.Units * n, Bytes: c.Bytes * n} }

// ItemBytes is the memory of one place in a list.
const ItemBytes = 16

// TextCost is the cost of making, or going through, a text of that many bytes.
func TextCost(length int) Cost { return Cost{Units: 1 + length/16, Bytes: 16 + length} }

// ListCost is the cost of making a list, without its items.
func ListCost(items int) Cost { return Cost{Units: 2 + items, Bytes: 96 + items*ItemBytes} }

// MapCost is the cost of making a map, without its values. Go's smallest has room for eight.
func MapCost(entries int) Cost {
	return Cost{Units: 4 + 2*entries, Bytes: 48 + max(288, 48*entries)}
}

// OwnCost is the cost of making a value, without what is inside it.
func OwnCost(v any) Cost {
	v, _ = unwrap(v)
	switch v := v.(type) {
	case types.String:
		return TextCost(len(v))
	case string:
		return TextCost(len(v))
	case types.Bytes:
		return TextCost(len(v))
	case types.Bool, types.Int, nil:
	case []any:
		return ListCost(len(v))
	case map[string]any:
		return MapCost(len(v))
	case traits.Lister:
		return ListCost(size(v))
	case traits.Mapper:
		return MapCost(size(v))
	}
	return Cost{Units: 1}
}

// unaffordable is more than any limit allows, and can still be multiplied by a size.
const unaffordable = math.MaxInt32

// Measure returns the cost of copying a value whole. A value that holds one
// part many times can be far larger than the memory that it takes, so Measure
// stops once it has counted more than limit bytes.
func Measure(v any, limit int) Cost {
	m := measurer{limit: limit}
	m.add(v, 0)
	return m.total
}

// whole is Measure for a price: what is larger than any memory cannot be paid for.
func whole(v ref.Val) Cost {
	const limit = 1 << 29
	cost := Measure(v, limit)
	if cost.Bytes > limit {
		cost.Units = unaffordable
	}
	return cost
}

type measurer struct {
	total Cost
	limit int
}

func (m *measurer) add(v any, depth int) {
	if m.total.Bytes > m.limit {
		return
	}
	if depth > 10*maxDepth {
		m.total.Bytes = m.limit + 1
		return
	}
	switch v := v.(type) {
	case string:
		m.total = m.total.Plus(TextCost(len(v)))
	case nil, bool, int64, float64:
	case map[string]any:
		m.total = m.total.Plus(MapCost(len(v)))
		for key, item := range v {
			m.total.Units += len(key) / 16
			m.add(item, depth+1)
		}
	case []any:
		m.total = m.total.Plus(ListCost(len(v)))
		for _, item := range v {
			m.add(item, depth+1)
		}
	case *types.Optional:
		inner, _ := unwrap(v)
		m.add(inner, depth)
	case traits.Lister:
		if bare, isBare := Bare(v).([]any); isBare {
			m.add(bare, depth)
			return
		}
		m.total = m.total.Plus(ListCost(size(v)))
		for i := 0; i < size(v) && m.total.Bytes <= m.limit; i++ {
			m.add(v.Get(types.Int(i)), depth+1)
		}
	case traits.Mapper:
		m.addMap(v, depth)
	default:
		m.total = m.total.Plus(OwnCost(v))
	}
}

func (m *measurer) addMap(v traits.Mapper, depth int) {
	switch raw := v.Value().(type) {
	case map[string]any:
		m.add(raw, depth)
	case map[ref.Val]ref.Val:
		m.total = m.total.Plus(MapCost(len(raw)))
		for key, item := range raw {
			m.add(key, depth+1)
			m.add(item, depth+1)
		}
	default:
		// Its entries are plain text, or are worked out only when they are read.
		m.total = m.total.Plus(MapCost(size(v)))
	}
}

// MergeCost is the cost of Merge, which copies the maps of base that over reaches into.
func MergeCost(base, over any) Cost {
	patch, ok := over.(map[string]any)
	if !ok {
		return Cost{}
	}
	entries, _ := view(base).(map[string]any)
	cost := MapCost(len(entries) + len(patch))
	for key, v := range patch {
		if _, deeper := v.(map[string]any); deeper {
			cost = cost.Plus(MergeCost(entries[key], v))
		}
	}
	return cost
}
