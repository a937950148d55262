package celfuncs

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/go-cmp/cmp"
)

func TestNativeConvertsMixedTrees(t *testing.T) {
	list, err := eval("[{'a': null}] + [1u, optional.none(), optional.of(optional.of(2.5))]", nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Native(map[string]any{
		"cel":    []any{list, types.OptionalNone},
		"absent": types.OptionalNone,
		"go":     []any{1, []string{"a"}, map[string]string{"b": "c"}, time.Unix(0, 0), time.Minute},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := mustYAML(t, "{cel: [[{a: null}, 1, 2.5]], go: [1, [a], {b: c}, '1970-01-01T00:00:00Z', 1m0s]}")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNativeSharesNothingWithItsInput(t *testing.T) {
	const text = "{a: [{b: 1}]}"
	x := mustYAML(t, text)
	got, err := evalNative("x", x)
	if err != nil {
		t.Fatal(err)
	}
	entry(got, "a").([]any)[0].(map[string]any)["b"] = "changed"
	if diff := cmp.Diff(mustYAML(t, text), x); diff != "" {
		t.Errorf("the input changed:\n%s", diff)
	}
}

type tally struct{ Cost }

func (t *tally) Spend(c Cost) error {
	t.Cost = t.Plus(c)
	return nil
}

// mixedTree returns the same tree of Go and CEL values for the same dice.
func mixedTree(dice *rand.Rand, depth int) any {
	var v any
	switch kind := dice.IntN(6); {
	case depth == 0 || kind == 0:
		v = []any{"text", int64(1), nil, true, types.OptionalNone}[dice.IntN(5)]
	case kind < 3:
		list := []any{}
		for range dice.IntN(4) {
			list = append(list, mixedTree(dice, depth-1))
		}
		v = list
	default:
		m := map[string]any{}
		for i := range dice.IntN(4) {
			m[strconv.Itoa(i)] = mixedTree(dice, depth-1)
		}
		v = m
	}
	switch dice.IntN(12) {
	case 0:
		return toVal(v)
	case 1:
		return types.OptionalOf(toVal(v))
	}
	return v
}

func TestSharedNativeGivesAndCostsWhatACopyDoesAndChangesNothing(t *testing.T) {
	for seed := range uint64(500) {
		tree := func() any { return []any{mixedTree(rand.New(rand.NewPCG(seed, 0)), 4)} }
		var copying, sharing tally
		want, wantErr := MeteredNative(tree(), &copying)
		input := tree()
		got, gotErr := SharedNative(input, &sharing)
		if err := errors.Join(wantErr, gotErr); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" || copying != sharing {
			t.Fatalf("seed %d costs %v, want %v, and gives (-want +got):\n%s", seed, sharing, copying, diff)
		}
		if after, before := Measure(input, maxBytes), Measure(tree(), maxBytes); after != before {
			t.Fatalf("seed %d: the input measures %v, and did %v", seed, after, before)
		}
	}
}

func TestNativeErrorsNameThePlace(t *testing.T) {
	for want, v := range map[string]any{
		"a.b[1]: NaN is not a finite number": map[string]any{"z": math.Inf(1), "a": map[string]any{"b": []any{0, math.NaN()}}},
		"[0]: a uint is too large":           []any{uint64(math.MaxUint64)},
		"t: a type has no JSON form":         map[string]any{"t": types.IntType},
		"a Go struct {} has no JSON form":    struct{}{},
		"the value is an empty optional":     types.OptionalNone,
	} {
		if _, err := Native(v); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Native(%v): got error %v, want %q", v, err, want)
		}
	}
}

func TestNativeRefusesValuesThatSharingMakesHuge(t *testing.T) {
	double := func(v any, times int) any {
		for range times {
			v = []any{v, v}
		}
		return v
	}
	cycle := map[string]any{}
	cycle["self"] = cycle
	sum, err := eval("cel.bind(a, lists.range(100000), cel.bind(b, a + a + a + a, b + b + b))", nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		v    any
		want error
	}{
		"many nodes": {double(nil, 60), errTooManyNodes},
		"long list":  {sum, errTooManyNodes},
		"much text":  {double(strings.Repeat("a", 1<<20), 5), errTooManyBytes},
		"16 MiB":     {double(strings.Repeat("a", 1<<20), 4), nil},
		"cycle":      {cycle, errTooDeep},
	} {
		if _, err := Native(c.v); !errors.Is(err, c.want) {
			t.Errorf("%s: got error %v, want %v", name, err, c.want)
		}
	}
}

func BenchmarkNative(b *testing.B) {
	_, pod := readReference(b)
	v := toVal(pod)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Native(v); err != nil {
			b.Fatal(err)
		}
	}
}
