package controller

import (
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// interval is the time before a pass in which a rule with minInterval lets changes gather.
type interval struct {
	// ends is zero until the first change after the last pass.
	ends   time.Time
	bundle *rules.Bundle
	// self is the parent as that pass left it.
	self *object.Object
}

// gathers reports whether the object's pass has to wait, and begins that wait at the first change.
// A new wish of its owner, or a new revision, does not wait.
func (v *visit) gathers(self *object.Object) bool {
	i := v.state.interval
	if i == nil || i.bundle != v.rule.Revision.Bundle || !object.SameWish(i.self, self) {
		return false
	}
	if i.ends.IsZero() {
		i.ends = v.now.Add(v.rule.Spec.MinInterval)
	}
	if !v.now.Before(i.ends) {
		return false
	}
	v.skipped = true
	v.wakeAt = i.ends
	return true
}

// prepareInterval has the next change after this pass begin an interval.
func (v *visit) prepareInterval(self *object.Object) {
	v.state.interval = nil
	if v.rule.Spec.MinInterval > 0 && (self == nil || !self.Deleting()) {
		v.state.interval = &interval{bundle: v.rule.Revision.Bundle, self: self}
	}
}
