package template

import (
	"context"
	"errors"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
)

var errNotConstant error = celfuncs.Halt("this must be a constant: it may read params, but no object or source")

// Host supplies what trees read from the world.
type Host interface {
	// Variable returns an unstructured or CEL value, which is not changed.
	Variable(name string) (any, error)
	Source(name string) (Source, error)
	Call(function string, args []ref.Val) (any, error)
}

// Frame holds the values of a Scope during one evaluation. It is for one goroutine.
type Frame struct {
	run    *run
	parent *Frame
	scope  *Scope
	slots  []any // nil until worked out; an error is remembered like a value. Those of lets are added when one is read
	kept   int   // the bytes that the meter counts for the slots
}

// run is what the frames of one evaluation share.
type run struct {
	host  Host // nil while constants are tried
	meter *cost.Meter
	items []*Frame // of the step under way
}

func newRun(host Host) *run { return &run{host: host, meter: cost.NewMeter(cost.Default)} }

// Start begins an evaluation in s.
func (s *Scope) Start(host Host) *Frame {
	return s.Enter(&Frame{run: newRun(host)})
}

// Again begins the evaluation anew with another Host. The two count against the same limits.
func (f *Frame) Again(host Host) *Frame { return Beside(f, f.scope, host) }

// Beside begins an evaluation in s, with another Host, that counts against the limits of f.
func Beside(f *Frame, s *Scope, host Host) *Frame {
	return s.Enter(&Frame{run: &run{host: host, meter: f.run.meter}})
}

// Share makes the evaluation take its memory from a budget, until Close. ctx ends its waits.
// It returns a function that tells whether others may be waiting for this one.
func (f *Frame) Share(ctx context.Context, budget *cost.Budget) (isAwaited func() bool) {
	f.run.meter.Share(ctx, budget)
	return f.run.meter.HasPlace
}

// Close gives back what the evaluation has taken from its budget.
func (f *Frame) Close() { f.run.meter.Close() }

// Spend counts work that the Host does for a tree. An error means that a limit has been passed.
func (f *Frame) Spend(c celfuncs.Cost) error { return f.run.meter.Spend(c) }

// spend is Spend for the work of a node, which it blames.
func (f *Frame) spend(n node, c celfuncs.Cost) error {
	if err := f.run.meter.Spend(c); err != nil {
		return errorAt(n, err)
	}
	return nil
}

// Enter returns the frame of s: the one around f if there is one, or else a new one inside f.
func (s *Scope) Enter(f *Frame) *Frame {
	if s == nil {
		return f
	}
	if around := f.of(s); around != nil {
		return around
	}
	return &Frame{run: f.run, parent: s.parent.Enter(f), scope: s, slots: make([]any, s.locals)}
}

// leave ends the frames that were entered to get from outer to f, so that their lets no longer count as memory.
func (f *Frame) leave(outer *Frame) {
	for ; f != nil && f != outer; f = f.parent {
		if f.kept > 0 && outer.of(f.scope) != f {
			f.run.meter.Release(f.kept)
			f.kept = 0
		}
	}
}

// BeginItems says that a step begins with these frames inside f.
func BeginItems(f *Frame, items []*Frame) { f.run.items = items }

// EndItems ends the frames of the last step.
func EndItems(f *Frame) {
	for _, item := range f.run.items {
		item.leave(f)
	}
	f.run.items = nil
}

func (f *Frame) of(s *Scope) *Frame {
	for f != nil && f.scope != s {
		f = f.parent
	}
	return f
}

func (f *Frame) read(b *Binding) (any, error) {
	value, err := f.valueOf(b)
	if !b.given {
		return value, err
	}
	if inner, ok := present(value); ok {
		value = inner
	}
	return value, err
}

func (f *Frame) valueOf(b *Binding) (any, error) {
	switch {
	case b.value != nil:
		return b.value, nil
	case b.Role == Def || b.Role == HostFunction:
		return &closure{binding: b, frame: f.of(b.scope)}, nil
	case b.Role == Let || b.Role == Local:
		return f.of(b.scope).slot(b)
	case f.run.host == nil:
		return nil, errNotConstant
	case b.Role == HostSource:
		return f.run.host.Source(b.Name)
	}
	return f.run.host.Variable(b.Name)
}

func (f *Frame) slot(b *Binding) (any, error) {
	if b.slot >= len(f.slots) {
		f.slots = append(f.slots, make([]any, f.scope.slots-len(f.slots))...)
	}
	switch known := f.slots[b.slot].(type) {
	case nil:
	case error:
		return nil, known
	default:
		return known, nil
	}
	if b.tree == nil {
		return nil, errNotConstant
	}
	mark := f.run.meter.Mark()
	value, err := b.tree.eval(f)
	switch {
	case err == nil:
		f.slots[b.slot] = value
		f.kept += f.run.meter.Keep(mark, value)
		return value, nil
	case f.run.host != nil || !errors.Is(err, cost.ErrLimit): // a mere try gives up early
		f.slots[b.slot] = err
	}
	return nil, err
}

// callCost is that of a call of a def or of the Host, without the work that it does.
var callCost = celfuncs.Cost{Units: 10}

func (f *Frame) call(b *Binding, args []ref.Val) (any, error) {
	if err := f.Spend(callCost); err != nil {
		return nil, err
	}
	if b.Role == HostFunction && f.run.host != nil {
		return f.run.host.Call(b.Name, args)
	}
	if b.tree == nil {
		return nil, errNotConstant
	}
	if b.isMemo {
		return f.callMemo(b, args)
	}
	inner := b.inner.Enter(f)
	for i, arg := range args {
		inner.slots[i] = arg
	}
	mark := f.run.meter.Mark()
	value, err := b.tree.eval(inner)
	f.run.meter.Settle(mark, value)
	return value, err
}

// constantFrame is a frame in which all but constants are errors.
func (s *Scope) constantFrame() *Frame {
	if s == nil {
		return nil
	}
	if s.constants == nil {
		s.constants = &Frame{run: s.c.trial, parent: s.parent.constantFrame(), scope: s}
	}
	return s.constants
}

// tryUnits is what it is worth to find out at load whether constants decide an expression.
const tryUnits = 5_000_000

// try evaluates n if constants decide it. Since CEL's && and || absorb
// errors, that includes params.off && self.anything.
func (s *Scope) try(n evaluator) (any, bool) {
	meter := s.c.trial.meter
	meter.BeginWithin(tryUnits)
	defer meter.End()
	mark := meter.Mark()
	value, err := n.eval(s.constantFrame())
	if err != nil {
		return nil, false
	}
	meter.Keep(mark, value)
	return value, true
}

func (s *Scope) decide(condition node) (holds, decided bool) {
	meter := s.c.trial.meter
	meter.BeginWithin(tryUnits)
	defer meter.End()
	holds, err := evalCondition(condition, s.constantFrame())
	return holds, err == nil
}

// absent is the value of a tree that gives nothing.
var absent ref.Val = types.OptionalNone

// present unwraps optionals.
func present(value any) (any, bool) {
	for {
		optional, ok := value.(*types.Optional)
		if !ok {
			return value, true
		}
		if !optional.HasValue() {
			return nil, false
		}
		value = optional.GetValue()
	}
}
