package shape

import (
	"slices"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// maxCases is more than a list that people write has items. Past it, nothing is known.
const maxCases = 300

// Join returns the shape of a value that has any one of these.
func Join(shapes ...*Shape) *Shape {
	if len(shapes) == 1 {
		return shapes[0]
	}
	nothing := Simple(Nothing)
	var cases []*Shape
	for _, s := range shapes {
		earlier := cases // the cases of one shape differ already
		for _, c := range s.Cases() {
			if c != nothing && !slices.Contains(earlier, c) {
				cases = append(cases, c)
			}
		}
		if len(cases) > maxCases {
			return nil
		}
	}
	switch len(cases) {
	case 0:
		return nothing
	case 1:
		return cases[0]
	}
	return &Shape{Type: either, cases: cases}
}

// Cases returns the shapes that were joined into s, or s alone. Any may be nil.
func (s *Shape) Cases() []*Shape {
	if s != nil && s.Type == either {
		return s.cases
	}
	return []*Shape{s}
}

// Each joins what f gives for each case.
func (s *Shape) Each(f func(*Shape) *Shape) *Shape {
	if s == nil || s.Type != either {
		return f(s)
	}
	results := make([]*Shape, len(s.cases))
	for i, c := range s.cases {
		results[i] = f(c)
	}
	if slices.Equal(results, s.cases) {
		return s
	}
	return Join(results...)
}

// With returns a copy in which each case that is known has been changed.
func (s *Shape) With(change func(*Shape)) *Shape {
	return s.Each(func(c *Shape) *Shape {
		if c == nil || c == Simple(Nothing) {
			return c
		}
		changed := *c
		change(&changed)
		return &changed
	})
}

// GivenAt returns s as the value that is given at a place.
func (s *Shape) GivenAt(at syntax.Pos) *Shape { return s.With(func(c *Shape) { c.At = at }) }

// AsOptional returns the shape of an optional that holds such a value.
func (s *Shape) AsOptional() *Shape {
	return s.Each(func(c *Shape) *Shape {
		if c != nil && c.Optional {
			return c
		}
		var optional Shape
		if c != nil {
			optional = *c
		}
		optional.Optional = true
		return &optional
	})
}

// Present returns the shape of what is inside, if s is an optional, and otherwise s.
func (s *Shape) Present() *Shape {
	return s.Each(func(c *Shape) *Shape {
		switch {
		case c == nil || !c.Optional:
			return c
		case c.Type == Unknown:
			return nil
		case c.Type == Nothing:
			return Simple(Nothing)
		}
		value := *c
		value.Optional = false
		return &value
	})
}

// MayBeAbsent reports whether a value in a tree can turn out to be an empty optional.
func (s *Shape) MayBeAbsent() bool {
	return slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c == nil || c.Optional })
}

// IsOptional reports whether s is known to be an optional.
func (s *Shape) IsOptional() bool {
	return !slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c == nil || !c.Optional })
}

// IsRandom reports whether s can be a text that differs in each pass.
func (s *Shape) IsRandom() bool {
	return slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c != nil && c.Random })
}

// Uniform returns s if its cases are of one type, and otherwise nil. It is for a
// value that is picked by a key: there the cases are not alike in what may be done with them.
func (s *Shape) Uniform() *Shape {
	cases := s.Cases()
	if len(cases) == 1 {
		return s
	}
	if cases[0] == nil || !s.Is(cases[0].Type) {
		return nil
	}
	if s.Is(Map, List) {
		return s.Each(unwritten)
	}
	return s.AnyText()
}
