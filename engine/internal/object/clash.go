package object

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// Clash returns the path of a field that the manager holds on live, and to which a partial
// object gives another value or null. It is nil if there is none. The items of a list add nothing to the path.
func (f Fields) Clash(partial, live map[string]any) []string {
	for _, key := range slices.Sorted(maps.Keys(partial)) {
		held := Fields(Map(f, "f:"+key))
		if held == nil || live[key] == nil {
			continue
		}
		if inner, clashes := held.clashOfValue(partial[key], live[key]); clashes {
			return append([]string{key}, inner...)
		}
	}
	return nil
}

func (f Fields) clashOfValue(wanted, live any) (path []string, clashes bool) {
	wantedMap, isMap := wanted.(map[string]any)
	wantedList, isList := wanted.([]any)
	switch {
	case wanted == nil:
		return nil, true
	case isMap:
		liveMap, _ := live.(map[string]any)
		path = f.Clash(wantedMap, liveMap)
	case isList && f.size() > 0:
		liveList, _ := live.([]any)
		path = f.clashOfItems(wantedList, liveList)
	default:
		return nil, !Alike(wanted, live)
	}
	return path, path != nil
}

func (f Fields) clashOfItems(wanted, live []any) []string {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		var keys map[string]any
		encoded, isKeyed := strings.CutPrefix(name, "k:")
		if !isKeyed || json.Unmarshal([]byte(encoded), &keys) != nil {
			continue
		}
		if path := Fields(Map(f, name)).Clash(itemWithKeys(wanted, keys), itemWithKeys(live, keys)); path != nil {
			return path
		}
	}
	return nil
}

func itemWithKeys(items []any, keys map[string]any) map[string]any {
	for _, item := range items {
		if fields, _ := item.(map[string]any); hasKeys(fields, keys) {
			return fields
		}
	}
	return nil
}
