package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/template"
)

// inferKinds works out which kinds a step acts on, so that watches and RBAC follow from the text.
func (sl *stepLoader) inferKinds(s *Step) {
	if s.dead || s.Body == nil || !slices.Contains([]Verb{Apply, Patch, Mark, Delete, Call}, s.Verb) {
		return
	}
	s.Kinds = sl.kindsOf(s, map[*Step]bool{})
	slices.SortFunc(s.Kinds, func(a, b Kind) int { return cmp.Compare(a.String(), b.String()) })
	s.Kinds = slices.Compact(s.Kinds)
	for _, k := range s.Kinds {
		if k.APIVersion != "" && k.Kind != "" && (!apiVersionForm.MatchString(k.APIVersion) || !kindForm.MatchString(k.Kind)) {
			sl.l.errs.Addf(s.Body.Pos, "%q is no apiVersion and kind; write them as in a manifest, such as apps/v1 and Deployment", k.String())
		}
	}
	// Other errors, and branches that the parameters rule out, explain a lack of kinds too.
	if len(s.Kinds) == 0 && len(sl.l.errs) == 0 && !template.HasDeadBranch(s.Body) && !readsSteps(s.Body) {
		sl.l.errs.Addf(s.Body.Pos, "step %q names no kind; write apiVersion and kind as constants, or take the object from self, a source or a step", s.Name)
	}
}

func readsSteps(t *Tree) bool {
	return slices.ContainsFunc(t.Origins(), func(o Origin) bool { return o.Name == "steps" })
}

func (sl *stepLoader) kindsOf(s *Step, visiting map[*Step]bool) (kinds []Kind) {
	if s.dead || visiting[s] {
		return nil
	}
	visiting[s] = true
	for _, o := range s.Body.Origins() {
		path := o.Path
		switch {
		case o.Name == "":
			kinds = append(kinds, Kind{o.APIVersion, o.Kind})
		case template.BindingOf(o).Role == template.HostSource && len(path) == 0, o.Name == "sources" && len(path) == 1:
			for _, source := range sl.l.sourcesOf(template.BindingOf(o), append(path, "")[0]) {
				kinds = append(kinds, source.Kind)
			}
		case (o.Name == "self" || o.Name == "oldObject") && len(path) == 0 && sl.rule.Watch != nil:
			kinds = append(kinds, sl.rule.Watch.Kind)
		case o.Name == "steps" && holdsObjects(path):
			for _, other := range sl.rule.AllSteps {
				if path[0] != other.Name && path[0] != template.AnyKey {
					continue
				}
				for _, inner := range other.Flatten() {
					if inner.Verb != Call && inner.Verb != Export && inner.Verb != Event {
						kinds = append(kinds, sl.kindsOf(inner, visiting)...)
					}
				}
			}
		}
	}
	return kinds
}

// holdsObjects reports whether a path into steps leads to a step's objects.
func holdsObjects(path []string) bool {
	return len(path) > 1 && slices.Contains([]string{"object", "objects", "children", "items.object"}, strings.Join(path[1:], "."))
}
