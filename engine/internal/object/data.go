package object

import (
	"maps"
	"slices"
)

// At returns the value at a path of an unstructured object, or nil.
func At(data map[string]any, path ...string) any {
	for _, key := range path[:len(path)-1] {
		data, _ = data[key].(map[string]any)
	}
	return data[path[len(path)-1]]
}

// Text returns the string at a path, or "".
func Text(data map[string]any, path ...string) string {
	text, _ := At(data, path...).(string)
	return text
}

// Map returns the map at a path, or nil.
func Map(data map[string]any, path ...string) map[string]any {
	m, _ := At(data, path...).(map[string]any)
	return m
}

// Set puts a value at a path, making maps on the way. A nil value removes the key.
func Set(data map[string]any, value any, path ...string) {
	for _, key := range path[:len(path)-1] {
		next, ok := data[key].(map[string]any)
		if !ok {
			if value == nil {
				return
			}
			next = map[string]any{}
			data[key] = next
		}
		data = next
	}
	last := path[len(path)-1]
	if value == nil {
		delete(data, last)
	} else {
		data[last] = value
	}
}

// Labels reads an unstructured object's labels in place, for selectors.
type Labels map[string]any

// LabelsOf returns an object's labels.
func LabelsOf(data map[string]any) Labels { return Map(data, "metadata", "labels") }

// Has implements labels.Labels.
func (l Labels) Has(key string) bool { return l[key] != nil }

// Get implements labels.Labels.
func (l Labels) Get(key string) string { return Text(l, key) }

// Lookup implements labels.Labels.
func (l Labels) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }

// Equal compares unstructured values as the API server stores them: 2.0 is
// 2, and a key that holds null is absent.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && len(Diff(a, b)) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		return a == b || float64(a) == b
	case float64:
		whole, ok := b.(int64)
		return a == b || (ok && a == float64(whole))
	}
	return a == b
}

// Diff returns the JSON merge patch from one map to another, or nil if they are Equal.
func Diff(from, to map[string]any) (patch map[string]any) {
	change := func(key string, value any) {
		if patch == nil {
			patch = map[string]any{}
		}
		patch[key] = value
	}
	for key, old := range from {
		if old != nil && to[key] == nil {
			change(key, nil)
		}
	}
	for key, value := range to {
		oldMap, wasMap := from[key].(map[string]any)
		newMap, isMap := value.(map[string]any)
		if wasMap && isMap {
			if inner := Diff(oldMap, newMap); inner != nil {
				change(key, inner)
			}
		} else if value != nil && !Equal(from[key], value) {
			change(key, value)
		}
	}
	return patch
}

// Detached returns a copy of an object whose top level and metadata can be changed. It shares the rest.
func Detached(data map[string]any) map[string]any {
	metadata := maps.Clone(Map(data, "metadata"))
	if metadata == nil {
		metadata = map[string]any{}
	}
	data = maps.Clone(data)
	data["metadata"] = metadata
	return data
}

// WithoutBookkeeping returns a shallow copy of an object without its status, finalizers
// and resourceVersion. What is left says what the object's owner wants.
func WithoutBookkeeping(data map[string]any) map[string]any {
	data = Detached(data)
	delete(data, "status")
	delete(Map(data, "metadata"), "finalizers")
	delete(Map(data, "metadata"), "resourceVersion")
	return data
}

// SameWish reports whether two states of an object differ at most in what WithoutBookkeeping leaves out.
func SameWish(a, b *Object) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil {
		return false
	}
	x, y := WithoutBookkeeping(a.Object), WithoutBookkeeping(b.Object)
	// Without a status subresource, a status moves the generation too.
	delete(Map(x, "metadata"), "generation")
	delete(Map(y, "metadata"), "generation")
	return Equal(x, y)
}

// SameButStatus is SameWish for two states that also have the same finalizers.
func SameButStatus(a, b *Object) bool {
	return slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && SameWish(a, b)
}

// WithoutStatus returns a shallow copy that has no status, for expressions to read.
func (o *Object) WithoutStatus() *Object {
	bare := &Object{Version: o.Version}
	bare.Object = maps.Clone(o.Object)
	delete(bare.Object, "status")
	return bare
}

// Merge returns data with a JSON merge patch applied. The result shares what is unchanged with both.
func Merge(data, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(data)+len(patch))
	maps.Copy(merged, data)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = Merge(Map(merged, key), value)
		default:
			merged[key] = value
		}
	}
	return merged
}
