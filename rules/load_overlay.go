package rules

import (
	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

func (l *loader) overlay(doc *syntax.Node, scope *template.Scope) {
	d := l.section(doc, "an Overlay", documentKeys("$for", "name", "bundle", "target", "when", "with", "omit")...).in(scope)
	d.need("bundle", "target")
	target := d.sub("target", "kind", "name", "labels")
	o := &Overlay{
		ID: l.bundle.Name + "/" + l.name(d), Pos: d.Pos, Base: d.text("bundle"),
		Kind: target.text("kind"), Names: target.globs("name"), Labels: target.selector("labels"),
	}
	if o.Base == l.bundle.Name {
		d.errorf("bundle", "an Overlay is for another bundle's children; change this bundle's own in their steps")
	}
	if d.has("target") && (o.Kind == "*" || !kindForm.MatchString(o.Kind)) {
		target.errorf("kind", "target needs a kind, such as StatefulSet")
	}
	if d.has("with") == d.has("omit") {
		d.errorf("with", "an Overlay needs either with or omit: true")
	}
	// A list or a selector that a parameter leaves empty picks nothing.
	picksNothing := (target.has("name") && len(o.Names) == 0) || (target.has("labels") && o.Labels == "")
	hasEffect := d.has("with") || d.flag("omit")

	l.forbidRandom(l.reading(func() bool {
		o.When = d.in(scope.Child().Host("it")).condition("when")
		o.With = d.edits("with")
		if picksNothing || !hasEffect || template.Never(o.When) {
			l.offOverlays = append(l.offOverlays, o)
			return false
		}
		l.bundle.Overlays = append(l.bundle.Overlays, o)
		return true
	}))
}
