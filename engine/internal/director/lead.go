package director

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

const (
	// filesLag is how long a new leader's files may be older than the last leader's.
	filesLag = 2 * time.Minute
	// The counts are stored at most every countPeriod. While objects wait for their passes, it is every catchUpPeriod.
	countPeriod   = time.Second
	catchUpPeriod = 10 * time.Second
)

var errNoLease = errors.New("this replica cannot be sure that it holds the Lease")

// leadership is what only the leader remembers of a bundle. Nothing is wrong when it is lost.
type leadership struct {
	since time.Time
	// saved are the revisions that are known to be stored, and kept the two that the last clean-up spared.
	saved map[string]bool
	kept  [2]string
	// countedAt and awaitedAt are when those parts of the status were last changed, and rehearsedAt when a revision was last tried.
	countedAt, awaitedAt, rehearsedAt time.Time
	// healthySince is when the wave under way was first found healthy, or zero.
	healthySince time.Time
}

// lead makes the next move of the bundle's rollout, stores it, and only then has it run.
func (r *review) lead() error {
	b := r.bundle
	if b.state != nil && b.state.Rollout.Stable == "" && r.news.files == nil {
		return r.forgetStillborn()
	}
	next := store.State{Bundle: b.name}
	if b.lastState != nil {
		next = *b.lastState // if the state has been deleted, it is put back
	}
	if b.state == nil {
		b.leader.saved = nil
	}
	if err := r.dropLostRevisions(&next); err != nil {
		return err
	}
	r.describeFiles(&next.Status)
	runsRules := next.Status.Files != store.Missing

	before := next.Rollout
	if err := r.move(&next, runsRules); err != nil {
		return err
	}
	r.count(&next.Status)
	if err := r.save(next); err != nil {
		return err
	}
	r.announce(before, b.state.Rollout)
	if b.state.Rollout.Stable == "" {
		return nil
	}
	if err := r.assign(b.state.Rollout, runsRules, b.state.Paused); err != nil {
		return err
	}
	return r.deleteOldRevisions()
}

// forgetStillborn deletes the state of files that never loaded, and are gone.
func (r *review) forgetStillborn() error {
	if !r.config.Outlet.Lease() {
		return errNoLease
	}
	if err := r.config.Store.Forget(r.ctx, r.bundle.name); err != nil {
		return err
	}
	r.bundle.setState(nil)
	r.release()
	return nil
}

// dropLostRevisions takes off the record what can no longer be loaded, once the files give something to go on with.
func (r *review) dropLostRevisions(state *store.State) error {
	record := &state.Rollout
	if record.Phase == rollout.RollingOut {
		if _, err := r.load(record.Next); errors.Is(err, store.ErrLost) {
			*record = rollout.Committed(record.Stable)
		}
	}
	if record.Stable == "" {
		return nil
	}
	_, err := r.load(record.Stable)
	if !errors.Is(err, store.ErrLost) || r.filesRevision() == "" {
		return nil // assign reports it, once the status has been stored
	}
	if r.awaitsApproval(state) {
		return fmt.Errorf("%w; nothing runs, as revision %s is %s; revert the files, or run: operon approve %s", err, record.Next, record.Phase, state.Bundle)
	}
	r.bundle.log.Warn("the last good revision cannot be loaded, so the files run at once", zap.Error(err))
	*record = rollout.Record{}
	r.bundle.leader.saved = nil
	return nil
}

// awaitsApproval reports whether the files give a revision that is known to do harm, and that nobody has asked for all the same.
func (r *review) awaitsApproval(state *store.State) bool {
	record := state.Rollout
	if r.config.Immediate || r.filesRevision() != record.Next || state.Approved == record.Next {
		return false
	}
	if record.Phase == rollout.Held {
		return !store.Approves(r.bundle.director.approvals.Load(), state.Bundle, record.Next)
	}
	return record.Phase == rollout.RolledBack
}

// describeFiles says in a status what is wrong with the files, if anything is.
func (r *review) describeFiles(status *store.Status) {
	wasMissing := status.Files == store.Missing
	status.Files = ""
	status.Message = ""
	files := r.news.files
	graceEnd := r.news.goneAt.Add(absenceGrace)
	switch {
	case files != nil:
		status.Path = files.Path
		if files.Err != nil {
			status.Files = store.Broken
			status.Message = shorten(files.Err)
		}
	case r.now.Before(graceEnd):
		r.wakeBy(graceEnd)
	default:
		status.Files = store.Missing
		status.Message = "its files are gone, and its rules have stopped; put them back, or run: operon release " + r.bundle.name
		if !wasMissing {
			r.bundle.log.Warn("the bundle is gone and has stopped; its finalizers and webhooks stay until you run: operon release " + r.bundle.name)
		}
	}
}

func shorten(err error) string { return new(plan.Secrets).Redact(err.Error()) }

// offeredRevision returns the revision that the files put forward, or "" if they put none.
func (r *review) offeredRevision(state *store.State) string {
	b := r.bundle
	offered := r.filesRevision()
	if offered == "" || offered == state.Rollout.Newest() || state.Rollout.Stable == "" {
		return offered
	}
	// The last leader has had newer files than these, which the kubelet is about to bring.
	if until := b.overtakenAt.Add(filesLag); r.news.filesAt.Before(b.overtakenAt) && r.now.Before(until) {
		r.wakeBy(until)
		return ""
	}
	if offered == state.Rollout.Stable {
		return offered
	}
	if err := r.checkFit(b.revisions[offered]); err != nil {
		state.Status.Files = store.Broken
		state.Status.Message = shorten(err)
		if last := b.state; last == nil || last.Status.Message != state.Status.Message {
			b.log.Error("the new revision cannot run; the last good one goes on", zap.Error(err))
			r.config.Controller.Tell(r.ctx, b.name, plan.Event{Warning: true, Reason: "BundleFailed", Message: err.Error()})
		}
		return ""
	}
	return offered
}

// checkFit says why a revision cannot run as the cluster is. The bundle is woken when that may have changed.
func (r *review) checkFit(next *rules.Bundle) error {
	prepared, err := revision.Prepare(r.ctx, revision.Options{World: r.config.World, Bundle: next, Reader: r.bundle.reader, Now: r.now})
	watch.Hold(r.bundle.reader, prepared, func() (*revision.Revision, func()) { return prepared, prepared.Release })
	return err
}

// count puts how the objects fare into a status, unless that is about to change or was stored a moment ago.
func (r *review) count(status *store.Status) {
	b := r.bundle
	summary := r.config.Controller.Summary(b.name)
	if summary.Err != nil && status.Message == "" {
		status.Message = shorten(summary.Err)
	}
	notes := r.idleOverlays(summary.Unpicked)
	if reflect.DeepEqual(summary.Failing, status.Failing) && reflect.DeepEqual(summary.Waiting, status.Waiting) && slices.Equal(notes, status.Notes) {
		return
	}
	period := countPeriod
	if b.assignment == nil || r.config.Controller.IsCatchingUp(b.name) {
		period = catchUpPeriod
	}
	if r.now.Sub(b.leader.countedAt) < period {
		r.wakeBy(r.now.Add(reminderDelay))
		return
	}
	b.leader.countedAt = r.now
	status.Failing = summary.Failing
	status.Waiting = summary.Waiting
	status.Notes = notes
}

// save stores a state, after the revisions that it names.
func (r *review) save(next store.State) error {
	b := r.bundle
	if !r.config.Outlet.Lease() {
		return errNoLease
	}
	for _, hash := range []string{next.Rollout.Stable, next.Rollout.Next} {
		loaded := b.revisions[hash]
		if loaded == nil || b.leader.saved[hash] {
			continue
		}
		if err := r.config.Store.SaveRevision(r.ctx, loaded); err != nil {
			return fmt.Errorf("keep revision %s: %w", hash, err)
		}
		if b.leader.saved == nil {
			b.leader.saved = map[string]bool{}
		}
		b.leader.saved[hash] = true
	}
	saved, err := r.config.Store.Save(r.ctx, b.state, next)
	if err != nil {
		return err
	}
	// A person may have paused the bundle, or approved a revision, since it was read.
	if saved.Paused != next.Paused || saved.Approved != next.Approved {
		b.wake()
	}
	b.setState(saved)
	return nil
}

func (r *review) deleteOldRevisions() error {
	b := r.bundle
	keep := [2]string{b.state.Rollout.Stable, b.state.Rollout.Next}
	if keep == b.leader.kept {
		return nil
	}
	b.leader.saved = map[string]bool{keep[0]: b.leader.saved[keep[0]], keep[1]: b.leader.saved[keep[1]]}
	if err := r.config.Store.KeepRevisions(r.ctx, b.name, keep[:]...); err != nil {
		return err
	}
	b.leader.kept = keep
	return nil
}

// announce logs a step of the rollout, and records its Event.
func (r *review) announce(before, after rollout.Record) {
	if before.Next == after.Next && before.Phase == after.Phase && before.Wave == after.Wave {
		return
	}
	b := r.bundle
	e := plan.Event{Reason: string(after.Phase)}
	switch {
	case after.Phase == rollout.Held:
		e.Warning = true
		e.Message = fmt.Sprintf("revision %s is held: %s. To go on, run: operon approve %s", after.Next, after.Verdict, b.name)
	case after.Phase == rollout.RolledBack:
		e.Warning = true
		e.Message = fmt.Sprintf("revision %s has been taken back: %s", after.Next, after.Reason)
	case after.Phase == rollout.RollingOut:
		e.Message = fmt.Sprintf("revision %s is in wave %d of %d", after.Next, after.Wave+1, len(after.Waves))
	case after.Stable == before.Next:
		e.Reason = "RolledOut"
		e.Message = fmt.Sprintf("revision %s runs for every object", after.Stable)
	default:
		e.Reason = "Withdrawn"
		e.Message = fmt.Sprintf("revision %s is no longer wanted; %s runs for every object", before.Next, after.Stable)
	}
	if e.Warning {
		b.log.Warn(e.Message)
	} else {
		b.log.Info(e.Message)
	}
	r.config.Controller.Tell(r.ctx, b.name, e)
}
