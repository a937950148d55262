package world

import (
	"sync"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// budgets bound the memory of all passes together, and that of all requests to
// admission. They are two, since a pass waits for the admission of its writes.
type budgets struct {
	once            sync.Once
	passes, reviews *rules.Budget
}

func (b *budgets) made() *budgets {
	b.once.Do(func() {
		b.passes = rules.NewBudget()
		b.reviews = rules.NewBudget()
	})
	return b
}

// Share has a pass's evaluation take its memory from what all passes share,
// until it is closed. A pass that waits for memory keeps its worker, so that
// no more of them can pile up than there are workers.
func (r *Reads) Share(e *plan.Evaluation) {
	r.worker.KeepWhile(e.Share(r.ctx, r.world.budgets.made().passes))
}

// ShareInReview is Share for the evaluation of a request to admission.
func (r *Reads) ShareInReview(e *plan.Evaluation) { e.Share(r.ctx, r.world.budgets.made().reviews) }
