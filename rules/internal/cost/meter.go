// Package cost bounds the work and the memory of evaluation. Both are counted
// from the values that an evaluation handles, never from a clock or the heap,
// so a rule that stays within them on one machine does so on every other.
package cost

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/cel-go/common/types"

	"github.com/operon-dev/operon/celfuncs"
)

// Limits are the most that one evaluation may take.
type Limits struct {
	// Tree and Pass are units of work: for one tree, and for all of an evaluation.
	Tree, Pass int
	// Memory is the bytes that may be in use at once.
	Memory int
}

// Default are the limits that docs/trees.md lists.
var Default = Limits{Tree: 100_000_000, Pass: 1_000_000_000, Memory: 48 << 20}

// ErrLimit is in the error of an evaluation that was stopped by a limit.
var ErrLimit = errors.New("evaluation passed its")

// A Meter counts what one evaluation takes. It is for one goroutine.
//
// Memory is counted like a stack. What a tree makes is loose, and is taken off
// again when the tree ends, or sooner where the result shows that it is
// garbage. What a let holds is kept, until its frame ends.
type Meter struct {
	limits Limits
	depth  int // of the trees being evaluated

	units       int
	loose, kept int
	// Passing either ceiling calls for a look at the limits and the budget.
	unitCeiling, byteCeiling int
	// err stays until the tree ends, as an expression can swallow an error with || or all().
	err error

	share share
	// beneath is the memory of the evaluations that rest while this one runs apart.
	beneath int
}

// NewMeter returns a Meter that has counted nothing.
func NewMeter(limits Limits) *Meter { return &Meter{limits: limits, byteCeiling: limits.Memory} }

// Begin starts on a tree, unless an outer one is under way. End must follow.
func (m *Meter) Begin() { m.BeginWithin(m.limits.Tree) }

// BeginWithin is Begin for a tree that is worth no more than so many units.
func (m *Meter) BeginWithin(units int) {
	m.depth++
	if m.depth > 1 {
		return
	}
	// The last tree's result counts until now, since its caller was still using it.
	m.loose = 0
	m.err = nil
	m.unitCeiling = min(m.units+units, m.limits.Pass)
	if m.share.budget != nil {
		m.byteCeiling = min(m.share.shrink(m.kept), m.limits.Memory)
	}
}

// End ends what Begin began.
func (m *Meter) End() { m.depth-- }

// Err returns the limit that has stopped the current tree, or nil.
func (m *Meter) Err() error { return m.err }

// Spend counts a cost, and returns an error if that passes a limit. It may wait for the Budget.
func (m *Meter) Spend(c celfuncs.Cost) error {
	m.units += c.Units
	m.loose += c.Bytes
	if m.units <= m.unitCeiling && m.loose+m.kept <= m.byteCeiling {
		return m.err
	}
	return m.pastCeiling()
}

func (m *Meter) pastCeiling() error {
	overWork := m.units > m.unitCeiling
	// Work that was refused was not done, and leaves the other trees their share.
	m.units = min(m.units, m.unitCeiling)
	switch {
	case m.err != nil:
	case overWork && m.unitCeiling == m.limits.Pass:
		m.err = fmt.Errorf("%w cost limit for one pass, %s units; do less for each object", ErrLimit, grouped(m.limits.Pass))
	case overWork:
		m.err = fmt.Errorf("%w cost limit for one tree, %s units; narrow the lists that it goes through", ErrLimit, grouped(m.limits.Tree))
	case m.loose+m.kept > m.limits.Memory:
		m.err = fmt.Errorf("%w memory limit of %d MiB; the object, or what the rule makes of it, is too large", ErrLimit, m.limits.Memory>>20)
	default:
		var allowed int
		allowed, m.err = m.share.grow(m.beneath + m.loose + m.kept)
		m.byteCeiling = min(allowed-m.beneath, m.limits.Memory)
	}
	return m.err
}

func grouped(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// A Mark is the loose memory at some moment.
type Mark int

// Mark returns the present moment's Mark.
func (m *Meter) Mark() Mark { return Mark(m.loose) }

// Since returns the bytes that have been counted since a mark.
func (m *Meter) Since(mark Mark) int { return m.loose - int(mark) }

// Trim says that no more than so many of the bytes since a mark are still in use.
func (m *Meter) Trim(mark Mark, bytes int) { m.loose = min(m.loose, int(mark)+bytes) }

// Settle says that only value is left of what was made since a mark. It looks
// no further than the value's type, so that it costs next to nothing.
func (m *Meter) Settle(mark Mark, value any) {
	switch v := value.(type) {
	case types.Bool, types.Int, types.Double, types.Timestamp, types.Duration:
		m.Trim(mark, 0)
	case types.String:
		m.Trim(mark, celfuncs.TextCost(len(v)).Bytes)
	}
}

// Keep says that value, which was made since a mark, outlasts the tree. It returns the bytes to give to Release.
func (m *Meter) Keep(mark Mark, value any) int {
	const worthMeasuring = 32 << 10
	m.Settle(mark, value)
	if bytes := m.Since(mark); bytes > worthMeasuring {
		m.Trim(mark, celfuncs.Measure(value, bytes).Bytes)
	}
	return m.KeepAll(mark)
}

// KeepAll is Keep for all that was made since a mark.
func (m *Meter) KeepAll(mark Mark) int {
	bytes := m.Since(mark)
	m.loose = int(mark)
	m.kept += bytes
	return bytes
}

// Release makes kept memory loose again: the result of the tree may still refer to it.
func (m *Meter) Release(bytes int) {
	m.kept -= bytes
	m.loose += bytes
}

// Share makes the evaluation take its memory from a budget, until Close. ctx ends its waits.
func (m *Meter) Share(ctx context.Context, budget *Budget) {
	m.share = share{ctx: ctx, budget: budget}
}

// HasPlace reports whether others may be waiting for the memory that the evaluation has taken from its budget.
func (m *Meter) HasPlace() bool { return m.share.size > 0 }

// Close gives back what the evaluation has taken from its budget.
func (m *Meter) Close() { m.share.shrink(0) }
