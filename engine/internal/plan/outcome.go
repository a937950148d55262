package plan

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// State is how a step or one of its items ended.
type State string

// The states.
const (
	Done    State = "done"
	Off     State = "off"
	Blocked State = "blocked"
	Waiting State = "waiting"
	Failed  State = "failed"
)

// severity orders the states that keep a step from being done.
var severity = []State{Blocked, Waiting, Failed}

// Verdict is a state and its cause.
type Verdict struct {
	State           State
	Reason, Message string
}

// Clean reports whether the step ran to its end or is off, so that what it does not name is not wanted.
func (v Verdict) Clean() bool { return v.State == Done || v.State == Off }

// Result is what became of one object or call of a step.
type Result struct {
	Verdict
	Ref    object.Ref
	Action decide.Action
	Each   map[string]any
	// Object is the object as the server has it, or a call's reply; nil if there is none.
	Object any
	// Overlays are those that have edited the object's template.
	Overlays []string
	// Code is the HTTP status with which a URL refused a call, or 0. Body is the start of that answer.
	Code int
	Body string
}

// Outcome is how a step ended.
type Outcome struct {
	Verdict
	Results []Result
}

type blockedError struct{ by Verdict }

func (b *blockedError) Error() string { return b.by.Message }

// BlockedBy returns the verdict of a step that cannot go on because of another's.
func BlockedBy(v Verdict) Verdict { return Verdict{Blocked, v.Reason, v.Message} }

// Judge turns an error, or none, into a verdict.
func (e *Evaluation) Judge(err error) Verdict {
	if err == nil {
		return Verdict{State: Done}
	}
	if blocked, ok := errors.AsType[*blockedError](err); ok {
		return BlockedBy(blocked.by)
	}
	if wait, ok := errors.AsType[*Wait](err); ok {
		return Verdict{Waiting, wait.Reason, e.Message(err)}
	}
	return Verdict{Failed, "Failed", e.Message(err)}
}

// Sum returns the verdict of a step from those of its items: the worst, with all of its messages.
func Sum(results []Result) Verdict {
	sum := Verdict{State: Done}
	var messages []string
	for _, r := range results {
		rank := slices.Index(severity, r.State)
		if rank > slices.Index(severity, sum.State) {
			sum = r.Verdict
			messages = nil
		}
		if rank >= 0 && r.State == sum.State && !slices.Contains(messages, r.Message) && len(messages) <= maxMessages {
			messages = append(messages, r.Message)
		}
	}
	if len(messages) > maxMessages {
		messages[maxMessages] = "and more"
	}
	sum.Message = strings.Join(messages, "; ")
	return sum
}

const maxMessages = 10

// BeginStep says that a step is being evaluated, until end is called.
func (e *Evaluation) BeginStep(s *rules.Step) (end func()) {
	outer := e.running
	e.running = s
	return func() { e.running = outer }
}

// prunes reports whether the step that is being evaluated loses the children that it does not name.
func (e *Evaluation) prunes() bool {
	return e.running != nil && slices.ContainsFunc(e.running.Flatten(), (*rules.Step).Claims)
}

// Record makes a step's outcome readable as steps.NAME.
func (e *Evaluation) Record(s *rules.Step, o *Outcome) {
	e.outcomes[s.Name] = o
	for _, r := range o.Results {
		data, _ := r.Object.(map[string]any)
		e.Conceal(data)
	}
}

// Outcome returns how a step ended. One that has not run is blocked.
func (e *Evaluation) Outcome(s *rules.Step) *Outcome {
	if o := e.outcomes[s.Name]; o != nil {
		return o
	}
	return &Outcome{Verdict: Verdict{State: Blocked, Reason: "NotRun"}}
}

// stepNames lists the keys of steps: those that have an outcome by now. For
// the status that is all of them, and for a step those above it.
func (e *Evaluation) stepNames() []string {
	names := slices.Collect(maps.Keys(e.outcomes))
	if object.At(e.self, "metadata", "deletionTimestamp") != nil {
		// These do not run, and count as blocked.
		for _, s := range e.rule.Steps {
			for _, inner := range s.Flatten() {
				names = append(names, inner.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// outcomeFields lists the keys of steps.NAME that never block, for an expression that takes it as a whole.
func outcomeFields() []string { return []string{"state", "reason", "message", "ready"} }

// step returns steps.NAME.
func (e *Evaluation) step(name string) ref.Val {
	i := slices.IndexFunc(e.rule.AllSteps, func(s *rules.Step) bool { return s.Name == name })
	if i < 0 {
		return nil
	}
	s := e.rule.AllSteps[i]
	return lazyMap(outcomeFields, func(field string) ref.Val {
		o := e.Outcome(s)
		switch field {
		case "state":
			return types.String(o.State)
		case "reason":
			return types.String(o.Reason)
		case "message":
			return types.String(o.Message)
		case "ready":
			return e.ready(s)
		case "items":
			// A step that has not run may have any number. Only a reader that prunes nothing, such as the status, may count none.
			if !o.Clean() && len(o.Results) == 0 && e.prunes() {
				return types.WrapErr(&blockedError{o.Verdict})
			}
			return e.paid(o.items(), nil)
		case "children":
			return e.paid(e.Children(s))
		case "objects", "object":
			if !o.Clean() {
				return types.WrapErr(&blockedError{o.Verdict})
			}
			objects := o.objects()
			if field == "objects" {
				return e.paid(objects, nil)
			}
			if len(objects) > 0 {
				return celValue(objects[0], nil)
			}
		}
		return nil
	})
}

// paid counts the making of a list that a step's outcome gives, which happens at each read.
func (e *Evaluation) paid(list []any, err error) ref.Val {
	return celValue(list, cmp.Or(err, e.frame.Spend(celfuncs.Cost{Units: 10 * len(list)})))
}

func (o *Outcome) objects() []any {
	objects := []any{}
	for _, r := range o.Results {
		if r.Object != nil {
			objects = append(objects, r.Object)
		}
	}
	return objects
}

func (o *Outcome) items() []any {
	items := make([]any, len(o.Results))
	for i, r := range o.Results {
		item := map[string]any{"state": string(r.State), "message": r.Message, "action": string(r.Action), "each": r.Each}
		if r.Object != nil {
			item["object"] = r.Object
		}
		if r.Code != 0 {
			item["code"] = int64(r.Code)
			item["body"] = r.Body
		}
		items[i] = item
	}
	return items
}

func (e *Evaluation) ready(step *rules.Step) ref.Val {
	for _, s := range step.Flatten() {
		if !e.Outcome(s).Clean() {
			return types.False
		}
	}
	for _, s := range step.Flatten() {
		for _, r := range e.Outcome(s).Results {
			data, isObject := r.Object.(map[string]any)
			if !isObject || s.Verb == rules.Call || (e.CreatedIsReady && r.Action == decide.Created) {
				continue
			}
			ready, err := celfuncs.Ready(data)
			err = cmp.Or(err, e.frame.Spend(celfuncs.Cost{Units: 200}))
			if !ready || err != nil {
				return celValue(false, err)
			}
		}
	}
	return types.True
}
