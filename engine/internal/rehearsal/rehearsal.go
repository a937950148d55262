// Package rehearsal tries revisions out. It runs their passes on the caches, behind
// a gate that sends nothing, and compares what a new one would do with what the old one would.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Options say what to rehearse.
type Options struct {
	World  *world.World
	Outlet *gate.Outlet
	// Old is the last good revision, and New the one to try.
	Old, New *rules.Bundle
	Ledger   ledger.Page
	// Others are the revisions that other bundles run. A child that one of them wants is not pruned.
	Others []*revision.Revision
	Now    time.Time
}

// Rehearsal is two revisions of a bundle, ready to be tried. It is for one goroutine.
type Rehearsal struct {
	options  Options
	ctx      context.Context
	reader   *watch.Reader
	old, new *revision.Revision
	// parents has the key of each object that either revision watches, and whether it is a canary.
	parents map[string]bool
	// unlisted says why some of the new revision's objects cannot be read.
	unlisted []error
}

// Open prepares both revisions, and waits for their caches. It needs one Close, also after an error.
func Open(ctx context.Context, o Options) (*Rehearsal, error) {
	r := &Rehearsal{options: o, ctx: ctx, reader: watch.NewReader(func() {}), parents: map[string]bool{}}
	preparing := revision.Options{World: o.World, Bundle: o.Old, Reader: r.reader, Now: o.Now, WithRules: true, Ledger: o.Ledger}
	r.old, _ = revision.Prepare(ctx, preparing) // one that cannot run has no rules, and does nothing

	preparing.Bundle = o.New
	preparing.Ledger = r.old.Ledger
	preparing.Previous = r.old
	preparing.Stable = r.old
	var err error
	if r.new, err = revision.Prepare(ctx, preparing); err != nil {
		return r, err
	}
	if err := r.awaitCaches(); err != nil {
		return r, err
	}
	r.findParents()
	return r, nil
}

// Close gives the caches back.
func (r *Rehearsal) Close() {
	r.reader.Close()
	r.old.Release()
	r.new.Release()
}

func (r *Rehearsal) reads(of *revision.Revision, reader *watch.Reader) *world.Reads {
	reads := of.Binding.Reads(r.ctx, reader, nil, r.options.Now)
	reads.Unrecorded()
	reads.CurrentOnly()
	return reads
}

// awaitCaches fails if a cache cannot be trusted: a step that waits for it would seem harmless. One that is refused fails its steps.
func (r *Rehearsal) awaitCaches() error {
	for _, of := range []*revision.Revision{r.old, r.new} {
		reads := r.reads(of, r.reader)
		for _, c := range r.neededCaches(of) {
			if c.Err() == nil {
				continue
			}
			_, err := reads.All(c)
			if wait, waits := errors.AsType[*plan.Wait](err); waits {
				return wait
			}
		}
	}
	return r.ctx.Err()
}

// neededCaches returns those of a revision's caches that the verdict depends on. A step of the old one that
// waits only makes more count as new, and the new one may be there to get rid of what it waits for.
func (r *Rehearsal) neededCaches(of *revision.Revision) (caches []*watch.Cache) {
	if of == r.new || !of.On || len(of.Undecided) > 0 {
		return of.Binding.Caches()
	}
	for _, rule := range of.Rules {
		caches = append(caches, rule.Pass.Caches...)
	}
	return caches
}

func (r *Rehearsal) findParents() {
	canary := labels.Nothing()
	if text := r.options.New.Rollout.Canary; text != "" {
		canary, _ = labels.Parse(text) // the loader has checked it
	}
	visit := func(key string, parent *object.Object) {
		r.parents[key] = parent != nil && canary.Matches(object.LabelsOf(parent.Object))
	}
	unlistedBefore := map[string]bool{}
	for _, rule := range r.old.Rules {
		unlistedBefore[rule.Spec.Name] = rule.Parents(r.reads(r.old, r.reader), visit) != nil
	}
	for _, rule := range r.new.Rules {
		err := rule.Parents(r.reads(r.new, r.reader), visit)
		if err != nil && !unlistedBefore[rule.Spec.Name] {
			r.unlisted = append(r.unlisted, fmt.Errorf("rule %s: %w", rule.Spec.Name, err))
		}
	}
}

// Judge says what the new revision would do that the old one would not, and for which parents.
func (r *Rehearsal) Judge() (rollout.Verdict, []rollout.Affected, error) {
	return r.JudgeSome(func(string) bool { return true })
}

// JudgeSome is Judge for some of the parents.
func (r *Rehearsal) JudgeSome(isJudged func(parent string) bool) (rollout.Verdict, []rollout.Affected, error) {
	j := judge{mayDelete: r.options.New.Rollout.MayDelete, sampled: map[string]int{}, departures: departures{}}
	for _, problem := range slices.Concat(r.new.Problems, r.unlisted) {
		if !slices.ContainsFunc(r.old.Problems, func(old error) bool { return old.Error() == problem.Error() }) {
			j.verdict.Failures.Add(problem.Error)
		}
	}
	var affected []rollout.Affected
	for _, key := range slices.Sorted(maps.Keys(r.parents)) {
		if err := r.ctx.Err(); err != nil {
			return j.verdict, nil, err
		}
		if !isJudged(key) {
			continue
		}
		next := r.play(r.new, scene{parent: key})
		if next.isQuiet() && next.finalizeSteps >= r.finalizeSteps(r.old, key) {
			continue
		}
		own := contrast{r.play(r.old, scene{parent: key}), next}
		own.old.dropGuessedPrunes(r.new)
		if isAffected, isAiling := j.compare(key, own, r.nested(own, 0)); isAffected {
			affected = append(affected, rollout.Affected{Key: key, Canary: r.parents[key], Ailing: isAiling})
		}
	}
	if !j.verdict.NeedsApproval() {
		affected = append(affected, r.trySamples(&j, affected)...)
	}
	return j.verdict, affected, r.ctx.Err()
}

// trySamples has the server look at some of the writes, and returns the further parents whose writes it would refuse.
func (r *Rehearsal) trySamples(j *judge, known []rollout.Affected) (affected []rollout.Affected) {
	refused := map[string]bool{}
	for _, s := range j.samples {
		if refused[s.parent] {
			continue
		}
		err := r.options.Outlet.Try(r.reads(r.new, r.reader), s.intent)
		if err == nil {
			continue
		}
		refused[s.parent] = true
		j.verdict.Failures.Add(func() string {
			return fmt.Sprintf("%s: step %q: %s", name(s.parent), s.intent.Step, s.redact(err.Error()))
		})
		if !slices.ContainsFunc(known, func(a rollout.Affected) bool { return a.Key == s.parent }) {
			affected = append(affected, rollout.Affected{Key: s.parent, Canary: r.parents[s.parent]})
		}
	}
	return affected
}

// Excuse calls excuse for each trouble that a wave with these parents need not wait for: what is failing
// or not ready now, what does not exist yet, and the failures that whoever approved the revision has seen.
// The parents in disturbed are under a third revision, so how they fare now excuses nothing.
func (r *Rehearsal) Excuse(inWave, disturbed func(parent string) bool, excuse func(parent, trouble string)) error {
	for _, key := range slices.Sorted(maps.Keys(r.parents)) {
		if !inWave(key) || r.ctx.Err() != nil {
			continue
		}
		old := r.play(r.old, scene{parent: key, assess: true})
		next := r.play(r.new, scene{parent: key})
		touched := effectsOf(old)
		var troubles []string
		if !disturbed(key) {
			troubles = old.troubles
			if old.self == nil || !pass.IsReadyParent(old.self) {
				troubles = append(troubles, pass.ReadyTrouble)
			}
		}
		for _, failure := range next.failures {
			troubles = append(troubles, failure.Trouble())
		}
		// Pods that come as ready ones go are taken to be those under a new name.
		replacesPods := slices.ContainsFunc(next.intents, func(i decide.Intent) bool {
			return i.Verb == decide.Delete && hasPods(i.Live.Data()) && isReady(i.Live)
		})
		for _, intent := range next.intents {
			if intent.Verb == decide.Create && replacesPods && hasPods(intent.Body) {
				continue
			}
			// The old revision's troubles say nothing of what it does not touch.
			isNew := touched[intent.Target.Unversioned()] == nil
			if intent.Verb == decide.Create || (isNew && !isReady(intent.Live)) {
				troubles = append(troubles, intent.Target.String())
			}
		}
		slices.Sort(troubles)
		for _, trouble := range slices.Compact(troubles) {
			excuse(key, trouble)
		}
	}
	return r.ctx.Err()
}

// isReady is false for no object, and for one whose status cannot be read.
func isReady(o *object.Object) bool {
	ready, err := celfuncs.Ready(o.Data())
	return err == nil && ready
}
