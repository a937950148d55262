package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

const (
	// passesEach is how many passes for each object and rule show that rules do not settle.
	passesEach = 100
	// stallLimit ends the wait for an engine that does nothing and is not done.
	stallLimit = 2 * time.Minute
)

// Settle runs until nothing is left to do at the current time.
func (s *Simulation) Settle() error {
	if s.controller == nil {
		return nil
	}
	_, first := s.controller.Activity()
	budget, counted, progress := uint64(10*passesEach), first, time.Now()
	for spins := 0; ; spins++ {
		busy, started := s.controller.Activity()
		if !busy {
			if err := s.discover(); err != nil {
				return err
			}
			// Only a task can cause an event, so if none ran while the caches were looked at, none will.
			if s.caughtUp() {
				if busy, since := s.controller.Activity(); !busy && since == started {
					return s.controller.NotSettling()
				}
			}
		}
		if started != counted {
			counted, progress = started, time.Now()
		} else if time.Since(progress) > stallLimit {
			return errors.New("the simulation is stuck: a pass or a watch does not finish")
		}
		if started-first > budget {
			if budget = uint64(passesEach * (10 + len(s.host.sim.Objects()))); started-first > budget {
				return fmt.Errorf("the rules do not settle: %d passes have run, and each one's writes cause another", started-first)
			}
		}
		if spins < 20 {
			runtime.Gosched()
		} else {
			time.Sleep(200 * time.Microsecond)
		}
	}
}

func (s *Simulation) discover() error {
	changed, err := s.live.Host.Refresh(context.Background())
	if changed {
		s.controller.Rediscovered()
	}
	return err
}

// caughtUp reports whether every cache has passed on every event that it has been sent.
func (s *Simulation) caughtUp() bool {
	for _, c := range s.live.Pool.Caches() {
		if !c.Decided() {
			return false
		}
		if c.Failing() {
			continue
		}
		s.mu.Lock()
		behind := s.behind[c.Cluster]
		s.mu.Unlock()
		if last, watching := behind.sim.LastEvent(c.Resource.GroupVersionResource, c.Namespace, c.Labels, c.Fields); !watching || c.Handled() < last {
			return false
		}
	}
	return true
}
