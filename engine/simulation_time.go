package engine

import (
	"time"

	"k8s.io/utils/clock"
)

func (s *Simulation) clock() clock.WithDelayedExecution { return s.host.sim.Clock() }

// Now returns the simulated time.
func (s *Simulation) Now() time.Time { return s.clock().Now() }

// SetTime sets the clocks, and does not settle.
func (s *Simulation) SetTime(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clusters {
		c.sim.Clock().SetTime(t)
	}
}

// Advance moves the clock, and settles at each timer on the way.
func (s *Simulation) Advance(d time.Duration) error {
	end := s.Now().Add(d)
	for {
		if err := s.Settle(); err != nil {
			return err
		}
		if !s.Now().Before(end) {
			return nil
		}
		next := end
		if s.controller != nil {
			if timer := s.controller.NextTimer(); !timer.IsZero() && timer.Before(end) {
				next = timer
			}
		}
		s.SetTime(next)
	}
}
