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

	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// program is a compiled CEL expression. It is independent of any scope, so
// equal texts share one.
type program struct {
	text     string
	env      *Environment
	ast      *ast.AST
	run      cel.Program
	slots    []freeName
	mentions []mention
	// isSelected says of each slot whether every mention selects a field from it.
	isSelected []bool
	units      int  // what it costs, without its calls and its comprehensions
	remote     bool // it calls on()
	optional   bool // its type is an optional
	problems   []problem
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

// compile compiles an expression. hidden names the built-in functions that a def stands in for.
func (x *Environment) compile(text string, hidden []string) *program {
	p := &program{text: text, env: x}
	env := x.env
	parsed, issues := env.Parse(text)
	if p.report(issues) {
		return p
	}
	p.ast = parsed.NativeRep()
	r := rewriter{program: p, isGlobal: x.isGlobal, rounds: map[int64]int{}, hidden: hidden, factory: ast.NewExprFactory(), lastID: ast.MaxID(p.ast)}
	r.visit(p.ast.Expr(), nil, nil)
	p.units = 5 + r.nodes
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
	run, err := env.Program(checked, cel.EvalOptions(cel.OptOptimize), x.functions.Metered(r.rounds), cel.CustomDecoratorV2(planDefCalls))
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
	program  *program
	isGlobal map[string]bool
	rounds   map[int64]int // the cost of each comprehension's round
	nodes    int           // visited so far
	hidden   []string
	factory  ast.ExprFactory
	lastID   int64
}

// visit rewrites e. bound holds the comprehension variables in scope, and
// path the fields that are selected from e.
func (r *rewriter) visit(e ast.Expr, bound, path []string) {
	r.nodes++
	switch e.Kind() {
	case ast.IdentKind:
		if name := e.AsIdent(); !slices.Contains(bound, name) && !typeNames[name] {
			path = append(path, "", "")
			e.SetKindCase(r.slot(freeName{name: name}, mention{offset: r.program.offset(e.ID()), field: path[0], sub: path[1]}))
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
		r.comprehension(e.AsComprehension(), bound)
	}
}

func (r *rewriter) comprehension(c ast.ComprehensionExpr, bound []string) {
	r.visitAll([]ast.Expr{c.IterRange(), c.AccuInit()}, bound)
	bound = slices.Concat(bound, []string{c.IterVar(), c.IterVar2(), c.AccuVar()})
	r.visit(c.Result(), bound, nil)
	outside := r.nodes
	r.visitAll([]ast.Expr{c.LoopCondition(), c.LoopStep()}, bound)
	if !isBinding(c) {
		r.rounds[c.LoopStep().ID()] = r.nodes - outside
		r.wrap(c.LoopStep(), cost.RoundFunction)
	}
	r.nodes = outside
}

// isBinding reports whether a comprehension has no rounds, and only names a value, as cel.bind and optMap make it.
func isBinding(c ast.ComprehensionExpr) bool {
	return c.IterRange().Kind() == ast.ListKind && c.IterRange().AsList().Size() == 0 && c.LoopStep().Kind() == ast.IdentKind
}

// wrap turns e into a call of a function, with what it was as the argument.
func (r *rewriter) wrap(e ast.Expr, function string) {
	inner := r.factory.NewUnspecifiedExpr(r.id())
	inner.SetKindCase(e)
	places := r.program.ast.SourceInfo()
	if at, ok := places.GetOffsetRange(e.ID()); ok {
		places.SetOffsetRange(inner.ID(), at)
	}
	e.SetKindCase(r.factory.NewCall(0, function, inner))
}

func (r *rewriter) visitAll(list []ast.Expr, bound []string) {
	for _, e := range list {
		r.visit(e, bound, nil)
	}
}

func (r *rewriter) call(e ast.Expr, bound, path []string) {
	c := e.AsCall()
	name := c.FunctionName()
	args := c.Args()
	if isSelection(name) {
		key, _ := literalText(args[1])
		r.visit(args[0], bound, prepend(key, path))
		r.visit(args[1], bound, nil)
		return
	}
	r.visitAll(args, bound)
	p := r.program
	at := max(p.offset(e.ID())-len(name), 0)
	if !c.IsMemberFunction() {
		if !r.isGlobal[name] || slices.Contains(r.hidden, name) {
			function := r.slot(freeName{name: name, function: true}, mention{offset: at, arity: len(args)})
			e.SetKindCase(r.factory.NewCall(0, callFunction, function, r.factory.NewList(r.id(), args, nil)))
		}
		return
	}
	if c.Target().Kind() == ast.IdentKind && r.isGlobal[c.Target().AsIdent()+"."+name] {
		return // a function in a namespace, such as sets.contains
	}
	if _, known := r.isGlobal[name]; !known {
		hint := syntax.Suggest(name, slices.Collect(maps.Keys(r.isGlobal)))
		p.problems = append(p.problems, problem{offset: at, message: fmt.Sprintf("unknown method %q%s", name, hint)})
	}
	p.remote = p.remote || name == onMethod.Name
	r.visit(c.Target(), bound, nil)
}

func (r *rewriter) slot(name freeName, m mention) ast.Expr {
	p := r.program
	m.slot = slices.Index(p.slots, name)
	if m.slot < 0 {
		m.slot = len(p.slots)
		p.slots = append(p.slots, name)
		p.isSelected = append(p.isSelected, true)
	}
	p.isSelected[m.slot] = p.isSelected[m.slot] && m.field != ""
	p.mentions = append(p.mentions, m)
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
