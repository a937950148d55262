package rules

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types/ref"
)

const testHeader = `kind: Bundle
name: test
params:
  size: {type: integer, default: 1, minimum: 1}
  tag: {type: string, default: latest}
  ratio: {type: number, default: 1}
  extra: {type: boolean, default: false}
sources:
  pods: {apiVersion: v1, kind: Pod}
  jobs: {apiVersion: batch/v1, kind: Job}
  mesh: {apiVersion: mesh.example.com/*, kind: "*"}
defs:
  child(kind): {apiVersion: v1, kind: "${kind}", metadata: {name: a}}
`

const testRule = "kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: Node}\n"

func loadText(text string, params Params) (*Bundle, error) {
	return Folder{Files: map[string][]byte{"bundle.yaml": []byte(testHeader), "r.yaml": []byte(text + "\n---\nkind: Library")}}.Load(Options{Params: params})
}

func mustLoad(t *testing.T, text string) *Bundle {
	t.Helper()
	b, err := loadText(text, Params{})
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return b
}

func TestLoadErrorsNameThePlaceAndTheFix(t *testing.T) {
	step := func(text string) string { return testRule + "steps:\n- " + strings.ReplaceAll(text, "\n", "\n  ") }
	for text, want := range map[string]string{
		"kind: Rul":                          `r.yaml:1:7: a bundle cannot hold a "Rul"; did you mean "Rule"?`,
		"name: x":                            "r.yaml:1:1: the document needs a kind",
		"kind: Bundle\nname: b":              "r.yaml:1:1: the folder already has a Bundle at bundle.yaml:1:1",
		"apiVersion: v2\n" + testRule:        `r.yaml:1:13: this operon reads operon.dev/v1alpha1, not "v2"`,
		testRule + testRule:                  `r.yaml:4:1: the key "kind" is already on line 1; remove one, or put ---`,
		testRule + "---\n" + testRule:        `r.yaml:6:1: a Rule named "r" is already at r.yaml:1:1`,
		testRule + "stpes: []":               `r.yaml:4:1: a Rule has no key "stpes"; did you mean "steps"?`,
		testRule + "let: {a: ${self}}":       "r.yaml:4:10: YAML cannot read this expression",
		testRule + "let:\n  a: ${x ? 1 : 2}": "r.yaml:5:6: YAML cannot read this expression",
		testRule + "let:\n\ta: 1":            "r.yaml:5: this line is indented with a tab",
		testRule + "when: !has(self.x)":      `r.yaml:4:7: YAML reads "!has(self.x)" as a tag`,
		testRule + "when: ${self.x}":         "r.yaml:4:1: when holds for all objects, so it cannot read self",
		testRule + "every: often":            "r.yaml:4:1: every must be a duration",
		testRule + "finalizer: mine":         "r.yaml:4:1: a finalizer is named like",
		testRule + "operations: [tick]":      "r.yaml:4:1: tick and every go together",
		testRule + "exclude: [{name: '['}]":  `r.yaml:4:12: "[" is no glob`,

		testRule + "let:\n  a: ${params.szie}":                                                                    `r.yaml:5:8: params has no "szie"; did you mean "size"?`,
		testRule + "let:\n  a: ${pod.list()}":                                                                     `r.yaml:5:8: unknown name "pod"; did you mean "pods"?`,
		"kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: pods}":                                                `r.yaml:3:25: "pods" is no kind`,
		"kind: Library\nsources:\n  pods: {apiVersion: v1, kind: X}":                                              `r.yaml:3:3: "pods" is already defined at bundle.yaml:9:3`,
		"kind: Library\nsources:\n  a: {apiVersion: v1, kind: X, labels: 'a b'}":                                  "r.yaml:3:40: labels:",
		"kind: Library\nsources:\n  a: {apiVersion: v1, kind: X, name: '${self.x}'}":                              "this must be a constant",
		"kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: Pod, labels: }":                                       "labels has no value",
		"kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: Pod, labels: {matchLabels: {}, matchExpression: []}}": `unknown field "matchExpression"`,
		"kind: Sink\nname: s": "r.yaml:1:1: a Sink needs either file or url",
		"kind: Admission\nname: a\nwatch: {apiVersion: v1, kind: Node}\nmutate: {a: '${random(4)}'}": "r.yaml:4:16: random() is only for",

		step("name: a\naply: {}"):                                          `r.yaml:5:3: the step needs a verb, and has no key "aply"; did you mean "apply"?`,
		step("name: a\ndelete: ${self}\nkeep: true"):                       `r.yaml:7:3: a step with delete has no key "keep"`,
		step("name: a\ndelete: ${self}\nafter: [b]"):                       `r.yaml:7:3: no step above this one is named "b"`,
		step("name: a\napply: ${self.spec.template}"):                      `r.yaml:6:10: step "a" names no kind`,
		step("name: a\napply: ${child('Secret')}\nupdate: sometimes"):      `r.yaml:7:3: update cannot be "sometimes"`,
		step("name: a\napply: ${child('Secret')}\ninitial: ['a[']"):        `r.yaml:7:3: "a[" is no path`,
		step("name: a\napply: ${merge(child('Secret'), keyPair())}"):       "keyPair() is only for steps with update: never",
		step("name: a\nexport: {}"):                                        "r.yaml:6:3: the bundle has no Sink",
		step("name: a\ncall: {url: 'http://127.0.0.1'}"):                   "r.yaml:6:9: call needs allow",
		step("name: a\ndelete: ${steps.a.objects}"):                        `r.yaml:6:13: step "a" has not run when this is read`,
		step("name: a\ndelete: ${self}") + "\nstatus: ${steps.a.stat}":     `r.yaml:7:11: a step has no "stat"; did you mean "state"?`,
		step("name: ab\ndelete: ${self}") + "\nstatus: ${steps.abc.state}": `r.yaml:7:11: the rule has no step "abc"; did you mean "ab"?`,
		step("name: a\napply: ${child('Secret')}") + "\noperations: [add]": "r.yaml:6:3: a rule with operations cannot apply",
	} {
		if _, err := loadText(text, Params{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestEveryErrorIsReportedAtOnceAndInOrder(t *testing.T) {
	_, err := loadText(testRule+"wen: true\nlet:\n  a: ${nope}\n  b: ${params.nope}\nsteps:\n- name: a\n", Params{})
	errs, _ := errors.AsType[Errors](err)
	var lines []int
	for _, e := range errs {
		lines = append(lines, e.Line)
	}
	if want := []int{4, 6, 7, 9}; !slices.Equal(lines, want) {
		t.Errorf("errors are on lines %v, want %v:\n%v", lines, want, err)
	}
}

func TestKindsFollowFromTheText(t *testing.T) {
	for step, want := range map[string]string{
		`apply: [{apiVersion: v1, kind: Service}, {$if: "${self.x}", apiVersion: apps/v1, kind: Deployment}]`:  "[apps/v1 Deployment v1 Service]",
		`apply: "${self.x ? child('Secret') : child('ConfigMap')}"`:                                            "[v1 ConfigMap v1 Secret]",
		`apply: [{$if: "${params.extra}", $then: "${child('Secret')}"}, "${child('Service')}"]`:                "[v1 Service]",
		`apply: {$merge: "${jobs.get('a').value().spec.template}", apiVersion: v1, kind: Pod}`:                 "[v1 Pod]",
		`apply: {apiVersion: v1, kind: Pod, metadata: {ownerReferences: [{apiVersion: v1, kind: Node}]}}`:      "[v1 Pod]",
		`delete: "${pods.list().filter(p, !jobs.get(p.metadata.name).hasValue()).sortBy(p, p.metadata.name)}"`: "[v1 Pod]",
		`delete: "${pods.list().map(p, jobs.get(p.metadata.name))}"`:                                           "[batch/v1 Job]",
		`forEach: {p: "${[{'job': jobs.get('a'), 'pod': pods.get('a')}]}"}, delete: "${p.job}"`:                "[batch/v1 Job]",
		`patch: "${self}", with: {}`:                        "[v1 Node]",
		`delete: "${steps.made.children}"`:                  "[v1 Secret]",
		`when: "${params.extra}", delete: "${pods.list()}"`: "[]",
	} {
		b := mustLoad(t, testRule+"steps:\n- {name: made, apply: \"${child('Secret')}\"}\n- {name: a, "+step+"}")
		if got := fmt.Sprint(b.Rules[0].Steps[1].Kinds); got != want {
			t.Errorf("%s\nhas the kinds %s, want %s", step, got, want)
		}
	}
}

// noHost answers every call with an empty map.
type noHost struct{ Host }

func (noHost) Call(string, []ref.Val) (any, error) { return map[string]any{}, nil }

func TestAWatchDoesNotWidenWhenItsSettingIsGone(t *testing.T) {
	for labels, wantErr := range map[string]bool{
		`"${kubernetesVersion().?selector}"`:                   true,
		`"${kubernetesVersion().?selector.orValue(null)}"`:     true,
		`"${kubernetesVersion().?selector.orValue('')}"`:       false,
		`{$if: "${has(kubernetesVersion().a)}", $then: "app"}`: false,
	} {
		b := mustLoad(t, "kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: Pod, labels: "+labels+"}")
		value, _, err := b.Rules[0].Watch.Settings["labels"].Eval(b.Start(noHost{}))
		if err != nil {
			t.Fatal(err)
		}
		if err := new(Selection).Narrow("labels", value); (err != nil) != wantErr {
			t.Errorf("%s: got the error %v", labels, err)
		}
	}
}

func TestOnlySourcesThatAreReadGetAWatch(t *testing.T) {
	b := mustLoad(t, testRule+`steps:
- {name: a, when: "${mesh.served}", delete: "${pods.list()}"}
- {name: b, when: "${params.extra}", delete: "${jobs.list()}"}`)
	read := map[string]bool{}
	for _, s := range b.Sources {
		read[s.Name] = s.Read
	}
	if want := map[string]bool{"pods": true, "jobs": false, "mesh": false}; !reflect.DeepEqual(read, want) {
		t.Errorf("read = %v, want %v", read, want)
	}
}

func TestARuleGetsAFinalizerOnlyIfItNeedsOne(t *testing.T) {
	const a, b = `{name: a, apply: "${child('Secret')}"`, `{name: b, apply: "${child('Service')}"`
	for keys, want := range map[string]string{
		"steps: [" + a + "}, " + b + "}]":                               "",
		"steps: [{name: s, steps: [" + a + "}, " + b + "}]}]":           "",
		"steps: [" + a + ", keep: true}, " + b + ", after: [a]}]":       "",
		"steps: [" + a + "}, " + b + ", after: [a]}]":                   "operon.dev/test.r",
		"steps: [" + a + ", cluster: {name: c, namespace: n, key: k}}]": "operon.dev/test.r",
		`finalize: [{name: f, delete: "${pods.list()}"}]`:               "operon.dev/test.r",
		"finalizer: example.com/mine":                                   "example.com/mine",
	} {
		if got := mustLoad(t, testRule+keys).Rules[0].Finalizer; got != want {
			t.Errorf("%s\nhas the finalizer %q, want %q", keys, got, want)
		}
	}
}

func TestATableRepeatsADocument(t *testing.T) {
	b := mustLoad(t, `kind: Rule
$for: {row: [{name: a, kind: Pod}, {name: b, kind: Node}, {name: c, kind: Secret}]}
name: rule-${row.name}
when: ${row.name != 'c'}
watch: {apiVersion: v1, kind: "${row.kind}"}`)
	var got []string
	for _, r := range b.Rules {
		got = append(got, r.Name+" "+r.Watch.Kind.Kind)
	}
	if want := []string{"rule-a Pod", "rule-b Node"}; !slices.Equal(got, want) {
		t.Errorf("rules = %q, want %q", got, want)
	}
}

func TestParametersAreTypedAndLaterOnesWin(t *testing.T) {
	var params Params
	if err := errors.Join(params.Parse("p.yaml", []byte("test: {size: 2, ratio: 3}\nother: {x: 1}")), params.Set("test.size=4"), params.Set("test.tag=1.10")); err != nil {
		t.Fatal(err)
	}
	b, err := loadText("", params)
	if err != nil {
		t.Fatal(err)
	}
	if want := map[string]any{"size": int64(4), "tag": "1.10", "ratio": 3.0, "extra": false}; !reflect.DeepEqual(b.Params, want) {
		t.Errorf("params = %#v, want %#v", b.Params, want)
	}
	if b.Revision == mustLoad(t, "").Revision {
		t.Error("other parameters give the same revision")
	}
	if err := params.Unused([]string{"test", "others"}); err == nil || err.Error() != `p.yaml:2:9: no bundle "other" is loaded; did you mean "others"?` {
		t.Errorf("Unused() = %v", err)
	}
}

func TestABadParameterIsReportedWhereItIsGiven(t *testing.T) {
	for file, want := range map[string]string{
		"test:\n  szie: 2":    `p.yaml:2:3: bundle "test" has no parameter "szie"; did you mean "size"?`,
		"test:\n  size: 0":    "p.yaml:2:3: parameter size should be greater than or equal to 1",
		"test:\n  tag: 1.10":  "tag must be of type string, not number; put it in quotes",
		"test:\n  extra: yes": "write true or false",
		"test:\n  size: '2'":  "size must be of type integer, not string; write a whole number, without quotes",
		"test:":               `p.yaml:1:1: nothing follows "test"`,
		"test: null":          `p.yaml:1:1: nothing follows "test"`,
		"test:\n  extra:":     `p.yaml:2:3: parameter "extra" has no value`,
		"tset: {size: 2}":     `p.yaml:1:8: no bundle "tset" is loaded; did you mean "test"?`,
		"Te_st: {size: 2}":    `p.yaml:1:9: no bundle "Te_st" is loaded; did you mean "test"?`,
		"size: 2":             `p.yaml:1:1: "size" must be a bundle's name`,
	} {
		var params Params
		err := params.Parse("p.yaml", []byte(file))
		if err == nil {
			_, err = loadText("", params)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", file, err, want)
		}
	}
}

func TestParametersOfASimilarBundleAreNoTypo(t *testing.T) {
	for file, others := range map[string][]string{
		"tests: {size: 2}":           {"tests"},
		"tests: {size: 2}\ntest: {}": nil,
		"tests: {colour: red}":       nil,
		"unrelated: {size: 2}":       nil,
	} {
		options := Options{Bundles: others}
		if err := options.Params.Parse("p.yaml", []byte(file)); err != nil {
			t.Fatal(err)
		}
		if _, err := (Folder{Files: map[string][]byte{"bundle.yaml": []byte(testHeader)}}).Load(options); err != nil {
			t.Errorf("%q beside %q: %v", file, others, err)
		}
	}
}

func TestWhatAFailedExportLeavesIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{"": true, "\n": true, "\ufeff\r\n": true, "\xff\xfe\r\x00\n\x00": true, "# Do not edit.\n": true, "---\n": true, "null": true} {
		_, rulesErr := Folder{Files: map[string][]byte{"bundle.yaml": []byte(testHeader), "r.yaml": []byte(text)}}.Load(Options{})
		for what, err := range map[string]error{"rules": rulesErr, "parameters": new(Params).Parse("p.yaml", []byte(text))} {
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), ".yaml: the file is empty") {
				t.Errorf("%q as %s: got %v", text, what, err)
			}
		}
	}
	commentedOut := Folder{Files: map[string][]byte{"bundle.yaml": []byte(testHeader), "r.yaml": []byte("# kind: Rule\n# name: r\n")}}
	if _, err := commentedOut.Load(Options{}); err != nil {
		t.Errorf("a rule that is commented out: got %v", err)
	}
	if err := new(Params).Parse(os.DevNull, nil); err != nil {
		t.Errorf("the null device: got %v", err)
	}
}

func TestHostileYAMLIsRefused(t *testing.T) {
	bomb := "kind: Library\nlet:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, c := range map[string]struct{ text, want string }{
		"an alias bomb":          {bomb, "more than 200000 YAML nodes"},
		"aliases of a long text": {"kind: Library\nlet:\n  a: &a " + strings.Repeat("x", 100_000) + "\n  b: [" + strings.Repeat("*a,", 20_000) + "]", "8 MiB of text"},
		"deep nesting":           {"kind: Library\nlet:\n  a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), "nested more than 100"},
		"an alias to itself":     {"kind: Library\nlet: &a\n  a: *a", "nested more than 100"},
		"a table of a million":   {"kind: Sink\n$for: {i: '${lists.range(1000)}', j: '${lists.range(1000)}'}\nname: s${i}-${j}\nfile: '-'", "more than 1000 items"},
		"a binary file":          {"kind: \x00\xff", "not text"},
	} {
		if _, err := loadText(c.text, Params{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.200v, want an error with %q", name, err, c.want)
		}
	}
}

func TestEveryBuiltinBundleLoadsUnderItsName(t *testing.T) {
	if len(Builtin()) == 0 {
		t.Fatal("no bundle is embedded")
	}
	for _, path := range Builtin() {
		if b, err := Read(path)[0].Load(Options{}); err != nil || builtinPrefix+b.Name != path {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		testRule + "steps: [{name: a, steps: [{name: b, forEach: {p: '${pods.list()}'}, mark: '${p}', with: {}}]}]\nconditions: {A: {status: true}}",
		testRule + "adopt: {labels: a=b}\nfinalize: [{name: c, call: {object: '${self}', subresource: token}, limit: {count: 1, per: 1s}}]",
		"kind: Admission\nname: a\nwatch: {apiVersion: v1, kind: Pod}\nmutate: [{a: 1}]\nexclude: [{namespace: [a*]}]",
		"kind: Sink\n$for: {a: [x]}\nname: ${a}\nurl: u\nbody: ${records}",
		"kind: Library\nsources: {'${a}': {$for: {a: [x]}, apiVersion: v1, kind: Pod}}\nlet: {<<: {a: 1}}",
		"kind: List\nitems: [{kind: CustomResourceDefinition}]",
	} {
		f.Add(seed, "a: {type: array, items: {type: string, pattern: x}, default: [x]}")
	}
	f.Fuzz(func(t *testing.T, text, param string) {
		header := strings.Replace(testHeader, "params:\n", "params:\n  "+param+"\n", 1)
		b, err := Folder{Path: "dir", Files: map[string][]byte{"bundle.yaml": []byte(header), "r.yaml": []byte(text)}}.Load(Options{})
		errs, placed := errors.AsType[Errors](err)
		if b == nil && (!placed || slices.ContainsFunc(errs, func(e *Error) bool { return e.File == "" })) {
			t.Errorf("an error has no place: %v", err)
		}
	})
}
