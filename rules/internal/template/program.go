package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// program is a compiled CEL expression. It is independent of any scope, so
// equal texts share one.
type program struct {
	text     string
	ast      *ast.AST
	run      cel.Program
	slots    []freeName
	mentions []mention
	loops    bool // it has a comprehension, so it must be interruptible
	remote   bool // it calls on()
	optional bool // its type is an optional
	problems []problem
}

type freeName struct {
	name     string
	function bool
}

// mention is one occurrence of a free name.
type mention struct {
	slot       int
	offset     int
	arity      int
	field, sub string
}

// problem is an error at an offset, in characters, into the expression.
type problem struct {
	offset  int
	message string
}

// compileProgram compiles an expression. hidden names the built-in functions that a def stands in for.
func compileProgram(text string, hidden []string) *program {
	p := &program{text: text}
	env := environment()
	parsed, issues := env.Parse(text)
	if p.report(issues) {
		return p
	}
	p.ast = parsed.NativeRep()
	r := rewriter{program: p, hidden: hidden, factory: ast.NewExprFactory(), lastID: ast.MaxID(p.ast)}
	r.visit(p.ast.Expr(), nil, nil)
	if len(p.slots) > maxNames {
		p.problems = append(p.problems, problem{message: fmt.Sprintf("the expression uses more than %d names; split it with $let", maxNames)})
	}
	if len(p.problems) > 0 {
		return p
	}
	checked, issues := env.Check(parsed)
	if p.report(issues) {
		return p
	}
	p.optional = checked.OutputType().TypeName() == types.OptionalType.TypeName()
	// The checker gives the value of a dyn optional the type of the first overload
	// that it tries, so the choice of overload is left to evaluation.
	for _, reference := range checked.NativeRep().ReferenceMap() {
		reference.OverloadIDs = nil
	}
	run, err := env.Program(checked, cel.EvalOptions(cel.OptOptimize), cel.InterruptCheckFrequency(100))
	if err != nil {
		p.problems = append(p.problems, problem{message: err.Error()})
	}
	p.run = run
	return p
}

var expectedTokens = regexp.MustCompile(` expecting \{.*\}$`)

func (p *program) report(issues *cel.Issues) bool {
	for _, e := range issues.Errors() {
		offset := max(e.Location.Column(), 0)
		for _, line := range strings.SplitAfter(p.text, "\n")[:max(e.Location.Line()-1, 0)] {
			offset += len([]rune(line))
		}
		message := expectedTokens.ReplaceAllString(e.Message, "")
		if strings.HasPrefix(message, "Syntax error") {
			p.problems = append(p.problems, problem{offset, "not valid CEL" + strings.TrimPrefix(message, "Syntax error") + "; write $${ for a literal ${"})
			break // the parser's further guesses only confuse
		}
		p.problems = append(p.problems, problem{offset, message})
	}
	return len(p.problems) > 0
}

func (p *program) offset(id int64) int {
	r, _ := p.ast.SourceInfo().GetOffsetRange(id)
	return int(r.Start)
}

// rewriter turns the free names of an expression into slots.
type rewriter struct {
	*program
	hidden  []string
	factory ast.ExprFactory
	lastID  int64
}

// visit rewrites e. bound holds the comprehension variables in scope, and
// path the fields that are selected from e.
func (r *rewriter) visit(e ast.Expr, bound, path []string) {
	switch e.Kind() {
	case ast.IdentKind:
		if name := e.AsIdent(); !slices.Contains(bound, name) && !typeNames[name] {
			path = append(path, "", "")
			e.SetKindCase(r.slot(freeName{name: name}, mention{offset: r.offset(e.ID()), field: path[0], sub: path[1]}))
		}
	case ast.SelectKind:
		r.visit(e.AsSelect().Operand(), bound, prepend(e.AsSelect().FieldName(), path))
	case ast.CallKind:
		r.call(e, bound, path)
	case ast.ListKind:
		r.visitAll(e.AsList().Elements(), bound)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			r.visitAll([]ast.Expr{entry.AsMapEntry().Key(), entry.AsMapEntry().Value()}, bound)
		}
	case ast.ComprehensionKind:
		c := e.AsComprehension()
		r.loops = true
		r.visitAll([]ast.Expr{c.IterRange(), c.AccuInit()}, bound)
		r.visitAll([]ast.Expr{c.LoopCondition(), c.LoopStep(), c.Result()}, slices.Concat(bound, []string{c.IterVar(), c.IterVar2(), c.AccuVar()}))
	}
}

func (r *rewriter) visitAll(list []ast.Expr, bound []string) {
	for _, e := range list {
		r.visit(e, bound, nil)
	}
}

func (r *rewriter) call(e ast.Expr, bound, path []string) {
	c := e.AsCall()
	name, args := c.FunctionName(), c.Args()
	if isSelection(name) {
		key, _ := literalText(args[1])
		r.visit(args[0], bound, prepend(key, path))
		r.visit(args[1], bound, nil)
		return
	}
	r.visitAll(args, bound)
	_, known := functionNames()[name]
	switch {
	case !c.IsMemberFunction() && (!isGlobalFunction(name) || slices.Contains(r.hidden, name)):
		at := max(r.offset(e.ID())-len(name), 0)
		function := r.slot(freeName{name: name, function: true}, mention{offset: at, arity: len(args)})
		e.SetKindCase(r.factory.NewCall(0, callFunction, function, r.factory.NewList(r.id(), args, nil)))
	case !c.IsMemberFunction():
	case c.Target().Kind() == ast.IdentKind && isGlobalFunction(c.Target().AsIdent()+"."+name):
		// A function in a namespace, such as sets.contains.
	case !known:
		r.problems = append(r.problems, problem{max(r.offset(e.ID())-len(name), 0),
			fmt.Sprintf("unknown method %q%s", name, syntax.Suggest(name, slices.Collect(maps.Keys(functionNames()))))})
		fallthrough
	default:
		r.remote = r.remote || name == onMethod.Name
		r.visit(c.Target(), bound, nil)
	}
	if name == operators.Add || c.IsMemberFunction() && (name == "replace" || name == "join" || name == "format") {
		inner := r.factory.NewUnspecifiedExpr(r.id())
		inner.SetKindCase(e)
		if at, ok := r.ast.SourceInfo().GetOffsetRange(e.ID()); ok {
			r.ast.SourceInfo().SetOffsetRange(inner.ID(), at)
		}
		e.SetKindCase(r.factory.NewCall(0, boundedFunction, inner))
	}
}

func (r *rewriter) slot(name freeName, m mention) ast.Expr {
	if m.slot = slices.Index(r.slots, name); m.slot < 0 {
		m.slot, r.slots = len(r.slots), append(r.slots, name)
	}
	r.mentions = append(r.mentions, m)
	return r.factory.NewIdent(r.id(), slotName(m.slot))
}

func (r *rewriter) id() int64 {
	r.lastID++
	return r.lastID
}

func isSelection(function string) bool {
	return function == operators.Index || function == operators.OptIndex || function == operators.OptSelect
}

func literalText(e ast.Expr) (string, bool) {
	if e.Kind() != ast.LiteralKind {
		return "", false
	}
	text, ok := e.AsLiteral().(types.String)
	return string(text), ok
}

func prepend(key string, path []string) []string { return append([]string{key}, path...) }
