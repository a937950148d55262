package controller

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/rules"
)

// activation is an assignment whose revisions are prepared. It is not changed once it is active.
type activation struct {
	assignment *Assignment
	// next is nil unless a rollout is under way.
	stable, next *revision.Revision
	// holdFinalizersUntil is the end of the grace that began with the last change of a revision.
	holdFinalizersUntil time.Time

	runners  map[runnerKey]*runner
	versions map[runnerKey]versions
	// order has the keys as the rules are written.
	order []runnerKey

	sinks     map[string]*activeSink
	admission admission
	endpoints endpoints
}

// runnerKey is what two versions of a rule must have in common for one runner to go on from the first to the second.
type runnerKey struct {
	rule string
	kind ledger.Kind
	// observes says that the rule has operations. What it has seen of its objects then holds only for the same selection.
	observes  bool
	selection rules.Selection
	// serial says that its objects stand in the bundle's line.
	serial bool
}

func keyOf(rule *revision.Rule) runnerKey {
	key := runnerKey{rule: rule.Spec.Name, kind: ledger.KindOf(rule.Settings.Selection.Kind), observes: rule.Observes(), serial: rule.Spec.Serial}
	if key.observes {
		key.selection = rule.Settings.Selection
	}
	return key
}

// versions is one rule in each of an activation's revisions. Either may be nil.
type versions struct{ stable, next *revision.Rule }

func (v versions) all() (all []*revision.Rule) {
	for _, rule := range []*revision.Rule{v.stable, v.next} {
		if rule != nil {
			all = append(all, rule)
		}
	}
	return all
}

// prepare makes an activation, and writes nothing. With an error it cannot run, and still needs its release.
func (b *bundle) prepare(ctx context.Context, assignment *Assignment, old *activation) (a *activation, err error) {
	if old == nil {
		old = &activation{assignment: &Assignment{}}
	}
	now := b.config.Clock.Now()
	a = &activation{
		assignment: assignment, holdFinalizersUntil: old.holdFinalizersUntil,
		runners: map[runnerKey]*runner{}, versions: map[runnerKey]versions{}, sinks: map[string]*activeSink{},
	}
	if last := old.assignment; last.Stable != assignment.Stable || last.Next != assignment.Next || last.Rules != assignment.Rules {
		a.holdFinalizersUntil = now.Add(b.config.FinalizerGrace)
	}

	options := revision.Options{World: b.config.World, Bundle: assignment.Stable, Reader: b.reader, Now: now, WithRules: assignment.Rules, Previous: old.stable}
	if assignment.Rules {
		if options.Ledger, err = b.book.read(ctx); err != nil {
			return a, err
		}
	}
	if a.stable, err = revision.Prepare(ctx, options); err != nil {
		return a, err
	}
	if assignment.Rules && assignment.Next != nil {
		if err := a.prepareNext(ctx, options, old); err != nil {
			return a, err
		}
	}

	a.admission = b.prepareAdmission(a.stable, old)
	a.endpoints = prepareEndpoints(a.stable)
	if assignment.Rules && a.stable.On {
		for _, s := range a.stable.Bundle.Sinks {
			b.addSink(a, s, old.sinks[s.Name])
		}
	}
	b.addRunners(a, old)
	return a, nil
}

func (a *activation) prepareNext(ctx context.Context, options revision.Options, old *activation) (err error) {
	options.Bundle = a.assignment.Next
	options.Ledger = a.stable.Ledger
	options.Stable = a.stable
	if old.next != nil {
		options.Previous = old.next
	}
	a.next, err = revision.Prepare(ctx, options)
	return err
}

// addRunners gives each rule the runner that it has had, or a new one.
func (b *bundle) addRunners(a, old *activation) {
	for _, of := range a.revisions() {
		for _, rule := range of.AllRules() {
			if of == a.next && rule.Observes() {
				continue // its events cannot be split between two revisions, so it switches last
			}
			key := keyOf(rule)
			v := a.versions[key]
			if of == a.stable {
				v.stable = rule
			} else {
				v.next = rule
			}
			a.versions[key] = v
			if a.runners[key] != nil {
				continue
			}
			a.order = append(a.order, key)
			a.runners[key] = old.runners[key]
			if a.runners[key] == nil {
				a.runners[key] = newRunner(b, key)
			}
		}
	}
}

// revisions returns the stable revision, and the next if there is one.
func (a *activation) revisions() (all []*revision.Revision) {
	for _, r := range []*revision.Revision{a.stable, a.next} {
		if r != nil {
			all = append(all, r)
		}
	}
	return all
}

// ruleFor returns the version of a runner's rule that a parent is under, or nil if its revision has none.
func (a *activation) ruleFor(r *runner, parent string) *revision.Rule {
	if a.runners[r.key] != r {
		return nil
	}
	if a.next != nil && !r.key.observes && a.assignment.Moved(parent) {
		return a.versions[r.key].next
	}
	return a.versions[r.key].stable
}

// start puts an activation, which is now the active one, to work. old may be nil.
func (b *bundle) start(a, old *activation) {
	if old == nil {
		old = &activation{}
	}
	b.serveAdmission(a)
	b.startSinks(a, old)
	for key, r := range old.runners {
		if a.runners[key] == nil {
			r.stop()
			b.draining = append(b.draining, r)
		}
	}
	for _, key := range a.order {
		rule := a.versions[key].stable
		if last := old.versions[key].stable; rule != nil && rule.AwaitsKind() && (last == nil || !last.AwaitsKind()) {
			b.log.Info("the rule waits for its kind to be served", zap.String("rule", key.rule), zap.Stringer("kind", rule.Spec.Watch.Kind))
		}
		a.runners[key].update(old.versions[key], a.versions[key], !old.assignment.same(a.assignment))
	}
}

// close ends what the next activation has not taken over, runners aside.
func (a *activation) close(ctx context.Context, next *activation) {
	for name, s := range a.sinks {
		if next.sinks[name] == nil {
			s.close(ctx)
		}
	}
	a.admission.close()
	a.endpoints.close()
	a.release()
}

// release gives the revisions' caches back.
func (a *activation) release() {
	for _, r := range a.revisions() {
		r.Release()
	}
}
