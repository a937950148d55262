package pass

import (
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// Report tells what a pass did.
type Report struct {
	Bundle, Rule string
	Object       object.Ref
	// Self is the object as the pass left it, or nil.
	Self *object.Object
	// ExcludedBy is the filter that froze the object, if one did. Paused says that a user did.
	ExcludedBy *rules.Pos
	Paused     bool
	// Included says that no filter excluded the object of a rule with operations.
	Included bool

	Steps  []StepReport
	Writes []Write
	Pruned []object.Ref
	// Unshared are the shared children that the object has left to their other parents.
	Unshared []decide.Child
	// Prospects are the children of the steps that have not run cleanly, if the input asked for them.
	Prospects []Prospect
	// Called says that a call was made, whose reply may differ from the last.
	Called bool
	// Unlisted says that some of the object's children may not have been found, and so were not pruned.
	Unlisted bool
	// Overlays has the ID of each overlay that a child was put to, and whether it picked any.
	Overlays map[string]bool
	// Omitted has, by a child's kind and name, the overlay that has left it out.
	Omitted map[object.Ref]string
	// Errors are those outside the steps. Failures are those and the steps'.
	Errors   []string
	Failures []Failure
	// Waiting says what the object waits for, if it does.
	Waiting string
	// Troubles name what is failing or not ready, if the input asked for them.
	Troubles []string
	// Events are to be recorded on the object.
	Events []plan.Event

	// Redact takes the secrets that a rehearsed pass has met out of a message.
	Redact func(string) string
	// Guessed says that a rehearsal has had to make up what some step came to.
	Guessed bool
	// Unanswered says that one of those steps is a call, whose reply the steps below it have lacked.
	Unanswered bool
	// Shut says why the gate ended the pass early, if it did.
	Shut error
	// Retry says that another pass is due even if nothing changes.
	Retry bool
}

// Failed reports whether anything failed.
func (r *Report) Failed() bool { return len(r.Failures) > 0 }

// Failure is one thing that failed. What is a step's name, or a word such as "status".
type Failure struct{ What, Message string }

// Trouble returns the failure's name among a report's Troubles.
func (f Failure) Trouble() string { return "step " + f.What }

// Write is a change that a pass has made. Before is nil for a creation.
type Write struct {
	Step          string
	Ref           object.Ref
	Action        decide.Action
	Before, After *object.Object
}

// StepReport tells how a step ended.
type StepReport struct {
	Step    *rules.Step
	Outcome *plan.Outcome
	Reads   []string
	Steps   []StepReport
}

// Leaves yields the reports of the steps that are no stages, in order.
func (r *Report) Leaves(yield func(StepReport) bool) { yieldLeaves(r.Steps, yield) }

func yieldLeaves(steps []StepReport, yield func(StepReport) bool) (more bool) {
	for _, s := range steps {
		if s.Step.Verb == rules.Stage && s.Outcome.State != plan.Off {
			more = yieldLeaves(s.Steps, yield)
		} else {
			more = yield(s)
		}
		if !more {
			return false
		}
	}
	return true
}
