package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/serve"
	"github.com/operon-dev/operon/rules"
)

// A Server answers the API server's conversion requests, and keeps the CRDs pointed at itself.
// Every replica runs one, with or without the Lease.
type Server struct {
	converter Converter
	listener  *serve.Server
	log       *zap.Logger
	changed   chan struct{} // holds a token while Run has a change of the CRDs to take up

	mu sync.Mutex // guards problems
	// problems says, for each CRD that has been looked at, why it does not lead here; nil if it does, or is not installed.
	problems map[string]error
}

// NewServer returns a Server that answers through listener.
func NewServer(listener *serve.Server) *Server {
	return &Server{
		listener: listener,
		log:      listener.Options().Log,
		changed:  make(chan struct{}, 1),
		problems: map[string]error{},
	}
}

// Set answers with a bundle's conversions from now on.
func (s *Server) Set(b *rules.Bundle) {
	if err := s.converter.Set(b); err != nil {
		s.log.Error("two bundles convert one CRD", zap.String("bundle", b.Name), zap.Error(err))
	}
	if len(b.Conversions) > 0 {
		s.listener.Handle(pathPrefix, s)
	}
	s.wake()
}

// Forget stops converting for a bundle. Its CRDs go on naming operon, so that their other versions
// fail: without a conversion they would lose fields.
func (s *Server) Forget(bundle string) {
	s.converter.Forget(bundle)
	s.wake()
}

func (s *Server) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Run keeps a registrar for each CRD that is converted, until ctx ends.
func (s *Server) Run(ctx context.Context) {
	var registrars sync.WaitGroup
	defer registrars.Wait()
	running := map[string]context.CancelFunc{}
	for {
		wanted := s.converter.CRDs()
		for crd, stop := range running {
			if !slices.Contains(wanted, crd) {
				stop()
				delete(running, crd)
			}
		}
		for _, crd := range wanted {
			if running[crd] == nil {
				own, stop := context.WithCancel(ctx)
				running[crd] = stop
				registrars.Go(func() { newRegistrar(s, crd).run(own) })
			}
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
			return
		}
	}
}

// Ready is nil once each converted CRD that is installed has been pointed at operon.
func (s *Server) Ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, crd := range s.converter.CRDs() {
		problem, tried := s.problems[crd]
		if !tried {
			problem = errors.New("it has not been read yet")
		}
		if problem != nil {
			return fmt.Errorf("the CRD %s does not convert through operon: %w", crd, problem)
		}
	}
	return nil
}

func (s *Server) report(crd string, problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.problems[crd] = problem
}
