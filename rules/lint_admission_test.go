package rules_test

import (
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

func TestLintWarnsOfWhatAdmissionDoesNotSee(t *testing.T) {
	const (
		pod        = "watch: {apiVersion: v1, kind: Pod}\n"
		deployment = "watch: {apiVersion: apps/v1, kind: Deployment}\n"
		never      = "validate: [{message: never}]"
	)
	check := func(condition string) string { return `validate: [{$if: "${` + condition + `}", message: no}]` }
	for admission, want := range map[string]string{
		"watch: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}\n" + never: "never called",
		"watch: {apiVersion: v1, kind: Pod, namespace: kube-system}\n" + never:                                 "always exempt",
		pod + check("self.spec.containers.exists(c, c.image == 'a')"):                                          "/ephemeralcontainers",
		pod + check("(self.spec.containers + self.spec.?ephemeralContainers.orValue([])).size() > 3"):          "",
		pod + check("self.spec.?nodeName.orValue('') == 'a'"):                                                  "/binding",
		pod + `mutate: {metadata: {labels: {n: "${string(self.spec.?ephemeralContainers.hasValue())}"}}}`:      "add update",
		deployment + check("self.status.replicas > 5"):                                                         "/status",
		deployment + check("self.spec.replicas > self.status.replicas"):                                        "",
	} {
		text := "{kind: Bundle, name: shop}\n---\nkind: Admission\nname: guard\n" + admission
		findings := rules.Folder{Path: "shop", Files: map[string][]byte{"bundle.yaml": []byte(text)}}.Lint(rules.Options{}, nil)
		switch {
		case want == "" && len(findings) == 0:
		case want != "" && len(findings) == 1 && findings[0].Severity == rules.SeverityWarning && strings.Contains(findings[0].Message, want):
		default:
			t.Errorf("%s\ngives %v, want a warning with %q", admission, findings, want)
		}
	}
}

func TestAdmissionExamplesLintClean(t *testing.T) {
	text := "{kind: Bundle, name: docs}\n---\n" + strings.Join(docExamples(t, "admission.md"), "\n---\n")
	for _, f := range (rules.Folder{Files: map[string][]byte{"admission.yaml": []byte(text)}}).Lint(rules.Options{}, nil) {
		t.Errorf("%s\n\t%s", f.Message, f.Pos.Text())
	}
}
