package rules

import (
	"slices"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// overlay checks an overlay against its base, if that is at hand.
func (l *linter) overlay(o *Overlay, options Options) {
	bases := options.Bases
	i := slices.IndexFunc(bases, func(b *Bundle) bool { return b.Name == o.Base })
	if i < 0 {
		l.missingBase(o, options)
		l.overlayTrees(o, nil, nil)
		return
	}
	var made []string
	var parents, children []Kind
	for _, r := range bases[i].Rules {
		for _, s := range r.AllSteps {
			for _, kind := range s.Kinds {
				if s.Verb == Apply {
					made = append(made, kind.Kind)
				}
				if s.Verb == Apply && kind.Kind == o.Kind {
					children = append(children, kind)
					parents = append(parents, r.watched())
				}
			}
		}
	}
	if !bases[i].Applies(o.Kind) && slices.Contains(l.bundle.Overlays, o) {
		slices.Sort(made)
		l.add(o.Pos, SeverityError, "the bundle %q makes no %s%s", o.Base, o.Kind, syntax.Suggest(o.Kind, slices.Compact(made)))
	}
	l.overlayTrees(o, l.shapeOfOnly(parents), l.shapeOfOnly(children))
}

// missingBase tells a base that is misspelt from one that is only not at hand.
func (l *linter) missingBase(o *Overlay, options Options) {
	near := slices.IndexFunc(options.Bases, func(b *Bundle) bool { return b.Name != l.bundle.Name && isSlip(o.Base, b.Name) })
	// A bundle that is named and does not load has findings of its own.
	if near >= 0 && !slices.Contains(options.Bundles, o.Base) {
		l.add(o.Pos, SeverityWarning, "the bundle %q is not loaded; did you mean %q?", o.Base, options.Bases[near].Name)
		return
	}
	l.add(o.Pos, SeverityNote, "the bundle %q is not loaded, so this overlay's fields are not checked; name it too", o.Base)
}

func (l *linter) overlayTrees(o *Overlay, parent, child *shape.Shape) {
	l.Begin(l.host(map[string]*shape.Shape{"self": parent, "it": child}))
	l.Tree(o.When, boolShape)
	l.Edits(o.With, child)
}

func (r *Rule) watched() Kind {
	if r.Watch == nil {
		return Kind{}
	}
	return r.Watch.Kind
}

// shapeOfOnly returns the shape of some kinds, if they are all the same.
func (l *linter) shapeOfOnly(kinds []Kind) *shape.Shape {
	if kinds = slices.Compact(kinds); len(kinds) != 1 {
		return nil
	}
	return l.shapeOf(kinds[0])
}
