package cost

import (
	"context"
	"fmt"
	"math"
)

// A Budget bounds the memory of evaluations that run at the same time. Any
// number may be small, a few of medium size, and one large; one that outgrows
// its size waits for a place in the next. So load delays an evaluation, and
// never decides whether it fails.
//
// An evaluation waits only for a larger size than it has, and the largest
// waits for nothing, so they cannot wait for one another in a circle.
type Budget struct {
	sizes []size
}

type size struct {
	bytes  int
	places chan struct{} // has an item for each place that is taken; nil if there is no end of them
}

// NewBudget returns a Budget with every place free.
func NewBudget() *Budget {
	return &Budget{sizes: []size{
		{bytes: 2 << 20},
		{bytes: 8 << 20, places: make(chan struct{}, 2)},
		{bytes: math.MaxInt, places: make(chan struct{}, 1)},
	}}
}

// share is one evaluation's place in a Budget.
type share struct {
	ctx    context.Context
	budget *Budget
	size   int // an index into the budget's sizes
}

// grow waits for a place with room for so many bytes, and returns the room that it has then.
func (s *share) grow(bytes int) (int, error) {
	sizes := s.budget.sizes
	wanted := s.size
	for sizes[wanted].bytes < bytes {
		wanted++
	}
	if wanted == s.size {
		return sizes[wanted].bytes, nil
	}
	select {
	case sizes[wanted].places <- struct{}{}:
		s.moveTo(wanted)
		return sizes[wanted].bytes, nil
	case <-s.ctx.Done():
		return sizes[s.size].bytes, fmt.Errorf("wait for other passes to free memory: %w", context.Cause(s.ctx))
	}
}

// shrink gives up its place if so many bytes need none, and returns the room that it has then.
func (s *share) shrink(bytes int) int {
	if s.budget == nil {
		return math.MaxInt
	}
	if bytes <= s.budget.sizes[0].bytes {
		s.moveTo(0)
	}
	return s.budget.sizes[s.size].bytes
}

func (s *share) moveTo(size int) {
	if s.size > 0 {
		<-s.budget.sizes[s.size].places
	}
	s.size = size
}
