package decide

import (
	"cmp"
	"maps"
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Histories is what one parent's passes remember of their writes. It saves
// work and calms fights; nothing is wrong when it is lost. The zero value is empty.
type Histories struct {
	byWrite map[writeKey]*History
	pass    uint32
}

type writeKey struct{ step, target string }

// History is about one step's writes to one object, for as long as it wants the same.
type History struct {
	hash string
	// settled is a resourceVersion at which the write would change nothing.
	settled string
	repeats int
	last    time.Time
	pass    uint32 // the last that asked for it
}

// A write that keeps being undone is first made freeRepeats times, and then ever more slowly.
// Once it has not been needed for calmPeriod, the count starts anew.
const (
	freeRepeats = 5
	longestGap  = time.Minute
	calmPeriod  = 10 * time.Second
)

// of returns the history of a write, and whether something else was wanted the last time.
func (h *Histories) of(step string, target object.Ref, hash string) (history *History, changed bool) {
	key := writeKey{step, target.String()}
	history = h.byWrite[key]
	if history == nil {
		if h.byWrite == nil {
			h.byWrite = map[writeKey]*History{}
		}
		history = &History{hash: hash}
		h.byWrite[key] = history
	}
	changed = history.hash != hash
	if changed {
		*history = History{hash: hash}
	}
	history.pass = h.pass
	return history, changed
}

// EndPass forgets the objects that the pass did not ask about, once they cannot be in a fight.
func (h *Histories) EndPass(now time.Time) {
	maps.DeleteFunc(h.byWrite, func(_ writeKey, history *History) bool {
		return history.pass != h.pass && now.Sub(history.last) > longestGap+calmPeriod
	})
	h.pass++
}

// Next returns when the same write may be made again.
func (h *History) Next() time.Time {
	if h.repeats < freeRepeats {
		return h.last
	}
	return h.last.Add(min(time.Second<<min(h.repeats-freeRepeats, 6), longestGap))
}

// Wrote records that the write was made, and the server's reply.
func (h *History) Wrote(now time.Time, reply *object.Object) {
	if now.After(h.Next().Add(calmPeriod)) {
		h.repeats = 0
	}
	h.repeats++
	h.last = now
	h.settled = reply.GetResourceVersion()
}

func (h *History) isSettled(live *object.Object) bool { return h.settled == live.GetResourceVersion() }

// OtherWriter names whoever last changed an object, which may be nil.
func OtherWriter(live *object.Object) string {
	const unknown = "another writer" // removing a field, or the object, leaves no name
	if live == nil {
		return unknown
	}
	return cmp.Or(live.LastWriter, unknown)
}
