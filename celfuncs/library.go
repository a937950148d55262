// Package celfuncs is the function library of operon's expressions: cel-go's
// extensions, the Kubernetes CEL libraries, and what operators need besides.
// Every function is pure. docs/functions.md is the reference.
package celfuncs

import (
	"fmt"
	"slices"
	_ "time/tzdata" // operon's image has no zone files

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	k8s "k8s.io/apiserver/pkg/cel/library"
)

// maxRange is the longest list that lists.range makes.
const maxRange = 100_000

// Library adds every function, macro and language feature of this package to
// an environment. With it, comprehensions visit a map in key order.
func Library() cel.EnvOption {
	return cel.Lib(library{})
}

type library struct{}

func (library) LibraryName() string { return "operon.celfuncs" }

func (library) ProgramOptions() []cel.ProgramOption { return nil }

func (library) CompileOptions() []cel.EnvOption {
	return slices.Concat(included(), []cel.EnvOption{orderComprehensions, guardLibraries}, ours())
}

// included lists the libraries of others. Their versions are pinned so that
// upgrading a dependency cannot change what a rule means.
func included() []cel.EnvOption {
	return []cel.EnvOption{
		cel.OptionalTypes(cel.OptionalTypesVersion(2)),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableIdentifierEscapeSyntax(),
		ext.Strings(ext.StringsVersion(5)),
		ext.Lists(ext.ListsVersion(3), ext.ListsMaxRangeSize(maxRange)),
		ext.Sets(ext.SetsVersion(0)),
		ext.Math(ext.MathVersion(2)),
		ext.Encoders(ext.EncodersVersion(0)), // 1 adds json.encode, which loses large integers
		ext.Bindings(ext.BindingsVersion(1)),
		ext.TwoVarComprehensions(ext.TwoVarComprehensionsVersion(0)),
		ext.Regex(ext.RegexVersion(0)),
		kubernetesQuantities,
		k8s.Regex(),
		k8s.URLs(),
		k8s.IP(),
		k8s.CIDR(),
		k8s.SemverLib(k8s.SemverVersion(1)),
		k8s.Format(),
		k8s.Lists(k8s.ListsVersion(0)),
	}
}

func ours() []cel.EnvOption {
	return slices.Concat(
		objectFunctions(),
		mergeFunctions(),
		typeFunctions(),
		collectionFunctions(),
		pathFunctions(),
		keyedMacros(),
		quantityFunctions(),
		numberFunctions(),
		selectorFunctions(),
		nameFunctions(),
		encodingFunctions(),
		imageFunctions(),
		attemptFunctions(),
	)
}

var (
	listType     = cel.ListType(cel.DynType)
	mapType      = cel.MapType(cel.DynType, cel.DynType)
	optionalType = cel.OptionalType(cel.DynType)
)

// A body implements a function. It may return a CEL value or a Go one.
type body func(args []ref.Val) (any, error)

// global declares name(a, b, …). Every parameter is dyn, as objects are, so
// the body checks its arguments and can say what is wrong with them.
func global(name string, arity int, result *cel.Type, f body) cel.EnvOption {
	id := fmt.Sprintf("operon_%s_%d", name, arity)
	return cel.Function(name, cel.Overload(id, dynParams(arity), result, bind(name, f)))
}

// member declares a.name(b, …). The receiver counts towards arity.
func member(name string, arity int, result *cel.Type, f body) cel.EnvOption {
	id := fmt.Sprintf("operon_member_%s_%d", name, arity)
	return cel.Function(name, cel.MemberOverload(id, dynParams(arity), result, bind(name, f)))
}

func dynParams(n int) []*cel.Type {
	return slices.Repeat([]*cel.Type{cel.DynType}, n)
}

func bind(name string, f body) cel.OverloadOpt {
	return cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		out, err := f(args)
		if err != nil {
			return types.WrapErr(fmt.Errorf("%s: %w", name, err))
		}
		return toVal(out)
	})
}

// onText makes a body of a function of one string.
func onText[T any](f func(string) (T, error)) body {
	return func(args []ref.Val) (any, error) {
		s, err := asText(args[0], "the argument")
		if err != nil {
			return nil, err
		}
		return f(s)
	}
}
