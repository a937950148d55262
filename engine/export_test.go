package engine

import "github.com/operon-dev/operon/engine/internal/director"

// LoadBroken is Load, in a guarded simulation, for the files of one bundle that give an error.
func (s *Simulation) LoadBroken(name string, cause error) error {
	if s.controller == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	s.director.SetFiles([]director.Files{{Name: name, Path: name, Err: cause}})
	return s.Settle()
}

// Hide leaves an API group out of discovery until reveal is called.
func (c *SimulatedCluster) Hide(group string) (reveal func()) { return c.sim.Hide(group) }
