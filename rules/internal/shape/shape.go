// Package shape describes values as far as lint can know them: what a schema
// allows, and what a tree gives.
package shape

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Type is the sort of a value, named as in a message.
type Type string

// The types.
const (
	Unknown Type = ""
	Text    Type = "text"
	Integer Type = "an integer"
	Double  Type = "a number"
	// Number is a schema's number, which is an integer to CEL whenever it is whole.
	Number Type = "an integer or a fraction"
	Bool   Type = "true or false"
	Scalar Type = "a number or text"
	Map    Type = "a map"
	List   Type = "a list"
	Source Type = "a source"
	// Opaque is a quantity, a timestamp or the like, which becomes text in an object. Its Name is that of its CEL type.
	Opaque Type = "a value"
	// Null fits everywhere, and removes a key in a merge.
	Null Type = "null"
	// Nothing is what an empty list holds, or fail() gives. It fits everywhere.
	Nothing Type = "nothing"
	// either is one of several shapes; see Cases.
	either Type = "one of several"
)

// Shape describes a value. Nothing is known of a nil Shape, and its methods
// say so. Shapes are shared, so one is changed only while it is being made.
type Shape struct {
	Type Type
	// Optional says that the value is inside an optional.
	Optional bool
	// Name is what a message calls a map.
	Name   string
	Fields map[string]*Shape
	// Closed says that a map has no keys but Fields.
	Closed bool
	// Elem describes a list's items, a map's other values, or a source's objects.
	Elem *Shape

	// Enum has all the texts that a schema allows, and Required the keys that it demands.
	Enum, Required []string
	// OnlyQuantity says that a schema allows no text but a quantity.
	OnlyQuantity bool
	// MergeKey is the key by which a patch merges a list's items, if it does.
	MergeKey string
	// Namespaced says that a source has objects of several namespaces.
	Namespaced bool

	// Inferred says that a map is one that a tree makes, and not one that a schema allows.
	Inferred bool
	// Written has the keys that the tree wrote, and Removed those that a null took out in a merge.
	Written, Removed map[string]Key
	// Partial says that the map, or one inside it, may have keys that are not known.
	Partial bool
	// Items are those of a list that an expression writes out.
	Items []*Shape
	// Constant is the text, if it is known.
	Constant *string
	// Pieces are what a text has around its expressions.
	Pieces []string
	// Random says that a text differs in each pass.
	Random bool
	// At is where the value is given, and Hint how to mend it there if it has the wrong type.
	At   syntax.Pos
	Hint *Hint

	cases []*Shape
}

// Key is a key that a tree writes.
type Key struct {
	At syntax.Pos
	// Maybe says that it is written only under some condition.
	Maybe bool
}

// Hint is advice about the way that a value is written at some place.
type Hint struct {
	At   syntax.Pos
	Text string
}

var simple = map[Type]*Shape{
	Text: {Type: Text}, Integer: {Type: Integer}, Double: {Type: Double}, Number: {Type: Number}, Bool: {Type: Bool},
	Scalar: {Type: Scalar}, Null: {Type: Null}, Nothing: {Type: Nothing},
}

// Simple returns the one Shape of a type that has no parts.
func Simple(t Type) *Shape { return simple[t] }

// Literal returns the shape of one text.
func Literal(text string) *Shape { return &Shape{Type: Text, Constant: &text} }

// OneOf returns the shape of a text that is one of these.
func OneOf(texts ...string) *Shape { return &Shape{Type: Text, Enum: texts} }

// Struct returns the shape of a map with just these keys.
func Struct(name string, fields map[string]*Shape, required ...string) *Shape {
	return &Shape{Type: Map, Name: name, Fields: fields, Closed: true, Required: required}
}

// MapOf returns the shape of a map with any keys.
func MapOf(value *Shape) *Shape { return &Shape{Type: Map, Elem: value} }

// ListOf returns the shape of a list.
func ListOf(item *Shape) *Shape { return &Shape{Type: List, Elem: item} }

// NewMap returns the shape of an empty map that a tree makes, for Write and WriteAny to fill.
func NewMap(at syntax.Pos) *Shape {
	return &Shape{Type: Map, Inferred: true, Closed: true, At: at, Fields: map[string]*Shape{}, Written: map[string]Key{}}
}

// Write adds a key to a new map.
func (s *Shape) Write(name string, key Key, value *Shape) {
	s.Fields[name] = value
	s.Written[name] = key
}

// WriteAny adds a computed key to a new map.
func (s *Shape) WriteAny(value *Shape) {
	if !s.Closed {
		value = Join(s.Elem, value)
	}
	s.Closed = false
	s.Elem = value
}

// Is reports whether s is known to have one of these types.
func (s *Shape) Is(types ...Type) bool {
	if s != nil && s.Type == either {
		return !slices.ContainsFunc(s.cases, func(c *Shape) bool { return !c.Is(types...) })
	}
	return s != nil && slices.Contains(types, s.Type)
}

// MayBe reports whether s can have one of these types, for all that is known.
func (s *Shape) MayBe(types ...Type) bool {
	return slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c.isVague() || c.Is(types...) })
}

// isVague reports whether a case tells nothing that another value could conflict with.
func (s *Shape) isVague() bool { return s == nil || s.Is(Unknown, Null, Nothing) }

// String names the type for a message.
func (s *Shape) String() string {
	s = s.Cases()[0]
	switch {
	case s == nil:
		return string(Opaque)
	case s.Optional:
		return "an optional"
	case s.Type == Opaque:
		return "a " + opaqueName(s.Name)
	}
	return string(s.Type)
}

// Text returns the one text that the value can be.
func (s *Shape) Text() (string, bool) {
	cases := s.Cases()
	for _, c := range cases {
		if c == nil || c.Constant == nil || *c.Constant != *cases[0].Constant {
			return "", false
		}
	}
	return *cases[0].Constant, true
}

// Field returns the shape under a key, and false if there can be no such key.
func (s *Shape) Field(key string) (field *Shape, ok bool) {
	field = s.Each(func(c *Shape) *Shape {
		inner, has := c.field(key)
		ok = ok || has
		if c != nil && c.Optional {
			return inner.AsOptional()
		}
		return inner
	})
	return field, ok
}

func (s *Shape) field(key string) (*Shape, bool) {
	switch {
	case s.Is(Null, Nothing):
		return Simple(Nothing), true
	case s.Is(Source):
		return Simple(Bool), key == "served"
	case s.isVague():
		return nil, true
	case !s.Is(Map):
		return Simple(Nothing), false
	}
	if field, ok := s.Fields[key]; ok {
		return field, true
	}
	if s.Closed {
		return Simple(Nothing), false
	}
	return s.Elem.Uniform(), true
}

// Keys returns the known keys of a map.
func (s *Shape) Keys() (keys []string) {
	for _, c := range s.Cases() {
		if c != nil {
			keys = slices.AppendSeq(keys, maps.Keys(c.Fields))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Item returns the shape of a list's items, or of a map's keys.
func (s *Shape) Item() *Shape {
	return s.Each(func(c *Shape) *Shape {
		switch {
		case c.Is(List):
			return c.Elem
		case c.Is(Null, Nothing):
			return Simple(Nothing)
		case c.Is(Map) && (c.Closed || !c.Inferred):
			return Simple(Text)
		}
		return nil
	})
}

// Value returns the shape of any of a list's items or a map's values.
func (s *Shape) Value() *Shape {
	return s.Each(func(c *Shape) *Shape {
		switch {
		case c.Is(Null, Nothing):
			return Simple(Nothing)
		case c.Is(List), c.Is(Map) && len(c.Fields) == 0 && !c.Closed:
			return c.Elem
		case !c.Is(Map) || len(c.Written) < len(c.Fields):
			return nil // a schema's fields are too unlike to say anything of all
		}
		var values []*Shape
		for _, key := range c.Keys() {
			values = append(values, c.Fields[key])
		}
		if !c.Closed {
			values = append(values, c.Elem)
		}
		return Join(values...)
	})
}

// Takes reports whether a value of shape got, which is one case, has the type that s asks for.
func (s *Shape) Takes(got *Shape) bool {
	switch {
	case s.isVague() || got.isVague() || got.Is(s.Type):
		return true
	case s.Is(Scalar):
		return got.Is(Text, Integer, Double, Number, Opaque)
	case s.Is(Integer, Double, Number):
		return got.Is(Integer, Double, Number, Scalar)
	}
	return s.Is(Text) && got.Is(Scalar, Opaque)
}

var (
	quantity      = &Shape{Type: Scalar, OnlyQuantity: true}
	quantityText  = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?\s*$`)
	quantityPiece = regexp.MustCompile(`^[-+.\d\sKMGTPEinumke]*$`)
)

// Allows reports whether a text is one that s can be. The empty text stands for a field's default.
func (s *Shape) Allows(text string) bool {
	switch {
	case s == nil || text == "":
		return true
	case s.OnlyQuantity:
		return quantityText.MatchString(text)
	}
	return len(s.Enum) == 0 || slices.Contains(s.Enum, text)
}

// AllowsPiece reports whether s can be a text that has this one in it.
func (s *Shape) AllowsPiece(piece string) bool {
	if s.OnlyQuantity {
		return quantityPiece.MatchString(piece)
	}
	return len(s.Enum) == 0 || slices.ContainsFunc(s.Enum, func(text string) bool { return strings.Contains(text, piece) })
}

// AnyText returns s, less what is known of its text.
func (s *Shape) AnyText() *Shape {
	return s.With(func(c *Shape) {
		c.Constant = nil
		c.Pieces = nil
	})
}

// Lacks reports whether s is a map that a tree writes without a key. It is false
// where s has a key that its schema lacks, since that may be the one, misspelt.
func (s *Shape) Lacks(key string, schema *Shape) bool {
	if !s.Is(Map) || !s.Inferred || !s.Closed || s.Partial {
		return false
	}
	_, has := s.Fields[key]
	return !has && !s.HasKeyBeyond(schema)
}

// HasKeyBeyond reports whether a map has a key that a schema does not allow.
func (s *Shape) HasKeyBeyond(schema *Shape) bool {
	return slices.ContainsFunc(s.Keys(), func(key string) bool {
		_, known := schema.Field(key)
		return !known
	})
}
