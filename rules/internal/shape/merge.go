package shape

import "maps"

// A Merging says how a layer is laid over a base.
type Merging struct {
	// KeepsNull says that null is an ordinary value, and removes nothing.
	KeepsNull bool
	// Strategic says that lists may merge by key.
	Strategic bool
}

// Merge returns the shape of base with a layer over it. A layer that is an optional may be absent.
func (m Merging) Merge(base, layer *Shape) *Shape {
	fuel := 20_000 // shapes share parts, so they can be far larger than they look
	return merger{Merging: m, fuel: &fuel}.merge(base.Present(), layer.Present(), layer.MayBeAbsent())
}

type merger struct {
	Merging
	fuel *int
}

// merge lays one layer over base. With maybe, the layer may not be there.
func (m merger) merge(base, layer *Shape, maybe bool) *Shape {
	cases := layer.Cases()
	maybe = maybe || len(cases) > 1
	var replacements []*Shape
	reached := maybe
	for _, over := range cases {
		switch {
		case over.Is(Null, Nothing):
			reached = true
		case over == nil || over.Is(Map):
			// One after the other, which keeps the number of cases from multiplying.
			base = base.Each(func(under *Shape) *Shape { return m.mergeMap(under, over, maybe) })
			reached = true
		case m.Strategic && over.Is(List):
			replacements = append(replacements, mergeLists(base, over))
		default:
			replacements = append(replacements, over)
		}
	}
	if reached {
		replacements = append(replacements, base)
	}
	return Join(replacements...)
}

func mergeLists(base, patch *Shape) *Shape {
	merged := *patch
	merged.Items = nil
	if base.MayBe(List) {
		merged.Elem = Join(base.Item(), patch.Elem)
	}
	merged.Elem = merged.Elem.With(func(item *Shape) { item.Partial = true })
	return &merged
}

func (m merger) mergeMap(base, layer *Shape, maybe bool) *Shape {
	*m.fuel--
	switch {
	case *m.fuel < 0, layer == nil && !base.Is(Map):
		return nil
	case base != nil && !base.Is(Map, Null, Nothing) && maybe:
		return Join(base, layer)
	case base != nil && !base.Is(Map):
		return m.alone(layer, maybe)
	}
	out := copyOfMap(base)
	if layer == nil || !layer.Inferred {
		return withUnwritten(out, layer)
	}
	if base == nil {
		out.At = layer.At
	}
	out.Partial = out.Partial || layer.Partial
	for name, over := range layer.Fields {
		if key, written := layer.Written[name]; written {
			key.Maybe = key.Maybe || maybe
			m.mergeKey(out, name, key, over)
		} else if _, has := out.Fields[name]; !has {
			out.Fields[name] = over
		}
	}
	if !layer.Closed {
		out.WriteAny(layer.Elem)
	}
	return out
}

// alone returns what a layer gives where there is no map under it.
func (m merger) alone(layer *Shape, maybe bool) *Shape {
	if !layer.Inferred {
		return layer
	}
	return m.mergeMap(NewMap(layer.At), layer, maybe)
}

func (m merger) mergeKey(out *Shape, name string, key Key, over *Shape) {
	if over.Is(Null) && !m.KeepsNull {
		out.Removed[name] = key
		// One that is removed only at times is not checked either: the author knows that it may not belong.
		delete(out.Written, name)
		if !key.Maybe {
			delete(out.Fields, name)
		}
		return
	}
	under, has := out.Fields[name]
	if !has && out.Closed {
		under = Simple(Nothing)
	}
	_, isWritten := out.Written[name]
	mayMerge := (under.MayBe(Map) && over.Is(Map)) || (under.MayBe(List) && over.Is(List))
	if has && !isWritten && !mayMerge {
		// What an object had there is not the tree's to answer for.
		under = Simple(Nothing)
	}
	merged := over
	if !over.Is(Null) {
		merged = m.merge(under, over.Present(), key.Maybe)
	}
	if earlier, written := out.Written[name]; written {
		key.Maybe = key.Maybe && earlier.Maybe
	}
	out.Write(name, key, merged)
	delete(out.Removed, name)
}

// copyOfMap returns a map that can be written to. Of a nil one, nothing is known.
func copyOfMap(s *Shape) *Shape {
	out := Shape{Type: Map}
	if s != nil {
		out = *s
	}
	out.Partial = s == nil || s.Partial || !s.Inferred
	out.Inferred = true
	out.Fields = cloned(out.Fields)
	out.Written = cloned(out.Written)
	out.Removed = cloned(out.Removed)
	return &out
}

func cloned[V any](m map[string]V) map[string]V {
	out := make(map[string]V, len(m))
	maps.Copy(out, m)
	return out
}

// withUnwritten lays a map over out whose keys no tree wrote: it comes from an object, or is unknown.
func withUnwritten(out, layer *Shape) *Shape {
	out.Partial = true
	for name, field := range out.Fields {
		// The layer may add to any map inside.
		out.Fields[name] = field.Each(func(c *Shape) *Shape {
			if !c.Is(Map) || !c.Inferred {
				return c
			}
			return c.Opened()
		})
	}
	if layer == nil {
		out.WriteAny(nil)
		return out
	}
	for name, field := range layer.Fields {
		if _, has := out.Fields[name]; !has {
			out.Fields[name] = field
		}
	}
	if !layer.Closed {
		out.WriteAny(layer.Elem)
	}
	return out
}

// Opened returns s, which may now have more keys than are known, at any depth.
func (s *Shape) Opened() *Shape { return s.opened(4) }

// opened gives up below some depth, where reading a key that is not known is rare.
func (s *Shape) opened(depth int) *Shape {
	return s.Each(func(c *Shape) *Shape {
		if !c.Is(Map) || !c.Inferred || depth == 0 {
			return c
		}
		out := copyOfMap(c)
		out.Partial = true
		out.WriteAny(nil)
		for name := range out.Written {
			out.Fields[name] = out.Fields[name].opened(depth - 1)
		}
		return out
	})
}

// Without returns s less some keys.
func (s *Shape) Without(drop func(key string) bool) *Shape {
	return s.Each(func(c *Shape) *Shape {
		if !c.Is(Map) || !c.Inferred {
			return c
		}
		out := copyOfMap(c)
		maps.DeleteFunc(out.Fields, func(key string, _ *Shape) bool { return drop(key) })
		maps.DeleteFunc(out.Written, func(key string, _ Key) bool { return drop(key) })
		return out
	})
}
