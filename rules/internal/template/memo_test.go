package template

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules/internal/cost"
)

// keepingHost keeps every result for ever.
type keepingHost struct {
	testHost
	kept map[MemoCall]MemoResult
}

func (h *keepingHost) Recall(call MemoCall, work func(Host) (MemoResult, error)) (MemoResult, error) {
	if result, isKept := h.kept[call]; isKept {
		return result, nil
	}
	result, err := work(h)
	if err == nil {
		h.kept[call] = result
	}
	return result, err
}

// evalTwice evaluates a tree with no result kept, and again with all.
func evalTwice(t *testing.T, doc string, check func(value any, units int, err error)) {
	t.Helper()
	scope, tree, err := compile(parse(t, doc))
	if err != nil {
		t.Fatal(err)
	}
	host := &keepingHost{kept: map[MemoCall]MemoResult{}}
	for range 2 {
		frame := scope.Start(host)
		frame.run.meter = cost.NewMeter(small)
		value, _, err := tree.Eval(frame)
		check(value, frame.run.meter.Units(), err)
	}
}

func TestMemoTellsItsArgumentsApart(t *testing.T) {
	const values = `[1, 1.0, '1', true, null, quantity('1'), quantity('1Ki'), quantity(1024), ['a', 'b'], ['ab'], [['a'], 'b'], {'a': 'b'},
    optional.of(1), optional.none(), timestamp('2030-01-01T00:00:00Z'), timestamp('2030-01-01T00:00:00.5Z'), duration('1s'), '1s']`
	doc := `
defs: {plain(x): "${[string(type(x) == optional_type), attempt(string(x + x)).orValue(''), attempt(string(x)).orValue(''), toJSON([x])]}"}
memos: {kept(x): "${plain(x) + [string(type(x) == double), string(type(x) == string)]}"}
` + treeOf(values+".filter(x, kept(x) != plain(x) + [string(type(x) == double), string(type(x) == string)])")
	evalTwice(t, doc, func(value any, _ int, err error) {
		if err != nil || fmt.Sprint(value) != "[]" {
			t.Errorf("these got the result of another argument: %v, %v", value, err)
		}
	})
}

func TestMemoCostsTheSameWhetherItWasKeptOrNot(t *testing.T) {
	costs := map[int]bool{}
	evalTwice(t, "memos: {inner(n): '${lists.range(n).sum()}', outer(n): '${inner(n) + inner(n)}'}\ntree: ${outer(1000)}", func(value any, units int, err error) {
		costs[units] = true
		if err != nil || value != int64(999000) || units < 2000 {
			t.Errorf("got %v for %d units, %v", value, units, err)
		}
	})
	if len(costs) != 1 {
		t.Errorf("the costs are %v", costs)
	}
}

func TestMemosMeetTheLimits(t *testing.T) {
	const memos = "memos: {slow(n): '${lists.range(n).all(i, lists.range(n).all(j, i + j >= 0))}'}\n"
	for expression, want := range map[string]string{
		"attempt(slow(2000))":                "for one tree",
		"lists.range(100).all(i, slow(200))": "for one pass",
	} {
		evalTwice(t, memos+treeOf(expression), func(_ any, _ int, err error) {
			if !errors.Is(err, cost.ErrLimit) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want the limit %s", expression, err, want)
			}
		})
	}
}

func TestMemoCannotDependOnTheObjectOrTheEngine(t *testing.T) {
	for doc, want := range map[string]string{
		"let: {name: '${self.name}'}\nmemos: {m(): '${name}'}": "t.yaml:2:9: the memo m is shared by all objects, so it cannot use self (at t.yaml:1:",
		"memos: {m(): '${tick()}'}":                            "cannot use tick",
	} {
		if _, _, err := compile(parse(t, doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
