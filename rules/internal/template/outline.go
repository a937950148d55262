package template

import "slices"

// Outline is what the text of a tree tells about the values at one path in it.
// Lists and optionals are looked through. It is for the time of loading only.
type Outline struct {
	// Texts are the constants that can be there.
	Texts []string
	// Origins are the names, and the maps with a kind, that a value can come from.
	Origins []Origin
	// Open says that a value can be there which only evaluation can tell.
	Open bool

	maps []trace
}

// Outline returns the outline of the values at a path.
func (t *Tree) Outline(path ...string) Outline { return outline(t.follow, path) }

func outline(follow trace, path []string) (o Outline) {
	follow(func(found Origin) {
		switch {
		case found.isText:
			o.Texts = append(o.Texts, found.text)
		case found.inside != nil:
			o.maps = append(o.maps, found.inside)
		case found.Name != "" || found.Kind != "":
			o.Origins = append(o.Origins, found)
		}
		o.Open = o.Open || found.computed || found.Name != ""
	}, path)
	slices.Sort(o.Texts)
	o.Texts = slices.Compact(o.Texts)
	return o
}

// Absent reports whether the tree puts nothing at the path but numbers, booleans, null and empty lists.
func (o Outline) Absent() bool { return len(o.Texts)+len(o.maps) == 0 && !o.Open }

// Maps returns one entry for each map that is written out at the path: the outlines of these keys in it.
func (o Outline) Maps(keys ...string) (maps []map[string]Outline) {
	for _, inside := range o.maps {
		fields := map[string]Outline{}
		for _, key := range keys {
			fields[key] = outline(inside, []string{key})
		}
		maps = append(maps, fields)
	}
	return maps
}
