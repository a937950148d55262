package story

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// A pattern that no value can match makes a check for absence hold forever.
// So a pattern that holds is also compared with the schema of what it sees.

// schemas are those that a value may have, such as one for each version of a kind.
// What any of them allows is allowed, and so is everything if there are none.
type schemas []*engine.Schema

var (
	anyText       = &engine.Schema{Type: "string"}
	eventSchema   = objectOf(map[string]*engine.Schema{"object": anyText, "type": oneOf("Normal", "Warning"), "reason": anyText, "message": anyText})
	outcomeSchema = objectOf(map[string]*engine.Schema{"state": anyText, "reason": anyText, "message": anyText})
)

func oneOf(texts ...string) *engine.Schema { return &engine.Schema{Type: "string", Enum: texts} }

func objectOf(fields map[string]*engine.Schema) *engine.Schema {
	return &engine.Schema{Type: "object", Fields: fields, Closed: true}
}

func listOf(items ...*engine.Schema) (lists schemas) {
	for _, item := range items {
		lists = append(lists, &engine.Schema{Type: "array", Elem: item})
	}
	return lists
}

// writeSchema describes a write to any of the story's clusters.
func (p *player) writeSchema() *engine.Schema {
	var resources []string
	for _, world := range p.worlds {
		for _, kind := range world.Kinds() {
			resources = append(resources, kind.Plural)
		}
	}
	for _, write := range p.seen.writes { // their kinds may be gone by now
		resources = append(resources, write.(map[string]any)["resource"].(string))
	}
	return objectOf(map[string]*engine.Schema{
		"verb":        oneOf("create", "update", "patch", "apply", "delete"),
		"resource":    oneOf(resources...),
		"subresource": anyText,
		"namespace":   anyText,
		"name":        anyText,
	})
}

func (p *player) kindSchemas(kind schema.GroupKind) (all schemas) {
	byVersion := p.world.Schemas(kind)
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		all = append(all, byVersion[version])
	}
	return all
}

func (p *player) resultSchemas() (all schemas) {
	for _, result := range p.seen.results {
		obj := unstructured.Unstructured{Object: result.(map[string]any)}
		all = append(all, p.kindSchemas(obj.GroupVersionKind().GroupKind())...)
	}
	return all
}

func (all schemas) allowAnything() bool { return len(all) == 0 || slices.Contains(all, nil) }

func (all schemas) ofType(name string) schemas {
	return slices.DeleteFunc(slices.Clone(all), func(s *engine.Schema) bool { return s.Type != name })
}

func (all schemas) items() (items schemas) {
	for _, s := range all.ofType("array") {
		items = append(items, s.Elem)
	}
	return items
}

// field returns the schemas of a key, or none if it is not allowed.
func (all schemas) field(name string) (found schemas) {
	for _, s := range all.ofType("object") {
		if field, allowed := s.Field(name); allowed {
			found = append(found, field)
		}
	}
	return found
}

func (all schemas) fieldNames() (names []string) {
	for _, s := range all {
		names = slices.AppendSeq(names, maps.Keys(s.Fields))
	}
	return names
}

var typeNames = map[string]string{"string": "text", "number": "a number", "boolean": "true or false", "object": "a map", "array": "a list"}

// typeWanted returns the type of the values that a pattern can match, or "" if it does not say.
func typeWanted(pattern *rules.Node) string {
	switch pattern.Value.(type) {
	case string:
		return "string"
	case int64, float64:
		return "number"
	case bool:
		return "boolean"
	}
	if pattern.Kind == rules.ListNode {
		return "array"
	}
	for _, f := range pattern.Fields {
		switch {
		case isPlain(f):
			return "object"
		case slices.Contains([]string{"$has", "$lacks", "$each"}, f.Name()):
			return "array"
		case slices.Contains([]string{"$contains", "$regex", "$base64", "$yaml"}, f.Name()):
			return "string"
		}
	}
	return ""
}

// vet returns the parts of a pattern that the schemas of the value at path rule out.
func (m matcher) vet(pattern *rules.Node, all schemas, path string) rules.Errors {
	return vetting{matcher: m, versions: all}.misfits(pattern, all, path)
}

// vetting is one walk through a pattern. versions are the schemas at its top.
type vetting struct {
	matcher
	versions schemas
}

func (v vetting) misfits(pattern *rules.Node, all schemas, path string) (found rules.Errors) {
	if all.allowAnything() {
		return nil
	}
	if wanted := typeWanted(pattern); wanted != "" && len(all.ofType(wanted)) == 0 {
		advice := ""
		if all[0].Type == "string" && pattern.Kind == rules.ScalarNode {
			advice = "; put it in quotes"
		}
		return mismatch(pattern, "%s is %s, never %s%s", subject(path), typeNames[all[0].Type], typeNames[wanted], advice)
	}
	if text, isText := pattern.Value.(string); isText {
		var allowed []string
		for _, s := range all.ofType("string") {
			if s.Enum == nil || slices.Contains(s.Enum, text) {
				return nil
			}
			allowed = append(allowed, s.Enum...)
		}
		return mismatch(pattern, "%s is never %q%s", subject(path), text, rules.Suggest(text, allowed))
	}
	for _, item := range pattern.Items {
		found = append(found, v.misfits(item, all.items(), path+"[]")...)
	}
	for _, f := range pattern.Fields {
		found = append(found, v.fieldMisfits(f, all, path)...)
	}
	return found
}

func (v vetting) fieldMisfits(f rules.Field, all schemas, path string) (found rules.Errors) {
	switch f.Name() {
	case "$not", "$where":
		return v.misfits(f.Value, all, path)
	case "$each":
		return v.misfits(f.Value, all.items(), path+"[]")
	case "$has", "$lacks":
		for _, item := range oneOrMore(f.Value) {
			found = append(found, v.misfits(item, all.items(), path+"[]")...)
		}
		return found
	}
	if !isPlain(f) {
		return nil
	}
	key := v.key(f)
	if field := all.field(key); len(field) > 0 {
		path = child(path, key)
		if field.allowAnything() && strings.HasSuffix(path, "status.conditions[].status") {
			field = schemas{anyText} // the schema of an API leaves its conditions open
		}
		return v.misfits(f.Value, field, path)
	}
	suggestion := rules.Suggest(key, all.fieldNames())
	isNearMiss := strings.Contains(suggestion, "did you mean")
	if wantsAbsence(f.Value) && (!isNearMiss || v.dropped[key] || v.mayBeOfAnotherVersion(key)) {
		return nil // this is how a story shows that a field is pruned, or left out by a conversion
	}
	return mismatch(f.Key, "%s has no field %q%s", subject(path), key, suggestion)
}

// mayBeOfAnotherVersion looks for a field at any depth, since a conversion may rename what is above it.
func (v vetting) mayBeOfAnotherVersion(name string) bool {
	if len(v.versions) < 2 {
		return false
	}
	seen := map[*engine.Schema]bool{nil: true}
	for rest := slices.Clone(v.versions); len(rest) > 0; rest = rest[1:] {
		if s := rest[0]; !seen[s] {
			seen[s] = true
			if _, declared := s.Fields[name]; declared {
				return true
			}
			rest = slices.AppendSeq(append(rest, s.Elem), maps.Values(s.Fields))
		}
	}
	return false
}

// wantsAbsence reports whether a pattern is null, or a map with nothing but nulls.
func wantsAbsence(pattern *rules.Node) bool {
	wantsMore := func(f rules.Field) bool { return !isPlain(f) || !wantsAbsence(f.Value) }
	return pattern.IsNull() || (len(pattern.Fields) > 0 && !slices.ContainsFunc(pattern.Fields, wantsMore))
}

func subject(path string) string { return strings.TrimSuffix(path, ":") }

// matchAs is match for a value that has one of these schemas.
func (m matcher) matchAs(all schemas, pattern *rules.Node, got any, path string) rules.Errors {
	if found := m.match(pattern, got, path); len(found) > 0 {
		return found
	}
	return m.vet(pattern, all, path)
}
