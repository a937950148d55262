package template

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// testHost supplies self, and counts the calls of tick().
type testHost struct {
	self  map[string]any
	ticks int
}

func (h *testHost) Variable(string) (any, error)  { return h.self, nil }
func (h *testHost) Source(string) (Source, error) { return nil, errors.New("no sources") }
func (h *testHost) Call(string, []ref.Val) (any, error) {
	h.ticks++
	return int64(h.ticks), nil
}

const testSelf = `
name: web
zero: 0
no: false
blank: ""
none: []
nothing: null
big: 9007199254740993
vram: 25769803776
ratio: 2500000.5
note: "${1 + 1}"
ports: [80, 443]
vars: {Z: "1", A: "2", M: "3"}
pod:
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: app, env: [{name: A, value: "1"}]}, {name: log}]}
`

func parse(t testing.TB, text string) *syntax.Node {
	t.Helper()
	var errs syntax.Errors
	docs := (&syntax.Parser{Errors: &errs}).Parse("t.yaml", []byte(text))
	if len(errs) > 0 || len(docs) != 1 {
		t.Fatalf("parse %q: %d documents, %v", text, len(docs), errs.Err())
	}
	return docs[0]
}

// compile compiles a document with the keys let, defs, memos and tree.
func compile(doc *syntax.Node) (*Scope, *Tree, error) {
	var errs syntax.Errors
	env, err := NewEnvironment(nil)
	if err != nil {
		return nil, nil, err
	}
	_, scope := NewScope(env, &errs)
	scope.Host("self")
	scope.HostFunction("tick", 0)
	scope.Constant("params", map[string]any{"off": false})
	scope.Let(doc.Get("let"))
	scope.Library(nil, doc.Get("defs"), doc.Get("memos"), nil)
	tree := scope.Compile(doc.Get("tree"))
	scope.Finish()
	return scope, tree, errs.Err()
}

func render(t testing.TB, text string) (any, error) {
	t.Helper()
	scope, tree, err := compile(parse(t, text))
	if err != nil {
		return nil, err
	}
	value, present, err := tree.Eval(scope.Start(&testHost{self: parse(t, testSelf).Data().(map[string]any)}))
	if !present && err == nil {
		value = "absent"
	}
	return value, err
}

func TestTreesGiveTheirDocumentedValues(t *testing.T) {
	for name, c := range map[string]struct{ doc, want string }{
		"an expression alone keeps its type": {"tree: ${1 + 2}", "3"},
		"an expression in text is text":      {"tree: port-${1 + 2}", "port-3"},
		"large integers lose no digit": {`tree: ["${self.big}", "${self.vram}", "--vram=${self.vram}", "n=${self.big}", "r=${self.ratio}"]`,
			"[9007199254740993, 25769803776, --vram=25769803776, n=9007199254740993, r=2500000.5]"},
		"absent drops, and empty values stay": {`tree: {a: "${self.?nope}", b: "${self.?zero}", c: "${self.?no}", d: "${self.?blank}", e: "${self.?none}", f: "${self.?nothing}", g: ["${self.?nope}"]}`,
			`{b: 0, c: false, d: "", e: [], f: null, g: []}`},
		"text with an absent part is absent": {`tree: ["--a=${self.?nope}", "--b=${self.?name}"]`, "[--b=web]"},
		"computed keys":                      {`tree: {"${self.name}": 1, "${self.?nope}": 2, "k${self.zero}": 3}`, "{web: 1, k0: 3}"},
		"a script survives its escape":       {"tree: echo $${RANK:-0} $(hostname) $$ $1", `"echo ${RANK:-0} $(hostname) $$ $1"`},
		"data is never evaluated":            {`tree: ["${self.note}", "x${self.note}"]`, `["${1 + 1}", "x${1 + 1}"]`},
		"braces and quotes in an expression": {`tree: "${{'a': '}'}['a'] + \"\\\"}\" + r'\\'}"`, `'}"}\'`},
		"an escaped form is a key":           {"tree: {$$ref: a, $(X): b}", "{$ref: a, $(X): b}"},
		"yes and on are text":                {"tree: {on: yes, mode: 0644}", `{"on": "yes", mode: 420}`},
		"the value of an optional picks its overload": {"let: {n: '${self.?zero}'}\ntree: ['${string(n.value())}', '${n.optMap(v, double(v) + 0.5)}']",
			`["0", 0.5]`},

		"$if governs its map":               {`tree: [{$if: "${self.no}", a: 1}, {$if: "${!self.no}", b: 2}, {$if: "${self.?nope}", c: 3}]`, "[{b: 2}]"},
		"$else":                             {`tree: {$if: "${self.no}", $then: a, $else: b}`, "b"},
		"$if alone may be absent":           {`tree: {$if: "${self.no}", $then: a}`, "absent"},
		"$for splices into a list":          {`tree: [a, {$for: {"i, p": "${self.ports}"}, $do: "${i}:${p}"}, z]`, `[a, "0:80", "1:443", z]`},
		"$for walks maps in order":          {`tree: [{$for: {"k, v": "${self.vars}"}, name: "${k}", value: "${v}"}]`, `[{name: A, value: "2"}, {name: M, value: "3"}, {name: Z, value: "1"}]`},
		"$for orders keys of several types": {`tree: [{$for: {"k, v": "${{'b': 4, 2: 2, 'a': 3, 1: 1}}"}, $do: "${v}"}]`, `[1, 2, 3, 4]`},
		"CEL walks maps in order":           {`tree: "${self.vars.map(k, k) + {'z': 1, 'y': 2, 'x': self.zero}.map(k, k)}"`, "[A, M, Z, x, y, z]"},
		"$for joins maps":                   {`tree: {$for: {p: "${self.ports}"}, "p${p}": true}`, "{p80: true, p443: true}"},
		"$for nests":                        {`tree: [{$for: {a: [1, 2], b: "${[a, a * 10]}"}, $do: "${b}"}]`, "[1, 10, 2, 20]"},
		"$for over nothing":                 {`tree: [{$for: {a: "${self.?nope}"}, $do: x}, {$for: {a: "${self.nothing}"}, $do: x}]`, "[]"},
		"heads apply in one order":          {`tree: [{$if: "${big}", $let: {big: "${p > 100}"}, $for: {p: "${self.ports}"}, port: "${p}"}]`, "[{port: 443}]"},
		"$given names a value":              {`tree: [{$given: {v: "${self.?vars}", a: "${v.?A}"}, $do: "${a + v.Z}"}, {$given: {v: "${self.?nope}"}, a: "${v}"}]`, `["21"]`},
		"$given hides its optional":         {"let: {n: '${self.?zero}'}\ntree: {$given: {n: '${n}', c: '${optional.of(2)}'}, $if: '${n == 0}', $then: '${n + c}'}", "2"},
		"$given makes a def optional":       {"defs: {f(x): {$given: {v: '${x}'}, $do: '${v + 1}'}}\ntree: ${[f(self.?zero).value(), f(self.?nope).orValue(7)]}", "[1, 7]"},
		"$first":                            {`tree: {$first: ["${self.?nope}", {$if: false, $then: a}, "${self.name}", "${self.nope}"]}`, "web"},
		"$first of a loop":                  {`tree: {$first: [{$for: {p: "${self.ports}"}, $do: "${p}"}, 0]}`, "80"},
		"$splice":                           {`tree: [1, {$splice: "${self.ports}"}, {$splice: "${self.?nope}"}, {$if: true, $splice: [2, 3]}]`, "[1, 80, 443, 2, 3]"},
		"$merge":                            {`tree: {$merge: [{a: {b: 1, c: 2}, l: [1]}, "${self.?nope}", null, {a: {c: null}, l: [2]}]}`, "{a: {b: 1}, l: [2]}"},
		"$merge beside keys":                {`tree: {$merge: "${self.vars}", A: x}`, `{Z: "1", A: x, M: "3"}`},
		"edits patch, or replace":           {`tree: {$pipe: [{a: 1}, {b: "${it.a + 1}"}, {$if: false, c: 3}, "${{'sum': it.a + it.b}}", {$patch: "${self.?nope}"}]}`, "{sum: 3}"},
		"$for in a pipe folds":              {`tree: {$pipe: [0, {$for: {p: "${self.ports}"}, $do: "${it + p}"}]}`, "523"},
		"a list of edits under $if":         {`tree: {$pipe: [{}, {$if: true, $then: [{a: 1}, {b: "${it.a}"}]}]}`, "{a: 1, b: 1}"},
		"a patch of a built-in kind is strategic": {`tree: {$pipe: ["${self.pod}", {spec: {containers: [{name: app, env: [{name: B}]}, {name: log, $$patch: delete}]}}, "${it.spec}"]}`,
			`{containers: [{name: app, env: [{name: A, value: "1"}, {name: B}]}]}`},
		"$as names the type of a part": {`tree: {$as: Container, $pipe: [{env: [{name: A}]}, {env: [{name: B}]}]}`, "{env: [{name: A}, {name: B}]}"},

		"lets in any order":            {"let: {a: '${b + 1}', b: '${self.zero + 1}'}\ntree: ${a}", "2"},
		"an unread let cannot fail":    {"let: {a: '${self.nope}'}\ntree: fine", "fine"},
		"a let is worked out once":     {"let: {a: '${tick()}'}\ndefs: {f(): '${a}'}\ntree: ${[a, f(), a, tick()]}", "[1, 1, 1, 2]"},
		"a let keeps CEL types":        {"let: {q: {size: \"${quantity(self.vram)}\"}}\ntree: ${q.size * 2 > q.size}", "true"},
		"a maybe is always optional":   {"defs: {f(x): {$if: '${x}', a: 1}}\ntree: ${[f(true).hasValue(), f(false).hasValue(), f(true).value().a]}", "[true, false, 1]"},
		"defs do not see their caller": {"let: {x: outer}\ndefs: {f(y): '${x}-${y}'}\ntree: {$let: {x: inner}, $do: \"${['a'].map(x, f(x)) + [x]}\"}", "[outer-a, inner]"},
		"a def hides a function":       {"defs: {hash(x): mine}\ntree: ${hash(1)}", "mine"},
		"a def and a let share a name": {"let: {a: 1}\ndefs: {a(x): '${a + x}'}\ntree: ${a(a)}", "2"},
	} {
		got, err := render(t, c.doc)
		if want := parse(t, c.want).Data(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n%s\ngot  %#v, %v\nwant %#v", name, c.doc, got, err, want)
		}
	}
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	for doc, want := range map[string]string{
		"tree: ${slef.name}":                               `t.yaml:1:9: unknown name "slef"; did you mean "self"?`,
		"tree: >-\n  ${self.name +\n    sise(self)}":       `t.yaml:3:5: unknown function "sise"; did you mean "size"?`,
		"tree: echo ${HOME}":                               "t.yaml:1:14: unknown name \"HOME\"; if the text is for a shell, write $${HOME}",
		"tree: |\n  set -e\n  echo ${RANK:-0}":             "t.yaml:3:14: not valid CEL: mismatched input ':' expecting <EOF>; write $${ for a literal ${",
		"tree: ${self.name + ' #1'}":                       "t.yaml:1:9: this ${ is never closed. YAML cuts",
		"tree:\n- ${self.no ? a : b}":                      "t.yaml:2:5: this ${ is never closed. YAML cuts",
		"tree: ${" + strings.Repeat("1 + ", 3000) + "1}":   "size exceeds limit",
		"tree: ${self.name.matches('(')}":                  "t.yaml:1:9: error parsing regexp",
		"tree: ${lists.range(self.vram)}":                  "range",
		"tree: ${1 + 'a'}":                                 "t.yaml:1:11: found no matching overload",
		"tree: {$iff: true}":                               `t.yaml:1:8: unknown form $iff (write $$iff for a literal key); did you mean "$if"?`,
		"tree: {$if: self.no, a: 1}":                       "t.yaml:1:13: a condition must be true, false or an expression",
		"tree: {$if: true, $then: 1, a: 1}":                `t.yaml:1:29: the key "a" cannot stand beside $then`,
		"tree: {a: {$splice: []}}":                         "t.yaml:1:21: $splice must be an item of a list",
		"tree: {$patch: {}}":                               "t.yaml:1:16: $patch must be an edit",
		"tree: {$as: Podd, $pipe: [{}]}":                   "t.yaml:1:13: $as:",
		"let: {a: '${b}', b: '${a}'}":                      `t.yaml:1:24: "a" is defined in terms of itself`,
		"defs: {f(x): '${f(x)}'}":                          `t.yaml:1:17: "f" is defined in terms of itself`,
		"defs: {f(x): 1}\ntree: ${f()}":                    "t.yaml:2:9: f takes 1 argument, not 0",
		"defs: {size(x): 1}":                               `t.yaml:1:8: "size" is built in`,
		"let: {namespace: 1}":                              `t.yaml:1:7: "namespace" is a reserved word`,
		"tree: ${self.spec.replicas}":                      `t.yaml:1:18: no such key "spec"; if it may be absent`,
		"let:\n  a: ${self.nope}\ntree: ${a}":              `t.yaml:2:12: no such key "nope"`,
		"tree: ${self.?nope.value()}":                      "value() of something absent in ${self.?nope.value()}; give a default",
		"tree: ${duration(self.name)}":                     "not a duration; write it like 90s",
		"tree: a-${self.ports}":                            "t.yaml:1:11: a list cannot be part of a text",
		"tree: {$if: '${self.?vars}', a: 1}":               "t.yaml:1:16: a condition must be true or false, not a map",
		"tree: {$for: {p: '${self.ports}'}, name: a}":      `t.yaml:1:7: two rounds of $for give the key "name"; for a list, put a dash`,
		"tree: [{$for: {p: '${self.name}'}, name: a}]":     "t.yaml:1:22: cannot loop over a string",
		"tree: {$merge: ['${self.ports}']}":                "t.yaml:1:7: $merge takes maps, not a list",
		"tree: ${self.vars.get('A')}":                      "get() is a method of sources, not of a map",
		"tree: \"${self.no ? 1 : fail('no, thank you')}\"": "no, thank you",
	} {
		if _, err := render(t, doc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", doc, err, want)
		}
	}
}

func TestEvaluationChangesNeitherItsInputNorItsTree(t *testing.T) {
	scope, tree, err := compile(parse(t, `
let: {base: {a: {b: 1}}}
tree: ["${base}", "${self.pod}", {$pipe: ["${self.pod}", {spec: {containers: [{name: app, image: x}]}}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	host := &testHost{self: parse(t, testSelf).Data().(map[string]any)}
	first, _, _ := tree.Eval(scope.Start(host))
	want := fmt.Sprint(first)
	for _, item := range first.([]any) {
		for _, inner := range item.(map[string]any) {
			if m, ok := inner.(map[string]any); ok {
				clear(m)
			}
		}
	}
	if second, _, _ := tree.Eval(scope.Start(host)); fmt.Sprint(second) != want {
		t.Errorf("after the first result was emptied, the second is\n%v\nwant\n%s", second, want)
	}
}

func TestBranchesThatConstantsRuleOutReadNothing(t *testing.T) {
	for doc, want := range map[string]bool{
		`tree: {$if: "${params.off}", $then: "${tick()}"}`:                  false,
		`tree: {$if: "${self.no && params.off}", $then: "${tick()}"}`:       false,
		`tree: {$if: "${self.no || params.off}", $then: "${tick()}"}`:       true,
		`tree: {$if: "${params.off}", $then: 1, $else: "${tick()}"}`:        true,
		"let: {a: '${tick()}'}\ndefs: {f(): '${a}'}\ntree: {a: ['${f()}']}": true,
	} {
		_, tree, err := compile(parse(t, doc))
		if _, got := tree.uses.Host("tick"); err != nil || got != want {
			t.Errorf("%s\nreads tick: %v, %v; want %v", doc, got, err, want)
		}
	}
}

func FuzzTree(f *testing.F) {
	for _, seed := range []string{
		"tree: a${self.name}$${b}${'}'}", "tree: ${r'''\\'''}", "tree: ${", "tree: ${self.ports.map(p, {p: [p]})}",
		"let: {a: '${b}', b: 1}\ndefs: {f(x): {$if: '${x}', $then: '${a}'}}\ntree: [{$for: {'k, v': '${self.vars}'}, $splice: ['${f(true)}']}]",
		"tree: {$as: Pod, $pipe: ['${self.pod}', {$patch: {spec: null}}, {$first: [{$merge: [{}, 1]}]}]}",
	} {
		f.Add(seed)
	}
	self := parse(f, testSelf).Data().(map[string]any)
	f.Fuzz(func(t *testing.T, text string) {
		for _, doc := range (&syntax.Parser{Errors: &syntax.Errors{}}).Parse("t.yaml", []byte(text)) {
			scope, tree, err := compile(doc)
			tree.Origins()
			if err != nil {
				continue
			}
			if _, _, err = tree.Eval(scope.Start(&testHost{self: self})); err == nil {
				continue
			}
			if placed, ok := errors.AsType[*syntax.Error](err); !ok || placed.Line == 0 || strings.Contains(err.Error(), "internal error") {
				t.Errorf("the error has no place, or is a panic: %v", err)
			}
		}
	})
}
