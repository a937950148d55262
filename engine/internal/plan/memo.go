package plan

import "github.com/operon-dev/operon/rules"

var _, _ rules.Keeper = host{}, layerHost{}

// MemoWork works out a memo from what it reads in a World.
type MemoWork func(World) (rules.MemoResult, error)

// Recall implements rules.Keeper.
func (h host) Recall(call rules.MemoCall, work func(rules.Host) (rules.MemoResult, error)) (rules.MemoResult, error) {
	return h.e.recall(h.e.bundle, call, work)
}

// Recall implements rules.Keeper.
func (h layerHost) Recall(call rules.MemoCall, work func(rules.Host) (rules.MemoResult, error)) (rules.MemoResult, error) {
	return h.e.recall(h.layer, call, work)
}

// recall gives a memo of a bundle, or of a layer, an evaluation that knows nothing of the object.
func (e *Evaluation) recall(of *rules.Bundle, call rules.MemoCall, work func(rules.Host) (rules.MemoResult, error)) (rules.MemoResult, error) {
	return e.world.Recall(call, func(w World) (rules.MemoResult, error) {
		inner := &Evaluation{bundle: of, world: w}
		result, err := work(host{inner})
		for _, secret := range inner.objects {
			e.Conceal(secret)
		}
		return result, err
	})
}
