package rules

import "github.com/operon-dev/operon/rules/internal/cost"

// Budget bounds the memory of evaluations that run at the same time; see Frame.Share.
type Budget = cost.Budget

// NewBudget returns a Budget that nothing uses yet.
func NewBudget() *Budget { return cost.NewBudget() }
