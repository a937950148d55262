package celfuncs

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestReady(t *testing.T) {
	const (
		pod        = "apiVersion: v1, kind: Pod, "
		job        = "apiVersion: batch/v1, kind: Job, "
		custom     = "apiVersion: example.com/v1, kind: Job, metadata: {generation: 2}, "
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, "
		rolledOut  = "replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True'}]"
		isReady    = "conditions: [{type: Ready, status: 'True'}]"
	)
	for obj, want := range map[string]bool{
		"":                                 false,
		pod + "status: {phase: Running}":   false,
		pod + "status: {phase: Succeeded}": true,
		pod + "status: {" + isReady + "}":  true,
		pod + "status: {phase: Failed, " + isReady + "}":                    false,
		pod + "metadata: {deletionTimestamp: t}, status: {" + isReady + "}": false,
		job + "status: {active: 1, startTime: t}":                           false,
		job + "status: {conditions: [{type: Failed, status: 'True'}]}":      false,
		job + "status: {conditions: [{type: Complete, status: 'True'}]}":    true,
		deployment + "status: {observedGeneration: 2, " + rolledOut + "}":   true,
		deployment + "status: {observedGeneration: 1, " + rolledOut + "}":   false,
		deployment + "status: {}":                                           false,
		custom + "spec: {}":                                                 true,
		custom + "status: {observedGeneration: 1, " + isReady + "}":         false,
		custom + "status: {conditions: [{type: Ready, status: 'False'}]}":   false,
		custom + "status: {conditions: [{type: Ready, status: Unknown}]}":   false,
		custom + "status: {conditions: [{type: Stalled, status: 'True'}]}":  false,
	} {
		if got, err := evalNative("optional.of(x).ready()", mustYAML(t, "{"+obj+"}")); err != nil || got != want {
			t.Errorf("{%s}.ready() = %v, %v, want %v", obj, got, err, want)
		}
	}
}

func TestAbsentValuesCountAsEmpty(t *testing.T) {
	for _, x := range []any{nil, types.OptionalNone} {
		expect(t, x, map[string]string{
			"[x.label('a'), x.annotation('a'), x.condition('a'), x.controller(), x.at('a'), tryJSON(x)]": "[]",
			"[x.ready(), x.deleting(), x.isTrue('a'), matchLabels(x, {}), matchNode(x, {})]":             "[false, false, false, false, false]",
			"[x.keys(), x.pick(['a']), x.omit(['a']), mergeBy('a', x, x)]":                               "[[], {}, {}, []]",
			"[matchLabels('!a', x), strategicMerge({'a': 1}, x, 'Pod')]":                                 "[true, {a: 1}]",
		})
	}
}

func TestPaths(t *testing.T) {
	expect(t, mustYAML(t, "{a.b: 1, a: {b: 2, c: null}, l: [{k: 1, v: 2}, {v: 3}, 4], e: {}}"), map[string]string{
		"[x.at('a.b'), x.at(['a', 'b']), x.at('l.1.v'), x.at('l.k')]":    "[1, 2, 3, [1]]",
		"[x.at('a.c'), x.at('l.9'), x.at('l.-1'), x.at('l.0.k.deeper')]": "[]",
		"x.pick(['a.b', 'e', 'a.c'])":                                    "{a.b: 1, e: {}, a: {c: null}}",
		"x.pick([['a', 'b'], 'a'])":                                      "{a: {b: 2, c: null}}",
		"x.pick(['l.k', 'a.nope'])":                                      "{l: [{k: 1}, {}]}",
		"x.pick(['l.1'])":                                                "{l: [{v: 3}]}",
		"x.omit(['a.b', 'l.v', 'l.2', 'e', 'nope.deeper'])":              "{a: {b: 2, c: null}, l: [{k: 1}, {}]}",
		"x.l.omit(['v'])":                                                "[{k: 1}, {}, 4]",
	})
}

func TestMergedValuesKeepTheirTypes(t *testing.T) {
	expect(t, map[string]any{}, map[string]string{
		"merge({'q': quantity('1Gi')}, {'q': x.?nope}).q * 2":          "2Gi",
		"{'d': duration('1m')}.pick(['d']).d + duration('1m')":         "2m0s",
		"merge({'a': optional.of({'b': 1})}, {'a': {'c': 2}})":         "{a: {b: 1, c: 2}}",
		"[merge([]), merge({'a': null}, {}), merge(x.?nope, x.?nope)]": "[{}, {a: null}, {}]",
	})
}

func TestPortsMergeByNumberAndProtocol(t *testing.T) {
	ports := func(item string) string { return "strategicMerge(x, {'ports': [" + item + "]}, 'ServiceSpec').ports" }
	const tcp, udp = "{name: a, port: 1}", "{name: b, port: 2, protocol: UDP}"
	expect(t, mustYAML(t, "ports: ["+tcp+", "+udp+"]"), map[string]string{
		ports("{'name': 'c', 'port': 1, 'protocol': 'UDP'}"):        "[" + tcp + ", " + udp + ", {name: c, port: 1, protocol: UDP}]",
		ports("{'name': 'c', 'port': 2}"):                           "[" + tcp + ", " + udp + ", {name: c, port: 2}]",
		ports("{'name': 'c', 'port': 1, 'protocol': 'TCP'}"):        "[{name: c, port: 1, protocol: TCP}, " + udp + "]",
		ports("{'name': 'a', 'port': 1, 'protocol': 'UDP'}"):        "[{name: a, port: 1, protocol: UDP}, " + udp + "]",
		ports("{'port': 2, 'nodePort': 3}"):                         "[" + tcp + ", {name: b, port: 2, protocol: UDP, nodePort: 3}]",
		ports("{'port': 1, 'protocol': 'UDP', '$patch': 'delete'}"): "[" + tcp + ", " + udp + "]",
		ports("{'port': 2, '$patch': 'delete'}"):                    "[" + tcp + "]",
	})
}

func TestKeyedMacros(t *testing.T) {
	expect(t, nil, map[string]string{
		"lists.range(200).sortBy(i, i % 2) == lists.range(200).filter(i, i % 2 == 0) + lists.range(200).filter(i, i % 2 == 1)": "true",
		"['1Gi', '2M', '3'].sortBy(s, quantity(s))":                                             "['3', 2M, 1Gi]",
		"['1.10.0', '1.9.0'].sortBy(s, semver(s))":                                              "[1.9.0, 1.10.0]",
		"[2, 1.5, 1].sortBy(v, v)":                                                              "[1, 1.5, 2]",
		"[[1, 1], [1], [0, 5]].sortBy(v, v)":                                                    "[[0, 5], [1], [1, 1]]",
		"[[2, 1], [0]].sortBy(v, v.sortBy(v, v)[0])":                                            "[[0], [2, 1]]",
		"[1, '1', 1.0, [1], [1.0], null].distinctBy(v, v)":                                      "[1, '1', [1], null]",
		"[1, 1.0, 1u, '1', [1], [1.0], {'a': 1, 'b': 2}, {'b': 2, 'a': 1}, 0, -0.0].distinct()": "[1, '1', [1], {a: 1, b: 2}, 0]",
		"[quantity('1Ki'), quantity(1024), duration('1m'), duration('60s')].distinct()":         "[1Ki, 1m0s]",
		"[1, 2, 3].groupBy(v, v > 1)[true]":                                                     "[2, 3]",
		"[[].sortBy(v, v), [].distinctBy(v, v), [].groupBy(v, v)]":                              "[[], [], {}]",
	})
}

func TestQuantityArithmetic(t *testing.T) {
	expect(t, map[string]any{"text": "512Mi", "n": int64(2)}, map[string]string{
		"[quantity('+1'), quantity('01k'), quantity('1e3'), quantity(0.1 + 0.2)]": "['1', 1k, '1e3', 300m]",
		"dyn(quantity('1Gi')) + x.text":                                           "1536Mi",
		"dyn(quantity('1Gi')) * x.n > x.text":                                     "true",
		"string(dyn(quantity('1Gi')) * 2)":                                        "2Gi",
		"sumQuantities(['0', '1Ki', 1024])":                                       "2Ki",
		"sumQuantities(['1k', '1Ki'])":                                            "'2024'",
		"(quantity('1Gi') * 50 / 100).floor()":                                    "512Mi",
		"quantity('-1.5').floor()":                                                "'-2'",
		"(quantity('1.5') * 2).asInteger()":                                       "3",
		"quantity(9223372036854775807) + 1 - 2":                                   "'9223372036854775806'",
		"cel.bind(q, quantity('1.5'), [q + q, q * 3, q.floor(), q])":              "['3', 4500m, '1', 1500m]",
		"[quantity('1Ki') == quantity(1024), quantity(1) != quantity(2), type(quantity(1)) == type(quantity(2))]": "[true, true, true]",
		"[x.n + 1, x.n * x.n, x.text + '!', x.n < 2.5]":                                                           "[3, 4, 512Mi!, true]",
	})
}

func TestSelectors(t *testing.T) {
	expect(t, mustYAML(t, "{metadata: {name: n1, labels: {matchLabels: a}}}"), map[string]string{
		"[matchLabels('', {}), matchLabels({}, {}), matchLabels({'matchLabels': null}, {})]":                                             "[true, true, true]",
		"matchLabels({'matchLabels': 'a'}, x.metadata.labels)":                                                                           "true",
		"[matchLabels({'a': x.?nope}, {}), matchLabels({'matchLabels': x.?nope}, {}), matchLabels({'matchLabels': {'a': x.?nope}}, {})]": "[false, false, false]",
		"matchLabels({'a': x.?nope, 'b': 'c'}, {'b': 'c'})":                                                                              "true",
		"matchLabels({'a': ''}, {})": "false",
		"selectorText({'matchLabels': {'b': '1'}, 'matchExpressions': [{'key': 'a', 'operator': 'NotIn', 'values': ['z', 'c']}]})":   "'a notin (c,z),b=1'",
		"[matchNode({}, x), matchNode({'nodeSelectorTerms': [{}]}, x)]":                                                              "[false, false]",
		"matchNode({'nodeSelectorTerms': [{}, {'matchFields': [{'key': 'metadata.name', 'operator': 'In', 'values': ['n1']}]}]}, x)": "true",
	})
}

func randomText(r *rand.Rand, alphabet string, maxLength int) string {
	letters := []rune(alphabet)
	out := make([]rune, r.IntN(maxLength+1))
	for i := range out {
		out[i] = letters[r.IntN(len(letters))]
	}
	return string(out)
}

func TestGlobAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		pattern, text := randomText(r, "a/é*?", 6), randomText(r, "a/é*", 6)
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(text)
		if got := glob(pattern, text); got != want {
			t.Fatalf("glob(%q, %q) = %v, want %v", pattern, text, got, want)
		}
	}
}

func TestShortNamesAreValidAndDistinct(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	inputs := map[string]string{}
	for range 5000 {
		text, limit := randomText(r, "aaaaB0-._é", 1+r.IntN(80)), 8+r.IntN(56)
		name, err := shortName(text, int64(limit))
		if err != nil || len(name) > limit || len(validation.IsDNS1123Label(name)) > 0 {
			t.Fatalf("shortName(%q, %d) = %q, %v", text, limit, name, err)
		}
		if other, ok := inputs[name]; ok && other != text {
			t.Fatalf("%q and %q are both named %q", other, text, name)
		}
		inputs[name] = text
	}
}

func TestShellReadsQuotedWordsBack(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no shell")
	}
	r := rand.New(rand.NewPCG(1, 1))
	script, want := "printf '[%s]'", ""
	for range 300 {
		word := randomText(r, "z '\"\\$*~=#\né", 6)
		quoted, err := shellQuote(word)
		if err != nil {
			t.Fatal(err)
		}
		script, want = script+" "+quoted, want+"["+word+"]"
	}
	if got, err := exec.CommandContext(t.Context(), sh, "-c", script).Output(); err != nil || string(got) != want {
		t.Errorf("the shell read %q, %v, want %q", got, err, want)
	}
}

func TestEncodingsRoundTrip(t *testing.T) {
	x := map[string]any{
		"big": int64(math.MaxInt64), "half": 0.5, "null": nil, "empty": []any{},
		"text": []any{"yes", "1.10", "0644", "null", "a\n---\nb\n", "*", "<é>", "2030-01-01"},
	}
	expect(t, x, map[string]string{
		"fromJSON(toJSON(x)) == x": "true",
		"fromYAML(toYAML(x)) == x": "true",
		`[{'<<': x}, ['<<', x], {'a': 'x\u0085y\u007f'}, {'\u0085': [1e21, -0.5]}, 'a\u2028b\ufeff\x01'].map(v, fromYAML(toYAML(v)) == v)`: "[true, true, true, true, true]",
		"fromBase64(toBase64('é?')) == 'é?'":               "true",
		"hash([2.0]) == hash([2])":                         "true",
		"hash('2') == hash(2)":                             "false",
		`fromYAML('---\na: &v 1\nb: *v\n---\n')`:           "{a: 1, b: 1}",
		"image('a@sha256:' + sha256('')).tag":              "''",
		"image('a:v1@sha256:' + sha256('')).digest.size()": "71",
	})
}

func TestErrorsSayWhatIsWrongWithoutQuotingTheText(t *testing.T) {
	const secret = "Hunter2 {: \"["
	for src, want := range map[string]string{
		"x.label('a')": "label: the object must be a map, not a string",
		"ownerRef({'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': x}})": "has no metadata.uid",
		"quantity(x)":                 "quantity: the text is not a quantity",
		"quantity('1e999999999')":     "out of range",
		"quantity('999E') * 2":        "out of range",
		"quantity(1) / 0":             "division by zero",
		"quantity('100E').whole()":    "too large for an int",
		"quantity(1) < x":             "not a quantity",
		"sumQuantities([1, x])":       "item 1: the text is not a quantity",
		"scaled(x, 1, true)":          "whole number or a percentage",
		"fromJSON(x)":                 "not valid JSON, at byte 1",
		"fromYAML(x)":                 "not valid YAML",
		"fromYAML('a: *Hunter2')":     "not valid YAML",
		`fromYAML('a: 1\n---\nb: 2')`: "more than one YAML document",
		"fromBase64(x)":               "illegal base64 data at input byte 7",
		"fromBase64('/w==')":          "not UTF-8",
		"image(x)":                    "not an image reference",
		"matchLabels(x, {})":          "not a label selector",
		"selectorText({'a': x})":      `label "a" has an invalid key or value`,
		"matchLabels({'a': 1}, {})":   `label "a" must be a string, not an int`,
		"matchLabels({'matchLabels': {}, 'matchExpression': []}, {})": `unknown field "matchExpression"`,
		"matchNode({'zone': x}, {})":                                  "matchLabels a map of labels",
		"shortName(x, 64)":                                            "from 8 to 63",
		"mergeBy('name', [], [{'a': x}])":                             `item 0 of the second list: it has no "name"`,
		"[1, x].sortBy(v, v)":                                         "sortBy: string and int have no order",
		"[[x]].groupBy(v, v)":                                         "not a list",
		"{}.at([])":                                                   "from 1 to 200 keys",
		"sha256({}.?a)":                                               "not an empty optional",
	} {
		_, err := evalNative(src, secret)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Hunter2") {
			t.Errorf("%s: got error %v, want %q and no secret", src, err, want)
		}
	}
}

func TestOneCallCannotBuildAHugeValue(t *testing.T) {
	const many = "lists.range(1000).map(i, x)"
	x := strings.Repeat("a", 100_000)
	for _, src := range []string{
		"x.replace('a', x)",
		"x.replace('', x, 1000)",
		"regex.replace(x, 'a', x)",
		`regex.replace(x, '.+', lists.range(1000).map(i, r'\0').join())`,
		many + ".join()",
		"lists.range(1000).map(i, '').join(x)",
		"'%s'.format([" + many + "])",
		"cel.bind(l, lists.range(2000), l.map(i, l)).flatten()",
		"toJSON(" + many + ")",
		"merge({}, {'a': " + many + "})",
		`fromYAML('a: &v ' + x + '\nb: [' + lists.range(1000).map(i, '*v').join(',') + ']')`,
	} {
		if _, err := eval(src, map[string]any{"x": x}); err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: got error %v, want one that says too large", src, err)
		}
	}
	expect(t, x, map[string]string{
		"x.replace('a', x, 1).size()":      "199999",
		"regex.replace(x, '^a', x).size()": "199999",
		"dyn([1, [2, [3]]]).flatten()":     "[1, 2, [3]]",
		"[1, [2, [3]]].flatten(2)":         "[1, 2, 3]",
	})
}

func TestNoArgumentsCauseAPanic(t *testing.T) {
	list, err := eval(`[null, optional.none(), optional.of('a'), '', 'a.0', 0, -1, 1u, 0.0/0.0, true, b'', [], [null], ['a'], [{'a': [1]}],
		{}, {1: 2}, {'a': {}}, {'$patch': []}, {'apiVersion': [], 'status': {'conditions': [1]}}, quantity(1), duration('1s'), int]`, nil)
	if err != nil {
		t.Fatal(err)
	}
	samples, _ := asList(list, "samples")
	env, err := cel.NewCustomEnv(ours()...)
	if err != nil {
		t.Fatal(err)
	}
	var try func(call func(...ref.Val) ref.Val, name string, arity int, args []ref.Val)
	try = func(call func(...ref.Val) ref.Val, name string, arity int, args []ref.Val) {
		if len(args) < arity {
			for _, v := range samples {
				try(call, name, arity, append(args, toVal(v)))
			}
			return
		}
		defer func() {
			if r := recover(); r != nil {
				t.Fatalf("%s%v panicked: %v", name, args, r)
			}
		}()
		call(args...)
	}
	for name, decl := range env.Functions() {
		bindings, _ := decl.Bindings()
		for _, o := range decl.OverloadDecls() {
			for _, b := range bindings {
				if b.Operator == o.ID() && b.Function != nil && name[0] != '@' { // only macros call those
					try(b.Function, name, len(o.ArgTypes()), nil)
				}
			}
		}
	}
}
