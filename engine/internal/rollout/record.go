// Package rollout says which revision of a bundle each parent is under, and
// what has to happen next. It is a state machine, with no I/O and no clock.
package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/operon-dev/operon/rules"
)

// Phase is how far the next revision has come.
type Phase string

// The phases.
const (
	// Held waits for an approval.
	Held Phase = "Held"
	// RollingOut runs for the parents of the waves so far.
	RollingOut Phase = "RollingOut"
	// RolledBack has made parents unhealthy, and runs for none.
	RolledBack Phase = "RolledBack"
)

// Record is where a bundle's rollout stands. It is a stored format. Its methods return a new one.
type Record struct {
	// Stable is the last good revision, and Next a newer one, if there is any.
	Stable string `json:"stable,omitempty"`
	Next   string `json:"next,omitempty"`
	Phase  Phase  `json:"phase,omitempty"`
	// Verdict is what the rehearsal of Next has shown.
	Verdict Verdict `json:"verdict,omitzero"`
	// Approved says that a person has let its waves begin.
	Approved bool `json:"approved,omitempty"`

	// Waves[Wave] is the one under way. It is taken back at Deadline, which is zero while the clock is stopped.
	Waves    []Wave    `json:"waves,omitempty"`
	Wave     int       `json:"wave,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	Excuses  Excuses   `json:"excuses,omitempty"`
	// Reason says why Next was taken back, or held after its waves had begun.
	Reason string `json:"reason,omitempty"`
}

// Newest returns the revision that the record has last been told of.
func (r Record) Newest() string {
	if r.Next != "" {
		return r.Next
	}
	return r.Stable
}

// Moved reports whether a parent, given by its key, is under the next revision.
func (r Record) Moved(parent string) bool {
	return r.Phase == RollingOut && reaches(r.Waves[:r.Wave+1], parent)
}

// InWave reports whether the wave under way is the one that has moved a parent.
func (r Record) InWave(parent string) bool {
	return r.Moved(parent) && !reaches(r.Waves[:r.Wave], parent)
}

func reaches(waves []Wave, parent string) bool {
	rank := rankOf(parent)
	return slices.ContainsFunc(waves, func(w Wave) bool { return w.has(rank) })
}

// Facts are what the next move depends on, besides the record.
type Facts struct {
	// Files is the revision that the files give, or "" if they are broken or gone.
	Files string
	// Immediate runs every revision at once. Halted says that the rules do not run, so that no rollout can go on.
	Immediate, Halted bool
	// Approved says that a person has approved the newest revision. Retry says that one has asked for it since it was taken back.
	Approved, Retry bool
	// Recheck says that a hold has lasted long enough for its cause to have gone.
	Recheck bool
}

// Move is what has to happen next.
type Move string

// The moves.
const (
	// Rest waits for news.
	Rest Move = "rest"
	// Commit makes the revision of the files the last good one.
	Commit Move = "commit"
	// Rehearse finds out what the newest revision would do. AfterRehearsal takes the verdict.
	Rehearse Move = "rehearse"
	// CheckWave looks whether the wave is healthy, or past its deadline.
	CheckWave Move = "check wave"
)

// NextMove says what has to happen next.
func (r Record) NextMove(f Facts) Move {
	isNew := f.Files != "" && f.Files != r.Newest()
	switch {
	case isNew && (r.Stable == "" || f.Files == r.Stable):
		return Commit // there is nothing to protect, or the files have been reverted
	case f.Immediate && f.Files != "" && f.Files != r.Stable:
		return Commit
	case f.Halted:
		return Rest
	case isNew:
		return Rehearse
	case r.Phase == RollingOut:
		return CheckWave
	case f.Files == "":
		return Rest // what is held stays so until the files say again that it is wanted
	case r.Phase == Held && (f.Approved || (f.Recheck && r.IsRechecked())), r.Phase == RolledBack && f.Retry:
		return Rehearse
	}
	return Rest
}

// IsRechecked reports whether the revision is held, and goes on by itself once the cause has gone. One that
// has been out already does not: taking it back may be what hides the cause, and each try restarts pods.
func (r Record) IsRechecked() bool { return r.Phase == Held && r.Reason == "" }

// Committed returns the record of a bundle that runs one revision for every parent.
func Committed(revision string) Record { return Record{Stable: revision} }

// AfterRehearsal returns the record once a revision has been rehearsed. If it is RollingOut, Begin has to follow.
func (r Record) AfterRehearsal(next *rules.Bundle, v Verdict, affected []Affected, approved bool) Record {
	switch {
	case v.Harmless():
		return Committed(next.Revision)
	case v.NeedsApproval() && !approved:
		return Record{Stable: r.Stable, Next: next.Revision, Phase: Held, Verdict: v}
	}
	return Record{Stable: r.Stable, Next: next.Revision, Phase: RollingOut, Verdict: v, Approved: approved, Waves: planWaves(affected, next.Rollout.Waves)}
}

// AfterHealthyWave returns the record once the wave under way is done. If it is RollingOut still, Begin has to follow.
func (r Record) AfterHealthyWave() Record {
	if r.Wave == len(r.Waves)-1 {
		return Committed(r.Next)
	}
	r.Wave++
	return r
}

// AfterLateFinding returns the record once the rehearsal of a wave has shown what needs an approval, and the first did not.
func (r Record) AfterLateFinding(v Verdict) Record {
	return Record{Stable: r.Stable, Next: r.Next, Phase: Held, Verdict: v, Reason: fmt.Sprintf("the parents of wave %d have changed since its waves began", r.Wave+1)}
}

// Begin returns the record with what its new wave is judged by.
func (r Record) Begin(deadline time.Time, excuses Excuses) Record {
	r.Deadline = deadline
	r.Excuses = excuses
	return r
}

// AfterDeadline returns the record once a wave has not got healthy in time. Every parent is then under the last good revision.
func (r Record) AfterDeadline(reason string) Record {
	return Record{Stable: r.Stable, Next: r.Next, Phase: RolledBack, Verdict: r.Verdict, Reason: reason}
}
