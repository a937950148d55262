// Package revision prepares one revision of a bundle to run: it works out the
// settings, and binds the sources and the rules to caches. It writes nothing.
package revision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Options say what to prepare.
type Options struct {
	World  *world.World
	Bundle *rules.Bundle
	// Reader records what the settings read.
	Reader *watch.Reader
	Now    time.Time
	// WithRules prepares the rules too. Without it, only admission can use the revision.
	WithRules bool
	// Ledger says what earlier revisions may have left.
	Ledger ledger.Page
	// Previous, if set, has the settings to go on with where they cannot be worked out.
	Previous *Revision
	// Stable, if set, is the last good revision, whose place this one is to take wave by wave.
	Stable *Revision
}

// Revision is a bundle's files and parameters, bound to the cluster as it is. It is not changed once it is in use.
type Revision struct {
	Bundle  *rules.Bundle
	Binding *world.Binding
	// On is the bundle's when.
	On bool
	// Rules are those that are on, as written. Undecided names those of which that is not known.
	Rules     []*Rule
	Undecided []string
	departing []*Rule
	// Ledger is the page as it has to be before the rules write.
	Ledger ledger.Page
	// Problems are the errors in settings. What they are not about can run.
	Problems []error

	// Settings evaluates further settings, and Reads has what those read. They are for the goroutine that prepares.
	Settings *plan.Evaluation
	Reads    *world.Reads
}

// Prepare prepares a revision, which needs one Release. With an error it cannot
// run, but holds the caches that will tell when the cause is mended.
func Prepare(ctx context.Context, o Options) (*Revision, error) {
	binding := o.World.Bind(o.Bundle)
	r := &Revision{Bundle: o.Bundle, Binding: binding, Reads: binding.Reads(ctx, o.Reader, nil, o.Now), Ledger: o.Ledger}
	r.Settings = r.bindSources(o.Bundle)
	var err error
	if r.On, err = r.Settings.Holds(o.Bundle.When); err != nil {
		return r, errors.New(r.Settings.Message(err))
	}
	if !o.WithRules {
		return r, nil
	}
	for _, layer := range o.Bundle.Layers {
		r.bindSources(layer)
	}
	var running []*rules.Rule
	for _, spec := range o.Bundle.Rules {
		if r.On && r.addRule(spec, o.Previous) {
			running = append(running, spec)
		}
	}
	r.Ledger = o.Ledger.Enter(o.Bundle, running)
	for _, rule := range r.Rules {
		r.bindRule(rule)
	}
	if o.Stable != nil {
		r.addDepartures(o.Stable)
	}
	return r, nil
}

// Release gives the revision's caches back.
func (r *Revision) Release() { r.Binding.Release() }

// bindSources binds the sources of the bundle or of one of its layers, and returns the evaluation of that one's settings.
func (r *Revision) bindSources(of *rules.Bundle) *plan.Evaluation {
	for _, s := range of.Sources {
		if s.When == nil {
			r.Binding.AddSource(s, true, nil)
		}
	}
	settings := plan.New(of, r.Reads, nil, nil)
	for _, s := range of.Sources {
		if s.When != nil {
			on, err := settings.Holds(s.When)
			r.noteProblem(settings, "source "+s.Name, err)
			r.Binding.AddSource(s, on, err)
		}
	}
	return settings
}

// NoteProblem adds the error of a setting to Problems. One that only waits for a cache or an API is no fault.
func (r *Revision) NoteProblem(of string, err error) { r.noteProblem(r.Settings, of, err) }

func (r *Revision) noteProblem(in *plan.Evaluation, of string, err error) {
	if v := in.Judge(err); v.State == plan.Failed {
		r.Problems = append(r.Problems, fmt.Errorf("%s: %s", of, v.Message))
	}
}

// Rule returns the rule of a name, or nil if none is on. r may be nil.
func (r *Revision) Rule(name string) *Rule {
	if r == nil {
		return nil
	}
	if i := slices.IndexFunc(r.Rules, func(rule *Rule) bool { return rule.Spec.Name == name }); i >= 0 {
		return r.Rules[i]
	}
	return nil
}

// StepOf returns the step, in any of some revisions, that has made a claim, or nil.
func StepOf(revisions []*Revision, claim object.Claim) *rules.Step {
	for _, r := range revisions {
		for _, rule := range r.Rules {
			if rule.Pass.Lineage.ID != claim.Rule {
				continue
			}
			if i := slices.IndexFunc(rule.Spec.AllSteps, func(s *rules.Step) bool { return s.Name == claim.Step }); i >= 0 {
				return rule.Spec.AllSteps[i]
			}
		}
	}
	return nil
}
