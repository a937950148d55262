package controller

import (
	"fmt"
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// The server may store a write of the last leader after this one has caught up, and nothing tells which object it is for.
// But a patch holds for one resourceVersion only. So the line's first write waits until each object that a serial
// rule could have patched has moved on. That is the fence. It is not raised sooner, so that a start at rest writes nothing.

type fenceState int

const (
	fenceNeedless fenceState = iota
	// fenceOwed says that the line has caught up while a write of the last leader could be under way.
	fenceOwed
	// fenceCalledFor says that a pass has wanted to write since.
	fenceCalledFor
)

var errUnfenced = fmt.Errorf("%w: a write of the last leader may be under way", decide.ErrShut)

// fencedGate is the gate of a pass in line. It lets no write past the fence.
type fencedGate struct {
	pass.Gate
	line *line
}

func (g fencedGate) Submit(intent decide.Intent) (decide.Result, error) {
	if isDecision(intent) && g.line.fence != fenceNeedless {
		g.line.fence = fenceCalledFor
		return intent.Untouched(), errUnfenced
	}
	return g.Gate.Submit(intent)
}

// lead notes that this replica runs the rules, unless it did already.
func (l *line) lead(now time.Time) {
	if !l.bundle.config.First {
		l.inheritedUntil.CompareAndSwap(nil, new(now.Add(serverPatience)))
	}
}

// mayInherit reports whether a write of the last leader can still come to be stored.
func (l *line) mayInherit(now time.Time) bool {
	until := l.inheritedUntil.Load()
	return until != nil && now.Before(*until)
}

// planFence returns a doubt for each object that the last leader may be patching.
func (l *line) planFence(v *visit, reads *world.Reads) (doubts []doubt, err error) {
	if !l.mayInherit(v.now) {
		return nil, nil
	}
	for _, rule := range v.rule.Revision.Rules {
		if !patchesItsKindInLine(rule) {
			continue
		}
		for _, c := range rule.Pass.Caches {
			listed, err := reads.ListAnew(c)
			if err != nil {
				return nil, err
			}
			for _, o := range listed {
				// No write is sent to an object that is paused.
				if target, isWatched := rule.Target(object.RefOf(o.Object, object.Cluster{})); isWatched && !o.Paused() {
					touch := decide.Intent{Verb: decide.Patch, Target: target, Live: o, Body: map[string]any{}}
					object.Set(touch.Body, o.GetResourceVersion(), "metadata", "annotations", object.FenceAnnotation)
					doubts = append(doubts, doubt{intent: touch, runner: v.runner, lateUntil: *l.inheritedUntil.Load()})
				}
			}
		}
	}
	return doubts, nil
}

func patchesItsKindInLine(rule *revision.Rule) bool {
	return rule.Spec.Serial && slices.ContainsFunc(rule.Spec.AllSteps, func(s *rules.Step) bool {
		return s.Verb == rules.Patch && slices.Contains(s.Kinds, rule.Spec.Watch.Kind)
	})
}
