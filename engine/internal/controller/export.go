package controller

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// routing says what becomes of the records of one pass. The zero value sends each at once to the sinks that take it.
type routing struct {
	// only, unless nil, has the sinks that the pass is made for.
	only []*activeSink
	// deletion says that the pass is about an object that is gone.
	deletion bool
	// snapshot, unless nil, collects the records for each sink.
	snapshot map[*activeSink][]json.RawMessage
}

// export routes a record of the pass under way. named is the step's sink key, and key keeps one object's records in order.
func (v *visit) export(named, key string, record map[string]any) error {
	b := v.runner.bundle
	var text json.RawMessage
	for _, declared := range v.active.stable.Bundle.Sinks {
		s := v.active.sinks[declared.Name]
		if s == nil || !declared.Takes(named) || (v.routing.only != nil && !slices.Contains(v.routing.only, s)) {
			continue
		}
		if divert := b.config.Divert; divert != nil && divert(b.name, declared.Name, record) {
			continue
		}
		if text == nil {
			encoded, err := object.Encode(record)
			if err != nil {
				return errors.New("the record is not JSON")
			}
			text = encoded
		}
		switch {
		case v.routing.snapshot != nil:
			v.routing.snapshot[s] = append(v.routing.snapshot[s], text)
		case v.routing.deletion:
			s.delivery.open().SendDeletion(key, text)
		default:
			s.delivery.open().Send(key, text)
		}
	}
	return nil
}

// sinks returns those that the visit's rule exports to and that pass a test, or nil.
func (v *visit) sinks(test func(*activeSink) bool) []*activeSink {
	var found []*activeSink
	for _, s := range v.active.sinks {
		if test(s) && s.takesFrom(v.rule.Spec) {
			found = append(found, s)
		}
	}
	return found
}

func anySink(*activeSink) bool { return true }
