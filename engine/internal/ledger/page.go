package ledger

import (
	"slices"

	"github.com/operon-dev/operon/rules"
)

// Page is the entries of one bundle. Its methods return a new page, and leave it as it is.
type Page []Entry

// Find returns the entry of a rule, or just what the rule needs if it has none.
func (p Page) Find(r *rules.Rule) Entry {
	needed := For(r)
	if i := slices.IndexFunc(p, needed.SameRule); i >= 0 {
		return p[i]
	}
	return needed
}

// With returns the page with all that these entries say.
func (p Page) With(entries ...Entry) Page {
	p = slices.Clone(p)
	for _, entry := range entries {
		if i := slices.IndexFunc(p, entry.SameRule); i >= 0 {
			p[i] = p[i].With(entry)
		} else {
			p = append(p, entry)
		}
	}
	return p
}

// Enter returns the page as it has to be before some rules of a bundle write.
//
// A rule that comes as another of the same kind goes is taken to be that one under a new name. It
// answers for its claims and its finalizers, so that an object which is being deleted is still finalized.
func (p Page) Enter(bundle *rules.Bundle, running []*rules.Rule) Page {
	next := p
	if len(bundle.Admissions) > 0 {
		next = next.With(Webhooks)
	}
	for _, r := range running {
		if needed := For(r); !needed.Empty() {
			next = next.With(needed)
		}
	}
	for _, gone := range p {
		if gone.SameRule(Webhooks) || gone.IsIn(bundle) {
			continue
		}
		heirs := slices.DeleteFunc(slices.Clone(running), func(r *rules.Rule) bool { return !p.succeeds(r, gone) })
		for _, r := range heirs {
			legacy := Entry{Rule: r.Name, Watch: gone.Watch, Formerly: union(gone.Formerly, []string{gone.Rule})}
			legacy.Formerly = slices.DeleteFunc(legacy.Formerly, func(name string) bool { return name == r.Name })
			if r == finalizingHeir(heirs) {
				legacy.Finalizers = gone.Finalizers
			}
			next = next.With(legacy)
		}
	}
	return next
}

// IsIn reports whether a bundle has the entry's rule, whether or not that is on.
func (e Entry) IsIn(bundle *rules.Bundle) bool {
	return slices.ContainsFunc(bundle.Rules, func(r *rules.Rule) bool { return r.Name == e.Rule && e.SameRule(For(r)) })
}

// succeeds reports whether a rule takes the place of one that is gone: it is new, or that one had taken its place.
func (p Page) succeeds(r *rules.Rule, gone Entry) bool {
	needed := For(r)
	if needed.Watch != gone.Watch || needed.Empty() {
		return false
	}
	return !slices.ContainsFunc(p, needed.SameRule) || slices.Contains(gone.Formerly, r.Name)
}

// finalizingHeir returns the one heir that takes the finalizers over, or nil.
func finalizingHeir(heirs []*rules.Rule) *rules.Rule {
	i := slices.IndexFunc(heirs, func(r *rules.Rule) bool { return len(r.Finalize) > 0 })
	if i < 0 {
		i = slices.IndexFunc(heirs, func(r *rules.Rule) bool { return r.Finalizer != "" })
	}
	if i < 0 {
		return nil
	}
	return heirs[i]
}
