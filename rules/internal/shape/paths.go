package shape

import (
	"slices"
	"strconv"
	"strings"
)

// Path is a constant path, as at() and pick() take it.
type Path struct {
	Keys []string
	// Dotted says that a key with dots in it may have been split.
	Dotted bool
}

// PathOf returns the path that a text or a list of texts spells, if it is known.
func PathOf(s *Shape) (Path, bool) {
	if text, known := s.Text(); known {
		return Path{Keys: strings.Split(text, "."), Dotted: true}, true
	}
	if s == nil || len(s.Items) == 0 {
		return Path{}, false
	}
	var p Path
	for _, item := range s.Items {
		key, known := item.Text()
		if !known {
			return Path{}, false
		}
		p.Keys = append(p.Keys, key)
	}
	return p, true
}

// Follow returns what lies at a path. If a schema rules that out, it also
// returns the shape in which the path ends, and the key that it lacks.
func (p Path) Follow(s *Shape) (found, deadEnd *Shape, key string) {
	if len(p.Keys) == 0 {
		return s, nil, ""
	}
	s = s.Present()
	if s.Is(List) {
		if _, err := strconv.Atoi(p.Keys[0]); err == nil {
			return p.after(1).Follow(s.Item())
		}
		found, deadEnd, key = p.Follow(s.Item())
		return ListOf(found), deadEnd, key
	}
	if s == nil || !s.Is(Map) {
		return nil, nil, ""
	}
	known := s.Keys()
	for n := len(p.Keys); n > 0; n-- {
		key = strings.Join(p.Keys[:n], ".")
		if (p.Dotted || n == 1) && slices.Contains(known, key) {
			field, _ := s.Field(key)
			return p.after(n).Follow(field)
		}
	}
	field, possible := s.Field(p.Keys[0])
	switch {
	case !possible && !slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c.Inferred }):
		return nil, s, p.Keys[0]
	case !possible:
		return nil, nil, ""
	case len(p.Keys) == 1 || (p.Dotted && field.Is(Text)):
		return field, nil, ""
	case !p.Dotted:
		return p.after(1).Follow(field)
	}
	return nil, nil, "" // there is no telling where the key ends
}

func (p Path) after(keys int) Path { return Path{Keys: p.Keys[keys:], Dotted: p.Dotted} }

func at(v, spelt *Shape) *Shape {
	p, known := PathOf(spelt)
	if !known {
		return nil
	}
	found, _, _ := p.Follow(v)
	return found
}

// narrowed returns what pick or omit leaves. A key that a path reaches into counts as unknown.
func narrowed(v, paths *Shape, omit bool) *Shape {
	var starts []string
	for _, spelt := range paths.Item().Cases() {
		p, known := PathOf(spelt)
		if !known {
			return v.Each(unwritten)
		}
		starts = append(starts, p.Keys[0], strings.Join(p.Keys, "."))
	}
	if !v.Is(Map) {
		return v.Each(unwritten)
	}
	return v.Without(func(key string) bool { return slices.Contains(starts, key) == omit }).Opened()
}

// unwritten forgets what a tree wrote, and keeps what a schema says.
func unwritten(s *Shape) *Shape {
	switch {
	case s.Is(List):
		return ListOf(s.Elem.Each(unwritten))
	case s.Is(Map) && !s.Inferred:
		return s
	}
	return nil
}
