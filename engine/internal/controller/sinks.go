package controller

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/sink"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// activeSink is a sink's settings in one activation. The delivery, with its buffer, outlives it.
type activeSink struct {
	config sink.Config
	*delivery
}

// delivery opens its sink with the first record.
type delivery struct {
	log *zap.Logger

	mu     sync.Mutex
	config sink.Config
	sink   *sink.Sink
}

// addSink works out a sink's settings. old is the sink of that name in the last activation, or nil.
func (b *bundle) addSink(a *activation, s *rules.Sink, old *activeSink) {
	config, on, err := a.stable.Settings.SinkSettings(s)
	a.stable.NoteProblem("sink "+s.Name, err)
	if err != nil && old != nil {
		config = old.config
		on = true
	}
	if !on {
		return
	}
	next := &activeSink{config, &delivery{log: b.log.With(zap.String("sink", s.Name))}}
	if old != nil {
		next.delivery = old.delivery
	}
	if s.Body != nil {
		binding := a.stable.Binding
		next.config.Body = func(batch []json.RawMessage) ([]byte, error) {
			eval := plan.New(binding.Bundle, binding.Reads(context.Background(), watch.NewReader(func() {}), nil, b.config.Clock.Now()), nil, nil)
			body, err := eval.Body(s, batch)
			if err != nil {
				next.log.Error("cannot make the body; the batch is dropped", zap.String("error", eval.Message(err)))
			}
			return body, err
		}
	}
	if old == nil {
		next.start()
	}
	a.sinks[s.Name] = next
}

func (s *activeSink) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delivery.config = s.config
	if s.sink != nil {
		s.sink.Configure(s.config)
	}
}

// opened returns the sink, or nil before its first record unless open is set.
func (d *delivery) opened(open bool) *sink.Sink {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sink == nil && open {
		d.sink = sink.New(d.config, d.log)
	}
	return d.sink
}

func (d *delivery) close(ctx context.Context) {
	if s := d.opened(false); s != nil {
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		s.Close(ctx)
	}
}

// export returns the function that sends a record to one sink, or to all.
func (a *activation) export(b *bundle) func(only, key string, record map[string]any) error {
	return func(only, key string, record map[string]any) (err error) {
		var text []byte
		for _, declared := range a.stable.Bundle.Sinks {
			s := a.sinks[declared.Name]
			if s == nil || (only != "" && only != declared.Name) {
				continue
			}
			if divert := b.config.Divert; divert != nil && divert(b.name, declared.Name, record) {
				continue
			}
			if text == nil {
				if text, err = object.Encode(record); err != nil {
					return errors.New("the record is not JSON")
				}
			}
			s.opened(true).Send(key, text)
		}
		return nil
	}
}

// waitForRoom lets healthy sinks catch up with a long listing.
func (a *activation) waitForRoom(ctx context.Context) {
	for _, s := range a.sinks {
		if open := s.opened(false); open != nil {
			open.WaitForRoom(ctx)
		}
	}
}

func (d *delivery) stats() sink.Stats {
	if s := d.opened(false); s != nil {
		return s.Stats()
	}
	return sink.Stats{}
}
