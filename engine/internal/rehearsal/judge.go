package rehearsal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/rollout"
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

// compare adds what is new in the next performance to the verdict, and reports whether there is
// anything. isAiling says that a wave could not tell whether that does the parent harm.
func (j *judge) compare(parent string, old, next *performance) (isAffected, isAiling bool) {
	before := j.verdict.Count()
	// A paused parent's deletions need an approval like any others. But it would show nothing in a wave.
	self := cmp.Or(next.self, old.self)
	isPaused := self != nil && self.Paused()
	if len(next.failures) > 0 && len(old.failures) == 0 && !isPaused {
		j.verdict.Failures.Add(func() string { return name(parent) + ": " + next.failures[0].Message })
	}
	switch {
	case old.holds && !next.holds:
		j.verdict.Deletions.Add(func() string { return name(parent) + ", before its finalize is done" })
	case next.finalizeSteps < old.finalizeSteps:
		j.verdict.Unfinalized.Add(func() string {
			return fmt.Sprintf("%s (%d of %d)", name(parent), old.finalizeSteps-next.finalizeSteps, old.finalizeSteps)
		})
	}
	if step := droppedRemoteStep(old, next); step != "" {
		j.verdict.Deletions.Add(func() string {
			return fmt.Sprintf("whatever is in a cluster that cannot be read (step %q of %s)", step, name(parent))
		})
	}
	addLaterPrunes(old, next)
	concerned := j.compareIntents(parent, old, next, isPaused)
	isAiling = old.self == nil || len(old.failures) > 0 || isUnready(old.self) || slices.ContainsFunc(concerned, showsNothing)
	return !isPaused && j.verdict.Count() > before, isAiling
}

// compareIntents adds the intents of the next performance that are findings, and returns their objects.
func (j *judge) compareIntents(parent string, old, next *performance, isPaused bool) (concerned []*object.Object) {
	was := effectsOf(old)
	counted := map[object.Ref]bool{}
	for _, intent := range slices.Concat(next.intents, j.departures.add(old, next)) {
		ref := intent.Target.Unversioned()
		if intent.Target.Name == "" || counted[ref] || (isPaused && !deletes(intent)) {
			continue
		}
		formerly := was[ref]
		if formerly == nil {
			formerly = &effects{}
		}
		if findings := j.classify(intent, formerly); findings != nil {
			counted[ref] = true
			concerned = append(concerned, intent.Live)
			findings.Add(func() string { return fmt.Sprintf("%s (step %q of %s)", intent.Target.Ref, intent.Step, name(parent)) })
		}
		if !formerly.writes {
			j.sample(parent, intent, next)
		}
	}
	return concerned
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
	if template != nil && formerly.template != nil {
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
	heldPods := object.At(live.Applied(intent.Manager), "f:spec", "f:template") != nil
	if heldPods && object.At(intent.Body, "spec", "template") == nil {
		// The mark comes off the pod template. Which fields go with it makes no difference here.
		return object.Merge(after, map[string]any{"spec": map[string]any{"template": nil}})
	}
	return after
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
