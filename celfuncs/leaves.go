package celfuncs

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/types/ref"
)

// leaves gives the values inside a map or a list, other than maps, lists and null, by their dotted paths.
func leaves(args []ref.Val) (any, error) {
	root, err := clone(args[0])
	if err != nil {
		return nil, err
	}
	if root != nil && !isContainer(root) {
		return nil, wrongType("the receiver", "a map or a list", root)
	}
	c := leafCollector{found: map[string]any{}}
	c.visit("", root)
	if c.pathBytes > maxBytes {
		return nil, errors.New("the paths are longer than 16 MiB in all")
	}
	return c.found, nil
}

// leafCollector counts the bytes of the paths, since each repeats the keys above it.
type leafCollector struct {
	found     map[string]any
	pathBytes int
}

// visit collects what is in v. prefix is its path with a dot at the end, or empty for the root.
func (c *leafCollector) visit(prefix string, v any) {
	switch v := v.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			c.descend(prefix, key, v[key])
		}
	case []any:
		for i, item := range v {
			c.descend(prefix, strconv.Itoa(i), item)
		}
	default:
		c.found[prefix[:len(prefix)-1]] = v
	}
}

func (c *leafCollector) descend(prefix, key string, v any) {
	c.pathBytes += len(prefix) + len(key)
	if c.pathBytes <= maxBytes {
		c.visit(prefix+key+".", v)
	}
}
