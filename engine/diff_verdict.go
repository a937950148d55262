package engine

import (
	"context"
	"fmt"
	"reflect"

	"github.com/operon-dev/operon/rules"
)

// The outcomes of a rehearsal.
const (
	OutcomeAtOnce = "AtOnce"
	OutcomeWaves  = "Waves"
	OutcomeHeld   = StateHeld
)

// Forecast is what a guarded rollout would do with a bundle's new revision, unless that is approved ahead of time.
type Forecast struct {
	Bundle   string `json:"bundle"`
	Revision string `json:"revision"`
	Outcome  string `json:"outcome"`
	// Rehearsal is what the outcome follows from.
	Rehearsal Verdict `json:"rehearsal"`
}

// forecast rehearses each bundle whose revision changes.
func (t *trial) forecast(ctx context.Context, old, next []*rules.Bundle) (forecasts []Forecast, err error) {
	for _, b := range changing(next, old) {
		last := bundleNamed(old, b.Name)
		if last == nil {
			t.noteRename(old, next, b)
			continue
		}
		t.options.Progress("rehearsing " + b.Name)
		if t.source != nil && !reflect.DeepEqual(last.CRDs, b.CRDs) {
			t.options.Note("the CRDs of " + b.Name + " change too, and those in the cluster count here; install the new ones first")
		}
		// The new revision may bring kinds of its own.
		if err := t.sandbox.Define(b); err != nil {
			return nil, err
		}
		verdict, err := t.sandbox.Rehearse(ctx, last, b)
		if err != nil {
			return nil, t.explained(fmt.Errorf("rehearse %s: %w", b.Name, err))
		}
		forecasts = append(forecasts, Forecast{Bundle: b.Name, Revision: b.Revision, Outcome: outcomeOf(verdict), Rehearsal: verdict})
	}
	return forecasts, nil
}

// noteRename says why there is no verdict on a bundle that comes while another goes.
func (t *trial) noteRename(old, next []*rules.Bundle, added *rules.Bundle) {
	for _, b := range old {
		if bundleNamed(next, b.Name) == nil {
			t.options.Note(fmt.Sprintf("%s goes and %s is new; a bundle of a new name is not rehearsed, and would run at once", b.Name, added.Name))
		}
	}
}

func outcomeOf(v Verdict) string {
	switch {
	case v.Harmless():
		return OutcomeAtOnce
	case v.NeedsApproval():
		return OutcomeHeld
	}
	return OutcomeWaves
}
