package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/preview"
	"github.com/operon-dev/operon/rules"
)

type (
	// Change is one object, or one admission, that differs.
	Change = preview.Change
	// ChangeAction is what happens to it.
	ChangeAction = preview.Action
)

// The actions. A replaced object is deleted and made anew.
const (
	Created  = preview.Created
	Changed  = preview.Changed
	Replaced = preview.Replaced
	Deleted  = preview.Deleted
)

// DiffReport tells what new rules would do.
type DiffReport struct {
	Changes []Change `json:"changes"`
	// Rollouts has an entry for each bundle whose old and new revision differ.
	Rollouts []Forecast `json:"rollouts,omitempty"`
	// Admissions are those that are added, removed or written differently, each named bundle/name.
	Admissions []Change `json:"admissions,omitempty"`
	// Requests are those about the objects that exist which admission would answer differently.
	Requests []RequestChange `json:"requests,omitempty"`
	// Problems are the steps that do not finish under the new rules, whose objects stay as they are.
	Problems []Problem `json:"problems,omitempty"`
	// IdleOverlays are those that have seen children under the new rules, and picked none.
	IdleOverlays []string `json:"idleOverlays,omitempty"`
}

// Differs reports whether anything would change or fail.
func (r DiffReport) Differs() bool {
	guarded := slices.ContainsFunc(r.Rollouts, func(f Forecast) bool { return f.Outcome != OutcomeAtOnce })
	return r.fails() || guarded || len(r.Changes)+len(r.Admissions)+len(r.Requests) > 0
}

func (r DiffReport) fails() bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Failed })
}

// Diff runs new bundles on a copy of a cluster, or on objects, and tells what they change.
// If there are old bundles, those run first, and the comparison starts from their result.
func Diff(ctx context.Context, o PreviewOptions, old, next []*rules.Bundle) (DiffReport, error) {
	t, err := newTrial(o)
	if err != nil {
		return DiffReport{}, err
	}
	defer t.sandbox.Close()
	if err := t.begin(ctx, old, next); err != nil {
		return DiffReport{}, err
	}
	admissions, err := t.watchAdmissions(ctx, old, next)
	if err != nil {
		return DiffReport{}, err
	}
	forecasts, err := t.forecast(ctx, old, next)
	if err != nil {
		return DiffReport{}, err
	}

	t.options.Progress("running the new rules")
	t.sandbox.forget(func(name string) bool { return sameRevision(bundleNamed(old, name), bundleNamed(next, name)) })
	changes, err := t.changesOf(old, next)
	if err != nil {
		return DiffReport{}, err
	}
	report := DiffReport{Changes: append([]Change{}, changes...), Rollouts: forecasts, Problems: t.sandbox.Problems()}
	if !report.fails() { // else the overlay's child may be what has failed
		report.IdleOverlays = idleOverlays(t.sandbox.Reports())
	}
	report.Admissions, report.Requests, err = admissions.compare(ctx, slices.Concat(old, next))
	return report, t.explained(err)
}

func idleOverlays(reports []Report) []string {
	picked := map[string]bool{}
	for _, r := range reports {
		for id, isPicked := range r.Overlays {
			picked[id] = picked[id] || isPicked
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(picked)), func(id string) bool { return picked[id] })
}

// begin brings the sandbox to the state that the new rules would meet.
func (t *trial) begin(ctx context.Context, old, next []*rules.Bundle) error {
	switch {
	case t.source != nil:
		return t.load(old)
	case len(old) > 0:
		return t.submit(ctx, old)
	}
	if err := t.sandbox.Define(next...); err != nil {
		return err
	}
	return t.host.Place(t.options.Objects)
}

func sameRevision(a, b *rules.Bundle) bool { return a != nil && b != nil && a.Revision == b.Revision }
