package world

import (
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// Share has a pass's evaluation take its memory from what all passes share,
// until it is closed. A pass that waits for memory keeps its worker, so that
// no more of them can pile up than there are workers.
func (r *Reads) Share(e *plan.Evaluation) {
	w := r.world
	w.makeBudget.Do(func() { w.budget = rules.NewBudget() })
	r.worker.KeepWhile(e.Share(r.ctx, w.budget))
}
