package decide

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// PodTemplates returns the maps at any depth of an object whose spec has containers, in a steady order. A Pod is its own.
func PodTemplates(data map[string]any) (found []map[string]any) {
	if object.At(data, "spec", "containers") != nil {
		return []map[string]any{data}
	}
	var keys []string
	for key, value := range data {
		switch value.(type) {
		case map[string]any, []any:
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		if inner := object.Map(data, key); inner != nil {
			found = append(found, PodTemplates(inner)...)
		}
		for _, item := range mapsAt(data, key) {
			found = append(found, PodTemplates(item)...)
		}
	}
	return found
}

// Restarts reports whether running pods are replaced or restarted when an object is changed in place from one state to another.
func Restarts(before, after map[string]any) bool {
	switch object.Text(after, "kind") {
	case "Job", "CronJob", "ReplicaSet", "ReplicationController":
		return false // their templates are for later pods
	case "Pod":
		return !object.Alike(object.At(before, "spec", "containers"), object.At(after, "spec", "containers"))
	}
	if object.Text(after, "spec", "updateStrategy", "type") == "OnDelete" {
		return false
	}
	alike := func(a, b map[string]any) bool { return object.Alike(a, b) }
	return !slices.EqualFunc(PodTemplates(object.Map(before, "spec")), PodTemplates(object.Map(after, "spec")), alike)
}
