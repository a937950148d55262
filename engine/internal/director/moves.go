package director

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/rehearsal"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

const (
	// recheckPeriod is how often a held revision is rehearsed again.
	recheckPeriod = time.Minute
	// soakPeriod is how long a wave has to stay healthy. A status can lag behind the change that it is about.
	soakPeriod = 2 * time.Second
	// settleIn is how long a new leader gives its passes before it takes a wave back.
	settleIn = 30 * time.Second
)

// move makes the move that a state calls for, in memory.
func (r *review) move(state *store.State, runsRules bool) error {
	b := r.bundle
	offered := r.offeredRevision(state)
	facts := rollout.Facts{
		Files: offered, Immediate: r.config.Immediate, Halted: state.Paused || !runsRules,
		Retry:   offered != "" && state.Approved == offered,
		Recheck: !r.now.Before(b.leader.rehearsedAt.Add(recheckPeriod)),
	}
	facts.Approved = facts.Retry || store.Approves(b.director.approvals.Load(), b.name, offered)

	var err error
	switch state.Rollout.NextMove(facts) {
	case rollout.Commit:
		state.Rollout = rollout.Committed(offered)
	case rollout.Rehearse:
		err = r.rehearse(state, b.revisions[offered], facts.Approved)
		if err != nil && state.Rollout.Phase == rollout.RollingOut && r.interruptible.Err() == nil {
			// The revision that is about to be superseded reaches no more parents, but can still be taken back.
			_, waveErr := r.awaitWave(state)
			err = errors.Join(err, waveErr)
		}
	case rollout.CheckWave:
		err = r.checkWave(state)
	case rollout.Rest:
		state.Rollout.Deadline = time.Time{} // a wave's clock stops while the rules do
	}
	if err != nil {
		// What runs goes on.
		r.wakeBy(r.config.Clock.Now().Add(retryPeriod))
		if r.interruptible.Err() == nil {
			state.Status.Message = "the rehearsal has to wait: " + shorten(err)
		}
	}

	record := state.Rollout
	if state.Approved == record.Stable || (state.Approved == record.Next && record.Phase == rollout.RollingOut) {
		state.Rollout.Approved = record.Phase == rollout.RollingOut && (record.Approved || state.Approved == record.Next)
		state.Approved = "" // it has been used
	}
	if record.Phase != rollout.RollingOut {
		state.Status.Awaited = ""
	}
	if record.IsRechecked() && !facts.Halted && offered != "" && err == nil {
		r.wakeBy(b.leader.rehearsedAt.Add(recheckPeriod))
	}
	return r.ctx.Err()
}

// open prepares a rehearsal. Its caches are kept until the next review, as the controller is about to need them.
func (r *review) open(record rollout.Record, next *rules.Bundle) (*rehearsal.Rehearsal, error) {
	b := r.bundle
	stable, err := r.load(record.Stable)
	if err != nil {
		return nil, err
	}
	page, err := r.config.Ledger.Read(r.interruptible, b.name)
	if err != nil {
		return nil, err
	}
	opened, err := rehearsal.Open(r.interruptible, rehearsal.Options{
		World: r.config.World, Outlet: r.config.Outlet, Old: stable, New: next, Ledger: page,
		Others: r.config.Controller.OtherRevisions(b.name), Now: r.now,
	})
	watch.Hold(b.reader, opened, func() (*rehearsal.Rehearsal, func()) { return opened, opened.Close })
	return opened, err
}

func (r *review) rehearse(state *store.State, next *rules.Bundle, approved bool) error {
	b := r.bundle
	last := state.Rollout
	if b.assignment == nil || !b.assignment.Rules {
		// A rehearsal can take a while, and until it ends the stored revisions are the ones to run.
		if err := r.assign(last, true, false); err != nil {
			return err
		}
	}
	opened, err := r.open(last, next)
	if err != nil {
		return err
	}
	verdict, affected, err := opened.Judge()
	if err != nil {
		return err
	}
	b.leader.rehearsedAt = r.now
	record := last.AfterRehearsal(next, verdict, affected, approved)
	if record.Phase == rollout.RollingOut {
		if last.Phase == rollout.RollingOut {
			record.Excuses = last.Excuses
		}
		if record, err = r.beginWave(record, opened, next, last.Moved); err != nil {
			return err
		}
	}
	state.Rollout = record
	return nil
}

// beginWave notes what is not healthy about a wave's parents before it moves them. disturbed are those that another rollout has moved.
func (r *review) beginWave(record rollout.Record, opened *rehearsal.Rehearsal, next *rules.Bundle, disturbed func(parent string) bool) (rollout.Record, error) {
	excuses := slices.Clone(record.Excuses)
	excuse := func(parent, trouble string) { excuses = excuses.With(parent, trouble) }
	if err := opened.Excuse(record.InWave, disturbed, excuse); err != nil {
		return record, err
	}
	// A rehearsal does not see the writes that the server refuses.
	r.config.Controller.EachFailure(r.bundle.name, func(parent, trouble string) {
		if record.InWave(parent) && !disturbed(parent) {
			excuse(parent, trouble)
		}
	})
	r.bundle.leader.healthySince = time.Time{}
	deadline := r.config.Clock.Now().Add(r.patience(next))
	r.wakeBy(r.now.Add(reminderDelay))
	return record.Begin(deadline, excuses), nil
}

// patience is how long a wave of a revision may take.
func (r *review) patience(next *rules.Bundle) time.Duration {
	return cmp.Or(next.Rollout.Deadline, r.config.Deadline)
}

// checkWave goes on to the next wave if this one has stayed healthy.
func (r *review) checkWave(state *store.State) error {
	isHealthy, err := r.awaitWave(state)
	if !isHealthy {
		return err
	}
	return r.soak(state)
}

// awaitWave reports whether the wave under way is healthy. If it is not by its deadline, it takes the revision back.
func (r *review) awaitWave(state *store.State) (isHealthy bool, err error) {
	b := r.bundle
	record := state.Rollout
	next, err := r.load(record.Next)
	if err != nil {
		return false, err
	}
	if record.Deadline.IsZero() {
		state.Rollout.Deadline = r.now.Add(r.patience(next))
	}
	awaited := r.config.Controller.Awaited(r.ctx, b.name, record.InWave, record.Excuses.Lookup())
	if awaited == "" {
		return true, nil
	}

	b.leader.healthySince = time.Time{}
	if !r.now.Before(b.leader.awaitedAt.Add(countPeriod)) {
		state.Status.Awaited = awaited
		b.leader.awaitedAt = r.now
	} else if state.Status.Awaited != awaited {
		r.wakeBy(b.leader.awaitedAt.Add(countPeriod))
	}
	deadline := state.Rollout.Deadline
	if settled := b.leader.since.Add(min(settleIn, r.patience(next))); deadline.Before(settled) {
		deadline = settled
	}
	if r.now.Before(deadline) {
		r.wakeBy(deadline)
		return false, nil
	}
	state.Rollout = record.AfterDeadline(fmt.Sprintf("wave %d was not healthy after %s: %s", record.Wave+1, r.patience(next), awaited))
	return false, nil
}

// soak ends a wave that has stayed healthy for long enough.
func (r *review) soak(state *store.State) error {
	leader := &r.bundle.leader
	if leader.healthySince.IsZero() {
		leader.healthySince = r.now
	}
	if until := leader.healthySince.Add(soakPeriod); r.now.Before(until) {
		r.wakeBy(until)
		return nil
	}
	record := state.Rollout.AfterHealthyWave()
	if record.Phase == rollout.RollingOut {
		var err error
		if record, err = r.nextWave(record); err != nil {
			return err
		}
	}
	state.Rollout = record
	state.Status.Awaited = ""
	return nil
}

// nextWave begins a wave after the first. Its parents may have been edited or created since the rehearsal, so they get another.
func (r *review) nextWave(record rollout.Record) (rollout.Record, error) {
	next, err := r.load(record.Next)
	if err != nil {
		return record, err
	}
	opened, err := r.open(record, next)
	if err != nil {
		return record, err
	}
	if !record.Approved && !store.Approves(r.bundle.director.approvals.Load(), r.bundle.name, record.Next) {
		verdict, _, err := opened.JudgeSome(record.InWave)
		if err != nil {
			return record, err
		}
		if verdict.NeedsApproval() {
			return record.AfterLateFinding(verdict), nil
		}
	}
	return r.beginWave(record, opened, next, func(string) bool { return false })
}
