package director

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/rules"
)

// The overlays of other bundles are part of their base's revision. One whose
// files are broken or gone stays in it as it was, until its bundle is released.

// combine gives each of the files that load the overlays of the others.
func combine(all []Files) []Files {
	var loaded []*rules.Bundle
	for _, files := range all {
		if files.Bundle != nil {
			loaded = append(loaded, files.Bundle)
		}
	}
	all = slices.Clone(all)
	for i, files := range all {
		if files.Bundle != nil {
			all[i].Bundle = files.Bundle.WithLayers(loaded)
		}
	}
	return all
}

// withKeptLayers returns the files' revision with those layers of the newest stored one that are not known to be gone.
func (r *review) withKeptLayers(files *rules.Bundle) (*rules.Bundle, error) {
	b := r.bundle
	if b.lastState == nil || b.lastState.Rollout.Newest() == "" {
		return files, nil
	}
	newest, err := r.load(b.lastState.Rollout.Newest())
	if errors.Is(err, store.ErrLost) {
		return files, nil
	}
	if err != nil {
		return nil, err
	}
	layers := slices.Clone(files.Layers)
	for _, layer := range newest.Layers {
		isGiven := slices.ContainsFunc(files.Layers, func(other *rules.Bundle) bool { return other.Name == layer.Name })
		if !isGiven && b.director.isInDoubt(layer.Name) {
			layers = append(layers, layer)
		}
	}
	return files.WithLayers(layers), nil
}

// isInDoubt reports whether a bundle has no files that load, and has not been released.
func (d *Director) isInDoubt(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := d.bundles[name]
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if files := b.news.files; files != nil {
		return files.Bundle == nil
	}
	v := b.view.Load()
	return v == nil || !v.isReleased
}

// idleOverlays says which overlays of a bundle's files have no base, and which of those that it runs with pick none of its children.
func (r *review) idleOverlays(unpicked []string) (idle []string) {
	for _, id := range unpicked {
		idle = append(idle, fmt.Sprintf("the overlay %s matches no child", id))
	}
	if r.files == nil {
		return idle
	}
	d := r.bundle.director
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range r.files.Overlays {
		if d.bundles[o.Base] == nil {
			idle = append(idle, fmt.Sprintf("the overlay %s is for the bundle %q, which is not loaded", o.ID, o.Base))
		}
	}
	return idle
}
