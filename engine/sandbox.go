package engine

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/preview"
)

// Sandbox is a Simulation for commands that a person runs. It takes objects as kubectl
// does, and remembers the last pass of each rule for each object.
type Sandbox struct {
	*Simulation

	mu      sync.Mutex // guards reports
	reports map[passKey]Report
}

type passKey struct{ object, apiVersion, bundle, rule string }

func comparePassKeys(a, b passKey) int {
	return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.apiVersion, b.apiVersion), cmp.Compare(a.bundle, b.bundle), cmp.Compare(a.rule, b.rule))
}

// NewSandbox returns a sandbox in which nothing runs until Load. It needs one Close.
func NewSandbox(options SimulationOptions) *Sandbox {
	s := &Sandbox{reports: map[passKey]Report{}}
	observe := options.Observe
	options.Observe = func(r Report) {
		s.mu.Lock()
		s.reports[passKey{r.Object.Path(), r.Object.APIVersion, r.Bundle, r.Rule}] = r
		s.mu.Unlock()
		if observe != nil {
			observe(r)
		}
	}
	s.Simulation = NewSimulation(options)
	return s
}

// Reports returns the last passes, sorted by object and rule.
func (s *Sandbox) Reports() (reports []Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.SortedFunc(maps.Keys(s.reports), comparePassKeys) {
		reports = append(reports, s.reports[key])
	}
	return reports
}

// forget drops the last passes of every bundle but those that go on as they are, which get no new ones.
func (s *Sandbox) forget(unchanged func(bundle string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.reports, func(key passKey, _ Report) bool { return !unchanged(key.bundle) })
}

// ReportsOf returns the last passes of the objects of a name, or of Rule/NAME.
func (s *Sandbox) ReportsOf(name, namespace string) ([]Report, error) {
	if rule, ok := strings.CutPrefix(name, "Rule/"); ok {
		return slices.DeleteFunc(s.Reports(), func(r Report) bool { return r.Rule != rule || r.Object != Ref{} }), nil
	}
	selector, err := s.Open("", namespace).Kinds().Select(name, namespace)
	return slices.DeleteFunc(s.Reports(), func(r Report) bool {
		obj := &unstructured.Unstructured{}
		obj.SetAPIVersion(r.Object.APIVersion)
		obj.SetKind(r.Object.Kind)
		obj.SetNamespace(r.Object.Namespace)
		obj.SetName(r.Object.Name)
		return !selector.Matches(obj)
	}), err
}

// keeps reports whether an object is one in which operon remembers something for itself.
func (s *Sandbox) keeps(obj *unstructured.Unstructured) bool {
	options := s.engineOptions()
	if obj.GetNamespace() != options.Namespace || obj.GetAPIVersion() != "v1" {
		return false
	}
	isLedger := obj.GetKind() == "ConfigMap" && obj.GetName() == options.ledger(nil).Name
	return isLedger || obj.GetLabels()[object.InstallationLabel] != ""
}

// Path gives Kind/namespace/name, Kind/name, or nothing for the zero value.
func (r Ref) Path() string { return path.Join(r.Kind, r.Namespace, r.Name) }

// AllSteps returns the steps of a pass together with those of their stages.
func (r Report) AllSteps() []StepReport { return flattenSteps(r.Steps) }

func flattenSteps(steps []StepReport) (all []StepReport) {
	for _, step := range steps {
		all = append(all, step)
		all = append(all, flattenSteps(step.Steps)...)
	}
	return all
}

// Untried reports whether the step, or one that it waits for, needs something that a preview does not do.
func (s StepReport) Untried() bool { return s.Reason == decide.NotRehearsed }

// Problem is a step that has failed, is waiting or was not tried, or an error of a pass outside its steps.
type Problem struct {
	Object  string `json:"object,omitempty"`
	Rule    string `json:"rule"`
	Step    string `json:"step,omitempty"`
	At      string `json:"at,omitempty"`
	Failed  bool   `json:"failed"`
	Untried bool   `json:"untried,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := fmt.Sprintf("rule %q", p.Rule)
	if p.Object != "" {
		text = p.Object + ": " + text
	}
	if p.Step != "" {
		text += fmt.Sprintf(", step %q (%s)", p.Step, p.At)
	}
	switch {
	case p.Failed:
		return text + " failed: " + p.Message
	case p.Untried:
		return text + " was not tried: " + p.Message
	}
	return text + " is waiting: " + p.Message
}

// Problems returns those of the last passes.
func (s *Sandbox) Problems() (problems []Problem) {
	for _, r := range s.Reports() {
		for _, message := range r.Errors {
			problems = append(problems, Problem{Object: r.Object.Path(), Rule: r.Rule, Failed: true, Message: message})
		}
		for _, step := range r.AllSteps() {
			if len(step.Steps) > 0 || (step.State != "failed" && step.State != "waiting") {
				continue
			}
			problems = append(problems, Problem{
				Object:  r.Object.Path(),
				Rule:    r.Rule,
				Step:    step.Name,
				At:      step.Pos.String(),
				Failed:  step.State == "failed",
				Untried: step.Untried(),
				Message: step.Message,
			})
		}
	}
	return problems
}

// Clean returns a copy of obj without what the server, kubectl and operon write for their own use.
func Clean(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return preview.Clean(obj, preview.IsRecord)
}

// CleanForSnapshot is Clean, and leaves out every other label and annotation of operon's domain too.
func CleanForSnapshot(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return preview.Clean(obj, preview.IsRecordOrOurs)
}
