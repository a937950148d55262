package rules

import (
	"slices"
	"strings"
)

// Footprint is what a rule's steps may leave in clusters, as far as the parameters let them run.
type Footprint struct {
	// Children are the kinds that it makes or marks.
	Children []Kind
	// Marked are those of them that it marks, and Remote those that it has to clean up in other clusters.
	Marked, Remote []Kind
	// Adopted are the kinds in which it prunes what a former operator left: those that no step keeps.
	Adopted []Kind
}

func footprintOf(r *Rule) Footprint {
	var f Footprint
	var kept []Kind
	for _, s := range r.AllSteps {
		if !s.Claims() {
			continue
		}
		f.Children = withKinds(f.Children, s.Kinds)
		if s.Cluster != nil && !s.Keep {
			f.Remote = withKinds(f.Remote, s.Kinds)
		}
		switch {
		case s.Verb == Mark:
			f.Marked = withKinds(f.Marked, s.Kinds)
		case s.Keep:
			kept = withKinds(kept, s.Kinds)
		case r.Adopt != nil:
			f.Adopted = withKinds(f.Adopted, s.Kinds)
		}
	}
	f.Adopted = slices.DeleteFunc(f.Adopted, func(k Kind) bool { return slices.Contains(kept, k) })
	return f
}

func withKinds(kinds, more []Kind) []Kind {
	for _, kind := range more {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Claims reports whether the step records on its objects that they are the parent's.
func (s *Step) Claims() bool { return s.Verb == Apply || s.Verb == Mark }

// Covers reports whether the step can act on objects of a kind, in any version of it.
func (s *Step) Covers(group, kind string) bool {
	return slices.ContainsFunc(s.Kinds, func(k Kind) bool { return k.Group() == group && (k.Kind == kind || k.Kind == "*") })
}

// Group returns the kind's API group, which is empty for the core group.
func (k Kind) Group() string {
	group, _, grouped := strings.Cut(k.APIVersion, "/")
	if !grouped {
		return ""
	}
	return group
}
