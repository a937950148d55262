// Package plan evaluates a bundle's trees for one object, and says what should
// be done. It reads through World, and writes nothing.
package plan

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// World is all that evaluation can read.
type World interface {
	Find(*rules.Source, Lookup) ([]*object.Object, error)
	Served(*rules.Source, object.Cluster) (bool, error)
	Now() time.Time
	WakeAt(time.Time)
	KubernetesVersion() (string, error)
	// RandomText returns some letters and digits.
	RandomText() string
	// Recall returns the kept result of a memo, or has it worked out.
	Recall(rules.MemoCall, MemoWork) (rules.MemoResult, error)
}

// Lookup asks a source for one object by Name, for those whose Field has a Value, or for a list.
type Lookup struct {
	Cluster         object.Cluster
	Namespace, Name string
	Field, Value    string
	// Separator, if set, makes each part of the field's text a value.
	Separator string
	Selector  labels.Selector
}

// Wait is the error of something that is not there yet. It fails nothing.
type Wait struct{ Reason, Message string }

func (w *Wait) Error() string { return w.Message }

// Evaluation is one look at one object. Lets are worked out once in it.
type Evaluation struct {
	Secrets
	// Children supplies steps.NAME.children.
	Children func(*rules.Step) ([]any, error)
	Overlays OverlayUse
	// CreatedIsReady has steps.NAME.ready take the objects that the step has just created as ready.
	CreatedIsReady bool

	bundle    *rules.Bundle
	world     World
	subject   *rules.Subject
	rule      *rules.Rule
	frame     *rules.Frame
	layers    []*rules.Frame // one for each of the bundle's, or nil until it is needed
	self      map[string]any
	variables map[string]any
	outcomes  map[string]*Outcome
	sketching bool // keyPair gives blanks
	// running is the innermost step that is being evaluated, or nil.
	running *rules.Step
}

// New begins an evaluation. subject and self are nil for settings.
func New(bundle *rules.Bundle, world World, subject *rules.Subject, self map[string]any) *Evaluation {
	e := &Evaluation{bundle: bundle, world: world, subject: subject, self: self, variables: map[string]any{}}
	e.Secrets = secretsOf(bundle, self)
	e.Set("self", self)
	e.frame = bundle.Start(host{e})
	if subject != nil {
		e.frame = subject.Enter(e.frame)
	}
	return e
}

// ForRule begins an evaluation whose trees can read the rule's steps.
func ForRule(bundle *rules.Bundle, world World, rule *rules.Rule, self map[string]any) *Evaluation {
	e := New(bundle, world, &rule.Subject, self)
	e.rule = rule
	e.outcomes = map[string]*Outcome{}
	if len(bundle.Layers) > 0 {
		e.layers = make([]*rules.Frame, len(bundle.Layers))
		e.Overlays = OverlayUse{Picked: map[string]bool{}, Changed: map[object.Ref][]string{}, Omitted: map[object.Ref]string{}}
	}
	return e
}

// Share makes the evaluation take its memory from a budget, for which it may
// wait until ctx ends. Close must follow. The result tells whether others may be waiting for this one.
func (e *Evaluation) Share(ctx context.Context, budget *rules.Budget) (isAwaited func() bool) {
	return e.frame.Share(ctx, budget)
}

// CountWith makes a new evaluation count against the limits and the budget of an earlier one of the same subject.
func (e *Evaluation) CountWith(earlier *Evaluation) { e.frame = earlier.frame.Again(host{e}) }

// Close gives back what the evaluation has taken from its budget.
func (e *Evaluation) Close() { e.frame.Close() }

// Set gives a variable an object as its value, or null.
func (e *Evaluation) Set(name string, data map[string]any) {
	e.variables[name] = data
	if data == nil {
		e.variables[name] = types.NullValue
	}
	e.Conceal(data)
}

// SetValue gives a variable any unstructured value.
func (e *Evaluation) SetValue(name string, value any) { e.variables[name] = value }

// SetOptional makes a variable an optional, which is empty for nil.
func (e *Evaluation) SetOptional(name string, value any) {
	e.variables[name] = types.OptionalNone
	if m, isMap := value.(map[string]any); value != nil && (!isMap || m != nil) {
		e.variables[name] = types.OptionalOf(types.DefaultTypeAdapter.NativeToValue(value))
		e.Conceal(m)
	}
}

// Eval evaluates a tree. It gives false if the tree is absent.
func (e *Evaluation) Eval(t *rules.Tree) (any, bool, error) { return t.Eval(e.frame) }

// Holds evaluates a condition. A nil one holds.
func (e *Evaluation) Holds(t *rules.Tree) (bool, error) { return t.Holds(e.frame) }

// Excluded returns the first filter that matches the object, or nil.
func (e *Evaluation) Excluded() (*rules.Filter, error) {
	name := object.Text(e.self, "metadata", "name")
	namespace := object.Text(e.self, "metadata", "namespace")
	if e.rule == nil && e.self["apiVersion"] == "v1" && e.self["kind"] == "Namespace" {
		namespace = name // as it is to the API server, when that selects requests for a webhook
	}
	for i, f := range e.subject.Exclude {
		if !globsMatch(f.Namespaces, namespace) || !globsMatch(f.Names, name) {
			continue
		}
		if selector, err := labels.Parse(f.Labels); err != nil || !selector.Matches(object.LabelsOf(e.self)) {
			continue // the loader has checked the selector
		}
		if holds, err := e.Holds(f.When); holds || err != nil {
			return &e.subject.Exclude[i], err
		}
	}
	return nil, nil
}

func globsMatch(globs []string, text string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, text) // the loader has checked the pattern
		return matched
	})
}

// typed evaluates a tree that must give a T. Absent and null give the zero value.
func typed[T string | int64 | bool | map[string]any](f *rules.Frame, t *rules.Tree, what string) (result T, err error) {
	value, _, err := t.Eval(f)
	if err != nil || value == nil {
		return result, err
	}
	result, ok := value.(T)
	if !ok {
		err = at(t, "this must be %s", what)
	}
	return result, err
}

func text(f *rules.Frame, t *rules.Tree) (string, error) { return typed[string](f, t, "text") }

func number(f *rules.Frame, t *rules.Tree) (int, error) {
	n, err := typed[int64](f, t, "a whole number")
	return int(n), err
}

func duration(f *rules.Frame, t *rules.Tree) (time.Duration, error) {
	s, err := typed[string](f, t, "a duration, such as 30s")
	if err != nil || s == "" {
		return 0, err
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, at(t, "this must be a duration above 0, such as 30s")
	}
	return d, nil
}

func at(t *rules.Tree, format string, args ...any) error {
	return &rules.Error{Pos: t.Pos, Err: fmt.Errorf(format, args...)}
}

// Message returns the text of an error for users. What the author wrote in
// fail() or require stands alone; a fault has its place.
func (e *Evaluation) Message(err error) string {
	if refusal, ok := errors.AsType[*rules.Refusal](err); ok {
		err = refusal
	} else if wait, ok := errors.AsType[*Wait](err); ok {
		err = wait
	} else if blocked, ok := errors.AsType[*blockedError](err); ok {
		err = blocked
	}
	return e.Redact(err.Error())
}
