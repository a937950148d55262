package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/rules"
)

// samplesEach is how many writes of one step and kind the server is asked about.
const samplesEach = 3

// judge sums up where two revisions differ.
type judge struct {
	mayDelete []string
	verdict   rollout.Verdict
	samples   []sample
	sampled   map[string]int // by step and kind
	// departures are from shared children.
	departures departures
}

// sample is a write that only the new revision would make.
type sample struct {
	parent string
	intent decide.Intent
	redact func(string) string
}

// effects are a performance's intents about one object.
type effects struct {
	deletes, writes bool
	template        *decide.Template
	// changes are its patches and marks.
	changes []decide.Intent
}

func effectsOf(p *performance) map[object.Ref]*effects {
	all := map[object.Ref]*effects{}
	for _, intent := range p.intents {
		ref := intent.Target.Unversioned()
		if all[ref] == nil {
			all[ref] = &effects{}
		}
		e := all[ref]
		e.deletes = e.deletes || deletes(intent)
		e.writes = e.writes || intent.Verb != decide.Leave
		if intent.Template != nil {
			e.template = intent.Template
		} else if intent.Body != nil {
			e.changes = append(e.changes, intent)
		}
	}
	return all
}

// name returns a parent's key as people write it.
func name(parent string) string {
	if parent == "" {
		return "a rule without watch"
	}
	return object.ParseParentKey(parent).String()
}

// hearing is the judging of one parent.
type hearing struct {
	*judge
	parent string
	// A paused parent's deletions need an approval like any others. But it would show nothing in a wave.
	isPaused bool
	// found has the objects of the findings so far, as they are now.
	found map[object.Ref]*object.Object
}

// compare adds what is new for a parent, and for those nested in it, to the verdict, and reports whether
// there is anything. isAiling says that a wave could not tell whether that does the parent harm.
func (j *judge) compare(parent string, own contrast, nested []contrast) (isAffected, isAiling bool) {
	before := j.verdict.Count()
	old, next := own.old, own.next
	self := cmp.Or(next.self, old.self)
	h := hearing{judge: j, parent: parent, isPaused: self != nil && self.Paused(), found: map[object.Ref]*object.Object{}}
	all := append([]contrast{own}, nested...)
	if i := slices.IndexFunc(all, contrast.newlyFails); i >= 0 && !h.isPaused {
		j.verdict.Failures.Add(func() string { return name(parent) + ": " + all[i].next.failures[0].Message })
	}
	h.compareTeardown(own)
	for _, c := range all {
		h.compareIntents(c)
	}
	if !h.isPaused {
		h.countUnseen(next)
		j.sampleWrites(parent, own)
	}
	isAiling = old.self == nil || len(old.failures) > 0 || isUnready(old.self) || slices.ContainsFunc(slices.Collect(maps.Values(h.found)), showsNothing)
	return !h.isPaused && j.verdict.Count() > before, isAiling
}

func (c contrast) newlyFails() bool { return len(c.next.failures) > 0 && len(c.old.failures) == 0 }

// compareTeardown counts the clean-up that the next revision would skip, and what it would delete unseen.
func (h hearing) compareTeardown(c contrast) {
	old, next := c.old, c.next
	switch {
	case old.holds && !next.holds:
		h.verdict.Deletions.Add(func() string { return name(h.parent) + ", before its finalize is done" })
	case next.finalizeSteps < old.finalizeSteps:
		h.verdict.Unfinalized.Add(func() string {
			return fmt.Sprintf("%s (%d of %d)", name(h.parent), old.finalizeSteps-next.finalizeSteps, old.finalizeSteps)
		})
	}
	if step := droppedRemoteStep(old, next); step != "" {
		h.verdict.Deletions.Add(func() string {
			return fmt.Sprintf("whatever is in a cluster that cannot be read (step %q of %s)", step, name(h.parent))
		})
	}
}

// compareIntents counts the intents of the next performance that are findings.
func (h hearing) compareIntents(c contrast) {
	addLaterPrunes(c.old, c.next)
	was := effectsOf(c.old)
	for _, intent := range slices.Concat(c.next.intents, h.departures.add(c.old, c.next)) {
		formerly := cmp.Or(was[intent.Target.Unversioned()], &effects{})
		if how := losesContent(intent, formerly); how != "" && !h.isAllowed(intent.Target.Ref) {
			h.count(&h.verdict.Deletions, intent, how)
		} else if findings := h.classify(intent, formerly); findings != nil && (deletes(intent) || (!h.isPaused && !isPausedChild(intent))) {
			h.count(findings, intent, "")
		}
	}
	h.countLaterLosses(c)
}

func isPausedChild(intent decide.Intent) bool {
	return intent.Template != nil && intent.Live != nil && intent.Live.Protected()
}

// countLaterLosses counts the children that would lose their content once their steps run cleanly.
func (h hearing) countLaterLosses(c contrast) {
	formerly := map[object.Ref]pass.Prospect{}
	for _, p := range c.old.prospects {
		formerly[p.Child.Target.Unversioned()] = p
	}
	for _, intent := range c.old.intents {
		if t := intent.Template; t != nil {
			formerly[t.Target.Unversioned()] = pass.Prospect{Step: t.Step, Hash: t.HashWithoutParent()}
		}
	}
	for _, p := range c.next.prospects {
		child := p.Child
		was, isKnown := formerly[child.Target.Unversioned()]
		if !isKnown || h.isAllowed(child.Target.Ref) {
			continue
		}
		how := losesProtection(was.Step, p.Step, child.Object, p.Step.Update != rules.UpdateNever)
		if p.Step.Update == rules.UpdateRecreate && p.Hash != "" && p.Hash != was.Hash {
			how = ", to be made anew"
		}
		if how != "" {
			h.count(&h.verdict.Deletions, decide.Intent{Target: child.Target, Step: p.Step.Name, Live: child.Object}, how)
		}
	}
}

// countUnseen takes the pods of a template that could not be rendered to restart.
func (h hearing) countUnseen(next *performance) {
	for _, intent := range next.unseen {
		if hasPods(intent.Live.Data()) {
			h.count(&h.verdict.Restarts, intent, ", perhaps: that rests on the reply to a call")
		}
	}
}

// count adds an intent's object to some findings, unless it is among any already.
func (h hearing) count(findings *rollout.Findings, intent decide.Intent, remark string) {
	ref := intent.Target.Unversioned()
	if _, isCounted := h.found[ref]; isCounted || ref.Name == "" {
		return
	}
	h.found[ref] = intent.Live
	findings.Add(func() string {
		return fmt.Sprintf("%s (step %q of %s)%s", intent.Target.Ref, intent.Step, name(h.parent), remark)
	})
}

// losesContent says how a child that is not deleted now would lose what the old revision protects, or is "".
func losesContent(intent decide.Intent, formerly *effects) string {
	if intent.Template == nil || intent.Live == nil || formerly.template == nil {
		return ""
	}
	return losesProtection(formerly.template.Step, intent.Template.Step, intent.Live, intent.Verb == decide.Apply)
}

func losesProtection(was, step *rules.Step, live *object.Object, isWritten bool) string {
	switch {
	case was.Retain && !step.Retain:
		return ", with its parent: it is no longer retained"
	case was.Update == rules.UpdateNever && isWritten && !hasPods(live.Data()):
		return ", in that it is overwritten: it is no longer written only once"
	}
	return ""
}

// addLaterPrunes adds to the next performance what its steps, unlike the old ones, would prune once they run cleanly.
func addLaterPrunes(old, next *performance) {
	formerly := map[object.Ref]decide.Interest{}
	for _, p := range old.prospects {
		formerly[p.Child.Target.Unversioned()] = p.Interest
	}
	for _, p := range next.prospects {
		was, wasStuck := formerly[p.Child.Target.Unversioned()]
		isDropped := p.Interest == decide.Unwanted && (!wasStuck || was != decide.Unwanted)
		isInDoubt := p.Interest == decide.Unknown && was == decide.Wanted
		switch {
		case !isDropped && !isInDoubt:
		case p.Child.Claim.Shared:
			next.unshared = append(next.unshared, p.Child)
		default:
			next.intents = append(next.intents, p.Child.End("no step would name it"))
		}
	}
}

// isUnready reports whether a parent has a Ready condition that is not true.
func isUnready(parent *object.Object) bool {
	conditions, _ := object.At(parent.Object, "status", "conditions").([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Ready" && condition["status"] != "True"
	})
}

// showsNothing reports whether an object is not waited for in a wave, or is ready whatever its pods are like.
func showsNothing(o *object.Object) bool {
	return !isReady(o) || object.At(o.Data(), "spec", "replicas") == int64(0)
}

func hasPods(data map[string]any) bool { return len(decide.PodTemplates(data)) > 0 }

// deletes reports whether an intent deletes its object, or takes off a mark's finalizer that holds a deletion up.
func deletes(intent decide.Intent) bool {
	if intent.Verb != decide.Apply || !intent.Live.Deleting() {
		return intent.Deletes()
	}
	held := object.At(intent.Live.Applied(intent.Manager), "f:metadata", "f:finalizers")
	return held != nil && object.At(intent.Body, "metadata", "finalizers") == nil
}

// droppedRemoteStep returns a step that the next revision no longer runs, and whose children it cannot see yet, or "".
func droppedRemoteStep(old, next *performance) string {
	for _, step := range old.remoteSteps {
		if next.unlisted && !slices.Contains(next.remoteSteps, step) {
			return step
		}
	}
	return ""
}

// classify returns the findings that an intent of the new revision counts among, or nil.
func (j *judge) classify(intent decide.Intent, formerly *effects) *rollout.Findings {
	switch {
	case !deletes(intent):
		if restarts(intent, formerly) {
			return &j.verdict.Restarts
		}
	case formerly.deletes:
	case !j.isAllowed(intent.Target.Ref):
		return &j.verdict.Deletions
	case intent.Target.Kind == "Pod", hasPods(intent.Live.Data()):
		return &j.verdict.Restarts
	}
	return nil
}

func (j *judge) isAllowed(ref object.Ref) bool {
	return slices.Contains(j.mayDelete, ref.Kind) || slices.Contains(j.mayDelete, ref.Kind+"."+ref.Group())
}

// restarts reports whether an intent restarts pods that the old revision would leave running, or has another create-once template.
func restarts(intent decide.Intent, formerly *effects) bool {
	template := intent.Template
	if isCreateOnce(intent) {
		return formerly.template != nil && formerly.template.HashWithoutParent() != template.HashWithoutParent()
	}
	if intent.Verb != decide.Apply && intent.Verb != decide.Patch {
		return false
	}
	// A child that was written only once may be older than either template.
	if template != nil && formerly.template != nil && formerly.template.Step.Update != rules.UpdateNever {
		return decide.Restarts(formerly.template.Steady, template.Steady)
	}
	live := intent.Live.Object
	after := changed(intent.Live, intent)
	isOld := slices.ContainsFunc(formerly.changes, func(old decide.Intent) bool { return !decide.Restarts(changed(intent.Live, old), after) })
	return !isOld && decide.Restarts(live, after)
}

// changed returns an object after a patch or an apply, as far as its pods go.
func changed(live *object.Object, intent decide.Intent) map[string]any {
	after := object.Merge(live.Object, intent.Body)
	held := object.Map(live.Applied(intent.Manager), "f:spec", "f:template")
	if held != nil && (object.Fields{"f:spec": map[string]any{"f:template": held}}).DroppedBy(intent.Body) {
		// The mark, or part of it, comes off the pod template. Which fields go makes no difference here.
		return object.Merge(after, map[string]any{"spec": map[string]any{"template": nil}})
	}
	return after
}

// sampleWrites keeps some of the writes to objects that the old revision leaves alone.
func (j *judge) sampleWrites(parent string, c contrast) {
	was := effectsOf(c.old)
	for _, intent := range c.next.intents {
		ref := intent.Target.Unversioned()
		if intent.Verb == decide.Leave || ref.Name == "" || isPausedChild(intent) || (was[ref] != nil && was[ref].writes) {
			continue
		}
		j.sample(parent, intent, c.next)
		was[ref] = &effects{writes: true} // a later round may repeat the intent
	}
}

// sample keeps an intent for the server to look at, unless its body may rest on what the rehearsal made up.
func (j *judge) sample(parent string, intent decide.Intent, of *performance) {
	switch intent.Verb {
	case decide.Create, decide.Apply, decide.Patch, decide.Recreate:
	default:
		return
	}
	isSure := !of.guessed
	if t := intent.Template; t != nil {
		standsAlone := !t.Step.ReadsSteps && len(t.Step.Needs) == 0
		isSure = !t.Step.MakesKeys && (isSure || standsAlone)
	}
	key := intent.Step + " " + intent.Target.Kind
	if isSure && !intent.Interim && j.sampled[key] < samplesEach {
		j.sampled[key]++
		j.samples = append(j.samples, sample{parent, intent, of.redact})
	}
}
