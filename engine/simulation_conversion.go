package engine

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/rules"
)

// Define installs the bundles' CRDs and conversions, so that their objects can exist before operon starts.
// In a simulation, conversions also answer while operon is stopped.
func (s *Simulation) Define(bundles ...*rules.Bundle) error {
	for _, b := range bundles {
		if err := s.hooks.converter.Set(b); err != nil {
			return err
		}
		for _, crd := range b.CRDs {
			if err := s.install(crd); err != nil {
				return fmt.Errorf("install a CRD of bundle %q: %w", b.Name, err)
			}
		}
	}
	return nil
}

func (s *Simulation) install(crd map[string]any) error {
	obj := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(crd)}
	if s.options.original != nil && s.options.original.serves(obj.GetName()) {
		return nil
	}
	if len(s.hooks.converter.Versions(obj.GetName())) > 0 {
		if err := rules.ApplyWhenConverted(obj.Object); err != nil {
			return err
		}
	}
	_, _, err := s.host.Apply(obj, ApplyOptions{})
	return err
}

// InVersion returns an object as a client of another version of its kind would read it. Nothing is stored.
func (c *SimulatedCluster) InVersion(obj *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	resource, _, err := c.locate(obj, "user")
	if err != nil {
		return nil, err
	}
	return c.sim.InVersion(obj, resource.GroupResource().WithVersion(version))
}
