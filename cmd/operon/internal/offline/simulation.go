// Package offline is what the commands that run the engine on the simulated
// cluster share: putting objects in, and telling what came of them.
package offline

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// Simulation is an engine.Simulation that remembers the last pass of each rule for each object.
type Simulation struct {
	*engine.Simulation
	namespace string // operon's own

	mu      sync.Mutex
	reports map[string]engine.Report
}

// New returns a simulation in which nothing runs yet.
func New(options engine.SimulationOptions) *Simulation {
	s := &Simulation{namespace: cmp.Or(options.Namespace, rules.DefaultNamespace), reports: map[string]engine.Report{}}
	observe := options.Observe
	options.Observe = func(r engine.Report) {
		s.mu.Lock()
		s.reports[strings.Join([]string{Name(r.Object), r.Object.APIVersion, r.Bundle, r.Rule}, " ")] = r
		s.mu.Unlock()
		if observe != nil {
			observe(r)
		}
	}
	s.Simulation = engine.NewSimulation(options)
	return s
}

// Name returns Kind/namespace/name, or Kind/name.
func Name(ref engine.Ref) string { return path.Join(ref.Kind, ref.Namespace, ref.Name) }

// Reports returns the last passes, sorted by object and rule.
func (s *Simulation) Reports() (reports []engine.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.reports)) {
		reports = append(reports, s.reports[key])
	}
	return reports
}

// Forget drops the passes so far.
func (s *Simulation) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.reports)
}

// ReportsOf returns the last passes of the objects of a name, or of Rule/NAME.
func (s *Simulation) ReportsOf(name, namespace string) ([]engine.Report, error) {
	if rule, ok := strings.CutPrefix(name, "Rule/"); ok {
		return slices.DeleteFunc(s.Reports(), func(r engine.Report) bool { return r.Rule != rule || r.Object != engine.Ref{} }), nil
	}
	selector, err := s.Open("", namespace).Kinds().Select(name, namespace)
	return slices.DeleteFunc(s.Reports(), func(r engine.Report) bool {
		obj := &unstructured.Unstructured{}
		obj.SetAPIVersion(r.Object.APIVersion)
		obj.SetKind(r.Object.Kind)
		obj.SetNamespace(r.Object.Namespace)
		obj.SetName(r.Object.Name)
		return !selector.Matches(obj)
	}), err
}

// Steps returns steps together with those of their stages.
func Steps(steps []engine.StepReport) (all []engine.StepReport) {
	for _, step := range steps {
		all = append(append(all, step), Steps(step.Steps)...)
	}
	return all
}

// Problem is a step that has failed or is waiting, or an error of a pass outside its steps.
type Problem struct {
	Object  string `json:"object,omitempty"`
	Rule    string `json:"rule"`
	Step    string `json:"step,omitempty"`
	At      string `json:"at,omitempty"`
	Failed  bool   `json:"failed"`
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
	if p.Failed {
		return text + " failed: " + p.Message
	}
	return text + " is waiting: " + p.Message
}

// Problems returns those of the last passes.
func (s *Simulation) Problems() (problems []Problem) {
	for _, r := range s.Reports() {
		for _, message := range r.Errors {
			problems = append(problems, Problem{Object: Name(r.Object), Rule: r.Rule, Failed: true, Message: message})
		}
		for _, step := range Steps(r.Steps) {
			if len(step.Steps) == 0 && (step.State == "failed" || step.State == "waiting") {
				problems = append(problems, Problem{Name(r.Object), r.Rule, step.Name, step.Pos.String(), step.State == "failed", step.Message})
			}
		}
	}
	return problems
}
