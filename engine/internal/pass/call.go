package pass

import (
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// reasonOptional is the reason of an optional call's failure, which does not count for its step.
const reasonOptional = "OptionalCallFailed"

// call evaluates a step's requests one by one, and has the gate make them side by side.
func (p *pass) call(s *rules.Step, works []*work) {
	var intents []decide.Intent
	// Each intent has a result waiting for it, at some place in some work.
	type place struct {
		work  *work
		index int
	}
	var places []place
	for _, w := range works {
		for intent, err := range p.requests(w) {
			if err == nil {
				intents = append(intents, intent)
				places = append(places, place{w, len(w.results)})
			}
			w.results = append(w.results, plan.Result{Verdict: p.judge(err), Ref: intent.Target.Ref, Action: plan.Unchanged})
		}
	}
	if len(intents) == 0 {
		return
	}

	replies, errs := p.in.Gate.Call(intents)
	for i, err := range errs {
		result := &places[i].work.results[places[i].index]
		p.noteHold(err)
		if decide.Held(err, decide.NotRehearsed) && p.assume(s) {
			continue
		}
		result.Verdict = p.judge(err)
		if err == nil {
			result.Object = replies[i].Reply
			p.unrepeatable = true
		} else if s.Call.Optional && result.State == plan.Failed {
			result.Reason = reasonOptional
		}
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
		Concurrency: call.Concurrency, Key: p.rule.Name + " " + w.step.Name,
	}
	return intent, err
}
