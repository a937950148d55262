package controller

import (
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// interval is the time after a pass in which a rule with minInterval lets changes gather.
type interval struct {
	ends   time.Time
	bundle *rules.Bundle
	// self is the parent as the pass left it.
	self *object.Object
}

// isInInterval reports whether the object's pass has to wait. A new wish of its owner, or a new revision, does not.
func (v *visit) isInInterval(self *object.Object) bool {
	i := v.state.interval
	if i == nil || !v.now.Before(i.ends) || i.bundle != v.rule.Revision.Bundle || !object.SameWish(i.self, self) {
		return false
	}
	v.skipped = true
	v.wakeAt = i.ends
	return true
}

func (v *visit) beginInterval(self *object.Object) {
	v.state.interval = nil
	if length := v.rule.Spec.MinInterval; length > 0 && (self == nil || !self.Deleting()) {
		v.state.interval = &interval{ends: v.now.Add(length), bundle: v.rule.Revision.Bundle, self: self}
	}
}
