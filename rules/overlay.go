package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/operon-dev/operon/rules/internal/template"
)

// Overlay changes or omits children of another bundle, its base, before they are written.
type Overlay struct {
	// ID is bundle/name.
	ID   string
	Pos  Pos
	Base string
	// Kind, Names and Labels pick children as the base renders them. Names are globs, and what is empty narrows nothing.
	Kind   string
	Names  []string
	Labels string
	When   *Tree
	// With is nil if it omits them.
	With *Tree
}

// HasOverlays reports, without loading the folder, whether it has any Overlay.
func (f Folder) HasOverlays() bool { return listing{Folder: f}.holds(overlayDocument) }

var overlayDocument = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Overlay\b`)

// Beside begins an evaluation of the bundle's trees that counts against the limits of another bundle's.
func (b *Bundle) Beside(f *Frame, host Host) *Frame { return template.Beside(f, b.scope, host) }

// OverlaysOn returns the bundle's overlays for a base.
func (b *Bundle) OverlaysOn(base string) (overlays []*Overlay) {
	for _, o := range b.Overlays {
		if o.Base == base {
			overlays = append(overlays, o)
		}
	}
	return overlays
}

// Overlaid returns the overlays that the bundle's children get, in the order in which they run.
func (b *Bundle) Overlaid() (overlays []*Overlay) {
	for _, layer := range b.Layers {
		overlays = append(overlays, layer.OverlaysOn(b.Name)...)
	}
	return overlays
}

// Applies reports whether a step of the bundle can make a child of a kind.
func (b *Bundle) Applies(kind string) bool {
	return slices.ContainsFunc(b.Rules, func(r *Rule) bool {
		return slices.ContainsFunc(r.AllSteps, func(s *Step) bool { return s.Applies(kind) })
	})
}

// Applies reports whether the step can make a child of a kind.
func (s *Step) Applies(kind string) bool {
	return s.Verb == Apply && slices.ContainsFunc(s.Kinds, func(k Kind) bool { return k.Kind == kind || k.Kind == "*" })
}

// WithLayers returns the revision of a bundle in which its children get the overlays of these others, and no more.
func (b *Bundle) WithLayers(others []*Bundle) *Bundle {
	var layers []*Bundle
	for _, other := range others {
		if len(other.OverlaysOn(b.Name)) > 0 {
			layers = append(layers, other.Alone())
		}
	}
	if len(layers) == 0 {
		return b.Alone()
	}
	slices.SortFunc(layers, func(x, y *Bundle) int { return cmp.Compare(x.Name, y.Name) })
	layered := *b.Alone()
	layered.alone = b.Alone()
	layered.Layers = layers
	hashed := layered.Revision
	for _, layer := range layers {
		hashed += layer.Revision
		layered.Secrets = slices.Concat(layered.Secrets, layer.Secrets)
	}
	layered.Revision = fmt.Sprintf("%.6x", sha256.Sum256([]byte(hashed)))
	return &layered
}

// Alone returns the bundle as it was loaded, without layers.
func (b *Bundle) Alone() *Bundle { return cmp.Or(b.alone, b) }

// Combine returns bundles that run together, each with the overlays that the others
// have for it. A layer whose bundle is not among them stays, so that a missing one strips nothing.
func Combine(bundles []*Bundle) []*Bundle {
	combined := make([]*Bundle, len(bundles))
	for i, b := range bundles {
		absent := slices.DeleteFunc(slices.Clone(b.Layers), func(layer *Bundle) bool {
			return slices.ContainsFunc(bundles, func(other *Bundle) bool { return other.Name == layer.Name })
		})
		combined[i] = b.WithLayers(slices.Concat(absent, bundles))
	}
	return combined
}
