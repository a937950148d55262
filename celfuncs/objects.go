package celfuncs

import (
	"fmt"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An object is a view of a Kubernetes object. It is nil for an absent one.
type object = map[string]any

func objectFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		member("label", 2, optionalType, onObjectAndKey(func(obj object, key string) any {
			return optionalOf(dig(obj, "metadata", "labels", key))
		})),
		member("annotation", 2, optionalType, onObjectAndKey(func(obj object, key string) any {
			return optionalOf(dig(obj, "metadata", "annotations", key))
		})),
		member("condition", 2, optionalType, onObjectAndKey(func(obj object, conditionType string) any {
			return optionalOf(condition(obj, conditionType))
		})),
		member("isTrue", 2, cel.BoolType, onObjectAndKey(func(obj object, conditionType string) any {
			return isTrue(obj, conditionType)
		})),
		member("deleting", 1, cel.BoolType, onObject(func(obj object) (bool, error) { return deleting(obj), nil })),
		member("ready", 1, cel.BoolType, onObject(Ready)),
		member("controller", 1, optionalType, onObject(func(obj object) (ref.Val, error) {
			return optionalOf(itemWith(dig(obj, "metadata", "ownerReferences"), "controller", true)), nil
		})),
		global("ownerRef", 1, mapType, onObject(ownerRef)),
		global("controllerRef", 1, mapType, onObject(controllerRef)),
	}
}

func onObject[T any](f func(object) (T, error)) body {
	return func(args []ref.Val) (any, error) {
		obj, err := asMap(args[0], "the object")
		if err != nil {
			return nil, err
		}
		return f(obj)
	}
}

func onObjectAndKey(f func(obj object, key string) any) body {
	return func(args []ref.Val) (any, error) {
		obj, err := asMap(args[0], "the object")
		if err != nil {
			return nil, err
		}
		key, err := asText(args[1], "the argument")
		if err != nil {
			return nil, err
		}
		return f(obj, key), nil
	}
}

// itemWith returns the first item of a list whose key has that value, or nil.
func itemWith(list any, key string, value any) any {
	items, _ := list.([]any)
	for _, item := range items {
		if dig(item, key) == value {
			return view(item)
		}
	}
	return nil
}

func condition(obj object, conditionType string) any {
	return itemWith(dig(obj, "status", "conditions"), "type", conditionType)
}

func isTrue(obj object, conditionType string) bool {
	return dig(condition(obj, conditionType), "status") == "True"
}

func deleting(obj object) bool {
	return dig(obj, "metadata", "deletionTimestamp") != nil
}

// Ready is obj.ready(). It follows kstatus, except for Pods, which that judges
// by the wall clock, and Jobs, which it calls current while they still run.
func Ready(obj map[string]any) (bool, error) {
	if len(obj) == 0 || deleting(obj) {
		return false, nil
	}
	switch apiVersion, kind := dig(obj, "apiVersion"), dig(obj, "kind"); {
	case apiVersion == "v1" && kind == "Pod":
		phase := dig(obj, "status", "phase")
		return phase == "Succeeded" || (phase != "Failed" && isTrue(obj, "Ready")), nil
	case apiVersion == "batch/v1" && kind == "Job":
		return isTrue(obj, "Complete"), nil
	}
	copied, err := readable(obj)
	if err != nil {
		return false, err
	}
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: copied.(object)})
	if err != nil {
		return false, fmt.Errorf("read the object's status: %w", err)
	}
	return result.Status == kstatus.CurrentStatus, nil
}

func ownerRef(obj object) (map[string]any, error) {
	out := map[string]any{}
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "uid"}} {
		value, _ := dig(obj, keys...).(string)
		if value == "" {
			return nil, fmt.Errorf("the object has no %s; only one that exists can be an owner", path{keys: keys})
		}
		out[keys[len(keys)-1]] = value
	}
	return out, nil
}

func controllerRef(obj object) (map[string]any, error) {
	out, err := ownerRef(obj)
	if err != nil {
		return nil, err
	}
	out["controller"] = true
	out["blockOwnerDeletion"] = true
	return out, nil
}
