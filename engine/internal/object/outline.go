package object

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// A plain create costs the API server far less than an apply. But it credits its manager with the server's defaults too,
// as if the template had set them. So such a child carries an outline of its template, which tells the two apart.

// maxOutline is the most paths in an outline.
const maxOutline = 1000

// pathID is 24 bits of the FNV-1a hash of a field's keys. The items of a list add nothing to it. It is a stored format.
type pathID uint32

const (
	rootPath pathID = 2166136261
	pathBits pathID = 1<<24 - 1
)

func (p pathID) child(key string) pathID {
	const prime = 16777619
	for i := range len(key) {
		p = (p ^ pathID(key[i])) * prime
	}
	return p * prime // as for a zero byte, which ends the key
}

// outline has the paths of a template's fields, in order.
type outline []pathID

// Outline returns the value of OutlineAnnotation for a template. It gives false if a create would not record the
// template truly: the server may leave a zero value out, which would later look as if someone had removed it.
func Outline(template map[string]any) (text string, faithful bool) {
	faithful = true
	var paths outline
	for key, value := range template {
		if isOutlined(key) && !paths.add(rootPath.child(key), value) {
			faithful = false
		}
	}
	for key, value := range Map(template, "metadata") {
		if key != "labels" && key != "annotations" && mayBeLeftOut(value) {
			faithful = false
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) > maxOutline {
		return "", false
	}
	packed := make([]byte, 0, 3*len(paths))
	for _, p := range paths {
		packed = append(packed, byte(p>>16), byte(p>>8), byte(p))
	}
	return base64.StdEncoding.EncodeToString(packed), faithful
}

// isOutlined reports whether an outline covers a top-level field. The server's defaults lie outside the others.
func isOutlined(key string) bool { return key != "apiVersion" && key != "kind" && key != "metadata" }

func mayBeLeftOut(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any, nil:
		return false // their absence is not taken for a loss
	}
	return isZero(value)
}

// add adds a value's paths, and gives false if the server may leave one of them out.
func (o *outline) add(path pathID, value any) (faithful bool) {
	if value != nil {
		*o = append(*o, path&pathBits)
	}
	faithful = !mayBeLeftOut(value)
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			faithful = o.add(path.child(key), inner) && faithful
		}
	case []any:
		for _, item := range v {
			isRecorded := o.add(path, item) || lacksKeys(item)
			faithful = faithful && isRecorded
		}
	}
	return faithful
}

// lacksKeys reports whether an item has only maps and lists in it. Its list is then held as a whole, whatever is left out.
func lacksKeys(item any) bool {
	fields, _ := item.(map[string]any)
	for _, value := range fields {
		switch value.(type) {
		case map[string]any, []any:
		default:
			return false
		}
	}
	return len(fields) > 0
}

func parseOutline(text string) (paths outline) {
	packed, _ := base64.StdEncoding.DecodeString(text) // what a damaged one lacks, the next pass applies
	for p := range slices.Chunk(packed[:len(packed)/3*3], 3) {
		paths = append(paths, pathID(p[0])<<16|pathID(p[1])<<8|pathID(p[2]))
	}
	return paths
}

// withoutShells returns a create's fields less the maps and lists in which it has nothing left, and another
// manager has something. A create holds those too, and they would pass for values that are held as a whole.
func withoutShells(created, theirs map[string]any) map[string]any {
	created = maps.Clone(created)
	for name := range theirs {
		ours, isHeld := created[name].(map[string]any)
		inner := Map(theirs, name)
		switch {
		case !isHeld || len(inner) == 0:
		case len(ours) == 0:
			delete(created, name)
		default:
			created[name] = withoutShells(ours, inner)
		}
	}
	return created
}

// asApplied cuts the fields of a create down to those that an apply of the outlined template would hold.
func (o outline) asApplied(created Fields) Fields {
	applied := keep(created, rootPath, o.has)
	applied["f:metadata"] = keep(Map(created, "f:metadata"), 0, func(_ pathID, key string) bool { return key != OutlineAnnotation })
	return applied
}

// has is true of every path if the outline has been taken off the child.
func (o outline) has(path pathID, _ string) bool {
	_, found := slices.BinarySearch(o, path&pathBits)
	return found || len(o) == 0
}

// keep returns those fields beneath a path that are wanted. As after an apply, only a list's item has a ".".
func keep(fields map[string]any, path pathID, isWanted func(path pathID, key string) bool) map[string]any {
	kept := map[string]any{}
	for name := range fields {
		key, isField := strings.CutPrefix(name, "f:")
		switch {
		case name == ".":
		case !isField:
			item := keep(Map(fields, name), path, isWanted)
			if len(item) > 0 {
				item["."] = map[string]any{}
			}
			kept[name] = item
		case isWanted(path.child(key), key):
			inner := Map(fields, name)
			// A map or a list of which nothing is left must not pass for one that is held as a whole.
			if left := keep(inner, path.child(key), isWanted); len(left) > 0 || len(inner) == 0 {
				kept[name] = left
			}
		}
	}
	return kept
}
