package controller

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/retire"
	"github.com/operon-dev/operon/engine/internal/revision"
)

// retire takes off the cluster what the rules that are gone have left, and then their entries off the ledger.
func (b *bundle) retire(ctx context.Context, a *activation) error {
	// A runner wakes the bundle when its last pass has ended.
	b.draining = slices.DeleteFunc(b.draining, (*runner).isDrained)
	if !a.assignment.Rules || a.assignment.Paused || a.next != nil || len(b.draining) > 0 {
		return nil
	}
	var remaining ledger.Page
	var errs []error
	for _, entry := range b.book.page {
		if !a.isGone(entry) || a.cannotReach(entry) {
			remaining = append(remaining, entry)
			continue
		}
		_, err := retire.Rule(ctx, retire.Options{
			World: b.config.World, Outlet: b.config.Outlet, Log: b.log, Count: b.config.Metrics.countWrites(b.name, entry.Rule),
			Bundle: b.name, Entry: entry, Answered: a.answersFor,
		})
		if err != nil {
			errs = append(errs, err)
			remaining = append(remaining, entry)
			continue
		}
		b.log.Info("the rule is gone: its finalizers and marks are off, and its children stay", zap.String("rule", entry.Rule))
	}
	return errors.Join(append(errs, b.book.write(ctx, remaining))...)
}

// isGone reports whether an entry's rule is known not to run.
func (a *activation) isGone(entry ledger.Entry) bool {
	rule := a.stable.Rule(entry.Rule)
	isOn := rule != nil && entry.SameRule(ledger.For(rule.Spec))
	if isOn || slices.Contains(a.stable.Undecided, entry.Rule) || entry.SameRule(ledger.Webhooks) {
		return false
	}
	// A when that is false is an answer. A rule that is missing from the files may be back in a moment.
	if !entry.IsIn(a.stable.Bundle) && a.stable.Reads.Now().Before(a.holdFinalizersUntil) {
		a.stable.Reads.WakeAt(a.holdFinalizersUntil)
		return false
	}
	return true
}

// cannotReach reports whether an entry has finalizers on a kind that is not served. Its objects may well come back with them.
func (a *activation) cannotReach(entry ledger.Entry) bool {
	kind := entry.Watch.AnyVersion()
	return len(entry.Finalizers) > 0 && len(a.stable.Binding.World.Host.Catalog().Find(kind.APIVersion, kind.Kind)) == 0
}

// answersFor reports whether a running rule has taken an object's finalizer over, as after a change of its name.
func (a *activation) answersFor(o *object.Object, finalizer string) (answers bool, err error) {
	answerers := slices.DeleteFunc(slices.Clone(a.stable.Rules), func(r *revision.Rule) bool { return !slices.Contains(r.Pass.Finalizers, finalizer) })
	for _, rule := range answerers {
		if answers, err = a.stable.Reads.Selects(rule.Pass.Caches, o); answers || err != nil {
			return answers, err
		}
	}
	return false, nil
}
