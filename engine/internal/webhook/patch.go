package webhook

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operon-dev/operon/engine/internal/object"
)

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// jsonPatch returns the JSON patch from one object to another. The libraries
// for this take JSON text, and printing and parsing both objects would be a third of a request's time.
func jsonPatch(before, after map[string]any) ([]byte, error) {
	return json.Marshal(appendChanges([]operation{}, "", before, after))
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func appendChanges(ops []operation, path string, before, after any) []operation {
	if object.Equal(before, after) {
		return ops
	}
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			return appendMapChanges(ops, path, before, after)
		}
	case []any:
		if after, ok := after.([]any); ok {
			return appendListChanges(ops, path, before, after)
		}
	}
	return append(ops, operation{"replace", path, after})
}

func appendMapChanges(ops []operation, path string, before, after map[string]any) []operation {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		value, has := after[key]
		at := path + "/" + pointerEscapes.Replace(key)
		switch {
		case !has:
			ops = append(ops, operation{Op: "remove", Path: at})
		case !had || (old == nil && value != nil):
			ops = append(ops, operation{"add", at, value})
		default:
			ops = appendChanges(ops, at, old, value)
		}
	}
	return ops
}

func appendListChanges(ops []operation, path string, before, after []any) []operation {
	for i := len(before) - 1; i >= len(after); i-- {
		ops = append(ops, operation{Op: "remove", Path: path + "/" + strconv.Itoa(i)})
	}
	for i, item := range after {
		at := path + "/" + strconv.Itoa(i)
		if i < len(before) {
			ops = appendChanges(ops, at, before[i], item)
		} else {
			ops = append(ops, operation{"add", at, item})
		}
	}
	return ops
}
