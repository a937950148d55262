package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/operon-dev/operon/rules"
)

// RuleSettings are the keys of a rule that hold for all of its objects.
type RuleSettings struct {
	On        bool
	Selection rules.Selection
	Every     time.Duration
}

// RuleSettings evaluates a rule's settings.
func (e *Evaluation) RuleSettings(r *rules.Rule) (RuleSettings, error) {
	on, err := e.Holds(r.When)
	if !on {
		return RuleSettings{}, err
	}
	settings := RuleSettings{On: true}
	if r.Watch != nil {
		settings.Selection, err = e.selection(r.Watch)
		if err != nil {
			return settings, err
		}
	}
	settings.Every, err = duration(e.frame, r.Every)
	return settings, err
}

func (e *Evaluation) selection(w *rules.Watch) (rules.Selection, error) {
	selection := w.Selection
	for _, key := range slices.Sorted(maps.Keys(w.Settings)) {
		value, _, err := e.Eval(w.Settings[key])
		if err != nil {
			return selection, err
		}
		if err := selection.Narrow(key, value); err != nil {
			return selection, at(w.Settings[key], "%w", err)
		}
	}
	return selection, nil
}
