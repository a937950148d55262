package pass

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// runAll runs steps that are independent unless they say otherwise.
func (p *pass) runAll(steps []*rules.Step) {
	for _, s := range steps {
		p.report.Steps = append(p.report.Steps, p.run(s))
	}
}

// runStage runs each step after the one before, and returns the first verdict that is not clean.
func (p *pass) runStage(steps []*rules.Step) (reports []StepReport, v plan.Verdict) {
	v.State = plan.Done
	for _, s := range steps {
		if !v.Clean() {
			reports = append(reports, p.skip(s, plan.BlockedBy(v)))
			continue
		}
		r := p.run(s)
		reports = append(reports, r)
		if !r.Outcome.Clean() {
			v = r.Outcome.Verdict
		}
	}
	return reports, v
}

// skip gives a step that does not run, and the steps in it, a verdict.
func (p *pass) skip(s *rules.Step, v plan.Verdict) StepReport {
	r := StepReport{Step: s, Outcome: &plan.Outcome{Verdict: v}}
	if !v.Clean() {
		v = plan.BlockedBy(v)
	}
	for _, inner := range s.Steps {
		r.Steps = append(r.Steps, p.skip(inner, v))
	}
	p.eval.Record(s, r.Outcome)
	return r
}

func (p *pass) run(s *rules.Step) (r StepReport) {
	if p.in.Explain {
		var reads []string
		outer := p.reads.Trace
		p.reads.Trace = func(read string) {
			read = p.eval.Redact(read) // a name or a selector may come from a Secret
			if !slices.Contains(reads, read) {
				reads = append(reads, read)
			}
		}
		defer func() {
			p.reads.Trace = outer
			r.Reads = reads
		}()
	}
	if p.report.Shut != nil {
		return p.skip(s, p.judge(p.report.Shut))
	}
	for _, earlier := range s.After {
		if o := p.eval.Outcome(earlier); !o.Clean() {
			return p.skip(s, plan.BlockedBy(o.Verdict))
		}
	}

	defer p.eval.BeginStep(s)()
	on, err := p.eval.Holds(s.When)
	switch {
	case err != nil:
		r = p.skip(s, p.judge(err))
	case !on:
		return p.skip(s, plan.Verdict{State: plan.Off})
	case s.Verb == rules.Stage:
		r = StepReport{Step: s, Outcome: &plan.Outcome{}}
		r.Steps, r.Outcome.Verdict = p.runStage(s.Steps)
		p.eval.Record(s, r.Outcome)
		return r // a step in it has reported any failure
	default:
		r = StepReport{Step: s, Outcome: p.savedOutcome(s)}
		if r.Outcome == nil {
			r.Outcome = p.act(s)
			p.saveOutcome(s, r.Outcome)
		}
		p.eval.Record(s, r.Outcome)
	}
	if r.Outcome.State == plan.Failed && !p.mayFailForGuesses(s) {
		p.fail(s.Name, fmt.Sprintf("rule %q, step %q (%s): %s", p.rule.Name, s.Name, line(s.Pos), r.Outcome.Message))
	}
	return r
}

// mayFailForGuesses reports whether a step of a rehearsal rests on what only a real pass would have.
func (p *pass) mayFailForGuesses(s *rules.Step) bool {
	if p.guessed && s.ReadsSteps {
		return true
	}
	return slices.ContainsFunc(p.assumed, func(assumed *rules.Step) bool { return slices.Contains(s.Needs, assumed) })
}

// assume reports whether a rehearsal takes a step's wait as over. Whether finalize
// is done is what a rehearsal has to find out, so nothing is assumed there.
func (p *pass) assume(s *rules.Step) bool {
	if !p.in.Rehearsing || p.isFinalizing() {
		return false
	}
	p.assumed = append(p.assumed, s)
	p.guessed = true
	return true
}

func (p *pass) isFinalizing() bool {
	return p.in.Self != nil && p.in.Self.Deleting() && len(p.rule.Operations) == 0
}

// work is an item of a step that is to run.
type work struct {
	step *rules.Step
	item plan.Item
	// quota is nil if the step has no limit.
	quota   *decide.Quota
	results []plan.Result
}

// act runs a step's verb for each of its items.
func (p *pass) act(s *rules.Step) *plan.Outcome {
	eval := p.eval
	if s.MakesKeys && (p.in.Rehearsing || p.childrenExist(s)) {
		eval = eval.Sketch()
	}
	items, err := eval.Items(s)
	if err != nil {
		return &plan.Outcome{Verdict: p.judge(err)}
	}
	works := p.dueWorks(s, items)
	if s.Verb == rules.Call {
		p.call(s, works)
	} else {
		p.actOnEach(s, works)
	}

	o := &plan.Outcome{}
	var decisive []plan.Result
	for _, w := range works {
		if w.quota != nil && w.quota.Denied {
			continue
		}
		for _, result := range w.results {
			result.Each = w.item.Each
			o.Results = append(o.Results, result)
			if result.Reason != reasonOptional {
				decisive = append(decisive, result)
			}
		}
	}
	if wait := p.endTurns(s, works, len(items)); wait != nil {
		decisive = append(decisive, plan.Result{Verdict: p.judge(wait)})
	}
	o.Verdict = plan.Sum(decisive)
	return o
}

func (p *pass) actOnEach(s *rules.Step, works []*work) {
	p.refusals = refusalCount{}
	for _, w := range works {
		w.results = p.actOn(w)
		if p.report.Shut != nil {
			break
		}
	}
	p.endRefusals(s)
}

func (p *pass) actOn(w *work) []plan.Result {
	err := w.item.Err
	switch {
	case err != nil:
	case w.step.Verb == rules.Require:
		err = p.require(w)
	case w.step.Verb == rules.Event:
		err = p.tell(w)
	case w.step.Verb == rules.Export:
		err = p.export(w)
	default:
		return p.actOnObjects(w)
	}
	return p.only(err)
}

// only returns the one result of an item that has no object.
func (p *pass) only(err error) []plan.Result {
	return []plan.Result{{Verdict: p.judge(err), Action: decide.Unchanged}}
}

func (p *pass) require(w *work) error {
	err := w.item.Require()
	if _, waits := errors.AsType[*plan.Wait](err); waits && p.assume(w.step) {
		return nil
	}
	return err
}

func (p *pass) tell(w *work) error {
	events, err := w.item.Events()
	if err != nil || len(events) == 0 {
		return err
	}
	if _, err := p.submit(decide.Intent{Verb: decide.Tell, Step: w.step.Name, Quota: w.quota}); err != nil {
		return err
	}
	p.standing = append(p.standing, events...)
	return nil
}

func (p *pass) export(w *work) error {
	records, err := w.item.Records()
	if err != nil {
		return err
	}
	for _, record := range records {
		if _, err := p.submit(decide.Intent{Verb: decide.Export, Step: w.step.Name, Sink: w.step.Sink, Body: record, Quota: w.quota}); err != nil {
			return err
		}
	}
	return nil
}
