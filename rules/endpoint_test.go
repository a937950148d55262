package rules_test

import (
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

func withBundle(documents string) rules.Folder {
	return rules.Folder{Files: map[string][]byte{"bundle.yaml": []byte("{kind: Bundle, name: test}\n---\n" + documents)}}
}

func TestSerialAndEndpointExamplesLoadAndLint(t *testing.T) {
	for _, page := range []string{"serial.md", "endpoints.md"} {
		for _, f := range withBundle(docExamples(t, page)[0]).Lint(rules.Options{}, nil) {
			t.Errorf("%s: %s\n\t%s", page, f.Message, f.Pos.Text())
		}
	}
}

func TestSerialAndEndpointMistakes(t *testing.T) {
	const rule = "kind: Rule\nname: r\nwatch: {apiVersion: v1, kind: Pod}\n"
	for documents, want := range map[string]string{
		"{kind: Rule, name: r, serial: true}":                                                              "needs a watch",
		rule + "serial: true\noperations: [add]":                                                           "not for a rule with operations",
		rule + "priority: 1":                                                                               "needs serial: true",
		rule + "serial: true\npriority: ${steps.size()}":                                                   "cannot read steps",
		"{kind: Endpoint, name: e, path: 'api/*', reply: {}}":                                              "a path is written like",
		"{kind: Endpoint, name: e, path: /a, timeout: 1d, reply: {}}":                                      "a duration above 0",
		"[{kind: Endpoint, name: e, path: /a, reply: {}}, {kind: Endpoint, name: f, path: /a, reply: {}}]": "already answers /a",
	} {
		_, err := withBundle(documents).Load(rules.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want an error with %q", documents, err, want)
		}
	}
}
