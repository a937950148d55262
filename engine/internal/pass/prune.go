package pass

import (
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// crowdGrace is how long the last claim on a crowded child stays, so that a parent which had no room can claim it.
const crowdGrace = time.Minute

// sentence is a claim and its fate.
type sentence struct {
	child child
	fate  decide.Fate
	why   string
}

// prune ends the claims that the steps are known not to want.
func (p *pass) prune() {
	if p.report.Shut != nil {
		return
	}
	isClean := !slices.ContainsFunc(p.rule.Steps, func(s *rules.Step) bool { return !p.eval.Outcome(s).Clean() })
	children, err := p.claimed()
	p.report.Unlisted = err != nil
	if isClean {
		p.fault("prune", err) // otherwise a step has reported it, most likely
	}
	var sentences []sentence
	for _, c := range children {
		facts := p.facts(c, decide.Living)
		facts.Interest = p.interestIn(c, facts, isClean)
		sentences = appendSentence(sentences, c, facts)
	}
	for _, c := range p.formerChildren(p.rule.Footprint.Adopted) {
		c.Claim.Step = "(adopt)"
		facts := decide.Facts{Parent: decide.Living, Collected: true, Interest: p.interestInFormer(c)}
		sentences = appendSentence(sentences, child{Child: c}, facts)
	}
	p.execute(sentences)
	p.noteKnown(children)
	if p.in.Foresee && !isClean {
		p.report.Prospects = p.prospects(children)
	}
	if isClean && err == nil {
		p.fault("prune", p.forgetUnusedClusters(children))
	}
}

func appendSentence(sentences []sentence, c child, facts decide.Facts) []sentence {
	fate, why := facts.Decide()
	if fate == decide.Stay {
		return sentences
	}
	return append(sentences, sentence{c, fate, why})
}

// interestIn says whether anything wants a child. isClean says that every step is done or off.
func (p *pass) interestIn(c child, facts decide.Facts, isClean bool) decide.Interest {
	name := naming{ref: c.Target.Unversioned()}
	if c.Claim.Mark {
		name.mark = c.Claim.Step
	}
	// A step takes an outdated claim on a child over. Beside an outdated mark it makes a new one.
	isReplaced := c.Claim.Mark && facts.Outdated
	switch {
	case p.named[name] && !isReplaced:
		return decide.Wanted
	case c.step != nil && !p.eval.Outcome(c.step).Clean():
		return decide.Unknown
	case c.step == nil && !isClean && !p.in.Rehearsing:
		return decide.Unknown // the step may only have a new name. A rehearsal counts what a later pass would prune
	case facts.Keep, p.in.Elsewhere == nil, c.Object.Deleting():
		return decide.Unwanted
	}
	elsewhere := p.in.Elsewhere(c.Child)
	mayHaveMoved := elsewhere == decide.Unknown && c.step == nil && !p.in.Rehearsing
	if elsewhere == decide.Wanted || mayHaveMoved {
		return decide.Unknown
	}
	return decide.Unwanted
}

// interestInFormer says whether a step names a former operator's child, or might once it runs cleanly.
func (p *pass) interestInFormer(c decide.Child) decide.Interest {
	if p.named[naming{ref: c.Target.Unversioned()}] {
		return decide.Wanted
	}
	for _, s := range p.rule.AllSteps {
		if s.Verb == rules.Apply && !p.eval.Outcome(s).Clean() && s.Covers(c.Target.Group(), c.Target.Kind) {
			return decide.Unknown
		}
	}
	if p.in.Elsewhere != nil && p.in.Elsewhere(c) == decide.Wanted {
		return decide.Unknown
	}
	return decide.Unwanted
}

// noteKnown remembers the children that only look as if they had been restored, as their parent is here.
func (p *pass) noteKnown(children []child) {
	p.memory.known = nil
	for _, c := range children {
		if c.Object.Restored(c.Claim) && c.Claim.UID == p.parent.UID() {
			put(&p.memory.known, c.Object.GetUID(), true)
		}
	}
}

// execute carries fates out. A child waits while a step that comes after its own
// still has one to go. It reports whether nothing is left to do.
func (p *pass) execute(sentences []sentence) (finished bool) {
	awaited := map[*rules.Step]bool{}
	for _, s := range sentences {
		if c := s.child; s.fate == decide.End && c.step != nil && !c.Claim.Mark && !c.Claim.Shared {
			for _, earlier := range c.step.Needs {
				awaited[earlier] = true
			}
		}
	}
	finished = true
	for _, s := range sentences {
		// A rehearsal takes the later children as gone.
		mustWait := s.fate == decide.End && awaited[s.child.step] && !p.in.Rehearsing
		if mustWait || !p.executeOne(s) {
			finished = false
		}
	}
	return finished
}

func (p *pass) executeOne(s sentence) (finished bool) {
	c := s.child
	var intent decide.Intent
	switch s.fate {
	case decide.AwaitParent:
		p.reads.WakeAt(restoredUntil(c.Object))
		return false
	case decide.Renew:
		intent = p.parent.Renew(c.Child, c.step)
	case decide.Abandon:
		intent = c.Abandon()
	default:
		if p.awaitsCrowd(c) {
			return false
		}
		intent = c.End(s.why)
		// The garbage collector may be orphaning it. That shows on the parent, and as a change to the child.
		intent.Confirm = c.Orphaned()
		intent.Exact = intent.Exact || p.isFinalizing()
	}
	result, err := p.submit(intent)
	p.fault("prune", err)
	if s.fate == decide.End {
		p.announce(c.Target.Ref, result)
	}
	if result.Action == decide.Deleted {
		p.report.Pruned = append(p.report.Pruned, c.Target.Ref)
	}
	if c.Claim.Mark && p.in.OnTrial && result.Changed() {
		put(&p.memory.unmarked, c.Target.Ref, true)
	}
	if s.fate == decide.End && c.Claim.Shared && result.Action == decide.Updated {
		p.report.Unshared = append(p.report.Unshared, c.Child)
	}
	return err == nil
}

// awaitsCrowd reports whether a claim is the last on a child that parents without a claim may still share.
func (p *pass) awaitsCrowd(c child) bool {
	if !c.Claim.Shared || c.Object.Annotation(object.CrowdedAnnotation) == "" || !c.IsLastClaim() || p.in.Rehearsing {
		return false
	}
	if p.memory.lastClaimSince.IsZero() {
		p.memory.lastClaimSince = p.reads.Now()
	}
	until := p.memory.lastClaimSince.Add(crowdGrace)
	if !p.reads.Now().Before(until) {
		return false
	}
	p.reads.WakeAt(until)
	return true
}
