package sim

import (
	"fmt"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// A server holds a built-in object as a Go struct. So quantities get one
// spelling, most zero values vanish, and fields that nobody wrote appear as
// null, {} or 0. The cluster stores an object as it was written, which is how
// people want to read it. Admission is shown what a server would show, and
// clients get the same less the unwritten {} and 0, where a server has defaults.

// HasStruct reports whether a kind is built in, and client-go has its Go type.
func HasStruct(kind schema.GroupVersionKind) bool { return scheme.Scheme.Recognizes(kind) }

// throughStruct returns a copy of obj as a server would encode it. It shares its metadata with obj.
func throughStruct(obj *unstructured.Unstructured) (map[string]any, error) {
	typed, err := scheme.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	body := maps.Clone(obj.Object)
	delete(body, "metadata")
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, typed); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s %q cannot be handled as a %[1]s: %[3]v", obj.GetKind(), obj.GetName(), err))
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	if metadata, ok := obj.Object["metadata"]; ok {
		content["metadata"] = metadata
	}
	return content, nil
}

// Respell returns obj as a client gets it, sharing its metadata. That is obj itself
// for a kind without a Go struct, and for an object that does not fit its struct.
func Respell(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if !HasStruct(obj.GroupVersionKind()) {
		return obj
	}
	full, err := throughStruct(obj)
	if err != nil {
		return obj
	}
	for name, value := range full {
		if name != "metadata" {
			dropUnwritten(full, name, value, obj.Object)
		}
	}
	return &unstructured.Unstructured{Object: full}
}

// dropUnwritten removes from a field of parent, or the field itself, what written lacks and is not null.
func dropUnwritten(parent map[string]any, name string, value any, written map[string]any) {
	original, isWritten := written[name]
	if !isWritten && value != nil {
		delete(parent, name)
		return
	}
	dropUnwrittenIn(value, original)
}

func dropUnwrittenIn(value, written any) {
	switch value := value.(type) {
	case map[string]any:
		fields, _ := written.(map[string]any)
		for name, item := range value {
			dropUnwritten(value, name, item, fields)
		}
	case []any:
		items, _ := written.([]any)
		for i := range min(len(value), len(items)) {
			dropUnwrittenIn(value[i], items[i])
		}
	}
}

// asWritten takes a value that admission was shown and has patched, and gives
// what it has left alone the form in which that was written.
func asWritten(patched, shown, written any) any {
	if reflect.DeepEqual(patched, shown) {
		return written
	}
	switch patched := patched.(type) {
	case map[string]any:
		shownFields, _ := shown.(map[string]any)
		writtenFields, _ := written.(map[string]any)
		for name, item := range patched {
			was, wasShown := shownFields[name]
			original, isWritten := writtenFields[name]
			switch {
			case !wasShown:
			case !isWritten && reflect.DeepEqual(item, was):
				delete(patched, name)
			default:
				patched[name] = asWritten(item, was, original)
			}
		}
		for name, original := range writtenFields {
			if _, wasShown := shownFields[name]; !wasShown && patched[name] == nil {
				patched[name] = original
			}
		}
	case []any:
		shownItems, _ := shown.([]any)
		writtenItems, _ := written.([]any)
		for i, item := range patched {
			if was := counterpart(item, i, shownItems); was >= 0 && was < len(writtenItems) {
				patched[i] = asWritten(item, shownItems[was], writtenItems[was])
			}
		}
	}
	return patched
}

// counterpart returns the index of the item of the same name in a list, or i for an item without one. It is -1 if there is none.
func counterpart(item any, i int, list []any) int {
	nameOf := func(item any) string {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return name
	}
	if i < len(list) && nameOf(list[i]) == nameOf(item) {
		return i
	}
	for j, other := range list {
		if name := nameOf(other); name != "" && name == nameOf(item) {
			return j
		}
	}
	return -1
}
