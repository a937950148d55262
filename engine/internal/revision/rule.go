package revision

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Rule is a rule that is on in one revision.
type Rule struct {
	Revision *Revision
	Spec     *rules.Rule
	Settings plan.RuleSettings
	// Pass is what the rule's passes are given.
	Pass pass.Rule
	// Departs says that only the last good revision has the rule. Its passes take its marks off, and do nothing else.
	Departs bool
}

// addRule works out a rule's settings, and reports whether it is on.
func (r *Revision) addRule(spec *rules.Rule, previous *Revision) (on bool) {
	settings, err := r.Settings.RuleSettings(spec)
	if err != nil {
		r.NoteProblem("rule "+spec.Name, err)
		last := previous.Rule(spec.Name)
		if last == nil || watchedKind(last.Spec) != watchedKind(spec) {
			r.Undecided = append(r.Undecided, spec.Name)
			return false
		}
		settings = last.Settings
	}
	if settings.On {
		r.Rules = append(r.Rules, &Rule{Revision: r, Spec: spec, Settings: settings})
	}
	return settings.On
}

func watchedKind(spec *rules.Rule) rules.Kind {
	if spec.Watch == nil {
		return rules.Kind{}
	}
	return spec.Watch.Kind
}

// bindRule gives a rule its caches, and tells it what its earlier versions may have left.
func (r *Revision) bindRule(rule *Rule) {
	spec := rule.Spec
	needed := ledger.For(spec)
	entry := r.Ledger.Find(spec)
	p := &rule.Pass
	p.Lineage = r.lineage(spec, entry)
	p.Finalizers = r.finalizers(spec, entry)
	if spec.Watch != nil {
		p.Caches = r.Binding.Watch(rule.Settings.Selection)
	}

	p.RemoteKinds = slices.Concat(spec.Footprint.Remote, kindsBeyond(entry.Remote, needed.Remote))
	p.StaleKinds = kindsBeyond(entry.Children, needed.Children)
	for _, kind := range slices.Concat(spec.Footprint.Children, p.StaleKinds) {
		r.Binding.AddChildren(kind)
	}
	for _, kind := range spec.Footprint.Adopted {
		r.Binding.AddFormer(kind, spec.Adopt.Labels)
	}
}

func kindsBeyond(recorded, needed []ledger.Kind) (kinds []rules.Kind) {
	for _, kind := range recorded {
		if !slices.Contains(needed, kind) {
			kinds = append(kinds, kind.AnyVersion())
		}
	}
	return kinds
}

func (r *Revision) lineage(spec *rules.Rule, entry ledger.Entry) decide.Lineage {
	id := func(rule string) string { return r.Bundle.Name + "/" + rule }
	l := decide.Lineage{Bundle: r.Bundle, Rule: spec, ID: id(spec.Name)}
	formerIDs := func(of ledger.Entry) (ids []string) {
		for _, name := range of.Formerly {
			if isBack := (ledger.Entry{Rule: name, Watch: of.Watch}).IsIn(r.Bundle); !isBack {
				ids = append(ids, id(name))
			}
		}
		return ids
	}
	l.Forebears = formerIDs(entry)
	for _, other := range r.Ledger {
		switch {
		case other.Rule == spec.Name:
		case other.Watch == entry.Watch:
			l.Renamed = append(l.Renamed, formerIDs(other)...)
		default:
			l.Strangers = append(l.Strangers, id(other.Rule))
		}
	}
	return l
}

// finalizers returns those that a rule answers for. One that it used to have may now be another rule's.
func (r *Revision) finalizers(spec *rules.Rule, entry ledger.Entry) []string {
	finalizers := slices.DeleteFunc(slices.Clone(entry.Finalizers), func(finalizer string) bool {
		return finalizer != spec.Finalizer && slices.ContainsFunc(r.Bundle.Rules, func(other *rules.Rule) bool {
			return other.Finalizer == finalizer && ledger.KindOf(watchedKind(other)) == entry.Watch
		})
	})
	if spec.Adopt != nil {
		finalizers = append(finalizers, spec.Adopt.Finalizers...)
	}
	return finalizers
}

// Observes reports whether the rule has operations, and so gets a pass for each event.
func (r *Rule) Observes() bool { return len(r.Spec.Operations) > 0 }

// AwaitsKind reports whether the kind that the rule watches is not served.
func (r *Rule) AwaitsKind() bool { return r.Spec.Watch != nil && len(r.Pass.Caches) == 0 }

// ChildCaches returns the caches in which the rule's parents may have claims.
func (r *Rule) ChildCaches() []*watch.Cache {
	if r.Spec.Watch == nil || r.Observes() {
		return nil
	}
	return r.Revision.Binding.ChildCaches(slices.Concat(r.Spec.Footprint.Children, r.Pass.StaleKinds))
}

// Target returns where the rule finds a parent, which needs no APIVersion. It gives
// false if the rule watches no such kind. A rule without watch has the zero parent.
func (r *Rule) Target(parent object.Ref) (cluster.Target, bool) {
	for _, c := range r.Pass.Caches {
		if c.Resource.Kind == parent.Kind && c.Resource.Namespaced == (parent.Namespace != "") {
			parent.APIVersion = c.Resource.APIVersion()
			return cluster.Target{Ref: parent, In: c.Cluster, Resource: c.Resource}, true
		}
	}
	return cluster.Target{}, r.Spec.Watch == nil && parent == object.Ref{}
}

// Parents calls visit for each of the rule's objects, or once with nil if it has no watch.
func (r *Rule) Parents(reads *world.Reads, visit func(key string, parent *object.Object)) error {
	if r.Spec.Watch == nil {
		visit("", nil)
	}
	for _, c := range r.Pass.Caches {
		found, err := reads.All(c)
		if err != nil {
			return err
		}
		for _, o := range found {
			visit(object.ParentKey(object.RefOf(o.Object, object.Cluster{})), o)
		}
	}
	return nil
}
