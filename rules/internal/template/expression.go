package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// expression is one ${…}, with its names resolved.
type expression struct {
	place
	*program
	bindings []*Binding // by slot
	known    ref.Val    // its value, if constants decide it
}

// onMethod stands in Uses for a read of any source in another cluster.
var onMethod = &Binding{Name: "on", Role: HostFunction}

func (c *Compiler) expression(text string, at syntax.Pos, s *Scope) node {
	e := &expression{place: place{at}, program: c.program(text, at, s)}
	broken := len(e.problems) > 0
	for _, p := range e.problems {
		c.Errors.Addf(e.posOf(p.offset), "%s", p.message)
	}
	for _, free := range e.slots {
		e.bindings = append(e.bindings, c.resolve(free, at, s))
	}
	for _, m := range e.mentions {
		broken = !c.mention(e, m, s) || broken
	}
	if e.remote {
		c.uses.Add(Uses{{Binding: onMethod}: at})
	}
	if broken {
		return &invalid{place{at}}
	}
	if value, ok := s.try(e); ok {
		e.known = toCEL(value)
	}
	return e
}

// program compiles each text once, for each set of built-in functions that defs hide.
func (c *Compiler) program(text string, at syntax.Pos, s *Scope) *program {
	var hidden []string
	for _, name := range c.hiding {
		if c.resolve(freeName{name: name, function: true}, at, s) != nil {
			hidden = append(hidden, name)
		}
	}
	key := strings.Join(hidden, ",") + ":" + text
	if c.programs[key] == nil {
		c.programs[key] = c.env.compile(text, hidden)
	}
	return c.programs[key]
}

// resolve returns what a name stands for at a place, or nil.
func (c *Compiler) resolve(free freeName, at syntax.Pos, s *Scope) *Binding {
	if c.late == nil {
		return s.lookup(free.name, free.function, at.File)
	}
	if b := s.lookup(free.name, free.function, c.late.File); b != nil {
		return b
	}
	// Someone who tries an expression may look into any file.
	if kept := s.kept(free.name, free.function); len(kept) == 1 {
		return kept[0]
	}
	return nil
}

// unknown reports a name that stands for nothing.
func (c *Compiler) unknown(e *expression, free freeName, at syntax.Pos, s *Scope) {
	kept := s.kept(free.name, free.function)
	visible := s.visible(free.function, at.File)
	_, isBuiltIn := c.env.isGlobal[free.name]
	switch {
	case len(kept) > 1 && c.late != nil:
		c.Errors.Addf(at, "%s and %s each have a %q of their own; name a rule of one with --rule", kept[0].file, kept[1].file, free.name)
	case len(kept) > 0 && kept[0].file != kept[0].Pos.File:
		c.Errors.Addf(at, "%q is a library's (%s); to use it here, add it to the names of that import", free.name, kept[0].Pos)
	case len(kept) > 0:
		c.Errors.Addf(at, "%q stays in its file (%s); to use it here, add it to public there", free.name, kept[0].Pos)
	case free.function && isBuiltIn:
		c.Errors.Addf(at, "%s is a method; write value.%[1]s(…)", free.name)
	case free.function:
		known := slices.AppendSeq(visible, maps.Keys(c.env.isGlobal))
		c.Errors.Addf(at, "unknown function %q%s", free.name, syntax.Suggest(free.name, known))
	case free.name == strings.ToUpper(free.name):
		c.Errors.Addf(at, "unknown name %q; if the text is for a shell, write $${%s}", free.name, strings.TrimSpace(e.text))
	default:
		c.Errors.Addf(at, "unknown name %q%s", free.name, syntax.Suggest(free.name, visible))
	}
}

// mention checks one use of a name, and records it.
func (c *Compiler) mention(e *expression, m mention, s *Scope) bool {
	b := e.bindings[m.slot]
	free := e.slots[m.slot]
	at := e.posOf(m.offset)
	switch {
	case b == nil:
		c.unknown(e, free, at, s)
		return false
	case free.function && m.arity != b.arity:
		c.Errors.Addf(at, "%s takes %s, not %d", b.Name, arguments(b.arity), m.arity)
		return false
	}
	b.Used = true
	b.Shared = b.Shared || at.File != b.Pos.File
	use := Use{Binding: b, Field: m.field, Sub: m.sub}
	if b.Role == Let || b.Role == Def || b.Role == Local {
		use = Use{Binding: b}
	}
	if b.isInput() {
		c.uses.Add(Uses{use: at})
	}
	c.Mentions.Add(Uses{use: at})
	if !c.compileBinding(b, at) {
		return false
	}
	if b.tree != nil {
		c.uses.Add(b.tree.uses)
	}
	return true
}

func (e *expression) posOf(offset int) syntax.Pos {
	runes := []rune(e.text)
	return syntax.After(e.at, string(runes[:min(offset, len(runes))]))
}

func (e *expression) eval(f *Frame) (any, error) {
	if e.known != nil {
		return e.known, nil
	}
	if err := f.spend(e, celfuncs.Cost{Units: e.units}); err != nil {
		return nil, err
	}
	meter := f.run.meter
	mark := meter.Mark()
	value, _, err := e.run.Eval(&activation{e, f})
	if limit := meter.Err(); limit != nil && !errors.Is(err, limit) {
		return nil, errorAt(e, limit)
	}
	if err != nil {
		return nil, e.explain(err)
	}
	meter.Settle(mark, value)
	return value, nil
}

// explain gives an error its place. One from inside a let or a def has its own already.
func (e *expression) explain(err error) error {
	if errors.Is(err, errNotConstant) {
		return errNotConstant
	}
	if placed, ok := errors.AsType[*syntax.Error](err); ok {
		return placed
	}
	at := e.at
	if celErr, ok := errors.AsType[*types.Err](err); ok {
		at = e.posOf(e.offset(celErr.NodeID()))
		err = celErr.Unwrap()
	}
	return &syntax.Error{Pos: at, Err: e.reword(err)}
}

// reword says what to do about CEL's commonest errors, which only their text identifies.
func (e *expression) reword(err error) error {
	message := err.Error()
	source := strings.Join(strings.Fields(e.text), " ")
	key, missing := strings.CutPrefix(message, "no such key: ")
	switch {
	case missing:
		return fmt.Errorf("no such key %q; if it may be absent, select it with .? or [?…]", key)
	case strings.HasPrefix(message, "no such overload"):
		return fmt.Errorf("%w: a value in ${%s} has the wrong type, or is an optional", err, source)
	case message == "optional.none() dereference":
		return fmt.Errorf("value() of something absent in ${%s}; give a default with orValue(), or wait for it with require", source)
	case strings.HasSuffix(message, "to 'google.protobuf.Duration'"):
		return errors.New("not a duration; write it like 90s, 15m or 48h")
	}
	return err
}

// activation resolves the slots of an expression in a frame.
type activation struct {
	e *expression
	f *Frame
}

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	if name == cost.MeterVariable {
		return a.f.run.meter, true
	}
	slot, ok := parseSlot(name)
	if !ok {
		return nil, false
	}
	value, err := a.f.read(a.e.bindings[slot])
	if err != nil {
		return types.WrapErr(err), true
	}
	if a.e.isSelected[slot] {
		return celfuncs.Bare(value), true
	}
	return value, true
}

func parseSlot(name string) (int, bool) {
	digits, ok := strings.CutPrefix(name, slotPrefix)
	if !ok {
		return 0, false
	}
	slot, err := strconv.Atoi(digits)
	return slot, err == nil
}

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}
