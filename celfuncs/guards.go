package celfuncs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// guards size up the calls of cel-go's whose result can be as large as the
// product of their arguments. Arguments of the wrong type are left for the
// function itself to refuse.
var guards = map[string]func(args []ref.Val) error{
	"replace":       guardReplace,
	"regex.replace": guardRegexReplace,
	"join":          guardJoin,
	"format":        guardFormat,
	"flatten":       guardFlatten,
}

// guardLibraries puts the guards before cel-go's functions, and replaces the one that is needlessly slow.
func guardLibraries(env *cel.Env) (*cel.Env, error) {
	env, err := rebind(env, "distinct", func(*functions.Overload) body { return distinct })
	for name, guard := range guards {
		if err != nil {
			break
		}
		env, err = rebind(env, name, func(original *functions.Overload) body { return guarded(guard, original) })
	}
	return env, err
}

// rebind gives each overload of a function a new body.
func rebind(env *cel.Env, name string, replace func(original *functions.Overload) body) (*cel.Env, error) {
	declared := env.Functions()[name]
	bindings, err := declared.Bindings()
	if err != nil {
		return nil, err
	}
	originals := map[string]*functions.Overload{}
	for _, b := range bindings {
		originals[b.Operator] = b
	}
	opts := []cel.FunctionOpt{decls.DisableTypeGuards(true)} // merges as "leave them as they are"
	for _, o := range declared.OverloadDecls() {
		declare := cel.Overload
		if o.IsMemberFunction() {
			declare = cel.MemberOverload
		}
		opts = append(opts, declare(o.ID(), o.ArgTypes(), o.ResultType(), bind(name, replace(originals[o.ID()]))))
	}
	return cel.Function(name, opts...)(env)
}

func guarded(guard func([]ref.Val) error, original *functions.Overload) body {
	return func(args []ref.Val) (any, error) {
		switch err := guard(args); {
		case err != nil:
			return nil, err
		case len(args) == 1 && original.Unary != nil:
			return original.Unary(args[0]), nil
		case len(args) == 2 && original.Binary != nil:
			return original.Binary(args[0], args[1]), nil
		case original.Function != nil:
			return original.Function(args...), nil
		}
		return nil, fmt.Errorf("it does not take %d arguments", len(args))
	}
}

func textArg(args []ref.Val, i int) string {
	if i >= len(args) {
		return ""
	}
	s, _ := args[i].(types.String)
	return string(s)
}

// replacements caps n by the optional fourth argument of both replace functions.
func replacements(args []ref.Val, n int) int {
	if len(args) > 3 {
		if limit, ok := args[3].(types.Int); ok && limit >= 0 {
			return min(n, int(limit))
		}
	}
	return n
}

func guardReplace(args []ref.Val) error {
	text := textArg(args, 0)
	old := textArg(args, 1)
	with := textArg(args, 2)
	return new(copier).spend(len(text) + replacements(args, strings.Count(text, old))*(len(with)-len(old)))
}

func guardRegexReplace(args []ref.Val) error {
	text := textArg(args, 0)
	with := textArg(args, 2)
	// Matches do not overlap, so each group reference adds the text at most once.
	most := len(text) * (1 + strings.Count(with, `\`))
	if most+replacements(args, len(text)+1)*len(with) <= maxBytes {
		return nil
	}
	matches := countMatches(text, textArg(args, 1))
	return new(copier).spend(most + replacements(args, matches)*len(with))
}

func guardJoin(args []ref.Val) error {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	var c copier
	if err := c.open(size(list), 0); err != nil {
		return err
	}
	for i := range types.Int(size(list)) {
		item, _ := list.Get(i).(types.String)
		if err := c.spend(len(item) + len(textArg(args, 1))); err != nil {
			return err
		}
	}
	return nil
}

func guardFormat(args []ref.Val) error {
	if _, err := clone(args[1]); errors.Is(err, errTooLarge) {
		return err
	}
	return nil
}

func guardFlatten(args []ref.Val) error {
	levels := types.IntOne
	if len(args) > 1 {
		levels, _ = args[1].(types.Int)
	}
	return countItems(new(copier), args[0], 0, int(levels))
}

func countItems(c *copier, v ref.Val, depth, levels int) error {
	list, ok := v.(traits.Lister)
	if !ok {
		return nil
	}
	if err := c.open(size(list), depth); err != nil || depth >= levels {
		return err
	}
	for i := range types.Int(size(list)) {
		if err := countItems(c, list.Get(i), depth+1, levels); err != nil {
			return err
		}
	}
	return nil
}
