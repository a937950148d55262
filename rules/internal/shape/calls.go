package shape

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/types"
)

// Call returns what a function gives, by the overloads that it declares, and
// false if none takes such arguments. A method's receiver is the first of them.
func Call(function *decls.FunctionDecl, isMethod bool, args []*Shape) (*Shape, bool) {
	var results []*Shape
	var resultType *types.Type
	for _, overload := range function.OverloadDecls() {
		params := overload.ArgTypes()
		if len(params) != len(args) || overload.IsMemberFunction() != isMethod {
			continue
		}
		var bound typeArguments
		if hasTypeParameter(overload.ResultType()) {
			bound = typeArguments{}
		}
		if !bound.matchAll(params, args) {
			continue
		}
		if resultType != nil && resultType.TypeName() != overload.ResultType().TypeName() {
			return nil, true // only evaluation can tell which it is
		}
		resultType = overload.ResultType()
		results = append(results, bound.shapeOf(resultType))
	}
	return Join(results...), len(results) > 0
}

// typeArguments has what the type parameters of an overload stand for. It is nil where the result has none.
type typeArguments map[string][]*Shape

func hasTypeParameter(t *types.Type) bool {
	return t.Kind() == types.TypeParamKind || slices.ContainsFunc(t.Parameters(), hasTypeParameter)
}

func takesAnything(t *types.Type) bool {
	return t.Kind() == types.TypeParamKind || t.Kind() == types.DynKind
}

func (t typeArguments) matchAll(params []*types.Type, args []*Shape) bool {
	for i, param := range params {
		if !t.match(param, args[i]) {
			return false
		}
	}
	return true
}

// match reports whether some case of arg has the type of param.
func (t typeArguments) match(param *types.Type, arg *Shape) bool {
	if param.Kind() == types.TypeParamKind && t != nil {
		t[param.TypeName()] = append(t[param.TypeName()], arg)
	}
	if takesAnything(param) {
		return true
	}
	matches := false
	for _, c := range arg.Cases() {
		matches = t.matchCase(param, c) || matches
	}
	return matches
}

var kindsOfType = map[Type][]types.Kind{
	Text: {types.StringKind}, Integer: {types.IntKind}, Double: {types.DoubleKind}, Bool: {types.BoolKind},
	Number: {types.IntKind, types.DoubleKind}, Scalar: {types.IntKind, types.DoubleKind, types.StringKind},
	List: {types.ListKind}, Map: {types.MapKind}, Source: {types.MapKind},
}

func (t typeArguments) matchCase(param *types.Type, c *Shape) bool {
	inner := param.Parameters()
	isOptional := c != nil && c.Optional
	switch {
	case c.isVague() && !isOptional:
		return t.matchAll(inner, slices.Repeat([]*Shape{c.Item()}, len(inner)))
	case isOptional || isOptionalType(param):
		return isOptional && isOptionalType(param) && t.match(inner[0], c.Present())
	case c.Is(Opaque):
		return c.Name == param.TypeName()
	case !slices.Contains(kindsOfType[c.Type], param.Kind()):
		return false
	case param.Kind() == types.ListKind:
		return t.match(inner[0], c.Elem)
	case param.Kind() == types.MapKind && (t != nil || !takesAnything(inner[0]) || !takesAnything(inner[1])):
		return t.matchAll(inner, []*Shape{c.Item(), c.Value()})
	}
	return true
}

func isOptionalType(t *types.Type) bool { return t.TypeName() == types.OptionalType.TypeName() }

// OfType returns the shape of a CEL type.
func OfType(t *types.Type) *Shape { return typeArguments{}.shapeOf(t) }

func (t typeArguments) shapeOf(celType *types.Type) *Shape {
	inner := celType.Parameters()
	switch celType.Kind() {
	case types.TypeParamKind:
		return Join(t[celType.TypeName()]...)
	case types.StringKind:
		return Simple(Text)
	case types.IntKind:
		return Simple(Integer)
	case types.DoubleKind:
		return Simple(Double)
	case types.BoolKind:
		return Simple(Bool)
	case types.NullTypeKind:
		return Simple(Null)
	case types.ListKind:
		return ListOf(t.shapeOf(inner[0]))
	case types.MapKind:
		return &Shape{Type: Map, Inferred: true, Elem: t.shapeOf(inner[1])}
	case types.BytesKind, types.DurationKind, types.TimestampKind, types.StructKind, types.OpaqueKind:
		if isOptionalType(celType) {
			return t.shapeOf(inner[0]).AsOptional()
		}
		return &Shape{Type: Opaque, Name: celType.TypeName()}
	}
	return nil
}

// opaqueName makes timestamp of google.protobuf.Timestamp.
func opaqueName(celName string) string {
	return strings.ToLower(celName[strings.LastIndex(celName, ".")+1:])
}

// IsQuantity reports whether s can be a quantity, whose operators take more than they declare.
func (s *Shape) IsQuantity() bool {
	return slices.ContainsFunc(s.Cases(), func(c *Shape) bool { return c.Is(Opaque) && opaqueName(c.Name) == "quantity" })
}

// Carry returns what a function gives that passes its arguments on in a way
// that its declaration cannot say, and false for any other function.
func Carry(function string, args []*Shape) (*Shape, bool) {
	carry, found := carriers[function]
	if !found || len(args) == 0 {
		return nil, false
	}
	// These take optionals for their values. What a call lacks is unknown.
	present := make([]*Shape, 3)
	for i := range min(len(args), len(present)) {
		present[i] = args[i].Present()
	}
	if function == "merge" && len(args) == 1 {
		return mergeAll(present[0]), true
	}
	return carry(present[0], present[1], present[2]), true
}

var carriers = map[string]func(a, b, c *Shape) *Shape{
	"get":   func(source, _, _ *Shape) *Shape { return objectsOf(source).AsOptional() },
	"list":  func(source, _, _ *Shape) *Shape { return ListOf(objectsOf(source)) },
	"where": func(source, _, _ *Shape) *Shape { return ListOf(objectsOf(source)) },
	"on":    func(source, _, _ *Shape) *Shape { return source },

	"label":         func(_, _, _ *Shape) *Shape { return Simple(Text).AsOptional() },
	"annotation":    func(_, _, _ *Shape) *Shape { return Simple(Text).AsOptional() },
	"condition":     func(object, _, _ *Shape) *Shape { return conditionOf(object).AsOptional() },
	"controller":    func(_, _, _ *Shape) *Shape { return Named("OwnerReference").AsOptional() },
	"ownerRef":      func(_, _, _ *Shape) *Shape { return Named("OwnerReference") },
	"controllerRef": func(_, _, _ *Shape) *Shape { return Named("OwnerReference") },
	"image":         func(_, _, _ *Shape) *Shape { return image },

	"keys":     func(m, _, _ *Shape) *Shape { return ListOf(m.Item()) },
	"values":   func(m, _, _ *Shape) *Shape { return ListOf(m.Value()) },
	"compact":  func(v, _, _ *Shape) *Shape { return compacted(v) },
	"nonEmpty": func(v, _, _ *Shape) *Shape { return nonEmpty(v).AsOptional() },
	"coalesce": func(list, _, _ *Shape) *Shape { return nonEmpty(list.Item().Present()).AsOptional() },
	"flatten":  flattened,

	"@sortBy":     func(pairs, _, _ *Shape) *Shape { return ListOf(keyedItems(pairs)) },
	"@distinctBy": func(pairs, _, _ *Shape) *Shape { return ListOf(keyedItems(pairs)) },
	"@takeWhile":  func(pairs, _, _ *Shape) *Shape { return ListOf(keyedItems(pairs)) },
	"@groupBy": func(pairs, _, _ *Shape) *Shape {
		return &Shape{Type: Map, Inferred: true, Elem: ListOf(keyedItems(pairs))}
	},

	"at":        func(v, path, _ *Shape) *Shape { return at(v, path).AsOptional() },
	"pick":      func(v, paths, _ *Shape) *Shape { return narrowed(v, paths, false) },
	"omit":      func(v, paths, _ *Shape) *Shape { return narrowed(v, paths, true) },
	"replaceAt": func(v, paths, _ *Shape) *Shape { return narrowed(v, paths, true).Opened() },

	"merge":          func(base, over, _ *Shape) *Shape { return Merging{}.Merge(base, over) },
	"overlay":        func(base, over, _ *Shape) *Shape { return Merging{KeepsNull: true}.Merge(base, over) },
	"strategicMerge": func(base, over, _ *Shape) *Shape { return Merging{Strategic: true}.Merge(base, over) },
	"mergeBy":        func(_, a, b *Shape) *Shape { return ListOf(Join(a.Item(), b.Item()).Present()) },
}

var (
	image = Struct("an image", map[string]*Shape{
		"registry": Simple(Text), "repository": Simple(Text), "tag": Simple(Text), "digest": Simple(Text), "full": Simple(Text),
	})
	// Condition is a condition as it is stored. Kinds add keys of their own.
	Condition = &Shape{Type: Map, Fields: map[string]*Shape{
		"type": Simple(Text), "status": OneOf("True", "False", "Unknown"), "reason": Simple(Text), "message": Simple(Text),
		"lastTransitionTime": Simple(Text), "observedGeneration": Simple(Integer),
	}}
)

func objectsOf(source *Shape) *Shape {
	return source.Each(func(c *Shape) *Shape {
		if c.Is(Source) {
			return c.Elem
		}
		return nil
	})
}

// conditionOf returns an object's own sort of condition, if its schema tells.
func conditionOf(object *Shape) *Shape {
	status, _ := object.Field("status")
	conditions, _ := status.Field("conditions")
	own := conditions.Item()
	if own == nil || own.Type != Map || !own.Closed {
		return Condition
	}
	return own.With(func(c *Shape) {
		c.Fields = maps.Clone(c.Fields)
		c.Fields["status"] = Condition.Fields["status"]
	})
}

// nonEmpty leaves out the cases that are known to be empty.
func nonEmpty(v *Shape) *Shape {
	return v.Each(func(c *Shape) *Shape {
		if text, known := c.Text(); c.Is(Null) || (known && text == "") {
			return Simple(Nothing)
		}
		return c
	})
}

func compacted(v *Shape) *Shape {
	return v.With(func(c *Shape) {
		c.Items = nil
		c.Elem = nonEmpty(c.Elem.Present())
		if len(c.Written) == 0 {
			return
		}
		c.Fields = maps.Clone(c.Fields)
		for name := range c.Written {
			c.Fields[name] = nonEmpty(c.Fields[name].Present())
		}
	})
}

func flattened(list, levels, _ *Shape) *Shape {
	if levels != nil {
		return ListOf(nil)
	}
	return ListOf(list.Item().Each(func(item *Shape) *Shape {
		if item.Is(List) {
			return item.Elem
		}
		return item
	}))
}

// keyedItems returns the items of the [key, item] pairs that sortBy and its like are given.
func keyedItems(pairs *Shape) *Shape {
	return pairs.Item().Each(func(pair *Shape) *Shape {
		if pair == nil || len(pair.Items) != 2 {
			return nil
		}
		return pair.Items[1]
	})
}

func mergeAll(layers *Shape) *Shape {
	if layers == nil || len(layers.Items) == 0 {
		return nil
	}
	out := layers.Items[0].Present()
	for _, layer := range layers.Items[1:] {
		out = Merging{}.Merge(out, layer)
	}
	return out
}
