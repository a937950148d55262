package watch

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/tools/cache"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Index files objects under values. Reads and wake-ups use the same ones, so
// neither costs more as the cluster grows.
type Index struct {
	Name   string
	Values func(*object.Object) []string
}

// Query is one read: the objects with a value in an index that also fit a selector.
type Query struct {
	Index    Index
	Value    string
	Selector labels.Selector // nil for all
	// Unrecorded reads wake nothing.
	Unrecorded bool
	// Current refuses the answer of a cache whose watch has broken, with ErrBehind.
	Current bool

	fallback *Query // for when the cache has too many indexes
}

// progress is the pseudo-index under which readers wait for a cache to fill or to recover.
const progress = "progress"

// maxIndexes bounds the indexes that selectors built from tenants' data can add to a cache.
const maxIndexes = 16

var (
	byKey       = single("key", keyOf)
	everything  = single("all", func(*object.Object) string { return "" })
	byNamespace = single("namespace", (*object.Object).GetNamespace)
	byClaim     = Index{"claim", func(o *object.Object) (values []string) {
		for _, c := range o.UncheckedClaims() {
			values = append(values, c.Bundle()+" "+c.Parent)
		}
		return values
	}}
	byController = Index{"controller", func(o *object.Object) []string {
		if owner := o.Controller(); owner != nil {
			return []string{string(owner.UID)}
		}
		return nil
	}}
)

func single(name string, value func(*object.Object) string) Index {
	return Index{name, func(o *object.Object) []string { return []string{value(o)} }}
}

// Named asks for one object.
func Named(namespace, name string) Query {
	return Query{Index: byKey, Value: object.Key(namespace, name)}
}

// Claimed asks for the objects that seem to have a claim of one bundle and parent.
func Claimed(bundle, parent string) Query { return Query{Index: byClaim, Value: bundle + " " + parent} }

// Controlled asks for the objects whose controller has a UID.
func Controlled(uid string) Query { return Query{Index: byController, Value: uid} }

// Where asks for the objects that have a text among their FieldTexts.
func Where(path, separator, text string) Query {
	name := "field " + strconv.Quote(separator) + path
	return Query{Index: Index{name, FieldTexts(path, separator)}, Value: text}
}

// FieldTexts returns a function that gives what is at a dotted path as text: each item of a list, and
// each part between separators, if there is one. A field that has none has the empty text.
func FieldTexts(path, separator string) func(*object.Object) []string {
	at := celfuncs.At(path)
	return func(o *object.Object) []string {
		texts := appendTexts(nil, at(o.Object), separator)
		if len(texts) == 0 {
			return []string{""}
		}
		return texts
	}
}

func appendTexts(texts []string, value any, separator string) []string {
	items, isList := value.([]any)
	switch {
	case isList:
		for _, item := range items {
			texts = appendTexts(texts, item, separator)
		}
	case value == nil:
	case separator == "":
		texts = append(texts, fmt.Sprint(value))
	default:
		for part := range strings.SplitSeq(fmt.Sprint(value), separator) {
			texts = append(texts, strings.TrimSpace(part))
		}
	}
	return texts
}

// Selected asks for the objects of a namespace, or of all, that fit a selector.
func Selected(namespace string, selector labels.Selector) Query {
	scan := Query{Index: everything}
	if namespace != "" {
		scan = Query{Index: byNamespace, Value: namespace}
	}
	if selector.Empty() {
		return scan
	}
	scan.Selector = selector

	var keys []string
	values := []string{namespace}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if value, ok := exactValue(r); ok {
			keys = append(keys, r.Key())
			values = append(values, value)
		}
	}
	if len(keys) == 0 {
		return scan
	}
	index := Index{scan.Index.Name + " " + strings.Join(keys, ","), func(o *object.Object) []string {
		value := scan.Index.Values(o)[0]
		has := object.LabelsOf(o.Object)
		for _, key := range keys {
			if !has.Has(key) {
				return nil
			}
			value += "," + has.Get(key)
		}
		return []string{value}
	}}
	return Query{Index: index, Value: strings.Join(values, ","), Selector: selector, fallback: &scan}
}

// exactValue returns the value of a requirement that only one value meets.
func exactValue(r labels.Requirement) (string, bool) {
	switch r.Operator() {
	case selection.Equals, selection.DoubleEquals, selection.In:
		if values := r.ValuesUnsorted(); len(values) == 1 {
			return values[0], true
		}
	}
	return "", false
}

// prepare makes sure that the cache has the index of q, or of its fallback. The caller holds c.mu.
func (c *Cache) prepare(q Query) (Query, error) {
	if _, ok := c.indexes[q.Index.Name]; ok {
		return q, nil
	}
	if len(c.indexes) >= maxIndexes && q.fallback != nil {
		return c.prepare(*q.fallback)
	}
	c.indexes[q.Index.Name] = q.Index
	return q, c.store.AddIndexers(cache.Indexers{q.Index.Name: func(obj any) ([]string, error) { return q.Index.Values(cached(obj)), nil }})
}
