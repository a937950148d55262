package pass

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
)

// The reasons of the Events about an object that is stuck.
const (
	ReasonFailed  = "RuleFailed"
	ReasonWaiting = "RuleWaiting"
)

const (
	// longWait is how long an object may wait before an Event says for what.
	longWait = 10 * time.Minute
	// RetellPeriod is how often the Event about something that lasts is recorded anew. Events expire after an hour.
	RetellPeriod = 30 * time.Minute
)

// toldEvent is a standing Event, and when it was last recorded.
type toldEvent struct {
	event plan.Event
	at    time.Time
}

// tellStanding reports the standing Events that the last pass did not have, and those that would soon expire.
func (p *pass) tellStanding() {
	now := p.reads.Now()
	var told []toldEvent
	for _, e := range p.standing {
		same := func(t toldEvent) bool { return t.event == e }
		if slices.ContainsFunc(told, same) {
			continue
		}
		lasts := e.Reason == ReasonFailed || e.Reason == ReasonWaiting || e.Reason == decide.Contested
		at := now
		i := slices.IndexFunc(p.memory.told, same)
		if i >= 0 && (!lasts || now.Sub(p.memory.told[i].at) < RetellPeriod) {
			at = p.memory.told[i].at
		} else {
			p.report.Events = append(p.report.Events, e)
		}
		if e.Reason == ReasonWaiting {
			p.reads.WakeAt(at.Add(RetellPeriod)) // a failure is retried sooner anyway
		}
		told = append(told, toldEvent{e, at})
	}
	p.memory.told = told
}

// forgetEventsButFailures is for a rule with operations: each of its events is news, but a failure that repeats is not.
func (m *Memory) forgetEventsButFailures() {
	m.told = slices.DeleteFunc(m.told, func(t toldEvent) bool { return t.event.Reason != ReasonFailed })
}

// noteWait reports the first step that waits, and makes an Event of a wait that lasts.
func (p *pass) noteWait() {
	if p.report.Shut != nil {
		return
	}
	for s := range p.report.Leaves {
		if o := s.Outcome; o.State == plan.Waiting && o.Reason != reasonRetrying {
			p.report.Waiting = fmt.Sprintf("rule %q, step %q: %s", p.rule.Name, s.Step.Name, cmp.Or(o.Message, o.Reason))
			break
		}
	}
	if p.report.Waiting == "" {
		p.memory.waitingSince = time.Time{}
		return
	}
	now := p.reads.Now()
	if p.memory.waitingSince.IsZero() {
		p.memory.waitingSince = now
	}
	if due := p.memory.waitingSince.Add(longWait); now.Before(due) {
		p.reads.WakeAt(due)
		return
	}
	p.standing = append(p.standing, plan.Event{Reason: ReasonWaiting, Message: p.report.Waiting})
}

// announce reports the Event that a write calls for, if any.
func (p *pass) announce(ref object.Ref, result decide.Result) {
	switch {
	case !result.Changed():
	case result.Undid != "":
		message := fmt.Sprintf("%s changed %s; the change was undone", result.Undid, ref)
		p.report.Events = append(p.report.Events, plan.Event{Warning: true, Reason: "DriftRepaired", Message: message})
	case p.rule.Announce:
		action := string(result.Action)
		p.report.Events = append(p.report.Events, plan.Event{Reason: strings.ToUpper(action[:1]) + action[1:], Message: action + " " + ref.String()})
	}
}
