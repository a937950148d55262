package pass

import (
	"errors"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// reasonOptional is the reason of an optional call's failure, which does not count for its step.
const reasonOptional = "OptionalCallFailed"

// call evaluates a step's requests one by one, and has the gate make them side by side.
func (p *pass) call(s *rules.Step, works []*work) {
	earlier := p.memory.answers[s.Name]
	delete(p.memory.answers, s.Name)

	var intents []decide.Intent
	// Each intent has a result waiting for it, at some place in some work.
	type place struct {
		work  *work
		index int
	}
	var places []place
	for _, w := range works {
		for intent, err := range p.requests(w) {
			result := plan.Result{Verdict: p.judge(err), Ref: intent.Target.Ref, Action: decide.Unchanged}
			if err == nil {
				if standing, stands := p.standingAnswer(earlier, intent); stands {
					p.take(s, intent, standing, &result)
				} else {
					intents = append(intents, intent)
					places = append(places, place{w, len(w.results)})
				}
			}
			w.results = append(w.results, result)
		}
	}
	if len(intents) == 0 {
		return
	}

	p.report.Called = true
	replies, errs := p.in.Gate.Call(intents)
	for i, err := range errs {
		p.noteHold(err)
		if decide.Held(err, decide.NotRehearsed) && p.assume(s) {
			p.report.Unanswered = true
			continue
		}
		if err == nil {
			p.unrepeatable = true
		}
		result := &places[i].work.results[places[i].index]
		p.take(s, intents[i], answer{at: p.reads.Now(), reply: replies[i].Reply, err: err}, result)
	}
}

// take puts the answer to a request in its result.
func (p *pass) take(s *rules.Step, intent decide.Intent, a answer, result *plan.Result) {
	result.Verdict = p.judge(a.err)
	if a.err == nil {
		result.Object = a.reply
	} else if s.Call.Optional && result.State == plan.Failed {
		result.Reason = reasonOptional
	}
	if status, isStatus := errors.AsType[fetch.StatusError](a.err); isStatus {
		result.Code = status.Code
		result.Body = status.Body
	}
	if result.State != plan.Waiting { // else the gate held the request back
		p.keepAnswer(intent, a)
	}
}

// requests yields the calls of an item, or why one cannot be made.
func (p *pass) requests(w *work) func(yield func(decide.Intent, error) bool) {
	return func(yield func(decide.Intent, error) bool) {
		if w.item.Err != nil {
			yield(decide.Intent{}, w.item.Err)
			return
		}
		if w.step.Call.URL != nil {
			yield(p.request(w, decide.Intent{}))
			return
		}
		objects, err := w.item.Objects(nil)
		if err != nil {
			yield(decide.Intent{}, err)
			return
		}
		for _, o := range objects {
			var intent decide.Intent
			intent.Target, err = p.locate(w.step, w.item, o)
			if err == nil {
				intent, err = p.request(w, intent)
			}
			if !yield(intent, err) {
				return
			}
		}
	}
}

// request fills in an intent that has its target, if it needs one.
func (p *pass) request(w *work, intent decide.Intent) (decide.Intent, error) {
	call, err := w.item.Call()
	intent.Verb = decide.Call
	intent.Step = w.step.Name
	intent.Why = "the step evicts it"
	intent.Quota = w.quota
	intent.Call = &decide.Request{
		Options: w.step.Call, URL: call.URL, Body: call.Body, Timeout: call.Timeout, Within: call.Within,
		Headers: call.Headers, Every: call.Every, Concurrency: call.Concurrency, Key: p.rule.Name + " " + w.step.Name,
	}
	return intent, err
}
