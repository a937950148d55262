package template

import (
	"fmt"

	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// MemoCall is a memo with its arguments. Equal calls give equal results, for as long as the sources do.
type MemoCall struct {
	memo      *Binding
	arguments string
}

// Name returns the name of the memo.
func (c MemoCall) Name() string { return c.memo.Name }

// MemoResult is what a call has given, and what that took. It is safe for concurrent use.
type MemoResult struct {
	value ref.Val
	cost  celfuncs.Cost
}

// Bytes is the memory that it takes to keep the result under its call.
func (r MemoResult) Bytes(of MemoCall) int { return r.cost.Bytes + len(of.arguments) }

// A Keeper is a Host that keeps the results of memos between evaluations.
type Keeper interface {
	// Recall returns a result that still holds, or else what work gives. The Host of work needs only sources.
	Recall(call MemoCall, work func(Host) (MemoResult, error)) (MemoResult, error)
}

func (s *Scope) memos(n *syntax.Node) []*Binding {
	memos := s.defs(n)
	for _, b := range memos {
		b.isMemo = true
	}
	return memos
}

// checkMemo reports what would make a memo's result depend on more than its arguments and the sources.
func (c *Compiler) checkMemo(memo *Binding) {
	for use, at := range memo.tree.uses {
		b := use.Binding
		if (b.Role == HostVariable && b.Name != "sources") || (b.Role == HostFunction && b != onMethod) {
			c.Errors.Addf(memo.Pos, "the memo %s is shared by all objects, so it cannot use %s (at %s); pass what it needs as an argument", memo.Name, b.Name, at)
		}
	}
}

// callMemo costs the same whether the result was kept or not, so no limit depends on what ran before.
func (f *Frame) callMemo(b *Binding, args []ref.Val) (any, error) {
	if f.run.host == nil {
		return nil, errNotConstant
	}
	arguments, err := f.freezeArguments(b, args)
	if err != nil {
		return nil, err
	}
	work := func(host Host) (MemoResult, error) { return f.workOutMemo(b, args, host) }
	var result MemoResult
	if keeper, keeps := f.run.host.(Keeper); keeps {
		result, err = keeper.Recall(MemoCall{b, arguments}, work)
	} else {
		result, err = work(f.run.host)
	}
	if err := f.run.meter.SpendApart(result.cost, err); err != nil {
		return nil, err
	}
	return result.value, nil
}

// freezeArguments leaves in args only what the key that it returns tells apart.
func (f *Frame) freezeArguments(b *Binding, args []ref.Val) (string, error) {
	defer f.run.meter.Trim(f.run.meter.Mark(), 0)
	key := make([]byte, 0, 128)
	for i := range args {
		var err error
		if args[i], err = celfuncs.Frozen(args[i], f.run.meter); err == nil {
			key, err = celfuncs.AppendKey(key, args[i])
		}
		if err != nil {
			return "", fmt.Errorf("the argument %s of the memo %s: %w", b.inner.order[i].Name, b.Name, err)
		}
	}
	return string(key), nil
}

// workOutMemo evaluates a memo in frames of its own, since the caller's lets would hide what they have read.
func (f *Frame) workOutMemo(b *Binding, args []ref.Val, host Host) (result MemoResult, err error) {
	meter, done := f.run.meter.Apart()
	defer done()
	inner := b.inner.Enter(&Frame{run: &run{host: host, meter: meter}})
	for i, arg := range args {
		inner.slots[i] = arg
	}
	value, err := b.tree.eval(inner)
	if err == nil {
		mark := meter.Mark()
		if result.value, err = celfuncs.Frozen(value, meter); err != nil {
			err = errorAt(b.tree.root, err)
		}
		result.cost.Bytes = meter.Since(mark)
	}
	result.cost.Units = meter.Units()
	return result, err
}
