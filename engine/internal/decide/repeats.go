package decide

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// A pod's spec may repeat the key of a list's item: kubectl create takes that, and an apply refuses it.
// So each such list is folded into one that has no repeat, and means the same.

// foldRepeats folds the lists of the pod specs in a body, in place.
func foldRepeats(body map[string]any) error {
	for _, template := range PodTemplates(body) {
		spec := object.Map(template, "spec")
		foldList(spec, "imagePullSecrets", field("name"), keepFirst)
		foldList(spec, "hostAliases", field("ip"), joinHostnames)
		for _, container := range slices.Concat(mapsAt(spec, "initContainers"), mapsAt(spec, "containers")) {
			foldList(container, "ports", portKey, keepFirst)
			if err := foldEnv(container); err != nil {
				return fmt.Errorf("container %v: %w", container["name"], err)
			}
		}
	}
	return nil
}

func mapsAt(data map[string]any, key string) (found []map[string]any) {
	list, _ := data[key].([]any)
	for _, item := range list {
		if m, isMap := item.(map[string]any); isMap {
			found = append(found, m)
		}
	}
	return found
}

func field(name string) func(map[string]any) string {
	return func(item map[string]any) string { return object.Text(item, name) }
}

func portKey(port map[string]any) string {
	protocol := object.Text(port, "protocol")
	if protocol == "" {
		protocol = "TCP"
	}
	return fmt.Sprint(port["containerPort"], "/", protocol)
}

// keepFirst folds an item that adds nothing to the first. One that does is left for the server to name.
func keepFirst(first, repeat map[string]any) (folded bool) {
	return object.Equal(first, object.Merge(first, repeat))
}

func joinHostnames(first, repeat map[string]any) (folded bool) {
	names, _ := first["hostnames"].([]any)
	more, _ := repeat["hostnames"].([]any)
	first["hostnames"] = slices.Concat(names, more)
	return true
}

// foldList has fold merge each item of a list into the first that has its key.
func foldList(data map[string]any, list string, keyOf func(map[string]any) string, fold func(first, repeat map[string]any) (folded bool)) {
	items, _ := data[list].([]any)
	if len(items) < 2 {
		return
	}
	firsts := make(map[string]map[string]any, len(items))
	kept := make([]any, 0, len(items))
	for _, item := range items {
		fields, _ := item.(map[string]any)
		key := keyOf(fields)
		first := firsts[key]
		if first == nil {
			firsts[key] = fields
		} else if fold(first, fields) {
			continue
		}
		kept = append(kept, item)
	}
	data[list] = kept
}

// reference matches $(NAME), and the $$ that escapes one.
var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// foldEnv keeps the last setting of each variable. The kubelet expands $(NAME) to the
// setting before it, so a setting that is dropped is written into those that refer to it.
func foldEnv(container map[string]any) error {
	env := mapsAt(container, "env")
	last := make(map[string]int, len(env))
	for i, variable := range env {
		last[object.Text(variable, "name")] = i
	}
	if len(last) == len(env) {
		return nil
	}
	dropped := map[string]map[string]any{}
	var kept []any
	for i, variable := range env {
		if err := expandDropped(variable, dropped); err != nil {
			return err
		}
		name := object.Text(variable, "name")
		if last[name] == i {
			delete(dropped, "$("+name+")")
			kept = append(kept, variable)
		} else {
			dropped["$("+name+")"] = variable
		}
	}
	container["env"] = kept
	return nil
}

func expandDropped(variable map[string]any, dropped map[string]map[string]any) (err error) {
	value, isText := variable["value"].(string)
	if !isText {
		return nil
	}
	variable["value"] = reference.ReplaceAllStringFunc(value, func(match string) string {
		earlier := dropped[match]
		if earlier == nil {
			return match
		}
		if earlier["valueFrom"] != nil {
			err = fmt.Errorf("the variable %v is set twice, and %v refers to its first value, which comes from valueFrom; give that one another name", earlier["name"], variable["name"])
		}
		return object.Text(earlier, "value")
	})
	return err
}
