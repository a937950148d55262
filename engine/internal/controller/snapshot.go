package controller

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/sink"
	"github.com/operon-dev/operon/rules"
)

// A snapshot is too costly for the backoff of other passes.
const (
	firstSnapshotRetry = 10 * time.Second
	lastSnapshotRetry  = 24 * time.Hour
)

// snapshot gives a rule with that operation its pass if one is due.
func (v *visit) snapshot() {
	s := &v.state.stream
	isFirst := !s.included
	isRetry := !s.retryAt.IsZero() && !v.now.Before(s.retryAt)
	isTick := v.takeTick()
	switch owed := v.owed(); {
	case isFirst || isRetry || isTick:
		s.retryAt = time.Time{}
		isComplete := v.takeSnapshot(v.sinks(anySink))
		if isComplete {
			s.retryDelay = 0
		}
	case owed != nil:
		v.takeSnapshot(owed)
	}
	v.wakeAt = earliest(s.nextTick, s.retryAt)
}

// takeSnapshot makes one pass for some sinks, and reports whether all its steps were done or off. If not, it sets a time for another.
func (v *visit) takeSnapshot(sinks []*activeSink) (isComplete bool) {
	b := v.runner.bundle
	s := &v.state.stream
	in, _ := v.input()
	in.Reads.CurrentOnly() // a receiver would remove what a broken watch has missed
	v.active.waitForRoom(v.ctx)

	places := map[*activeSink]*sink.Snapshot{}
	if b.config.Divert == nil {
		for _, to := range sinks {
			places[to] = to.delivery.open().BeginSnapshot(b.answerTo(to))
		}
	}
	// Even after a panic each place is given up, as it holds up all later records.
	var whole map[*activeSink][]json.RawMessage
	defer func() {
		for to, place := range places {
			place.Finish(whole[to])
		}
	}()

	v.routing = routing{only: sinks, snapshot: map[*activeSink][]json.RawMessage{}}
	report := v.run(in, observing(pass.Event{Operation: "snapshot"}))
	if !hasGap(report) {
		whole = v.routing.snapshot
	}
	s.included = true
	s.sentAsOf = v.latestDemand

	isComplete = report.Shut == nil && !slices.ContainsFunc(report.Steps, func(step pass.StepReport) bool { return !step.Outcome.Clean() })
	if !isComplete && s.retryAt.IsZero() {
		s.retryDelay = min(max(2*s.retryDelay, firstSnapshotRetry), lastSnapshotRetry)
		s.retryAt = v.now.Add(s.retryDelay)
	}
	return isComplete
}

// hasGap reports whether a pass has left out records. A receiver would take what they name for deleted.
func hasGap(report *pass.Report) bool {
	for step := range report.Leaves {
		if step.Step.Verb == rules.Export && !step.Outcome.Clean() {
			return true
		}
	}
	return report.Shut != nil
}
