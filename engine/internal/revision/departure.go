package revision

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/ledger"
)

// addDepartures adds the rules of the last good revision that this one drops, and whose marks have to come off in its waves.
func (r *Revision) addDepartures(stable *Revision) {
	for _, old := range stable.Rules {
		if len(old.Spec.Footprint.Marked) == 0 || old.Observes() || r.answersFor(old) {
			continue
		}
		rule := &Rule{Revision: r, Spec: old.Spec, Settings: old.Settings, Departs: true}
		rule.Pass.Lineage = old.Pass.Lineage
		rule.Pass.RemoteKinds = old.Pass.RemoteKinds
		if old.Spec.Watch != nil {
			rule.Pass.Caches = r.Binding.Watch(old.Settings.Selection)
		}
		for _, kind := range old.Spec.Footprint.Marked {
			r.Binding.AddChildren(kind)
		}
		r.departing = append(r.departing, rule)
	}
}

// answersFor reports whether a rule of an earlier revision goes on in this one, under whatever name, or may.
func (r *Revision) answersFor(old *Rule) bool {
	return slices.Contains(r.Undecided, old.Spec.Name) || slices.ContainsFunc(r.Rules, func(rule *Rule) bool {
		isSame := ledger.For(rule.Spec).SameRule(ledger.For(old.Spec))
		return isSame || slices.Contains(rule.Pass.Lineage.Forebears, old.Pass.Lineage.ID)
	})
}

// AllRules returns the rules that are on, and then those that depart.
func (r *Revision) AllRules() []*Rule { return slices.Concat(r.Rules, r.departing) }
