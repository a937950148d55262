package engine

import (
	"github.com/operon-dev/operon/engine/internal/director"
	"github.com/operon-dev/operon/rules"
)

// LoadBroken is Load, in a guarded simulation, for the files of one bundle that give an error, beside any that load.
func (s *Simulation) LoadBroken(name string, cause error, others ...*rules.Bundle) error {
	if s.controller == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	all := []director.Files{{Name: name, Path: name, Err: cause}}
	for _, b := range others {
		all = append(all, director.Files{Name: b.Name, Path: b.Folder.Path, Bundle: b})
	}
	s.director.SetFiles(all)
	return s.Settle()
}

// Hide leaves an API group out of discovery until reveal is called.
func (c *SimulatedCluster) Hide(group string) (reveal func()) { return c.sim.Hide(group) }
