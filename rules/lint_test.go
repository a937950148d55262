package rules_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/operon-dev/operon/rules"
)

const lintHeader = `
kind: Bundle
name: shop
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Shop}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                port: {type: integer}
                mode: {type: string, enum: [Fast, Safe]}
                ratio: {type: number}
                since: {type: string, format: date-time}
                counts: {type: object, additionalProperties: {type: integer}}
                size: {x-kubernetes-int-or-string: true}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                tills: {type: array, items: {type: object, properties: {name: {type: string}}}}
            status: {type: object, properties: {open: {type: boolean}}}
`

const shopRule = "kind: Rule\nname: shop\nwatch: {apiVersion: example.com/v1, kind: Shop}\n"

func podWith(container string) string {
	return shopRule + "steps:\n- name: pod\n  shared: true\n  apply:\n    apiVersion: v1\n    kind: Pod\n    metadata: {name: a}\n    spec:\n      containers:\n      - " + container + "\n"
}

// childOf has a step with these keys, which applies an object with these.
func childOf(stepKeys, objectKeys string) string {
	return shopRule + "steps:\n- {name: child, " + stepKeys + " apply: {apiVersion: v1, " + objectKeys + "}}\n"
}

func watching(apiVersion, kind string) string {
	return "kind: Rule\nname: a\nwatch: {apiVersion: " + apiVersion + ", kind: " + kind + "}\n"
}

func admitting(keys string) string {
	return "kind: Admission\nname: a\nwatch: {apiVersion: v1, kind: Pod}\n" + keys
}

// memoOver has a memo with this expression, which may read a source named things.
func memoOver(source, expression string) string {
	return giving("find('a')") + "---\nkind: Library\nsources: {things: {" + source + "}}\nmemos:\n  find(n): ${" + expression + "}\n"
}

func apiWith(field string) string {
	return "kind: API\nname: Agent\ngroup: eks.example.com\nspec:\n  size: {" + field + "}\n"
}

func validatedBy(validation string) string {
	return apiWith("type: string, x-kubernetes-validations: [{" + validation + "}]")
}

// besideAgent has a CRD with an unserved version, and a quantity as controller-gen writes it.
const besideAgent = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vmagents.eks.example.com}
spec:
  group: eks.example.com
  scope: Namespaced
  names: {kind: VMAgent}
  versions:
    - {name: v1beta1, served: false}
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size:
              x-kubernetes-int-or-string: true
              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
`

func giving(expression string) string { return shopRule + "remember: >-\n  ${" + expression + "}\n" }

var firstWord = regexp.MustCompile(`[^ .,:(){}'"]+`)

// lint returns each finding behind the text that it points at.
func lint(text string) (found []string) {
	folder := rules.Folder{Path: "shop", Files: map[string][]byte{"bundle.yaml": []byte(lintHeader), "rule.yaml": []byte(text)}}
	for _, f := range folder.Lint(rules.Options{}, nil) {
		word := firstWord.FindString(f.Pos.Text()[max(f.Pos.Column-1, 0):])
		found = append(found, fmt.Sprintf("%s: %s: %s", word, f.Severity, f.Message))
	}
	return found
}

func TestLintPointsAtMistakes(t *testing.T) {
	for name, c := range map[string]struct{ rule, want string }{
		"key in a template":  {podWith("imgae: a"), `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"key in a let":       {podWith("${main}") + "let: {main: {imgae: a}}", `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"key in a def":       {podWith("${main(1)}") + "defs:\n  main(n): {imgae: a}", `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"key in a CEL map":   {podWith(`"${{'imgae': 'a'}}"`), `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"key in a layer":     {podWith("$merge: [{imgae: a}, {name: a}]"), `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"key in an edit":     {podWith("$pipe: [{name: a}, {imgae: a}]"), `imgae: error: Container has no field "imgae"; did you mean "image"?`},
		"path":               {podWith("name: a-${self.spec.prot}"), `prot: error: Shop.spec has no field "prot"; did you mean "port"?`},
		"optional path":      {podWith("name: a-${self.spec.?prot}"), `prot: error: Shop.spec has no field "prot"; did you mean "port"?`},
		"path in has":        {podWith("tty: ${has(self.spec.prot)}"), `prot: error: Shop.spec has no field "prot"; did you mean "port"?`},
		"path in a macro":    {podWith("args: ${self.spec.tills.filter(t, true).map(t, t.naem)}"), `naem: error: Shop.spec.tills[] has no field "naem"; did you mean "name"?`},
		"path in a loop":     {podWith("$for: {t: '${self.spec.tills}'}\n        name: ${t.naem}"), `naem: error: Shop.spec.tills[] has no field "naem"; did you mean "name"?`},
		"path in a def":      {podWith("name: ${of(self.metadata)}") + "defs:\n  of(m): ${m.naem}", `naem: error: ObjectMeta has no field "naem"; did you mean "name"?`},
		"path from a source": {podWith("name: ${nodes.get('a').value().spce}") + "---\nkind: Library\nsources: {nodes: {apiVersion: v1, kind: Node}}", `spce: error: Node has no field "spce"; did you mean "spec"?`},
		"path from a step":   {podWith("name: a") + "status: {open: '${steps.pod.object.spce}'}", `spce: error: Pod has no field "spce"; did you mean "spec"?`},
		"number for text":    {podWith("image: 1.10"), `1: error: expected text here, not a number; put it in quotes`},
		"text for a number":  {podWith("ports: [{containerPort: '80'}]"), `80: error: expected an integer here, not text; write it without quotes`},
		"yes for true":       {podWith("tty: yes"), `yes: error: expected true or false here, not text`},
		"computed number":    {podWith("image: ${self.spec.port}"), `self: error: expected text here, not an integer; convert it with string()`},
		"missing dash":       {podWith("env: {name: A}"), `name: error: expected a list here, not a map`},
		"list in text":       {podWith("name: a-${self.spec.tills}"), `self: error: a list cannot be part of a text; use toJSON() or join()`},
		"condition":          {podWith("name: a") + "  when: ${self.spec.port}", `self: error: expected true or false here, not an integer`},
		"status field":       {shopRule + "status: {opne: true}", `true: error: Shop.status has no field "opne"; did you mean "open"?`},
		"condition key":      {shopRule + "conditions: {Ready: {status: true, mesage: a}}", `mesage: error: a condition has no field "mesage"; did you mean "message"?`},
		"mutation":           {"kind: Admission\nname: a\nwatch: {apiVersion: v1, kind: Pod}\nmutate: {spec: {nodName: a}}", `nodName: error: PodSpec has no field "nodName"; did you mean "nodeName"?`},
		"group":              {"kind: Rule\nname: a\nwatch: {apiVersion: v1, kind: Deployment}", `kind: error: v1 has no kind Deployment; its apiVersion is apps/v1`},
		"kind":               {"kind: Rule\nname: a\nwatch: {apiVersion: apps/v1, kind: Deploymnet}", `kind: error: apps/v1 has no kind Deploymnet; did you mean "Deployment"?`},
		"bare expression":    {podWith("name: self.metadata.name"), `self: warning: this is plain text; an expression is written ${self.metadata.name}`},
		"folded expression":  {shopRule + "remember: >\n  ${self.spec.port}\n", `>: warning: the line break after the expression makes this text; write >- or |- above it`},
		"unused let":         {shopRule + "let: {spare: 1}", `spare: warning: nothing uses the name "spare"`},
		"unused def":         {shopRule + "defs:\n  spare(a): 1", `spare: warning: nothing uses the def "spare"`},
		"unused source":      {"kind: Library\nsources: {nodes: {apiVersion: v1, kind: Node}}", `nodes: warning: nothing uses the source "nodes"`},
		"other namespaces":   {podWith("name: a") + "  crossNamespace: true", `name: note: step "pod" of rule "shop" may reach other namespaces`},
		"load error":         {podWith("name: ${slef}"), `slef: error: unknown name "slef"; did you mean "self"?`},

		"kind in a group with a dot": {watching("networking.k8s.io/v1", "Ingres"), `kind: warning: networking.k8s.io/v1 has no known kind Ingres; did you mean "Ingress"?`},
		"case of a kind":             {watching("rbac.authorization.k8s.io/v1", "Rolebinding"), `kind: warning: rbac.authorization.k8s.io/v1 has no known kind Rolebinding; did you mean "RoleBinding"?`},
		"plural of a kind":           {watching("networking.k8s.io/v1", "NetworkPolicies"), `kind: warning: networking.k8s.io/v1 has no known kind NetworkPolicies; did you mean "NetworkPolicy"?`},
		"built-in group":             {watching("app/v1", "Deployment"), `kind: error: the group app is not built in, and that of a CRD has a dot; did you mean "apps/v1"?`},
		"group cut short":            {watching("events/v1", "Event"), `kind: error: the group events is not built in, and that of a CRD has a dot; did you mean "events.k8s.io/v1"?`},
		"core group":                 {watching("core/v1", "Pod"), `kind: error: the group core is not built in, and that of a CRD has a dot; did you mean "v1"?`},
		"group without a dot":        {watching("other/v1", "Thing"), `kind: warning: the group other is not built in, and that of a CRD has a dot`},
		"custom kind":                {watching("example.com/v1", "Shops"), `kind: warning: example.com/v1 has no known kind Shops; did you mean "Shop"?`},
		"custom group":               {watching("exmaple.com/v1", "Shop"), `kind: warning: the group exmaple.com is not known; did you mean "example.com/v1"?`},
		"custom version":             {watching("example.com/v2", "Shop"), `kind: warning: the CRD of Shop does not serve example.com/v2; did you mean "example.com/v1"?`},
		"unserved version":           {watching("eks.example.com/v1beta1", "VMAgent") + besideAgent, `kind: warning: the CRD of VMAgent does not serve eks.example.com/v1beta1; did you mean "eks.example.com/v1"?`},
		"kind of a source":           {memoOver("apiVersion: example.com/v1, kind: Shpo", "things.list(n)"), `things: warning: example.com/v1 has no known kind Shpo; did you mean "Shop"?`},
		"half a condition":           {shopRule + "conditions: {Ready: {status: '${has(self.spec)} && ${has(self.status)}'}}", `$: error: a text with " && " in it is not allowed here; put all of it inside one ${…}`},
		"no message":                 {admitting("validate: [{field: spec}]"), `field: warning: a problem needs a message; the admission fails on one without`},
		"misspelt message":           {admitting("warn: [{mesage: a}]"), `mesage: error: a problem has no field "mesage"; did you mean "message"?`},
		"get in a memo":              {memoOver("apiVersion: v1, kind: Pod", "things.get(n)"), `n: error: the memo find has no self to take a namespace from; write get(namespace, name)`},
		"quantity":                   {podWith("resources: {limits: {memory: 1GB}}"), `1GB: error: "1GB" is not allowed here; write a quantity, such as 500m, 1G or 2Gi`},
		"unit of a quantity":         {podWith("resources: {limits: {memory: '${self.spec.port}GB'}}"), `$: error: a text with "GB" in it is not allowed here; write a quantity, such as 500m, 1G or 2Gi`},
		"quantity in a CRD":          {shopRule + "steps: [{name: a, apply: {apiVersion: eks.example.com/v1, kind: VMAgent, metadata: {name: a}, size: 1K}}]\n" + besideAgent, `1K: error: "1K" is not allowed here; write a quantity, such as 500m, 1G or 2Gi`},
		"merge key":                  {admitting("mutate: {spec: {containers: [{image: a}]}}"), `image: error: this Container needs "name", the key by which its list merges`},
		"merge key inside an item":   {admitting("mutate: {spec: {containers: [{name: a, env: [{value: a}]}]}}"), `value: error: this EnvVar needs "name", the key by which its list merges`},
		"types in a validation":      {validatedBy("rule: self.foo > 1"), `self: error: the API server refuses this rule: type 'string' does not support field selection`},
		"validation with no rule":    {validatedBy("message: a"), `message: error: a validation needs a rule, such as self == oldSelf`},
	} {
		if diff := cmp.Diff([]string{c.want}, lint(c.rule)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLintCarriesTypesToWhereTheyAreWanted(t *testing.T) {
	const (
		notText = "expected text here, not an integer"
		typo    = `Container has no field "imgae"`
		claim   = "kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {}}"
		random  = "kind: Secret, metadata: {name: 'a-${random(5)}'}"
		nodes   = "---\nkind: Library\nsources: {nodes: {apiVersion: v1, kind: Node}}"
	)
	env := func(list string) string {
		return podWith("env: >-\n          ${"+list+"}") + "let: {vars: [{name: A, value: 1}]}\n"
	}
	container := func(expression string) string {
		return podWith(">-\n        ${"+expression+"}") + "let: {base: {imgae: a}}\n"
	}
	for rule, want := range map[string]string{
		env("vars.filter(v, v.name != '')"):                     notText,
		env("vars.sortBy(v, v.name).reverse().slice(0, 1)"):     notText,
		env("mergeBy('name', self.spec.extra.env, vars)"):       notText,
		env("[vars].flatten().distinctBy(v, v.name)"):           notText,
		env("vars.groupBy(v, v.name).values().flatten()"):       notText,
		env("nonEmpty(vars).orValue([]) + self.spec.extra.env"): notText,
		env("vars.map(v, {'name': v.name, 'value': v.value})"):  notText,
		env("vars.map(v, {'name': v.naem})"):                    `this map has no key "naem"; did you mean "name"?`,
		container("merge(base, self.spec.extra)"):               typo,
		container("merge([self.spec.extra, base])"):             typo,
		container("strategicMerge({}, base, 'Container')"):      typo,
		container("base.omit(['name']).compact()"):              typo,
		container("coalesce([self.spec.extra.?main, base])"):    typo,
		container("cel.bind(c, base, c)"):                       typo,

		podWith("env: ['${v(\"a\")}', '${v(self.spec.port)}']") + "defs: {v(x): {name: A, value: '${x}'}}":          notText,
		podWith("{ports: [{containerPort: '${n}'}], args: ['${n}']}") + "let: {n: '${self.spec.port + 1}'}":         notText,
		podWith("args: [{$splice: '${lists.range(3)}'}]"):                                                           notText,
		podWith("args: [{$for: {'k, v': '${self.spec.counts}'}, $do: '${v}'}]"):                                     notText,
		podWith("args: [{$given: {p: '${self.spec.?port}'}, $do: '${p}'}]"):                                         notText,
		podWith("args: [{$first: ['${self.spec.?mode}', 1]}]"):                                                      notText,
		podWith("imagePullPolicy: ${policy}") + "let: {policy: \"${self.spec.port > 0 ? 'Always' : 'never'}\"}":     `"never" is not allowed here; did you mean "Never"?`,
		childOf("", "kind: ConfigMap, metadata: {name: a, labels: '${self.spec.counts}'}"):                          notText,
		childOf("", "kind: ConfigMap, metadata: {name: a}, data: {$for: {i: [1, 2]}, 'k${i}': '${i}'}"):             notText,
		childOf("", "kind: Pod, metadata: {name: a}, spec: {containers: [{$merge: [{name: a}, {tty: true}]}]}"):     `Container needs "image"`,
		childOf("", "kind: Secret, metadata: {generateName: a-}"):                                                   "a child needs metadata.name",
		childOf("initial: [spec.replcas],", "kind: ReplicationController, metadata: {name: a}"):                     `has no field "replcas"`,
		childOf("update: never,", random):                                                                           "give the step keep: true",
		childOf("update: never, keep: true,", random):                                                               "each pass makes one more child",
		childOf("keep: true,", claim):                                                                               "write retain: true",
		childOf("keep: true, update: never,", "kind: Secret, metadata: {name: a}, stringData: {a: '${random(9)}'}"): "write retain: true",

		giving("self.spec.mode == 'fast'"):                                     `this is never "fast"; did you mean "Fast"?`,
		giving("self.spec.?mode.orValue('Off') in ['Off', 'X']"):               `this is never "X"`,
		giving("self.condition('A').value().status == 'true'"):                 `this is never "true"; did you mean "True"?`,
		giving("self.spec.port == '80'"):                                       "an integer never equals text",
		giving("a != 'b'") + "let: {a: \"${self.label('a')}\"}":                "an optional never equals text; give the optional a default",
		giving("self.spec.since < now()"):                                      "< does not take text and a timestamp; convert the text",
		giving("'port-' + self.spec.port"):                                     "+ does not take text and an integer",
		giving("self.spec.port * 1.5"):                                         "convert the integer with double()",
		giving("self.spec.ratio * 1.5"):                                        "convert it with double() first",
		giving("port > 0") + "let: {port: '${self.spec.?port}'}":               "give the optional a default",
		giving("self.spec.port.orValue(0)"):                                    "orValue() is for optionals, and this is an integer",
		giving("tills.map(t, t.name)") + "let: {tills: '${self.spec.?tills}'}": "this goes through an optional",
		giving("self.spec.counts.values().join(',')"):                          "join() does not take a list and text",
		giving("toBase64(self.spec.port)"):                                     "toBase64() takes text here, not an integer",
		giving("self.omit(['spec.tills.naem'])"):                               `has no field "naem"`,
		giving("self.at(['spec', 'prot'])"):                                    `has no field "prot"`,
		giving("nodes.where('spec.podCDIR', 'a')") + nodes:                     `has no field "podCDIR"`,
		giving("nodes.list().sortBy(n, n.kind)[0].spce") + nodes:               `has no field "spce"`,

		shopRule + "status: {$merge: [{}, {open: null}]}":                                     "a merge drops this null",
		shopRule + "conditions: {Ready: {status: 'true'}}":                                    `"true" is not allowed here`,
		shopRule + "steps: [{name: a, call: {url: u, allow: ['https://example.com']}}]":       "with no scheme or port",
		childOf("", claim) + "remember: ${steps.child.items.exists(i, i.action == 'create')}": `did you mean "created"?`,

		validatedBy("rule: self = oldSelf"):                            "refuses this rule: Syntax error",
		validatedBy("rule: self != '', messageExpression: size(self)"): "refuses this messageExpression",
		memoOver("apiVersion: eks.example.com/v1, kind: VMAgent", "one(n)") + "defs:\n  one(n): ${things.get(n)}\n" + besideAgent: "write get(namespace, name)",
	} {
		if found := lint(rule); len(found) != 1 || !strings.Contains(found[0], want) {
			t.Errorf("%s\ngot  %q\nwant %s", strings.TrimPrefix(rule, shopRule), found, want)
		}
	}
}

func TestLintTellsAMisspeltBaseFromAnAbsentOne(t *testing.T) {
	folder := func(text string) rules.Folder {
		return rules.Folder{Files: map[string][]byte{"bundle.yaml": []byte(text)}}
	}
	base, err := folder("{kind: Bundle, name: site}").Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options := rules.Options{Bundles: []string{"site", "suite", "acme"}, Bases: []*rules.Bundle{base}}
	for name, want := range map[string]string{
		"sites": `warning: the bundle "sites" is not loaded; did you mean "site"?`,
		"site2": "note: ",
		"suite": "note: ", // it is named, and does not load
		"blog":  "note: ",
	} {
		found := folder("{kind: Bundle, name: acme}\n---\n{kind: Overlay, name: a, target: {kind: Pod}, omit: true, bundle: "+name+"}").Lint(options, nil)
		if len(found) != 1 || !strings.HasPrefix(fmt.Sprintf("%s: %s", found[0].Severity, found[0].Message), want) {
			t.Errorf("%s gives %v, want %s", name, found, want)
		}
	}
}

func TestLintChecksSchemasDespiteLoadErrorsAndInRulesThatAreOff(t *testing.T) {
	want := []string{
		`imgae: error: Container has no field "imgae"; did you mean "image"?`,
		`slef: error: unknown name "slef"; did you mean "self"?`,
	}
	if diff := cmp.Diff(want, lint(podWith("imgae: ${slef}")+"when: false")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Lint walks what did not compile too, so each line of a real bundle is dropped and cut short in turn.
func TestLintSurvivesDamage(t *testing.T) {
	folder := rules.Read("../examples/webapp")[0]
	lines := strings.SplitAfter(string(folder.Files["webapp.yaml"]), "\n")
	faulty := 0
	for i, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		for _, damaged := range []string{"", key + ":\n", key + ": []\n"} {
			folder.Files["webapp.yaml"] = []byte(strings.Join(lines[:i], "") + damaged + strings.Join(lines[i+1:], ""))
			_, err := folder.Load(rules.Options{})
			if found := folder.Lint(rules.Options{}, nil); len(found) > 0 {
				faulty++
			} else if err != nil {
				t.Errorf("with line %d as %q, lint misses %v", i+1, damaged, err)
			}
		}
	}
	if faulty < len(lines) {
		t.Errorf("only %d damaged bundles have findings", faulty)
	}
}

func TestLintAcceptsWhatRuns(t *testing.T) {
	for name, rule := range map[string]string{
		"open schema":            podWith("name: ${self.spec.extra.anything.below}"),
		"int or string":          podWith("{name: '${self.spec.size}', resources: {limits: {cpu: 1, memory: 1Gi}}}"),
		"layer that is hidden":   podWith("$merge: [{env: {A: b}, mine: 1}, {env: [], mine: null}]"),
		"patch directive":        podWith("$pipe: [{name: a}, {env: [{name: A, $$patch: delete}]}]"),
		"default of a list":      podWith("args: ${self.spec.?tills.orValue([]).map(t, t.name) + ['a']}"),
		"key that is omitted":    podWith("${base.omit(['mine'])}") + "let: {base: {name: a, mine: 1}}",
		"key that may be there":  giving("has(row.a) ? row.a : row.?b.orValue(1)") + "let: {row: {c: 1}}",
		"def for two types":      podWith("args: ['${show(1)}', '${show(\"a\")}']") + "defs:\n  show(x): \"${type(x) == string ? x : string(x)}\"",
		"text that is ruled out": podWith("imagePullPolicy: ${of('Unset')}") + "defs:\n  of(p): {$if: \"${p != 'Unset'}\", $then: '${p}'}",
		"quantities":             podWith("resources: {limits: {cpu: '${quantity(self.spec.size) * 2 + self.spec.since}'}}"),
		"time as text":           podWith("args: [\"${now() + duration('1h')}\"]"),
		"number made double":     giving("double(self.spec.ratio) * 1.5 > self.spec.ratio"),
		"optionals compared":     giving("self.spec.?mode == optional.of('Fast') || self.spec.?mode.optMap(m, m + 'x').hasValue()"),
		"null compared":          giving("self.spec.mode == null"),
		"label with dots":        giving("self.at('metadata.labels.a.b/c').orValue('') + 'x'"),
		"completed by a layer":   childOf("", "kind: Pod, metadata: {name: a}, spec: {containers: [{$merge: [{name: a}, '${self.spec.extra}']}]}"),
		"completed by an edit":   childOf("", "kind: Pod, metadata: {name: a}, spec: {$as: PodSpec, $pipe: [{containers: [{name: a}]}, {containers: [{name: a, image: a}]}]}"),
		"claim that is to go":    childOf("keep: true, retain: false,", "kind: PersistentVolumeClaim, metadata: {name: a}, spec: '${self.spec.extra}'"),
		"null that clears":       shopRule + "status: \"${overlay({}, {'open': null})}\"",
		"fold in a pipe":         shopRule + "remember: {$pipe: [{}, {$for: {i: [1, 2]}, $if: '${i == 1 || it.n > 0}', n: '${i}'}]}",
		"reference to a kind":    shopRule + "remember: {apiVersion: v1, kind: Pod, name: a}",
		"unknown kind":           "kind: Rule\nname: a\nwatch: {apiVersion: other.io/v1, kind: Thing}\nremember: ${self.spec.anything}",
		"let for two kinds": shopRule + "remember: ${where}\n---\nkind: Rule\nname: pods\nwatch: {apiVersion: v1, kind: Pod}\nremember: ${where}\n" +
			"---\nkind: Library\nlet: {where: '${self.spec.?nodeName.or(self.spec.?port)}'}",

		"another kind of a group":  watching("example.com/v1", "Ship"),
		"namesake of a built-in":   watching("example.com/v1", "Service"),
		"kind of a family":         watching("eks.example.com/v1", "VLAgent") + besideAgent,
		"kind with a prefix":       watching("example.com/v1", "XShop"),
		"group of a family":        watching("ecs.example.com/v1", "VMAgent") + besideAgent,
		"group below a built-in":   watching("gateway.networking.k8s.io/v1", "Gateway"),
		"group beside a built-in":  watching("networking.x-k8s.io/v1", "Ingress"),
		"newer built-in kind":      watching("networking.k8s.io/v1", "PodNetwork"),
		"newer built-in version":   watching("networking.k8s.io/v2", "Ingress"),
		"any version":              memoOver("apiVersion: example.com/*, kind: Shop", "things.list(n)"),
		"memo on a cluster's kind": memoOver("apiVersion: v1, kind: Node", "things.get(n)"),
		"memo on one namespace":    memoOver("apiVersion: v1, kind: Pod, namespace: a", "things.get(n)"),
		"memo on an unknown kind":  memoOver("apiVersion: other.io/v1, kind: Pod", "things.get(n)"),
		"get after a memo":         strings.Replace(memoOver("apiVersion: v1, kind: Pod", "things.get(n, n)"), "find('a')", "find('a').or(things.get('b'))", 1),
		"enum in pieces":           podWith("imagePullPolicy: If${self.spec.mode}"),
		"forms of a quantity":      podWith("resources: {limits: {a: '1e3', b: .5Gi, c: 100m, d: '${self.spec.port}Mi'}}"),
		"list that is replaced":    admitting("mutate: {spec: {containers: [{$$patch: replace}, {name: a}], tolerations: [{key: a}]}}"),
		"merge key from a layer":   admitting("mutate: {spec: {containers: [{$merge: ['${self.spec.containers[0]}', {image: a}]}]}}"),
		"validation":               validatedBy("rule: 'self == oldSelf.orValue(self) && isQuantity(self)', optionalOldSelf: true"),
		"validation of an object":  apiWith("type: object, properties: {min: {type: integer, required: true}}, x-kubernetes-validations: [{rule: self.min > 0}]"),
	} {
		if found := lint(rule); len(found) > 0 {
			t.Errorf("%s: %q", name, found)
		}
	}
}

func BenchmarkLintAllBundles(b *testing.B) {
	for b.Loop() {
		for _, path := range rules.Builtin() {
			rules.Read(path)[0].Lint(rules.Options{}, nil)
		}
	}
}

func TestBuiltinBundlesLintClean(t *testing.T) {
	for _, path := range rules.Builtin() {
		for _, f := range rules.Read(path)[0].Lint(rules.Options{}, nil) {
			if f.Severity != rules.SeverityNote {
				t.Errorf("%s: %s", f.Pos, f.Message)
			}
		}
	}
}
