package object

import (
	"maps"
	"slices"
	"strings"
)

// DroppedBy reports whether the manager holds a field or an item that a value no longer has.
func (f Fields) DroppedBy(value any) bool {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	for name := range f {
		if name == "." {
			continue
		}
		held := Fields(Map(f, name))
		if key, isField := strings.CutPrefix(name, "f:"); isField {
			if fields[key] == nil || held.DroppedBy(fields[key]) {
				return true
			}
		} else if !slices.ContainsFunc(items, func(item any) bool { return isItem(name, item) && !held.DroppedBy(item) }) {
			return true
		}
	}
	return false
}

// isItem reports whether a list's item is the one that a key of fieldsV1 stands for.
func isItem(name string, item any) bool {
	identity, ok := identityIn(name)
	if !ok {
		return false
	}
	if keys, isKeyed := identity.(map[string]any); isKeyed {
		return hasKeys(item, keys)
	}
	return Equal(identity, item)
}

// AsMergePatch returns a body with a null for each field that the manager holds, and that it lacks.
// Unlike an apply, such a patch replaces lists whole.
func (f Fields) AsMergePatch(body map[string]any) map[string]any {
	patch := maps.Clone(body)
	for name := range f {
		key, isField := strings.CutPrefix(name, "f:")
		if !isField {
			continue
		}
		if inner, isMap := body[key].(map[string]any); isMap {
			patch[key] = Fields(Map(f, name)).AsMergePatch(inner)
		} else if body[key] == nil {
			patch[key] = nil
		}
	}
	return patch
}
