package controller

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/sink"
	"github.com/operon-dev/operon/rules"
)

// A receiver that may have missed records catches up: it is sent what a start of
// operon would send. Each demand for that has a number, which its sink keeps. Each
// object keeps the latest number as of its last add, and so knows what it owes whom.

// demands numbers the demands of a bundle's sinks.
type demands struct {
	mu     sync.Mutex // serializes make
	latest atomic.Uint64
}

// make puts the next number in a sink's field, before any visit can take it for the latest.
func (d *demands) make(field *atomic.Uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := d.latest.Load() + 1
	field.Store(next)
	d.latest.Store(next)
}

// lack is a receiver's answer to a snapshot.
type lack struct {
	uids sets.Set[string]
	// since is a number from just before the snapshot. An add after that was still on its way.
	since uint64
}

// startSinks configures the sinks of an activation that has just become the active one,
// and has them catch up with what the change hides. The runners have not been told of it yet.
func (b *bundle) startSinks(a, old *activation) {
	for name, s := range a.sinks {
		s.delivery.configure(s.config)
		if len(old.runners) == 0 {
			continue // all is about to be sent
		}
		switch last := old.sinks[name]; {
		case last == nil || hasMoved(last.config, s.config):
			b.demands.make(&s.delivery.wantsEverything)
			a.wakeExporters(s, old.runners, anyRule)
		case a.mayHaveMissedDeletions(s, old):
			b.demands.make(&s.delivery.wantsSnapshot)
			a.wakeExporters(s, old.runners, takesSnapshots)
		}
	}
}

// hasMoved reports whether a sink has another receiver now. One that had none has kept its records.
func hasMoved(from, to sink.Config) bool {
	return (from.File != "" || from.URL != "") && (from.File != to.File || from.URL != to.URL)
}

// mayHaveMissedDeletions reports whether a rule that tells a sink of deletions begins to watch, or to watch something else.
func (a *activation) mayHaveMissedDeletions(s *activeSink, old *activation) bool {
	return slices.ContainsFunc(a.order, func(key runnerKey) bool {
		rule := a.versions[key].stable
		if rule == nil || !slices.Contains(rule.Spec.Operations, "delete") || !s.takesFrom(rule.Spec) {
			return false
		}
		last := old.versions[key].stable
		return last == nil || (!last.AwaitsKind() && !slices.Equal(last.Pass.Caches, rule.Pass.Caches))
	})
}

// makeUpForLoss has a sink catch up after it has lost records or a snapshot.
func (b *bundle) makeUpForLoss(d *delivery, need sink.Need) {
	if need == sink.NeedsSnapshot {
		b.demands.make(&d.wantsSnapshot)
		b.wakeExporters(d, takesSnapshots)
		return
	}
	d.log.Info("the receiver has missed records; sending everything again")
	b.demands.make(&d.wantsEverything)
	b.wakeExporters(d, anyRule)
}

// answerTo returns what handles a receiver's answer to a snapshot that begins now, or nil.
func (b *bundle) answerTo(s *activeSink) func(json.RawMessage) {
	if s.spec.Stream == nil || s.spec.Stream.Missing == nil {
		return nil
	}
	var since atomic.Uint64
	b.demands.make(&since)
	return func(answer json.RawMessage) {
		eval := s.evaluation()
		uids, err := eval.Missing(s.spec.Stream, answer)
		if err != nil {
			s.delivery.log.Warn("cannot tell what the receiver lacks", zap.String("error", eval.Message(err)))
		}
		if len(uids) > 0 {
			s.delivery.lacks.Store(&lack{uids: sets.New(uids...), since: since.Load()})
			b.wakeExporters(s.delivery, seesAdds)
		}
	}
}

func anyRule(*rules.Rule) bool             { return true }
func seesAdds(rule *rules.Rule) bool       { return slices.Contains(rule.Operations, "add") }
func takesSnapshots(rule *rules.Rule) bool { return slices.Contains(rule.Operations, "snapshot") }

// wakeExporters visits the objects of some of the rules that export to a sink, if that is still active.
func (b *bundle) wakeExporters(d *delivery, among func(*rules.Rule) bool) {
	a := b.active.Load()
	if a == nil {
		return
	}
	for _, s := range a.sinks {
		if s.delivery == d {
			a.wakeExporters(s, a.runners, among)
		}
	}
}

func (a *activation) wakeExporters(s *activeSink, runners map[runnerKey]*runner, among func(*rules.Rule) bool) {
	exports := func(rule *revision.Rule) bool { return among(rule.Spec) && s.takesFrom(rule.Spec) }
	for _, key := range a.order {
		if r := runners[key]; r != nil && slices.ContainsFunc(a.versions[key].all(), exports) {
			r.visitAll()
		}
	}
}

// owed returns the sinks that want the visit's object again, or its rule's tick or snapshot, or nil.
func (v *visit) owed() []*activeSink {
	s := &v.state.stream
	return v.sinks(func(to *activeSink) bool {
		d := to.delivery
		switch lacks := d.lacks.Load(); {
		case d.wantsEverything.Load() > s.sentAsOf:
			return true
		case s.seen != nil:
			return lacks != nil && lacks.since > s.sentAsOf && lacks.uids.Has(string(s.seen.GetUID()))
		}
		return takesSnapshots(v.rule.Spec) && d.wantsSnapshot.Load() > s.sentAsOf
	})
}
