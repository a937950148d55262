package controller

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/sink"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// activeSink is a sink in one activation. Its delivery, with the buffer, outlives it.
type activeSink struct {
	spec     *rules.Sink
	config   sink.Config
	delivery *delivery
	// evaluation begins an evaluation of the trees that are worked out during delivery.
	evaluation func() *plan.Evaluation
}

// delivery is one sink across activations. It opens the sink with the first record.
type delivery struct {
	log *zap.Logger

	// The numbers of the latest demands for everything and for a snapshot, and the objects that the receiver lacks.
	wantsEverything, wantsSnapshot atomic.Uint64
	lacks                          atomic.Pointer[lack]

	mu     sync.Mutex // guards the rest; the sink's lock is taken under it
	config sink.Config
	sink   *sink.Sink
}

// addSink works out a sink's settings. old is the sink of that name in the last activation, or nil.
// A sink whose settings cannot be worked out goes on with the last ones, or holds its records until it has some.
func (b *bundle) addSink(a *activation, spec *rules.Sink, old *activeSink) {
	config, on, err := a.stable.Settings.SinkSettings(spec)
	a.stable.NoteProblem("sink "+spec.Name, err)
	if err != nil && old != nil {
		a.sinks[spec.Name] = old
		return
	}
	if err == nil && !on {
		return
	}

	binding := a.stable.Binding
	s := &activeSink{spec: spec, config: config, evaluation: func() *plan.Evaluation {
		reads := binding.Reads(context.Background(), watch.NewReader(func() {}), nil, b.config.Clock.Now())
		return plan.New(binding.Bundle, reads, nil, nil)
	}}
	secrets := a.stable.Settings.Secrets // a copy, for the sink's goroutines
	s.config.Redact = secrets.Redact
	s.config.CatchUp = func(need sink.Need) { b.makeUpForLoss(s.delivery, need) }
	if spec.Body != nil {
		s.config.Body = func(batch []json.RawMessage) ([]byte, error) { return s.evaluation().Body(spec, batch) }
	}
	if config.Stream != nil {
		config.Stream.Message = func(record json.RawMessage) ([]byte, error) { return s.evaluation().StreamMessage(spec.Stream, record) }
	}

	if old != nil {
		s.delivery = old.delivery
	} else {
		s.delivery = &delivery{log: b.log.With(zap.String("sink", spec.Name)), config: s.config}
	}
	a.sinks[spec.Name] = s
}

// takesFrom reports whether a step of a rule exports to the sink.
func (s *activeSink) takesFrom(rule *rules.Rule) bool {
	return slices.ContainsFunc(rule.AllSteps, func(step *rules.Step) bool { return step.Verb == rules.Export && s.spec.Takes(step.Sink) })
}

func (d *delivery) configure(config sink.Config) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.config = config
	if d.sink != nil {
		d.sink.Configure(config)
	}
}

// open returns the sink, and starts it if need be.
func (d *delivery) open() *sink.Sink {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sink == nil {
		d.sink = sink.New(d.config, d.log)
	}
	return d.sink
}

// opened returns the sink, or nil before its first record.
func (d *delivery) opened() *sink.Sink {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.sink
}

func (s *activeSink) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	// It is opened to be closed, so that a pass which is still under way cannot start it afterwards.
	s.delivery.open().Close(ctx)
}

func (s *activeSink) stats() sink.Stats {
	if open := s.delivery.opened(); open != nil {
		return open.Stats()
	}
	return sink.Stats{}
}

// waitForRoom lets healthy sinks keep up with a long listing.
func (a *activation) waitForRoom(ctx context.Context) {
	for _, s := range a.sinks {
		if open := s.delivery.opened(); open != nil {
			open.WaitForRoom(ctx)
		}
	}
}
