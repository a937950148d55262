package plan

import (
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// lazy is a CEL map whose entries are worked out each time that they are read,
// since a step's outcome changes during a pass.
type lazy struct {
	keys  func() []string
	entry func(key string) ref.Val // nil if there is none
}

var _ traits.Mapper = (*lazy)(nil)

func lazyMap(keys func() []string, entry func(string) ref.Val) *lazy {
	return &lazy{keys: keys, entry: entry}
}

func (l *lazy) Find(key ref.Val) (ref.Val, bool) {
	name, _ := key.(types.String)
	value := l.entry(string(name))
	return value, value != nil
}

func (l *lazy) Get(key ref.Val) ref.Val {
	if value, found := l.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (l *lazy) Contains(key ref.Val) ref.Val {
	_, found := l.Find(key)
	return types.Bool(found)
}

func (l *lazy) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, l.keys()).Iterator()
}

func (l *lazy) Size() ref.Val  { return types.Int(len(l.keys())) }
func (l *lazy) Type() ref.Type { return types.MapType }

// Value is no Go map, so that whoever wants the entries asks for each.
func (l *lazy) Value() any { return l }

func (l *lazy) Equal(other ref.Val) ref.Val                 { return l.whole().Equal(other) }
func (l *lazy) ConvertToType(t ref.Type) ref.Val            { return l.whole().ConvertToType(t) }
func (l *lazy) ConvertToNative(t reflect.Type) (any, error) { return l.whole().ConvertToNative(t) }

// whole works out every entry.
func (l *lazy) whole() traits.Mapper {
	entries := map[string]any{}
	for _, key := range l.keys() {
		entries[key] = l.entry(key)
	}
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, entries)
}
