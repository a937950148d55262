package pass

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Memory is what the passes of one object hand on. The zero value is a first pass.
type Memory struct {
	// of is the object that it is about, and predecessor an earlier one of that name that this process knew.
	of, predecessor types.UID
	// known are the children without an owner reference that a pass has seen under a living parent. They are no copies from a backup.
	known map[types.UID]bool
	// released says that the rule's finalizer is known to be off.
	released bool
	// lastClaimSince is when the object's claim was first found to be the last on a crowded child.
	lastClaimSince time.Time

	// unmarked are the objects that have lost a mark in the rollout under way. No claim leads to them any longer.
	unmarked map[object.Ref]bool

	writes decide.Histories
	// The maps are by step.
	outcomes map[string]settledStep
	refused  map[string]map[object.Ref]error
	served   map[string]map[string]bool
	answers  map[string]map[requestID]answer

	// last is what the rule's remember gave.
	last any
	// lastSecrets are those of its texts that came from a secret.
	lastSecrets []string

	told         []toldEvent
	waitingSince time.Time
}

// meet makes the memory that of an object. Of a namesake, it keeps only that it was there, and with which children.
func (m *Memory) meet(uid types.UID) {
	if m.of != uid {
		*m = Memory{of: uid, predecessor: m.of, known: m.known}
	}
}

// put sets a key of a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
