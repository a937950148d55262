package world

import (
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// Recall returns a memo's kept result, or has it worked out. Either way, what the memo has read counts as read.
func (r *Reads) Recall(call rules.MemoCall, work plan.MemoWork) (result rules.MemoResult, err error) {
	if r.Serial != nil {
		return work(r) // it sees more than the caches have
	}
	if r.Trace != nil {
		r.Trace("memo " + call.Name())
	}
	table := r.binding.memos
	key := memoKey{call: call, currentOnly: r.currentOnly}
	m, result := table.find(key)
	isKept := m != nil
	if !isKept {
		m = table.begin(key)
	}
	defer table.release(m)
	if !isKept {
		result, err = r.workOut(m, work)
	}

	if r.within != nil {
		table.link(r.within, m)
		return result, err
	}
	table.follow(r.reader, m, !r.unrecorded)
	if r.Seen != nil {
		m.walk(map[*memo]bool{}, r.Seen)
	}
	return result, err
}

func (r *Reads) workOut(m *memo, work plan.MemoWork) (rules.MemoResult, error) {
	inner := *r
	inner.within = m
	inner.reader = m.reader
	inner.unrecorded = false
	inner.Trace = nil
	inner.Predicted = nil // other passes get the result too
	inner.Seen = func(found []*object.Object) { m.found = append(m.found, found...) }
	result, err := work(&inner)
	if !inner.wakeAt.IsZero() {
		r.WakeAt(inner.wakeAt)
	}
	if err == nil && !m.fleeting {
		r.binding.memos.keep(m, result)
	} else {
		r.noteFleeting()
	}
	return result, err
}

// noteFleeting says that the memo under way, if any, has read something that must be read anew each time.
func (r *Reads) noteFleeting() {
	if r.within != nil {
		r.within.fleeting = true
	}
}
