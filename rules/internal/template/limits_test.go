package template

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/operon-dev/operon/rules/internal/cost"
)

// small limits end a runaway in milliseconds.
var small = cost.Limits{Tree: 2_000_000, Pass: 5_000_000, Memory: 4 << 20}

// startWithin begins an evaluation in which self has numbers, 10,000 of them, and text of 100,000 bytes.
func startWithin(t *testing.T, limits cost.Limits, doc string) (*Tree, *Frame) {
	t.Helper()
	scope, tree, err := compile(parse(t, doc))
	if err != nil {
		t.Fatal(err)
	}
	numbers := make([]any, 10_000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	frame := scope.Start(&testHost{self: map[string]any{"numbers": numbers, "text": strings.Repeat("a", 100_000), "zero": int64(0)}})
	frame.run.meter = cost.NewMeter(limits)
	return tree, frame
}

func treeOf(expression string) string { return "tree: >-\n  ${" + expression + "}" }

// repeated nests an expression, in which @ stands for the level below.
func repeated(pattern, innermost string, times int) string {
	for range times {
		innermost = strings.ReplaceAll(pattern, "@", innermost)
	}
	return innermost
}

func TestRunawayTreesMeetALimit(t *testing.T) {
	lets, defs := "let:\n  s0: ${self.text}\n", "defs:\n  f0(x): ${x + self.zero}\n"
	for i := range 40 {
		lets += fmt.Sprintf("  s%d: ${s%d}${s%[2]d}\n", i+1, i)
		defs += fmt.Sprintf("  f%d(x): ${f%d(x) + f%[2]d(x)}\n", i+1, i)
	}
	const work, memory, either = "cost limit for one tree, 2,000,000 units", "memory limit of 4 MiB", "limit"
	// nested gives x a thousand million items, in a few bytes.
	nested := func(use string) string {
		return treeOf("cel.bind(x, [self.zero], " + repeated("cel.bind(x, [x, x], @)", use, 30) + ")")
	}
	each := func(expression string) string { return treeOf("self.numbers.all(n, " + expression + ")") }
	for name, c := range map[string]struct{ doc, want string }{
		"text that doubles in lets":   {lets + "tree: ${s40}", memory},
		"text that doubles in CEL":    {treeOf("cel.bind(x, self.text, " + repeated("cel.bind(x, x + x, @)", "x", 40) + ")"), memory},
		"a list that doubles in CEL":  {treeOf("cel.bind(x, self.numbers, " + repeated("cel.bind(x, x + x, @)", "x", 40) + ")"), "1,000,000 items"},
		"text that doubles in a pipe": {`tree: {$pipe: ["${self.text}", {$for: {i: "${self.numbers}"}, $do: "${it + it}"}]}`, memory},
		"a map that grows in a pipe":  {`tree: {$pipe: [{}, {$for: {i: "${self.numbers}"}, "k${i}": 1}]}`, work},
		"defs that call twice":        {defs + "tree: ${f40(self.zero)}", work},
		"loops in loops":              {`tree: [{$for: {a: "${self.numbers}", b: "${self.numbers}"}, $if: false, x: 1}]`, work},
		"maps from loops":             {`tree: [{$for: {a: "${self.numbers}", b: "${self.numbers}"}, x: 1}]`, memory},
		"splices":                     {`tree: [{$for: {a: "${self.numbers}"}, $splice: "${self.numbers}"}]`, memory},
		"merges":                      {`tree: {$merge: [{$for: {i: "${self.numbers}"}, "k${i}": 1}]}`, either},
		"comprehensions":              {each("self.numbers.all(m, m + n >= 0)"), work},
		"a limit inside attempt":      {treeOf("attempt(self.numbers.all(n, n in self.numbers))"), work},
		"a limit that is swallowed":   {treeOf("self.numbers.all(n, n in self.numbers) || self.zero == 0"), work},
		"lists in a comprehension":    {treeOf("self.numbers.map(n, lists.range(1000)).size()"), memory},
		"texts in a comprehension":    {treeOf("self.numbers.map(n, self.text + string(n)).size()"), memory},
		"a result that repeats":       {treeOf("self.numbers.map(n, self.numbers)"), memory},
		"distinct":                    {each("self.numbers.distinct().size() > 0"), work},
		"sort":                        {each("self.numbers.sort().size() > 0"), work},
		"sortBy":                      {each("self.numbers.sortBy(m, -m).size() > 0"), work},
		"flatten":                     {each("[self.numbers].flatten().size() > 0"), work},
		"sets":                        {treeOf("sets.equivalent(self.numbers, self.numbers)"), work},
		"indexOf":                     {treeOf("self.text.indexOf(self.text.substring(50000) + 'b')"), work},
		"glob":                        {treeOf("glob('*' + self.text.substring(50000) + 'b', self.text)"), work},
		"a constant pattern":          {treeOf("self.text.matches('a{1,1000}b')"), work},
		"a computed pattern":          {treeOf("regex.extract(self.text, 'a{1,1000}' + string(self.zero))"), work},
		"matches of everything":       {treeOf("self.text.findAll('').size()"), memory},
		"split":                       {treeOf("(self.text + self.text + self.text).split('').size()"), memory},
		"replace":                     {each("self.text.replace('a', 'bb') != ''"), work},
		"join":                        {each("[self.text, self.text].join() != ''"), work},
		"decoding":                    {treeOf("fromJSON('[' + self.text.replace('a', '{},') + '{}]').size()"), either},
		"equality":                    {nested("x == x"), work},
		"membership":                  {nested("x in [x]"), work},
		"a path":                      {nested("x.at('a')"), work},
		"a hash":                      {nested("hash(x)"), work},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree, frame := startWithin(t, small, c.doc)
			if _, _, err := tree.Eval(frame); err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "t.yaml:") {
				t.Errorf("got %.200v, want a place and %q", err, c.want)
			}
		})
	}
}

func TestGarbageIsNoMemory(t *testing.T) {
	const large = "self.numbers.map(m, [m])" // over half of the limit
	for _, doc := range []string{
		treeOf("lists.range(4).map(n, " + large + ".size())"),
		treeOf("lists.range(4).all(n, " + large + ".all(l, l[0] >= 0))"),
		treeOf("lists.range(30).map(n, lists.range(10000 + self.zero).filter(m, m == n))"),
		treeOf("lists.range(30).map(n, {'a': self.numbers, 'b': n}.pick(['b']))"),
		"defs: {f(n): {$let: {l: '${" + large + "}'}, $do: '${l.size() + n}'}}\n" + treeOf("lists.range(4).map(n, f(n))"),
		`tree: {$pipe: [{}, {$for: {i: "${lists.range(4)}"}, l: "${self.numbers.map(m, m + i)}"}]}`,
	} {
		tree, frame := startWithin(t, cost.Limits{Tree: 1e8, Pass: 1e9, Memory: small.Memory}, doc)
		for range 2 {
			if _, _, err := tree.Eval(frame); err != nil {
				t.Errorf("%s\n%v", doc, err)
			}
		}
	}
}

func TestThePassHasALimitOverItsTrees(t *testing.T) {
	tree, frame := startWithin(t, small, treeOf("self.numbers.all(n, n in self.numbers)"))
	var got []bool
	for range 4 {
		_, _, err := tree.Eval(frame)
		got = append(got, strings.Contains(fmt.Sprint(err), "cost limit for one pass"))
	}
	if fmt.Sprint(got) != "[false false true true]" {
		t.Errorf("the pass's limit stopped %v, want the third tree and the fourth", got)
	}
}

func TestLargeEvaluationsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const large = "let: {l: '${lists.range(100).map(n, self.text + string(n))}'}\ntree: ${l.size()}"
		budget := cost.NewBudget()
		ctx, cancel := context.WithCancel(t.Context())
		begin := func(doc string) (*Frame, chan error) {
			tree, frame := startWithin(t, cost.Default, doc)
			frame.Share(ctx, budget)
			done := make(chan error, 1)
			go func() {
				_, _, err := tree.Eval(frame)
				done <- err
			}()
			synctest.Wait()
			return frame, done
		}
		first, firstDone := begin(large)
		_, secondDone := begin(large)
		_, thirdDone := begin(large)
		_, smallDone := begin(treeOf("self.zero"))
		if len(firstDone) != 1 || len(secondDone) != 0 || len(smallDone) != 1 {
			t.Fatalf("done: the first %d, the second %d, a small one %d; want all but the second", len(firstDone), len(secondDone), len(smallDone))
		}
		first.Close()
		if err := <-secondDone; err != nil {
			t.Errorf("the second, once the first has ended: %v", err)
		}
		cancel()
		if err := <-thirdDone; !errors.Is(err, context.Canceled) {
			t.Errorf("the third, once its context has ended: %v", err)
		}
	})
}
