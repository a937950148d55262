package celfuncs

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
)

func pathFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		member("at", 2, optionalType, func(args []ref.Val) (any, error) {
			p, err := parsePath(args[1])
			if err != nil {
				return nil, err
			}
			return optionalOf(p.find(args[0])), nil
		}),
		member("pick", 2, cel.DynType, withPaths(pick)),
		member("omit", 2, cel.DynType, withPaths(omit)),
		member("leaves", 1, cel.MapType(cel.StringType, cel.DynType), leaves),
		member("replaceAt", 3, cel.DynType, func(args []ref.Val) (any, error) {
			value, err := clone(args[2])
			if err != nil {
				return nil, err
			}
			return withPaths(func(v any, paths []path) any { return replaceAt(v, paths, value) })(args)
		}),
	}
}

// At returns at() with a dotted path, for unstructured values. It gives nil where that gives none.
func At(dotted string) func(v any) any { return dottedPath(dotted).find }

// A path leads into a value. If it was written as dotted text, its dots may
// also belong to a key, as those of a label do.
type path struct {
	keys []string
	text string // of the keys, if they were written so
}

func dottedPath(text string) path {
	return path{keys: strings.SplitN(text, ".", maxDepth+1), text: text}
}

func (p path) String() string { return strings.Join(p.keys, ".") }

func parsePath(v any) (path, error) {
	var p path
	switch spelt := view(v).(type) {
	case string:
		p = dottedPath(spelt)
	case []any:
		for _, key := range spelt {
			switch key := view(key).(type) {
			case string:
				p.keys = append(p.keys, key)
			case int64:
				p.keys = append(p.keys, strconv.FormatInt(key, 10))
			default:
				return path{}, wrongType("a key in a path", "a string or an int", key)
			}
		}
	default:
		return path{}, wrongType("a path", "a string or a list of keys", v)
	}
	if len(p.keys) == 0 || len(p.keys) > maxDepth {
		return path{}, errors.New("a path must have from 1 to 200 keys")
	}
	return p, nil
}

// after returns the path without its first n keys.
func (p path) after(n int) path {
	for _, key := range p.keys[:n] {
		p.text = p.text[min(len(key)+1, len(p.text)):]
	}
	p.keys = p.keys[n:]
	return p
}

// intoMap takes a step into m: to the longest key that the path starts with.
func (p path) intoMap(m map[string]any) (key string, rest path, ok bool) {
	if p.text == "" {
		_, ok = m[p.keys[0]]
		return p.keys[0], p.after(1), ok
	}
	key = p.text
	for n := len(p.keys); n > 0; n-- {
		if _, ok := m[key]; ok {
			return key, p.after(n), true
		}
		key = key[:max(len(key)-len(p.keys[n-1])-1, 0)]
	}
	return "", path{}, false
}

// index reports whether the path starts with a position in a list.
func (p path) index() (i int, rest path, ok bool) {
	i, err := strconv.Atoi(p.keys[0])
	return i, p.after(1), err == nil
}

// find returns what is at the path, or nil. Through a list, it returns what
// the items have there.
func (p path) find(v any) any {
	if len(p.keys) == 0 {
		v, _ = unwrap(v)
		if isNull(v) {
			return nil
		}
		return v
	}
	switch v := view(v).(type) {
	case map[string]any:
		if key, rest, ok := p.intoMap(v); ok {
			return rest.find(v[key])
		}
	case []any:
		if i, rest, ok := p.index(); ok {
			if i < 0 || i >= len(v) {
				return nil
			}
			return rest.find(v[i])
		}
		found := []any{}
		for _, item := range v {
			item = p.find(item)
			if item != nil {
				found = append(found, item)
			}
		}
		return found
	}
	return nil
}

// count adds the number of values that find would visit, and gives up past maxNodes.
func (p path) count(v any, visited *int) {
	*visited++
	if len(p.keys) == 0 || *visited > maxNodes {
		return
	}
	switch v := view(v).(type) {
	case map[string]any:
		if key, rest, ok := p.intoMap(v); ok {
			rest.count(v[key], visited)
		}
	case []any:
		*visited += len(v)
		i, rest, indexed := p.index()
		for at, item := range v {
			if !indexed {
				p.count(item, visited)
			} else if at == i {
				rest.count(item, visited)
			}
		}
	}
}

// withPaths gives f a copy of the receiver, which it may change.
func withPaths(f func(v any, paths []path) any) body {
	return func(args []ref.Val) (any, error) {
		spelt, err := asList(args[1], "the paths")
		if err != nil {
			return nil, err
		}
		paths := make([]path, len(spelt))
		for i := range spelt {
			if paths[i], err = parsePath(spelt[i]); err != nil {
				return nil, err
			}
		}
		if isNull(args[0]) {
			return map[string]any{}, nil
		}
		v, err := clone(args[0])
		if err != nil {
			return nil, err
		}
		if !isContainer(v) {
			return nil, wrongType("the receiver", "a map or a list", v)
		}
		return f(v, paths), nil
	}
}

func isContainer(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// byKey sorts paths by the key of m that they lead to, and takes that step.
func byKey(m map[string]any, paths []path) map[string][]path {
	rests := map[string][]path{}
	for _, p := range paths {
		if key, rest, ok := p.intoMap(m); ok {
			rests[key] = append(rests[key], rest)
		}
	}
	return rests
}

// forItem gives the paths that lead into item i of a list.
func forItem(i int, paths []path) []path {
	var rests []path
	for _, p := range paths {
		if at, rest, ok := p.index(); !ok {
			rests = append(rests, p)
		} else if at == i {
			rests = append(rests, rest)
		}
	}
	return rests
}

func anyEnds(paths []path) bool {
	return slices.ContainsFunc(paths, func(p path) bool { return len(p.keys) == 0 })
}

func pick(v any, paths []path) any {
	switch v := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, rests := range byKey(v, paths) {
			if anyEnds(rests) {
				out[key] = v[key]
			} else if part := pick(v[key], rests); !isEmpty(part) {
				out[key] = part
			}
		}
		return out
	case []any:
		out := []any{}
		for i, item := range v {
			if rests := forItem(i, paths); anyEnds(rests) {
				out = append(out, item)
			} else if len(rests) > 0 && isContainer(item) {
				out = append(out, pick(item, rests))
			}
		}
		return out
	}
	return nil
}

func omit(v any, paths []path) any {
	switch v := v.(type) {
	case map[string]any:
		for key, rests := range byKey(v, paths) {
			if anyEnds(rests) {
				delete(v, key)
			} else {
				v[key] = omit(v[key], rests)
			}
		}
	case []any:
		out := v[:0]
		for i, item := range v {
			if rests := forItem(i, paths); !anyEnds(rests) {
				out = append(out, omit(item, rests))
			}
		}
		return out
	}
	return v
}

func replaceAt(v any, paths []path, value any) any {
	if anyEnds(paths) {
		return value
	}
	switch v := v.(type) {
	case map[string]any:
		for key, rests := range byKey(v, paths) {
			v[key] = replaceAt(v[key], rests, value)
		}
	case []any:
		for i, item := range v {
			v[i] = replaceAt(item, forItem(i, paths), value)
		}
	}
	return v
}
