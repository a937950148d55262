package pass

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

// holdFinalizer gives a living object the rule's finalizer, in place of any earlier one. It reports whether the steps may run.
func (p *pass) holdFinalizer() bool {
	if p.in.Self == nil {
		return true
	}
	p.memory.released = false
	if p.holdsOldFinalizer() {
		return true
	}
	_, err := p.submit(decide.Finalizers(p.parent.Installation, p.in.Target, p.in.Self, p.rule.Finalizer, p.in.Rule.Finalizers))
	p.fault("finalizer", err)
	return err == nil
}

// holdsOldFinalizer reports whether the object has a finalizer that the rule no longer needs, and that has to stay a little longer.
func (p *pass) holdsOldFinalizer() bool {
	if p.rule.Finalizer != "" || !p.reads.Now().Before(p.in.HoldFinalizersUntil) || len(p.heldFinalizers()) == 0 {
		return false
	}
	p.reads.WakeAt(p.in.HoldFinalizersUntil)
	return true
}

// heldFinalizers returns those of the object's finalizers that the rule answers for.
func (p *pass) heldFinalizers() []string {
	return slices.DeleteFunc(p.parent.Object.GetFinalizers(), func(f string) bool { return !slices.Contains(p.in.Rule.Finalizers, f) })
}

// finalize handles an object that is being deleted.
func (p *pass) finalize() {
	// The write that ends an object gets no new resourceVersion, so a cache may show the finalizer a little longer.
	isReleased := p.memory.released || len(p.heldFinalizers()) == 0
	if p.rule.Finalizer != "" && isReleased {
		p.memory.released = true
		return
	}
	isRecorded := p.recordOrphaning()
	if !isRecorded || p.holdsOldFinalizer() {
		return
	}
	steps, verdict := p.runStage(p.rule.Finalize)
	p.report.Steps = steps
	p.writeStatus()
	if !verdict.Clean() {
		return
	}

	children, err := p.claimed()
	p.fault("clean up", err)
	finished := p.execute(p.sentences(children, decide.Finalized))
	if finished && err == nil {
		p.releaseFinalizers(p.in.Rule.Finalizers)
	}
}

// recordOrphaning notes on a parent that it orphans its children. The garbage collector's own sign of that is gone
// in a moment, and our finalizer may outlast this process. It reports whether the pass may go on.
func (p *pass) recordOrphaning() bool {
	uid := p.parent.UID()
	if len(p.heldFinalizers()) == 0 || !p.isOrphaning(uid) {
		return true
	}
	_, err := p.submit(decide.Annotate(p.in.Target, p.parent.Object, object.OrphaningAnnotation, string(uid)))
	p.fault("clean up", err)
	return err == nil
}

// sentences returns the fates of children whose parent's steps do not run.
func (p *pass) sentences(children []child, state decide.ParentState) (sentences []sentence) {
	for _, c := range children {
		sentences = appendSentence(sentences, c, p.facts(c, state))
	}
	return sentences
}

func (p *pass) releaseFinalizers(finalizers []string) {
	_, err := p.submit(decide.Finalizers(p.parent.Installation, p.in.Target, p.parent.Object, "", finalizers))
	p.fault("finalizer", err)
	if err == nil {
		p.memory.released = true
	}
}

// Depart takes a rule's marks off for an object that it no longer runs for. The children and the finalizer stay.
func Depart(in Input) *Report {
	p := begin(in)
	defer p.eval.Close()
	if in.Self != nil && in.Self.Paused() && !in.Rehearsing {
		p.report.Paused = true
		return p.end()
	}
	children, err := p.claimed()
	p.fault("clean up", err)
	// Fields that another rule is about to mark must not come off in between.
	marks := slices.DeleteFunc(children, func(c child) bool { return !c.Claim.Mark || in.Elsewhere(c.Child) == decide.Wanted })
	p.execute(p.sentences(marks, decide.Unwatched))
	if in.InRollout {
		p.assess()
	}
	return p.end()
}

// Gone cleans up after an object that the rule's caches no longer have. That
// needs neither the object nor the rule's text, only the claims.
func Gone(in Input) *Report {
	p := begin(in)
	defer p.eval.Close()
	children, err := p.claimed()
	p.fault("clean up", err)
	ifGone := p.sentences(children, decide.Gone)
	mayHoldFinalizer := len(in.Rule.Finalizers) > 0 && !p.memory.released
	if len(ifGone) == 0 && !mayHoldFinalizer {
		return p.end()
	}

	// Absence from a cache proves nothing: the cache may lag, or the object may have left its selection.
	self, err := p.reads.Fetch(in.Target)
	if err != nil {
		p.fault("clean up", err)
		return p.end()
	}
	if self == nil {
		p.execute(ifGone)
		return p.end()
	}
	isSelected, err := p.reads.Selects(in.Rule.Caches, self)
	p.fault("clean up", err)
	if err == nil && !isSelected {
		p.leave(self, children)
	}
	return p.end()
}

// leave lets go of an object that the rule does not select: it keeps its children, and loses the marks and the finalizer.
func (p *pass) leave(self *object.Object, children []child) {
	wasWatched := p.memory.of == self.GetUID()
	p.parent.Object = self
	clear(p.orphaning)
	if self.Paused() {
		p.report.Retry = true
		return
	}
	// No watch will tell when it goes, and then these have to.
	mustLookAgain := slices.ContainsFunc(p.sentences(children, decide.Gone), func(s sentence) bool { return !s.child.Claim.Mark })

	// Only the object knows its other clusters. Its reads are about to be forgotten, so nothing but a retry would come back to one.
	remote, err := p.claimedElsewhere(p.in.Rule.RemoteKinds)
	p.fault("clean up", err)
	p.report.Retry = p.report.Retry || mustLookAgain || err != nil
	finished := p.execute(p.sentences(append(children, remote...), decide.Unwatched))
	if !finished || err != nil {
		return
	}
	finalizing := self.Deleting() && len(p.rule.Finalize) > 0 && !wasWatched
	p.releaseFinalizers(slices.DeleteFunc(p.heldFinalizers(), func(finalizer string) bool {
		// Another installation of the bundle may select the object. Where that is not known, it can put the finalizer back, but not on a dying object.
		holder := self.FinalizerHolder(finalizer)
		return holder != p.parent.Installation && (holder != "" || finalizing)
	}))
}
