package engine

import (
	"time"

	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/store"
)

type (
	// Verdict is what a new revision would do that the last good one would not.
	Verdict = rollout.Verdict
	// Findings are a count, and the first few examples.
	Findings = rollout.Findings
)

// The states of a bundle. Each says how the newest revision of its files stands.
const (
	StateRunning    = store.Running
	StateBroken     = store.Broken
	StateMissing    = store.Missing
	StateHeld       = string(rollout.Held)
	StateRollingOut = string(rollout.RollingOut)
	StateRolledBack = string(rollout.RolledBack)
	StatePaused     = store.Paused
)

// BundleStatus is how a bundle fares, as its installation's leader last said.
type BundleStatus struct {
	Name  string `json:"name"`
	State string `json:"state"`
	// Revision is the last good one, which runs for every object that no wave has reached.
	Revision string `json:"revision"`
	// Message says why the files do not run as they are written.
	Message string `json:"message,omitempty"`

	// Failing and Waiting count objects. Failures and Waits name the first few, and say why.
	Failing  int      `json:"failing"`
	Waiting  int      `json:"waiting"`
	Failures []string `json:"failures,omitempty"`
	Waits    []string `json:"waits,omitempty"`

	// Notes say which overlays do nothing.
	Notes []string `json:"notes,omitempty"`

	// Next is set while a newer revision is held, rolling out or rolled back.
	Next *NextRevision `json:"next,omitempty"`
}

// NextRevision is a revision that does not run for every object.
type NextRevision struct {
	Revision string `json:"revision"`
	// State is Held, RollingOut or RolledBack, also while the bundle is in another.
	State     string  `json:"state"`
	Rehearsal Verdict `json:"rehearsal"`
	// Approved says that it has been approved, and that the leader is still to act on that.
	Approved bool `json:"approved,omitempty"`
	// Wave counts from 1. Awaited is something that it waits for until Deadline.
	Wave     int       `json:"wave,omitempty"`
	Waves    int       `json:"waves,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	Awaited  string    `json:"awaited,omitempty"`
	// Reason says why it was taken back, or held after its waves had begun.
	Reason string `json:"reason,omitempty"`
}

func statusOf(state store.State) BundleStatus {
	record := state.Rollout
	status := BundleStatus{
		Name: state.Bundle, State: state.Summary(), Revision: record.Stable, Message: state.Status.Message,
		Failing: state.Status.Failing.Count, Failures: state.Status.Failing.Examples,
		Waiting: state.Status.Waiting.Count, Waits: state.Status.Waiting.Examples, Notes: state.Status.Notes,
	}
	if record.Next == "" {
		return status
	}
	status.Next = &NextRevision{
		Revision: record.Next, State: string(record.Phase), Rehearsal: record.Verdict, Approved: state.Approved == record.Next,
		Waves: len(record.Waves), Deadline: record.Deadline, Awaited: state.Status.Awaited, Reason: record.Reason,
	}
	if record.Phase == rollout.RollingOut {
		status.Next.Wave = record.Wave + 1
	}
	return status
}
