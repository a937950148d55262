// Package builtin is the index of Kubernetes' built-in types: their fields, and
// how each merges in a patch. Strategic merge and lint both go by it. It is
// exported for package rules, and is no promise to other programs.
package builtin

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// A Form is what a value looks like in JSON.
type Form int

// The forms.
const (
	Unknown Form = iota
	Text
	Time // text in RFC 3339
	Integer
	Bool
	NumberOrText
	List
	Map // any keys, with values of one type
	Struct
)

// A Type describes a value. Nothing is known of the nil Type. Types are shared, and never changed.
type Type struct {
	Form Form
	// Name is that of the Go type, such as PodSpec.
	Name   string
	Fields map[string]Field // of a Struct, by their names in JSON
	Elem   *Type            // of a List or a Map
	// Enum has all that a Text may be, and Required the fields that a Struct needs, as far as they are known.
	Enum, Required []string
}

// A Field is a field of a struct. In the zero Field, which stands for any
// unknown one, a map merges and a list replaces.
type Field struct {
	Type    *Type
	Merge   bool   // the list merges
	Key     string // by this key; empty for a list of scalars
	Replace bool   // the map replaces
}

// Field describes what lies under a key.
func (t *Type) Field(key string) Field {
	switch {
	case t == nil:
		return Field{}
	case t.Form == Map:
		return Field{Type: t.Elem}
	}
	return t.Fields[key]
}

// Item describes the items of a list.
func (t *Type) Item() *Type {
	if t == nil || t.Form != List {
		return nil
	}
	return t.Elem
}

// ForKind returns the type of a built-in kind, or nil.
func ForKind(apiVersion, kind string) *Type {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	if !scheme.Scheme.Recognizes(gvk) {
		return nil // without building the index, which takes megabytes
	}
	return all().kinds[gvk]
}

// ForName returns the kind or part of that name, or nil. Where types share a
// name, the most stable version wins, and then the core group.
func ForName(name string) *Type { return all().names[name] }

// Kinds returns every built-in kind. The map must not be changed.
func Kinds() map[schema.GroupVersionKind]*Type { return all().kinds }

type index struct {
	kinds map[schema.GroupVersionKind]*Type
	names map[string]*Type
	types map[reflect.Type]*Type
}

var all = sync.OnceValue(func() *index {
	known := scheme.Scheme.AllKnownTypes()
	stableFirst := slices.SortedFunc(maps.Keys(known), func(a, b schema.GroupVersionKind) int {
		return cmp.Or(
			version.CompareKubeAwareVersionStrings(b.Version, a.Version),
			cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Kind, b.Kind),
		)
	})
	x := &index{kinds: map[schema.GroupVersionKind]*Type{}, names: map[string]*Type{}, types: map[reflect.Type]*Type{}}
	for _, kind := range stableFirst {
		// The scheme is global, and a program may have added custom kinds to it.
		if strings.HasPrefix(known[kind].PkgPath(), "k8s.io/api/") {
			x.kinds[kind] = x.describe(known[kind])
		}
	}
	return x
})

// ownEncoding has the structs that are not maps of their fields in JSON.
var ownEncoding = map[string]Form{
	"Quantity": NumberOrText, "IntOrString": NumberOrText,
	"Time": Time, "MicroTime": Time, "Duration": Text,
	"RawExtension": Unknown, "FieldsV1": Unknown,
}

func (x *index) describe(goType reflect.Type) *Type {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if t, known := x.types[goType]; known {
		return t
	}
	t := &Type{Form: formOf(goType), Name: goType.Name()}
	x.types[goType] = t
	switch t.Form {
	case Text:
		t.Enum = strings.Fields(enums[t.Name])
	case List, Map:
		t.Elem = x.describe(goType.Elem())
	case Struct:
		if x.names[t.Name] == nil {
			x.names[t.Name] = t
		}
		x.addFields(t, goType)
		// Types of several groups may share a name.
		t.Required = slices.DeleteFunc(strings.Fields(required[t.Name]), func(name string) bool { return t.Fields[name].Type == nil })
	}
	return t
}

func formOf(goType reflect.Type) Form {
	switch goType.Kind() {
	case reflect.String:
		return Text
	case reflect.Bool:
		return Bool
	case reflect.Int, reflect.Int32, reflect.Int64:
		return Integer
	case reflect.Map:
		return Map
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return Text // base64
		}
		return List
	case reflect.Struct:
		if form, own := ownEncoding[goType.Name()]; own {
			return form
		}
		return Struct
	}
	return Unknown
}

func (x *index) addFields(t *Type, goType reflect.Type) {
	t.Fields = map[string]Field{}
	for f := range goType.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous:
			maps.Copy(t.Fields, x.describe(f.Type).Fields)
		case name != "" && name != "-":
			strategies := strings.Split(f.Tag.Get("patchStrategy"), ",")
			t.Fields[name] = Field{
				Type:    x.describe(f.Type),
				Merge:   slices.Contains(strategies, "merge"),
				Key:     f.Tag.Get("patchMergeKey"),
				Replace: slices.Contains(strategies, "replace"),
			}
		}
	}
}
