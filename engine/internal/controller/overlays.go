package controller

import (
	"slices"
	"sync"
)

// overlayTally knows which overlays have picked a child since a bundle's revision began to run.
type overlayTally struct {
	mu       sync.Mutex // guards the rest
	revision string
	picked   map[string]bool
}

// add takes in what a pass of the last good revision has found, and reports whether that is news.
func (t *overlayTally) add(revision string, picked map[string]bool) (changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.revision != revision {
		t.revision = revision
		t.picked = map[string]bool{}
	}
	for id, isPicked := range picked {
		if was, isKnown := t.picked[id]; !isKnown || (isPicked && !was) {
			t.picked[id] = isPicked
			changed = true
		}
	}
	return changed
}

// unpicked returns the overlays of a revision that have seen children, and picked none.
func (t *overlayTally) unpicked(revision string) (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, isPicked := range t.picked {
		if !isPicked && t.revision == revision {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
