package controller

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// A pass that writes is woken by its own writes, and the pass that follows should
// find nothing to do. Where it writes again and again, the object is slowed down.
// Under minInterval the next pass brings what has gathered, so every pass may rightly write.

const (
	// freePasses may follow each other at once. The gaps then double from a second up to longestGap.
	freePasses = 50
	longestGap = time.Minute
	// freeFailures is the same for passes that fail and write only the status. Then they keep to the backoff.
	freeFailures = 3
	// promptness is how soon a pass has to follow another to have been woken by it.
	promptness = time.Second
)

// ReasonNotSettling is the reason of the Event about an object that has been slowed down.
const ReasonNotSettling = "NotSettling"

// streak is a run of passes that have each written, while nobody else has changed what they read.
type streak struct {
	passes int
	bundle *rules.Bundle
	// self is the parent as the last pass left it.
	self *object.Object
	// own are the objects that the passes have written, each with the version of its last write.
	own versionSet
	// foreign sums up the other objects that the last pass read. It is nil after the first.
	foreign *uint64
	// next is when the next pass may begin, and toldAt when the Event was last recorded.
	next, toldAt time.Time
}

// versionSet is the objects that a pass has read, each with its version.
type versionSet map[types.UID]uint64

// listen has a pass's reads collected, if there is a streak for it to continue.
func (s *streak) listen(reads *world.Reads) versionSet {
	if s == nil {
		return nil
	}
	seen := versionSet{}
	reads.Seen = func(objects []*object.Object) {
		for _, o := range objects {
			seen[o.GetUID()] = o.Version
		}
	}
	return seen
}

var sumSeed = maphash.MakeSeed()

func (s *streak) sumForeign(seen versionSet) (sum uint64) {
	for uid, version := range seen {
		if _, isOwn := s.own[uid]; !isOwn {
			sum += maphash.String(sumSeed, string(uid)) * (2*version + 1)
		}
	}
	return sum
}

// isBraked reports whether the object's pass has to wait. A new wish of its owner, or a new revision, does not.
func (v *visit) isBraked(in pass.Input) bool {
	s := v.state.streak
	if s == nil || !v.now.Before(s.next) || s.bundle != v.rule.Revision.Bundle || !object.SameWish(s.self, in.Self) {
		return false
	}
	v.skipped = true
	v.wakeAt = s.next
	return true
}

// brake follows the streak that a pass continues, begins or ends.
func (v *visit) brake(in pass.Input, report *pass.Report, seen versionSet) {
	if len(report.Writes) == 0 {
		v.state.streak = nil
		return
	}
	s := v.state.streak
	if s == nil || !s.continues(v, in, report, seen) {
		s = &streak{bundle: v.rule.Revision.Bundle, own: versionSet{}}
		s.add(report)
		v.state.streak = s
	}
	s.passes++
	s.self = report.Self
	if seen != nil {
		s.foreign = new(s.sumForeign(seen))
	}
	s.next = v.runner.bundle.config.Clock.Now()

	onlyStatus := len(report.Writes) == 1 && report.Writes[0].Step == decide.StatusStep
	switch {
	case report.Failed() && onlyStatus && s.passes >= freeFailures:
		s.next = v.state.retry.next(v.now, true)
	case s.passes >= freePasses:
		s.next = s.next.Add(min(time.Second<<min(s.passes-freePasses, 6), longestGap))
		v.tellNotSettling(in, report)
	}
}

func (s *streak) add(report *pass.Report) {
	for _, w := range report.Writes {
		s.own[w.After.GetUID()] = w.After.Version
	}
}

// isOvertaken reports whether someone has changed an object since the streak last wrote it.
func (s *streak) isOvertaken(seen versionSet) bool {
	for uid, written := range s.own {
		if seen[uid] > written {
			return true
		}
	}
	return false
}

// continues reports whether nothing but the streak's own writes can have woken a pass.
func (s *streak) continues(v *visit, in pass.Input, report *pass.Report, seen versionSet) bool {
	isPrompt := v.now.Sub(s.next) < promptness+v.rule.Spec.MinInterval
	isSameSelf := in.Self == nil || (s.self != nil && in.Self.Version == s.self.Version)
	if !isPrompt || !isSameSelf || s.bundle != v.rule.Revision.Bundle {
		return false
	}
	s.add(report)
	// Under minInterval no idle pass ends a streak, so any other cause for a write has to.
	if v.rule.Spec.MinInterval > 0 && (s.isOvertaken(seen) || report.Called) {
		return false
	}
	return s.foreign == nil || *s.foreign == s.sumForeign(seen)
}

func (v *visit) tellNotSettling(in pass.Input, report *pass.Report) {
	// The status is written last, so it is named only if nothing else was.
	w := report.Writes[0]
	step := fmt.Sprintf("step %q", w.Step)
	if w.Step == decide.StatusStep {
		step = "its status"
	}
	message := fmt.Sprintf("rule %q does not settle: in each pass %s %s, and that causes the next; slowing down", report.Rule, step, describeWrite(w))

	unsettled := outcome{}
	if last := v.state.outcome.Load(); last != nil {
		unsettled = *last
	}
	unsettled.unsettled = message
	v.runner.setOutcome(v.state, &unsettled)
	if s := v.state.streak; v.now.Sub(s.toldAt) >= pass.RetellPeriod {
		s.toldAt = v.now
		v.tell(in, plan.Event{Warning: true, Reason: ReasonNotSettling, Message: message})
	}
}

// describeWrite names what a write has changed, without the values, which may be secret.
func describeWrite(w pass.Write) string {
	switch w.Action {
	case decide.Created:
		return "creates an object, such as " + w.Ref.String()
	case decide.Deleted:
		return "deletes an object, such as " + w.Ref.String()
	}
	paths := slices.DeleteFunc(leafPaths(object.Diff(w.Before.Object, w.After.Object), ""), func(path string) bool {
		return path == "metadata.resourceVersion" || path == "metadata.generation" || strings.Contains(path, object.ClaimPrefix)
	})
	if len(paths) == 0 {
		return fmt.Sprintf("takes %s from another rule that names it too", w.Ref)
	}
	const most = 5
	return fmt.Sprintf("changes %s of %s", strings.Join(paths[:min(len(paths), most)], ", "), w.Ref)
}

func leafPaths(patch map[string]any, prefix string) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		if inner := object.Map(patch, key); len(inner) > 0 {
			paths = append(paths, leafPaths(inner, prefix+key+".")...)
		} else {
			paths = append(paths, prefix+key)
		}
	}
	return paths
}

// NotSettling says which objects have been slowed down, and why, or is nil.
func (c *Controller) NotSettling() error {
	var messages []string
	for _, b := range c.all() {
		b.eachOutcome(func(t task, o *outcome) {
			if o.unsettled != "" {
				messages = append(messages, t.describe(o.unsettled))
			}
		})
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(slices.Min(messages))
}
