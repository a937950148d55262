package template

import (
	"context"
	"errors"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// How long one tree may take, and all those of one evaluation together.
const (
	treeTime  = 5 * time.Second
	totalTime = time.Minute
)

var (
	errNotConstant = errors.New("this must be a constant: it may read params, but no object or source")
	errTooSlow     = errors.New("evaluation took more than 5 s, or the whole pass more than 60 s")
	errTooMany     = errors.New("more than 1,000,000 rounds of $for")
)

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
	slots  []any // nil until worked out; an error is remembered like a value
}

// run is what the frames of one evaluation share.
type run struct {
	host   Host // nil while constants are tried
	ctx    context.Context
	spent  time.Duration
	rounds int
}

func newRun(host Host) *run { return &run{host: host} }

// start begins timing, unless an outer evaluation has, and returns the function that ends it.
func (r *run) start() (stop func()) {
	if r.ctx != nil {
		return func() {}
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), min(treeTime, totalTime-r.spent))
	r.ctx = ctx
	return func() {
		cancel()
		r.ctx, r.spent = nil, r.spent+time.Since(began)
	}
}

func (r *run) count() error {
	if r.rounds++; r.rounds > maxItems {
		return errTooMany
	}
	if r.ctx.Err() != nil {
		return errTooSlow
	}
	return nil
}

// Start begins an evaluation in s.
func (s *Scope) Start(host Host) *Frame {
	return s.Enter(&Frame{run: newRun(host)})
}

// Enter returns the frame of s: the one around f if there is one, or else a new one inside f.
func (s *Scope) Enter(f *Frame) *Frame {
	if s == nil {
		return f
	}
	if around := f.of(s); around != nil {
		return around
	}
	return &Frame{run: f.run, parent: s.parent.Enter(f), scope: s, slots: make([]any, len(s.order))}
}

func (f *Frame) of(s *Scope) *Frame {
	for f != nil && f.scope != s {
		f = f.parent
	}
	return f
}

func (f *Frame) read(b *Binding) (any, error) {
	value, err := f.valueOf(b)
	if inner, ok := present(value); b.given && ok {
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
	if f.slots[b.slot] == nil {
		if b.tree == nil {
			return nil, errNotConstant
		}
		value, err := b.tree.eval(f)
		if f.slots[b.slot] = value; err != nil {
			f.slots[b.slot] = err
		}
	}
	if err, failed := f.slots[b.slot].(error); failed {
		return nil, err
	}
	return f.slots[b.slot], nil
}

func (f *Frame) call(b *Binding, args []ref.Val) (any, error) {
	switch {
	case b.Role == HostFunction && f.run.host != nil:
		return f.run.host.Call(b.Name, args)
	case b.tree == nil:
		return nil, errNotConstant
	case f.run.ctx.Err() != nil:
		return nil, errTooSlow
	}
	inner := b.inner.Enter(f)
	for i, arg := range args {
		inner.slots[i] = arg
	}
	return b.tree.eval(inner)
}

// constantFrame is a frame in which all but constants are errors.
func (s *Scope) constantFrame() *Frame {
	if s == nil {
		return nil
	}
	if s.constants == nil {
		s.constants = &Frame{run: s.c.trial, parent: s.parent.constantFrame(), scope: s}
	}
	for f := s.constants; f != nil; f = f.parent {
		f.slots = append(f.slots, make([]any, len(f.scope.order)-len(f.slots))...)
	}
	return s.constants
}

// try evaluates n if constants decide it. Since CEL's && and || absorb
// errors, that includes params.off && self.anything.
func (s *Scope) try(n evaluator) (any, bool) {
	defer s.c.trial.start()()
	value, err := n.eval(s.constantFrame())
	if err != nil {
		return nil, false
	}
	return value, true
}

func (s *Scope) decide(condition node) (holds, decided bool) {
	defer s.c.trial.start()()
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
