package celfuncs

import (
	"strings"

	"github.com/google/cel-go/cel"
)

// Takes returns the types that a function demands of its first arguments, a
// receiver among them, where it declares them as dyn. They are declared so
// because each also takes an optional, and says itself what is wrong.
func Takes(function string) []*cel.Type { return takes[function] }

var takes = func() map[string][]*cel.Type {
	all := map[string][]*cel.Type{}
	set := func(functions string, arguments ...*cel.Type) {
		for name := range strings.FieldsSeq(functions) {
			all[name] = arguments
		}
	}
	set("sha256 fnv32a toBase64 fromBase64 fromJSON fromYAML shellQuote image", cel.StringType)
	set("glob", cel.StringType, cel.StringType)
	set("shortName", cel.StringType, cel.IntType)
	set("label annotation condition isTrue", mapType, cel.StringType)
	set("keys values ready deleting controller ownerRef controllerRef", mapType)
	set("strategicMerge", mapType, mapType)
	set("coalesce sumQuantities", listType)
	return all
}()
