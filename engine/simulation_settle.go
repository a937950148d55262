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
	budget := uint64(10 * passesEach)
	counted := first
	progress := time.Now()
	for spins := 0; ; spins++ {
		started, settled, err := s.settled()
		if err != nil {
			return err
		}
		if settled {
			return s.controller.NotSettling()
		}
		if started != counted {
			counted = started
			progress = time.Now()
			spins = 0
		} else if time.Since(progress) > stallLimit {
			return errors.New("the simulation is stuck: a pass or a watch does not finish")
		}
		passes := started - first
		if passes > budget {
			budget = uint64(passesEach * (10 + len(s.host.sim.Objects()))) // counting them is slow, so only now
		}
		if passes > budget {
			return fmt.Errorf("the rules do not settle: %d passes have run, and each one's writes cause another", passes)
		}
		if spins < 20 {
			runtime.Gosched()
		} else {
			time.Sleep(200 * time.Microsecond)
		}
	}
}

// settled reports whether the engine has nothing to do, and how many tasks it has started.
// If only tasks that are kept in lockstep are left, it lets the next one start.
func (s *Simulation) settled() (started uint64, settled bool, err error) {
	busy, started := s.controller.Activity()
	if busy || !s.caughtUp() {
		return started, false, nil
	}
	if s.lockstep.Step() {
		return started, false, nil
	}
	if changed, err := s.discover(); changed || err != nil {
		return started, false, err
	}
	// Only a task can cause an event, so if none ran while the caches were looked at, none will.
	busy, since := s.controller.Activity()
	return started, !busy && since == started, nil
}

func (s *Simulation) discover() (changed bool, err error) {
	changed, err = s.live.Host.Refresh(context.Background())
	if changed {
		s.controller.Rediscovered()
	}
	return s.live.AskRemotes(context.Background()) || changed, err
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
		last, watching := behind.sim.LastEvent(c.Resource.GroupVersionResource, c.Namespace, c.Labels, c.Fields)
		if !watching || c.Handled() < last {
			return false
		}
	}
	return true
}
