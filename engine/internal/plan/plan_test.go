package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// onePod is a world in which every source has one object, with the label app=web.
type onePod struct{ World }

func (onePod) Now() time.Time { return time.Unix(1e9, 0) }

func (onePod) Served(s *rules.Source, _ object.Cluster) (bool, error) { return s.Name == "pods", nil }

func (onePod) Find(_ *rules.Source, l Lookup) ([]*object.Object, error) {
	pod := map[string]any{"metadata": map[string]any{"name": "web", "labels": map[string]any{"app": "web"}}}
	if !l.Selector.Matches(object.LabelsOf(pod)) {
		return nil, nil
	}
	return []*object.Object{object.New(&unstructured.Unstructured{Object: pod})}, nil
}

// evaluate begins an evaluation of a rule with these keys.
func evaluate(t *testing.T, keys string, self map[string]any) (*Evaluation, *rules.Rule) {
	t.Helper()
	text := `
kind: Bundle
name: test
sources:
  pods: {apiVersion: v1, kind: Pod}
  meshes: {apiVersion: example.com/v1, kind: Mesh}
---
kind: Rule
name: test
watch: {apiVersion: example.com/v1, kind: App}
` + keys
	b, err := rules.Folder{Files: map[string][]byte{"bundle.yaml": []byte(text)}}.Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return ForRule(b, onePod{}, b.Rules[0], self), b.Rules[0]
}

func TestASelectorThatIsNotThereFindsNothing(t *testing.T) {
	for selector, want := range map[string]int64{
		"{'app': 'web'}": 1, "{}": 1, "'app'": 1, "{'app': 'web', 'tier': self.?tier}": 1,
		"null": 0, "self.?selector": 0, "{'app': self.?app}": 0, "{'matchLabels': self.?labels}": 0, "{'app': 'web,x'}": 0,
	} {
		e, rule := evaluate(t, "remember: >-\n  ${pods.list('ns', "+selector+").size()}", map[string]any{})
		if got, _, err := e.Eval(rule.Remember); err != nil || got != want {
			t.Errorf("%s finds %v, %v; want %d", selector, got, err, want)
		}
	}
}

func TestStepsAndSourcesCanBeGoneThrough(t *testing.T) {
	e, rule := evaluate(t, `
steps:
  - {name: open, require: true, message: never}
  - {name: gate, require: false, message: shut}
finalize:
  - {name: last, require: true, message: never}
remember:
  - ${steps.all(s, steps[s].ready)}
  - ${steps.transformList(name, step, name + '=' + step.state)}
  - ${steps.values().filter(s, !s.ready).size()}
  - ${steps.gate}
  - ${sources.filter(s, !sources[s].served)}
`, map[string]any{})
	e.Record(rule.Steps[0], &Outcome{Verdict: Verdict{State: Done}})
	e.Record(rule.Steps[1], &Outcome{Verdict: Verdict{State: Waiting, Reason: "Waiting", Message: "shut"}})
	got, _, err := e.Eval(rule.Remember)
	if want := "[false [gate=waiting open=done] 1 map[message:shut ready:false reason:Waiting state:waiting] [meshes]]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v\nwant %s", got, err, want)
	}
}

func TestConditionsFitTheirSchema(t *testing.T) {
	e, _ := evaluate(t, `
conditions:
  example.com/Checked: {status: true}
  example.com/two-words: {status: false}
  Long: {status: false, reason: "${self.long}", message: "${self.long}"}
  Spaced: {status: false, reason: "3 pods: not ready!"}
  Digits: {status: false, reason: "404"}
  Kept: {status: false, reason: some_reason}
`, map[string]any{"long": strings.Repeat("aé", 20_000)})
	status, errs := e.Status(nil)
	var typed struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(status, &typed); err != nil || len(errs) > 0 {
		t.Fatal(err, errs)
	}
	if problems := metavalidation.ValidateConditions(typed.Conditions, field.NewPath("conditions")); len(problems) > 0 {
		t.Errorf("%.1000v", problems)
	}
	var reasons []string
	for _, c := range typed.Conditions {
		reasons = append(reasons, fmt.Sprintf("%.12s", c.Reason))
	}
	if got, want := strings.Join(reasons, " "), "Checked NotTwoWords AAAAAAAAAAAA PodsNotReady NotDigits some_reason"; got != want {
		t.Errorf("the reasons are %s, want %s", got, want)
	}
}
