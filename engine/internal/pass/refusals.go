package pass

import (
	"errors"
	"fmt"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/rules"
)

// A step whose writes keep being refused sends no more in that pass. The next pass goes on with
// those that were not tried, so that a few objects which are always refused hold up no others.

// maxRefusals is how many of a step's writes may be refused in one pass.
const maxRefusals = 10

var errNotTried = fmt.Errorf("the step's other writes were not tried, since %d were refused", maxRefusals)

type refusalCount struct {
	refused int
	// untried says that a write was not sent for that reason.
	untried bool
}

// submitFor submits an intent of an item.
func (p *pass) submitFor(w *work, intent decide.Intent) (decide.Result, error) {
	intent.Quota = w.quota
	if intent.Verb == decide.Leave {
		return p.submit(intent)
	}
	refused := p.memory.refused[w.step.Name]
	if err := refused[intent.Target.Ref]; err != nil {
		return intent.Untouched(), err
	}
	if p.refusals.refused == maxRefusals {
		p.refusals.untried = true
		return intent.Untouched(), errNotTried
	}
	result, err := p.submit(intent)
	if isRefusal(err) {
		p.refusals.refused++
		put(&refused, intent.Target.Ref, err)
		put(&p.memory.refused, w.step.Name, refused)
	}
	return result, err
}

func isRefusal(err error) bool {
	_, isHold := errors.AsType[*decide.Hold](err)
	return err != nil && !isHold && !errors.Is(err, decide.ErrStale) && !errors.Is(err, decide.ErrShut)
}

// endRefusals lets the next pass try every write again, once each has been tried.
func (p *pass) endRefusals(s *rules.Step) {
	if !p.refusals.untried {
		delete(p.memory.refused, s.Name)
	}
}
