package engine

import (
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/rules"
)

// Report tells what one pass did.
type Report struct {
	Bundle, Rule string
	// Object is zero for a rule without watch.
	Object Ref
	// ExcludedBy is the filter that froze the object, if one did.
	ExcludedBy *rules.Pos
	Steps      []StepReport
	Pruned     []Ref
	// Overlays has the ID of each overlay that a child was put to, and whether its target picked any.
	Overlays map[string]bool
	// Omitted has, by Kind/name, the overlay that has left a child out.
	Omitted map[string]string
	// Errors are those outside the steps.
	Errors []string
}

// StepReport tells how a step ended. State is done, off, waiting, failed or blocked.
type StepReport struct {
	Name                   string
	Verb                   rules.Verb
	Pos                    rules.Pos
	State, Reason, Message string
	// Reads are the lookups in sources that the step was the first to need.
	Reads []string
	Items []ItemReport
	Steps []StepReport
}

// ItemReport tells what became of one object or call. Action is created, updated, deleted or unchanged.
type ItemReport struct {
	Object                 Ref
	Action, State, Message string
	// Overlays are those that have edited the object's template.
	Overlays []string
}

// Ref names an object.
type Ref struct{ APIVersion, Kind, Namespace, Name string }

// String gives Kind/namespace/name.
func (r Ref) String() string { return r.Kind + "/" + object.Key(r.Namespace, r.Name) }

func refOf(r object.Ref) Ref { return Ref{r.APIVersion, r.Kind, r.Namespace, r.Name} }

func reportOf(r *pass.Report) Report {
	report := Report{Bundle: r.Bundle, Rule: r.Rule, Object: refOf(r.Object), ExcludedBy: r.ExcludedBy, Steps: stepReports(r.Steps), Overlays: r.Overlays, Errors: r.Errors}
	if len(r.Omitted) > 0 {
		report.Omitted = map[string]string{}
	}
	for ref, overlay := range r.Omitted {
		report.Omitted[refOf(ref).String()] = overlay
	}
	for _, ref := range r.Pruned {
		report.Pruned = append(report.Pruned, refOf(ref))
	}
	return report
}

func stepReports(steps []pass.StepReport) (reports []StepReport) {
	for _, s := range steps {
		report := StepReport{
			Name: s.Step.Name, Verb: s.Step.Verb, Pos: s.Step.Pos,
			State: string(s.Outcome.State), Reason: s.Outcome.Reason, Message: s.Outcome.Message, Reads: s.Reads, Steps: stepReports(s.Steps),
		}
		for _, r := range s.Outcome.Results {
			report.Items = append(report.Items, ItemReport{refOf(r.Ref), string(r.Action), string(r.State), r.Message, r.Overlays})
		}
		reports = append(reports, report)
	}
	return reports
}
