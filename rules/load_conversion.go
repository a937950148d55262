package rules

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// conversion reads a Conversion. The bundle's CRDs have been read.
func (l *loader) conversion(doc *syntax.Node, scope *template.Scope) {
	d := l.section(doc, "a Conversion", documentKeys("$for", "name", "when", "hub", "let", "defs", "versions")...).in(scope)
	d.need("hub", "versions")
	c := &Conversion{Hub: d.text("hub"), Spokes: map[string]Spoke{}}
	c.Name = d.text("name")
	c.Pos = d.Pos
	if strings.Count(c.Name, ".") < 2 || len(validation.IsDNS1123Subdomain(c.Name)) > 0 {
		d.errorf("name", "a Conversion has the name of its CRD, such as widgets.example.com")
	}
	l.claimName(d, c.Name)
	// A constant, since conversion must answer before any source can be read.
	on := !d.has("when") || d.flag("when")

	uses := l.reading(func() bool {
		c.scope = scope.Child()
		c.scope.Let(d.Get("let"))
		c.scope.Defs(d.Get("defs"))
		for _, f := range l.mapping(d.Get("versions"), "versions").Fields {
			if f.Name() == c.Hub {
				l.errs.Addf(f.Key.Pos, "%s is the hub; list only the other versions", c.Hub)
			}
			spoke := l.section(f.Value, "a version", "fromHub", "toHub").in(c.scope)
			c.Spokes[f.Name()] = Spoke{FromHub: spoke.edits("fromHub"), ToHub: spoke.edits("toHub")}
		}
		c.scope.Finish()
		return false // it gives no source a watch
	})
	l.forbidWorld(uses)

	crd := crdNamed(l.bundle.CRDs, c.Name)
	if crd != nil && c.Hub != "" {
		for _, problem := range versionProblems(c, crd) {
			d.errorf("versions", "%s", problem)
		}
		l.report(c.Pos, ApplyWhenConverted(runtime.DeepCopyJSON(crd)))
	}
	if !on {
		l.offConversions = append(l.offConversions, c)
		return
	}
	l.bundle.Conversions = append(l.bundle.Conversions, c)
}

// forbidWorld reports what a conversion reads besides its object and constants.
func (l *loader) forbidWorld(uses template.Uses) {
	for use, at := range uses {
		b := use.Binding
		if b.Role == template.HostSource || b.Role == template.HostFunction || (b.Role == template.HostVariable && b.Name != "self") {
			l.errs.Addf(at, "a Conversion reads only its object and constants, so it cannot use %s", b.Name)
		}
	}
}

// versionProblems compares the versions of a conversion with those of its CRD.
func versionProblems(c *Conversion, crd map[string]any) []string {
	var problems []string
	defined := slices.Sorted(maps.Keys(versionsOf(crd)))
	for _, version := range c.Versions() {
		if !slices.Contains(defined, version) {
			problems = append(problems, "the CRD "+c.Name+" has no version "+version+syntax.Suggest(version, defined))
		}
	}
	for _, version := range defined {
		if !slices.Contains(c.Versions(), version) {
			problems = append(problems, "the CRD "+c.Name+" also has the version "+version+"; add it, as "+version+": {} if it has the hub's fields")
		}
	}
	return problems
}
