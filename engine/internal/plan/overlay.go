package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// OverlayUse is what an evaluation's overlays have done.
type OverlayUse struct {
	// Picked has the ID of each overlay that a child was put to, and whether its target picked any.
	Picked map[string]bool
	// Changed has, by a child's kind and name, the overlays that have edited it.
	Changed map[object.Ref][]string
	// Omitted has, by the same keys, the overlay that has left a child out.
	Omitted map[object.Ref]string
}

// Of returns the overlays that have edited a child.
func (u *OverlayUse) Of(child object.Ref) []string {
	return u.Changed[object.Ref{Kind: child.Kind, Name: child.Name}]
}

// Templates is Objects, with the overlays made if the step applies them.
func (i Item) Templates(current map[string]any) ([]map[string]any, error) {
	objects, err := i.Objects(current)
	if err != nil || i.step.Verb != rules.Apply || len(i.e.layers) == 0 {
		return objects, err
	}
	return i.e.overlay(objects)
}

// overlay returns children as the bundle's layers have them.
func (e *Evaluation) overlay(children []map[string]any) (kept []map[string]any, err error) {
	for _, rendered := range children {
		child := rendered
		ref := object.RefOf(rendered, object.Cluster{})
		var changers []string
		isShown := false
		for _, layer := range e.bundle.Layers {
			for _, o := range layer.OverlaysOn(e.bundle.Name) {
				isPicked := picks(o, ref, rendered)
				e.Overlays.Picked[o.ID] = e.Overlays.Picked[o.ID] || isPicked
				if !isPicked || child == nil {
					continue
				}
				isShown = true
				var applies bool
				if child, applies, err = e.applyOverlay(layer, o, child); err != nil {
					return nil, fmt.Errorf("overlay %s: %w", o.ID, err)
				}
				if applies {
					changers = append(changers, o.ID)
				}
			}
		}
		key := object.Ref{Kind: ref.Kind, Name: ref.Name}
		if child == nil {
			e.Overlays.Omitted[key] = changers[len(changers)-1]
			continue
		}
		if isShown {
			child = runtime.DeepCopyJSON(child) // the caller may change it, and it may share parts with a let or a memo
		}
		e.Overlays.Changed[key] = changers
		e.Conceal(child)
		kept = append(kept, child)
	}
	return kept, nil
}

func picks(o *rules.Overlay, ref object.Ref, child map[string]any) bool {
	if ref.Kind != o.Kind || !globsMatch(o.Names, ref.Name) {
		return false
	}
	selector, _ := labels.Parse(o.Labels) // the loader has checked it
	return selector.Matches(object.LabelsOf(child))
}

// applyOverlay returns a child after one overlay, or nil if that omits it.
func (e *Evaluation) applyOverlay(layer *rules.Bundle, o *rules.Overlay, child map[string]any) (after map[string]any, applies bool, err error) {
	frame := e.frameOf(layer)
	e.Set("it", child)
	for _, condition := range []*rules.Tree{layer.When, o.When} {
		if holds, err := condition.Holds(frame); !holds || err != nil {
			return child, false, err
		}
	}
	if o.With == nil {
		return nil, true, nil
	}
	after, err = edit(frame, o.With, child)
	return after, err == nil, err
}

// frameOf returns the frame that holds a layer's lets.
func (e *Evaluation) frameOf(layer *rules.Bundle) *rules.Frame {
	i := slices.Index(e.bundle.Layers, layer)
	if e.layers[i] == nil {
		e.layers[i] = layer.Beside(e.frame, layerHost{host{e}, layer})
	}
	return e.layers[i]
}

// layerHost is the host of a layer's trees, whose sources are its own.
type layerHost struct {
	host
	layer *rules.Bundle
}

func (h layerHost) Variable(name string) (any, error) {
	if name == "sources" {
		return h.sourcesOf(h.layer), nil
	}
	return h.host.Variable(name)
}

func (h layerHost) Source(name string) (rules.SourceValue, error) { return h.sourceOf(h.layer, name) }
