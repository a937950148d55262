package pass

import (
	"fmt"
	"slices"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// The gate counts a step's limit. So that the first items do not use it up in
// every period, an item that has been served waits until all the others have been.

// dueWorks returns the items of a step that are to run, each with its share of the limit.
func (p *pass) dueWorks(s *rules.Step, items []plan.Item) []*work {
	works := make([]*work, 0, len(items))
	for _, item := range items {
		w := &work{step: s, item: item}
		if s.Limit != nil && item.Err == nil {
			if p.memory.served[s.Name][itemKey(item)] {
				continue
			}
			var limit plan.Limit
			limit, w.item.Err = item.Limit()
			w.quota = &decide.Quota{Key: p.rule.Name + " " + limit.Key, Count: limit.Count, Per: limit.Per}
		}
		works = append(works, w)
	}
	return works
}

// itemKey identifies an item from pass to pass. An object among its variables is the same while its UID is.
func itemKey(item plan.Item) string {
	variables := make(map[string]any, len(item.Each))
	for name, value := range item.Each {
		if native, err := celfuncs.Native(value); err == nil {
			value = native
		} else {
			value = fmt.Sprint(value) // such as an empty optional
		}
		data, _ := value.(map[string]any)
		if uid := object.Text(data, "metadata", "uid"); uid != "" {
			value = uid
		}
		variables[name] = value
	}
	return object.Hash(variables)
}

// endTurns notes which items the limit has let through. In finalize it returns a wait while any has not had its turn.
func (p *pass) endTurns(s *rules.Step, works []*work, items int) error {
	if s.Limit == nil || len(p.rule.Operations) > 0 {
		return nil // each event stands alone
	}
	served := p.memory.served[s.Name]
	someDenied := false
	for _, w := range works {
		isDone := !slices.ContainsFunc(w.results, func(r plan.Result) bool { return !r.Clean() })
		switch {
		case w.quota == nil:
		case w.quota.Denied:
			someDenied = true
		case w.quota.Granted && (isDone || !p.isFinalizing()):
			put(&served, itemKey(w.item), true)
		}
	}
	put(&p.memory.served, s.Name, served)

	switch {
	case p.isFinalizing() && someDenied:
		return &decide.Hold{Reason: decide.Limited, Message: "the step's limit holds some items back"}
	case !p.isFinalizing() && !someDenied:
		delete(p.memory.served, s.Name)
		if len(works) < items {
			p.reads.WakeAt(p.reads.Now()) // those that were skipped may be due again
		}
	}
	return nil
}
