package rehearsal

import (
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
		e.deletes = e.deletes || intent.Deletes()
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

// compare adds what is new in the next performance to the verdict, and reports whether there is anything.
func (j *judge) compare(parent string, old, next *performance) (affected bool) {
	before := j.verdict.Deletions.Count + j.verdict.Failures.Count + j.verdict.Restarts.Count
	// A paused parent's deletions need an approval like any others. But it would show nothing in a wave.
	isPaused := next.self != nil && next.self.Paused()
	if len(next.failures) > 0 && len(old.failures) == 0 && !isPaused {
		j.verdict.Failures.Add(func() string { return name(parent) + ": " + next.failures[0].Message })
	}
	if old.holds && !next.holds {
		j.verdict.Deletions.Add(func() string { return name(parent) + ", before its finalize is done" })
	}
	if step := droppedRemoteStep(old, next); step != "" {
		j.verdict.Deletions.Add(func() string {
			return fmt.Sprintf("whatever is in a cluster that cannot be read (step %q of %s)", step, name(parent))
		})
	}
	was := effectsOf(old)
	counted := map[object.Ref]bool{}
	for _, intent := range slices.Concat(next.intents, j.departures.add(old, next)) {
		ref := intent.Target.Unversioned()
		if intent.Target.Name == "" || counted[ref] || (isPaused && !intent.Deletes()) {
			continue
		}
		formerly := was[ref]
		if formerly == nil {
			formerly = &effects{}
		}
		if findings := j.classify(intent, formerly); findings != nil {
			counted[ref] = true
			findings.Add(func() string { return fmt.Sprintf("%s (step %q of %s)", intent.Target.Ref, intent.Step, name(parent)) })
		}
		if !formerly.writes {
			j.sample(parent, intent, next)
		}
	}
	return !isPaused && j.verdict.Deletions.Count+j.verdict.Failures.Count+j.verdict.Restarts.Count > before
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
	case intent.Deletes() && formerly.deletes:
		return nil
	case intent.Deletes():
		hasPods := intent.Target.Kind == "Pod" || len(decide.PodTemplates(intent.Live.Data())) > 0
		isAllowed := j.isAllowed(intent.Target.Ref)
		if hasPods && (isAllowed || intent.Verb == decide.Recreate) {
			return &j.verdict.Restarts
		}
		if isAllowed {
			return nil
		}
		return &j.verdict.Deletions
	case restarts(intent, formerly):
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
