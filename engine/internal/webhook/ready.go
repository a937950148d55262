package webhook

import (
	"errors"
	"fmt"
)

// unproven returns nil once the API server has been seen to call a bundle's hooks, or if it has none.
func (s *Server) unproven(b *bundle) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(*b.hooks.Load()) == 0 {
		return nil
	}
	return b.problem
}

// Ready returns nil if this replica should get requests. Otherwise it says what is awaited.
func (s *Server) Ready() error {
	var awaited []error
	for _, b := range s.all() {
		if err := s.awaited(b); err != nil {
			awaited = append(awaited, fmt.Errorf("admission of bundle %q is not in force: %w", b.name, err))
		}
	}
	return errors.Join(awaited...)
}

func (s *Server) awaited(b *bundle) error {
	problem := s.unproven(b)
	if problem == nil {
		return nil
	}
	endpoint, _, err := s.listener.Endpoint()
	if err != nil {
		return err
	}
	view, err := s.view()
	if err != nil {
		return err
	}
	live := b.registered.Load()
	if s.options.URL != "" || live == nil {
		return problem
	}
	// A Service has only ready pods, so none can wait for a call through it. The leader goes first, and
	// registers hooks once its probe has been called. The others wait for that, if it can happen.
	if s.leads() {
		return nil
	}
	// It cannot if the bundle has come with this pod: the rollout ends that leader only once this pod is ready.
	if view.Leader != nil && view.Leader.Hooks[b.name] == nil {
		return nil
	}
	// A leader of an earlier release is not in the roster, and has registered all that it has.
	if view.Leader == nil && len(live.routes) == 0 {
		return nil
	}
	if len(live.routes) > 0 && live.trusts(endpoint.CABundle) {
		return nil
	}
	return problem
}
