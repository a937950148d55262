package sim

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// A Schema is what a kind allows for one value. nil allows anything.
type Schema struct {
	// Type is as in OpenAPI, but an integer is a number.
	Type string
	// Fields are the keys that an object declares, and Closed says that it has no others.
	Fields map[string]*Schema
	Closed bool
	// Elem describes an array's items, or an object's other values.
	Elem *Schema
	// Enum has all the strings that are allowed, if they are known.
	Enum []string
}

// Schemas returns the schema of each served version of a kind, by version. Callers must not change them.
func (c *Cluster) Schemas(of schema.GroupKind) map[string]*Schema {
	c.mu.Lock()
	kinds := slices.Collect(maps.Values(c.kinds))
	c.mu.Unlock()
	schemas := map[string]*Schema{}
	for _, k := range kinds {
		if k.gvk().GroupKind() == of {
			schemas[k.resource.Version] = k.schema()
		}
	}
	return schemas
}

// schema is nil if the kind's is not usable, which every write of it reports.
func (k *kind) schema() *Schema {
	m, err := k.model()
	if err != nil {
		return nil
	}
	m.describe.Do(func() { m.schema = schemaOf(m.mergeType.Schema, m.mergeType.TypeRef, map[string]*Schema{}) })
	return m.schema
}

var scalarTypes = map[smdschema.Scalar]string{smdschema.String: "string", smdschema.Numeric: "number", smdschema.Boolean: "boolean"}

// schemaOf describes a merge type. named has those that are described already, since a type may hold itself.
func schemaOf(types *smdschema.Schema, ref smdschema.TypeRef, named map[string]*Schema) *Schema {
	atom, _ := types.Resolve(ref)
	switch {
	case atom.Scalar != nil && scalarTypes[*atom.Scalar] != "":
		return &Schema{Type: scalarTypes[*atom.Scalar]}
	case atom.Scalar != nil:
		return nil
	case atom.List != nil:
		return &Schema{Type: "array", Elem: schemaOf(types, atom.List.ElementType, named)}
	case atom.Map == nil:
		return nil
	}
	s := &Schema{Type: "object", Fields: map[string]*Schema{}, Closed: atom.Map.ElementType == smdschema.TypeRef{}}
	if ref.NamedType != nil {
		if known := named[*ref.NamedType]; known != nil {
			return known
		}
		named[*ref.NamedType] = s
	}
	s.Elem = schemaOf(types, atom.Map.ElementType, named)
	for _, f := range atom.Fields {
		s.Fields[f.Name] = schemaOf(types, f.Type, named)
	}
	return s
}

// Field returns the schema of an object's key, and whether the object may have that key.
func (s *Schema) Field(name string) (field *Schema, allowed bool) {
	if s == nil {
		return nil, true
	}
	if field, declared := s.Fields[name]; declared {
		return field, true
	}
	return s.Elem, !s.Closed
}

// An UnknownField is one that the cluster drops.
type UnknownField struct {
	// Path is as in spec.ports[0].nme, and Name is its last part.
	Path, Name string
	// Known has the fields that are allowed in its place.
	Known []string
}

func (f UnknownField) String() string { return fmt.Sprintf("unknown field %q", f.Path) }

// Unknown returns the fields in a value that s does not allow, sorted by path.
func (s *Schema) Unknown(value any) []UnknownField { return s.unknownAt("", value) }

func (s *Schema) unknownAt(path string, value any) (found []UnknownField) {
	if s == nil {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found = append(found, s.Elem.unknownAt(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case map[string]any:
		if path != "" {
			path += "."
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if field, allowed := s.Field(name); allowed {
				found = append(found, field.unknownAt(path+name, value[name])...)
			} else {
				found = append(found, UnknownField{Path: path + name, Name: name, Known: slices.Sorted(maps.Keys(s.Fields))})
			}
		}
	}
	return found
}
