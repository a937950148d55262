package story

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules"
)

var assertions = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(celfuncs.Library(), cel.Variable("self", cel.DynType), cel.Variable("records", cel.DynType))
})

// holds evaluates an assertion. One that cannot be evaluated fails the story, even under $not.
func (p *player) holds(assertion *rules.Node, self any, records []any) bool {
	result, err := p.evaluate(fmt.Sprint(p.expand(assertion)), map[string]any{"self": self, "records": records})
	if _, isBool := result.(types.Bool); err == nil && !isBool {
		err = fmt.Errorf("an assertion must be true or false, and this has the type %s", result.Type().TypeName())
	}
	p.fail(assertion, err)
	return result != types.False
}

func (p *player) evaluate(text string, variables map[string]any) (ref.Val, error) {
	env, err := assertions()
	if err == nil {
		env, err = env.Extend(p.lookup("object", false), p.lookup("objects", true))
	}
	if err != nil {
		return nil, err
	}
	if inner, wrapped := strings.CutPrefix(strings.TrimSpace(text), "${"); wrapped {
		text = strings.TrimSuffix(inner, "}")
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, fmt.Errorf("not valid CEL: %s", issues.Errors()[0].Message)
	}
	program, err := env.Program(checked)
	if err != nil {
		return nil, err
	}
	result, _, err := program.Eval(variables)
	return result, err
}

// lookup declares a function that gives the objects of a name: all of them, or the only one.
func (p *player) lookup(function string, all bool) cel.EnvOption {
	return cel.Function(function, cel.Overload("story_"+function, []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(func(name ref.Val) ref.Val {
		selector, found, err := p.world.Find(fmt.Sprint(name.Value()))
		found = p.inVersion(p.seen.at, found)
		values := make([]any, len(found))
		for i, obj := range found {
			values[i] = obj.Object
		}
		switch {
		case err != nil:
			return types.WrapErr(err)
		case all:
			return types.DefaultTypeAdapter.NativeToValue(values)
		case len(found) != 1:
			return types.NewErr("%s names %d objects, not one%s", selector, len(found), p.neighbours(selector))
		}
		return types.DefaultTypeAdapter.NativeToValue(values[0])
	})))
}
