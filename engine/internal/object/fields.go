package object

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
)

// Fields is the fieldsV1 of one manager: f:NAME for each field that it holds,
// k:KEYS for a list's item, and v:VALUE for a set's. It has none of those where a value is held as a whole.
type Fields map[string]any

// size counts the fields and items, leaving out the "." that stands for the value itself.
func (f Fields) size() int {
	if f["."] != nil {
		return len(f) - 1
	}
	return len(f)
}

// Covers reports whether the manager still holds every field of an object that
// it applied. Whoever changes or removes a field takes it out of the set, so
// this finds drift without comparing values that the server may have rewritten.
func (f Fields) Covers(sent, live map[string]any) bool {
	return f != nil && len(f.Lost(sent, live)) == 0
}

// Loss is a field that a manager applied and no longer holds, or a list that lacks one of its items.
type Loss struct {
	Path []string // of fieldsV1 keys
	List bool
}

// Lost returns what keeps the manager from covering an object.
func (f Fields) Lost(sent, live map[string]any) []Loss {
	w := walk{path: make([]step, 0, 16)}
	for key, value := range sent {
		switch key {
		case "apiVersion", "kind":
		case "metadata":
			metadata := maps.Clone(Map(sent, key))
			delete(metadata, "name")
			delete(metadata, "namespace")
			w.key(f, key, metadata, live)
		default:
			w.key(f, key, value, live)
		}
	}
	return w.losses
}

type walk struct {
	path   []step
	losses []Loss
}

// step is a fieldsV1 key in two parts, to spare joining them for the fields that are fine.
type step struct{ prefix, name string }

func (w *walk) lose(list bool) {
	loss := Loss{List: list}
	for _, s := range w.path {
		loss.Path = append(loss.Path, s.prefix+s.name)
	}
	w.losses = append(w.losses, loss)
}

func (w *walk) key(f Fields, key string, sent any, live map[string]any) {
	w.path = append(w.path, step{"f:", key})
	w.value(Map(f, "f:"+key), sent, live[key])
	w.path = w.path[:len(w.path)-1]
}

// value checks one value. f is nil if the manager holds nothing of it.
func (w *walk) value(f Fields, sent, live any) {
	whole := f != nil && f.size() == 0
	switch sent := sent.(type) {
	case nil:
	case map[string]any:
		if f == nil && len(sent) == 0 && live == nil {
			w.lose(false) // such as emptyDir: {}
		}
		if whole {
			// It may also be a free-form map whose every key was taken away.
			if !isPartOf(sent, live) {
				w.lose(false)
			}
			return
		}
		liveMap, _ := live.(map[string]any)
		for key, value := range sent {
			w.key(f, key, value, liveMap)
		}
	case []any:
		liveList, _ := live.([]any)
		if whole && len(liveList) >= len(sent) {
			return
		}
		// The count tells apart items whose keys differ only in a default.
		lost := len(sent) > 0 && (f == nil || f.size() < len(sent))
		for _, item := range sent {
			if f == nil || !w.item(f, item, liveList) {
				lost = true
			}
		}
		if lost {
			w.lose(true)
		}
	default:
		if f == nil {
			w.lose(false)
		}
	}
}

// identityIn reads the KEYS of k:KEYS, or the VALUE of v:VALUE.
func identityIn(name string) (identity any, ok bool) {
	ok = len(name) >= 2 && json.Unmarshal([]byte(name[2:]), &identity) == nil
	return identity, ok
}

// item checks an item of a keyed list or of a set, and reports whether the manager holds one with its keys.
func (w *walk) item(f Fields, item any, live []any) (held bool) {
	var best []Loss
	before := len(w.losses)
	for name := range f {
		identity, ok := identityIn(name)
		if !ok {
			continue
		}
		keys, keyed := identity.(map[string]any)
		if !keyed {
			held = held || Equal(identity, item)
			continue
		}
		at := slices.IndexFunc(live, func(item any) bool { return hasKeys(item, keys) })
		if at < 0 || !hasKeys(item, keys) {
			continue
		}
		w.path = append(w.path, step{name: name})
		w.value(Map(f, name), item, live[at])
		w.path = w.path[:len(w.path)-1]
		if len(w.losses) == before {
			return true
		}
		held = true
		best = slices.Clone(w.losses[before:])
		w.losses = w.losses[:before]
	}
	w.losses = append(w.losses, best...)
	return held
}

// hasKeys takes a key that the item leaves out to have its default.
func hasKeys(item any, keys map[string]any) bool {
	fields, _ := item.(map[string]any)
	for key, value := range keys {
		if fields[key] != nil && !Equal(fields[key], value) {
			return false
		}
	}
	return true
}

// Alike reports whether the server would store two values as one: but for what it leaves out or respells, they are equal.
func Alike(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, _ := b.(map[string]any)
		for key, value := range b {
			if a[key] == nil && !isHollow(value) {
				return false
			}
		}
		for key, value := range a {
			if !Alike(value, b[key]) {
				return false
			}
		}
		return true
	case []any:
		b, _ := b.([]any)
		return slices.EqualFunc(a, b, Alike)
	case nil:
		return isHollow(b)
	}
	return b != nil && (isPartOf(a, b) || isPartOf(b, a))
}

// isPartOf reports whether live is what was sent, but for what a server adds, leaves out or respells.
func isPartOf(sent, live any) bool {
	if live == nil {
		return isZero(sent)
	}
	switch sent := sent.(type) {
	case map[string]any:
		liveMap, ok := live.(map[string]any)
		for key, value := range sent {
			ok = ok && (value == nil || isPartOf(value, liveMap[key]))
		}
		return ok
	case []any:
		liveList, ok := live.([]any)
		return ok && slices.EqualFunc(sent, liveList, isPartOf)
	}
	if Equal(sent, live) {
		return true
	}
	text := fmt.Sprint(sent)
	if strings.ContainsAny(text, "eE") {
		return false // parsing a huge exponent takes minutes
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && quantity.String() == live
}

// isHollow reports whether a value has no leaf that a manager could hold.
func isHollow(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, inner := range v {
			if !isHollow(inner) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return value == nil
}

// isZero reports whether the server may leave a value out when it stores it.
func isZero(value any) bool {
	switch value {
	case "", false, int64(0), float64(0):
		return true
	}
	return isHollow(value)
}
