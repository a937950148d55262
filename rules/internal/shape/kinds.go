package shape

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/celfuncs/builtin"
)

// Kinds holds the shapes of the built-in kinds and of some custom ones.
type Kinds map[schema.GroupVersionKind]*Shape

// NewKinds returns the built-in kinds and those that the CRDs define.
func NewKinds(crds []map[string]any) Kinds {
	kinds := maps.Clone(builtIn().kinds)
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
		versions, _, _ := unstructured.NestedSlice(crd, "spec", "versions")
		for _, v := range versions {
			entry, _ := v.(map[string]any)
			name, _ := entry["name"].(string)
			openAPI, _, _ := unstructured.NestedMap(entry, "schema", "openAPIV3Schema")
			s := FromOpenAPI(kind, openAPI)
			if s.Is(Map) {
				maps.Copy(s.Fields, map[string]*Shape{"apiVersion": Simple(Text), "kind": Simple(Text), "metadata": Named("ObjectMeta")})
				s.Required = slices.DeleteFunc(s.Required, func(key string) bool { return key == "status" })
			}
			kinds[schema.GroupVersionKind{Group: group, Version: name, Kind: kind}] = s
		}
	}
	return kinds
}

// Get returns the shape of an object. Of an unknown kind only the metadata is known.
func (k Kinds) Get(apiVersion, kind string) *Shape {
	return cmp.Or(k[schema.FromAPIVersionAndKind(apiVersion, kind)], builtIn().anyObject)
}

// Named returns the shape of a built-in kind or part, such as PodSpec, in its most stable version.
func Named(name string) *Shape { return builtIn().types[builtin.ForName(name)] }

var openAPITypes = map[string]Type{"string": Text, "integer": Integer, "number": Number, "boolean": Bool}

// FromOpenAPI returns what the schema of a CRD allows. name is what messages call it.
func FromOpenAPI(name string, openAPI any) *Shape { return fromOpenAPI(name, openAPI, true) }

// FromParameter returns what the schema of a parameter allows. Unlike in a CRD, keys that it does not name stay.
func FromParameter(name string, openAPI any) *Shape {
	s := fromOpenAPI(name, openAPI, false)
	if s.Is(Number) {
		return Simple(Double) // the loader converts it
	}
	return s
}

// generatedQuantitySuffix is part of the pattern that controller-gen gives a quantity.
const generatedQuantitySuffix = `(([KMGTPE]i)|[numkMGTPE]|([eE]`

func fromOpenAPI(name string, openAPI any, prunes bool) *Shape {
	keys, _ := openAPI.(map[string]any)
	t, _ := keys["type"].(string)
	pattern, _ := keys["pattern"].(string)
	switch {
	case keys["x-kubernetes-int-or-string"] == true && strings.Contains(pattern, generatedQuantitySuffix):
		return quantity
	case keys["x-kubernetes-int-or-string"] == true:
		return Simple(Scalar)
	case t == "string" && keys["enum"] != nil:
		return OneOf(texts(keys["enum"])...)
	case t == "array":
		return ListOf(fromOpenAPI(name+"[]", keys["items"], prunes))
	case t != "object":
		return Simple(openAPITypes[t])
	}
	s := &Shape{Type: Map, Name: name, Fields: map[string]*Shape{}, Elem: fromOpenAPI(name+".*", keys["additionalProperties"], prunes)}
	keepsUnknown := keys["x-kubernetes-preserve-unknown-fields"] == true || keys["x-kubernetes-embedded-resource"] == true
	s.Closed = keys["additionalProperties"] == false || (prunes && keys["additionalProperties"] == nil && !keepsUnknown)
	properties, _ := keys["properties"].(map[string]any)
	for key, property := range properties {
		s.Fields[key] = fromOpenAPI(name+"."+key, property, prunes)
	}
	for _, key := range texts(keys["required"]) {
		property, _ := properties[key].(map[string]any)
		if property["default"] == nil {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

func texts(list any) (found []string) {
	items, _ := list.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

// index holds the shapes of the built-in types.
type index struct {
	kinds     Kinds
	types     map[*builtin.Type]*Shape
	anyObject *Shape
}

var builtIn = sync.OnceValue(func() *index {
	x := &index{kinds: Kinds{}, types: map[*builtin.Type]*Shape{}}
	for gvk, t := range builtin.Kinds() {
		x.kinds[gvk] = x.fromType(t)
	}
	x.anyObject = &Shape{Type: Map, Fields: map[string]*Shape{"metadata": x.fromType(builtin.ForName("ObjectMeta"))}}
	return x
})

var scalarForms = map[builtin.Form]Type{
	builtin.Text: Text, builtin.Time: Text, builtin.Integer: Integer, builtin.Bool: Bool, builtin.NumberOrText: Scalar,
}

func (x *index) fromType(t *builtin.Type) *Shape {
	if s, known := x.types[t]; known {
		return s
	}
	switch t.Form {
	case builtin.List:
		return ListOf(x.fromType(t.Elem))
	case builtin.Map:
		return MapOf(x.fromType(t.Elem))
	case builtin.Struct:
		s := Struct(t.Name, map[string]*Shape{}, t.Required...)
		x.types[t] = s
		for name, field := range t.Fields {
			s.Fields[name] = x.fromType(field.Type)
			if field.Merge && field.Type.Form == builtin.List {
				s.Fields[name].MergeKey = field.Key
			}
		}
		return s
	}
	if t.Name == "Quantity" {
		return quantity
	}
	if len(t.Enum) > 0 {
		return OneOf(t.Enum...)
	}
	return Simple(scalarForms[t.Form])
}
