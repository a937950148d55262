package rules

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/rules/internal/shape"
)

// conversion checks each list of edits with self in the version that it starts from.
func (l *linter) conversion(c *Conversion, crds []map[string]any) {
	crd := crdNamed(crds, c.Name)
	if crd != nil && crdNamed(l.bundle.CRDs, c.Name) == nil {
		for _, problem := range versionProblems(c, crd) {
			l.add(c.Pos, SeverityError, "%s", problem)
		}
	}
	kind, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
	shapeIn := func(version string) *shape.Shape {
		return l.shapeOf(Kind{APIVersion: c.Resource().Group + "/" + version, Kind: kind})
	}
	check := func(edits *Tree, from, to *shape.Shape) {
		l.Begin(l.host(map[string]*shape.Shape{"self": from}))
		// Between two edits an object has fields of both versions.
		l.Edits(edits, either(from, to))
	}
	l.Scopes[c.scope] = true
	for _, version := range slices.Sorted(maps.Keys(c.Spokes)) {
		check(c.Spokes[version].FromHub, shapeIn(c.Hub), shapeIn(version))
		check(c.Spokes[version].ToHub, shapeIn(version), shapeIn(c.Hub))
	}
}

// either returns a shape that allows what one of two schemas does.
func either(a, b *shape.Shape) *shape.Shape {
	if a == b {
		return a
	}
	if a == nil || b == nil || a.Type != b.Type {
		return nil
	}
	both := *a
	both.Closed = a.Closed && b.Closed
	both.OnlyQuantity = a.OnlyQuantity && b.OnlyQuantity
	both.Required = nil
	both.Enum = nil
	if len(a.Enum) > 0 && len(b.Enum) > 0 {
		both.Enum = slices.Concat(a.Enum, b.Enum)
	}
	both.Elem = either(a.Elem, b.Elem)
	if len(b.Fields) == 0 {
		return &both
	}
	both.Fields = maps.Clone(b.Fields)
	for name, field := range a.Fields {
		if other, shared := b.Fields[name]; shared {
			field = either(field, other)
		}
		both.Fields[name] = field
	}
	return &both
}
