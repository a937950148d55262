package celfuncs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/operon-dev/operon/celfuncs/builtin"
)

// The directives of a strategic merge patch.
const (
	patchDirective   = "$patch"
	retainDirective  = "$retainKeys"
	deleteFromPrefix = "$deleteFromPrimitiveList/"
	orderPrefix      = "$setElementOrder/"
)

// StrategicMerge applies patch to base as kubectl does, except that the items
// of a merged list keep their order and new ones come last, so that a new
// variable can refer to an old one as $(VAR), and that a port is known by its
// protocol too, as it is to the API server. Null removes a key, the
// directives $patch, $retainKeys and $deleteFromPrimitiveList are obeyed, and
// whatever the patch does not name survives exactly, unknown fields too.
// Neither argument is changed, but the result may share parts with them.
//
// typeName is a built-in kind or a part of one, such as Pod, PodSpec or
// Container. If it is empty, base's apiVersion and kind decide, and anything
// but a built-in kind is merged as by [Merge].
func StrategicMerge(base, patch map[string]any, typeName string) (map[string]any, error) {
	apiVersion, _ := base["apiVersion"].(string)
	kind, _ := base["kind"].(string)
	t := builtin.ForKind(apiVersion, kind)
	if typeName != "" {
		t = builtin.ForName(typeName)
	}
	switch {
	case t == nil && typeName == "":
		out, _ := Merge(base, patch).(map[string]any)
		return out, nil
	case t == nil:
		return nil, fmt.Errorf("unknown type %.64q; name a built-in kind or a part of one, "+
			"such as Pod, PodSpec, PodTemplateSpec, Container, Deployment or Job", typeName)
	case patch[patchDirective] == "delete":
		return map[string]any{}, nil
	}
	return patchMap(base, patch, t)
}

func patchMap(base any, patch map[string]any, t *builtin.Type) (map[string]any, error) {
	switch patch[patchDirective] {
	case nil, "merge":
	case "replace":
		base = nil
	default:
		return nil, errors.New("$patch must be delete, replace or merge")
	}
	out := shallowCopy(base, len(patch))
	keys := slices.AppendSeq(make([]string, 0, 8), maps.Keys(patch))
	slices.Sort(keys) // directives come first, and the same error each time
	for _, key := range keys {
		if err := patchKey(out, key, patch[key], t); err != nil {
			return nil, under(key, err)
		}
	}
	return out, nil
}

// patchKey applies one entry of a patch to out, in place.
func patchKey(out map[string]any, key string, v any, t *builtin.Type) (err error) {
	if key == patchDirective || strings.HasPrefix(key, orderPrefix) {
		return nil
	}
	if key == retainDirective || strings.HasPrefix(key, deleteFromPrefix) {
		return removeListed(out, key, v)
	}
	field := t.Field(key)
	switch patch := v.(type) {
	case nil:
		delete(out, key)
	case map[string]any:
		if patch[patchDirective] == "delete" {
			delete(out, key)
			return nil
		}
		if field.Replace {
			delete(out, key)
		}
		out[key], err = patchMap(out[key], patch, field.Type)
	case []any:
		base, _ := out[key].([]any)
		out[key], err = patchList(base, patch, field)
	default:
		out[key] = v
	}
	return err
}

// removeListed obeys $retainKeys and $deleteFromPrimitiveList.
func removeListed(out map[string]any, directive string, v any) error {
	listed, ok := v.([]any)
	if !ok {
		return wrongType("the directive", "a list", v)
	}
	isListed := placesOf(listed, itself).has
	if directive == retainDirective {
		maps.DeleteFunc(out, func(key string, _ any) bool { return !isListed(key) })
		return nil
	}
	key := strings.TrimPrefix(directive, deleteFromPrefix)
	if items, ok := out[key].([]any); ok {
		out[key] = slices.DeleteFunc(slices.Clone(items), isListed)
	}
	return nil
}

func patchList(base, patch []any, field builtin.Field) ([]any, error) {
	if slices.ContainsFunc(patch, replacesList) {
		base = nil
		patch = slices.DeleteFunc(slices.Clone(patch), replacesList)
	}
	if !field.Merge {
		if i := slices.IndexFunc(patch, deletesItem); i >= 0 {
			return nil, underIndex(i, errors.New("this list has no merge key, so $patch cannot delete from it; give the whole list"))
		}
		return patch, nil
	}
	out := append(make([]any, 0, len(base)+len(patch)), base...)
	if field.Key != "" {
		return patchItems(out, patch, field)
	}
	present := placesOf(out, itself)
	for _, item := range patch {
		if !present.has(item) {
			present.add(item, len(out))
			out = append(out, item)
		}
	}
	return out, nil
}

// patchItems merges a list of maps into out by key. Deletions come first, so
// a patch that deletes and adds an item makes it anew.
func patchItems(out, patch []any, field builtin.Field) ([]any, error) {
	keyOf := func(item any) any { return entry(item, field.Key) }
	for i, item := range patch {
		if keyOf(item) == nil {
			return nil, underIndex(i, fmt.Errorf("the item needs %q, the key by which this list merges", field.Key))
		}
	}
	if slices.ContainsFunc(patch, deletesItem) {
		inPatch := placesOf(patch, keyOf)
		out = slices.DeleteFunc(out, func(old any) bool {
			return slices.ContainsFunc(inPatch.of(keyOf(old)), func(i int) bool { return deletes(patch[i], old, field) })
		})
	}
	inOut := placesOf(out, keyOf)
	for i, item := range patch {
		if deletesItem(item) {
			continue
		}
		at := placeOf(item, out, inOut.of(keyOf(item)), field)
		if at < 0 {
			at = len(out)
			inOut.add(keyOf(item), at)
			out = append(out, nil)
		}
		merged, err := patchMap(out[at], item.(map[string]any), field.Type.Item())
		if err != nil {
			return nil, underIndex(i, err)
		}
		out[at] = merged
	}
	return out, nil
}

// A secondKey tells items apart that share their merge key. The API server
// knows an item by both, while kubectl's patch confuses such items.
type secondKey struct {
	name     string
	fallback any // what the server puts in for an item that lacks it
}

// secondKeys has the second key for each merge key that has one.
var secondKeys = map[string]secondKey{
	"port":          {name: "protocol", fallback: "TCP"},
	"containerPort": {name: "protocol", fallback: "TCP"},
	"topologyKey":   {name: "whenUnsatisfiable"},
}

func (k secondKey) of(item any) any {
	if value := entry(item, k.name); value != nil && value != "" {
		return value
	}
	return k.fallback
}

// deletes reports whether an item of a patch deletes an old one that has its merge key.
func deletes(item, old any, field builtin.Field) bool {
	if !deletesItem(item) {
		return false
	}
	second, has := secondKeys[field.Key]
	return !has || entry(item, second.name) == nil || sameScalar(second.of(old), second.of(item))
}

// placeOf returns the index of the item in list that an item of a patch changes, or -1 if it is a new one.
// candidates are the indices of those that have its merge key.
func placeOf(item any, list []any, candidates []int, field builtin.Field) int {
	second, has := secondKeys[field.Key]
	place := -1
	for _, i := range candidates {
		old := list[i]
		if !has || sameScalar(second.of(old), second.of(item)) {
			return i
		}
		// Failing that, a port's name says which is meant, and an item with neither name nor second key means the first.
		name := entry(item, "name")
		unspecific := name == nil && entry(item, second.name) == nil
		if place < 0 && (unspecific || sameScalar(name, entry(old, "name"))) {
			place = i
		}
	}
	return place
}

func entry(v any, key string) any {
	m, _ := v.(map[string]any)
	return m[key]
}

func deletesItem(item any) bool {
	return entry(item, patchDirective) == "delete"
}

// replacesList reports whether item is a bare {$patch: replace}. With other
// keys beside it, the directive replaces only its own item.
func replacesList(item any) bool {
	m, _ := item.(map[string]any)
	return len(m) == 1 && m[patchDirective] == "replace"
}

// places tells where in a list each scalar key is, so that merging two long lists does not compare every pair.
type places map[any][]int

func placesOf(list []any, keyOf func(item any) any) places {
	p := make(places, len(list))
	for i, item := range list {
		p.add(keyOf(item), i)
	}
	return p
}

func itself(item any) any { return item }

func (p places) of(key any) []int { return p[scalar(key)] }
func (p places) has(key any) bool { return len(p.of(key)) > 0 }

func (p places) add(key any, i int) {
	if id := scalar(key); id != nil {
		p[id] = append(p[id], i)
	}
}

// scalar returns a value that == compares, with 2.0 as 2. It is nil for what is no scalar.
func scalar(v any) any {
	switch x := v.(type) {
	case string, bool, int64:
		return v
	case float64:
		if x == math.Trunc(x) && math.Abs(x) < math.MaxInt64 {
			return int64(x)
		}
		return v
	}
	return nil
}

func sameScalar(a, b any) bool { return scalar(a) != nil && scalar(a) == scalar(b) }
