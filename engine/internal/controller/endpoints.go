package controller

import (
	"github.com/operon-dev/operon/engine/internal/endpoint"
	"github.com/operon-dev/operon/engine/internal/revision"
)

// endpoints is the Endpoints of one activation that are on.
type endpoints struct {
	byPath   map[string]*endpoint.Route
	replaced chan struct{}
}

func prepareEndpoints(of *revision.Revision) endpoints {
	e := endpoints{byPath: map[string]*endpoint.Route{}, replaced: make(chan struct{})}
	if !of.On {
		return e
	}
	for _, spec := range of.Bundle.Endpoints {
		on, err := of.Settings.Holds(spec.When)
		of.NoteProblem("endpoint "+spec.Name, err)
		if on && err == nil {
			e.byPath[spec.Path] = &endpoint.Route{Endpoint: spec, Binding: of.Binding, Replaced: e.replaced}
		}
	}
	return e
}

// close has the requests that wait look for their route again.
func (e endpoints) close() { close(e.replaced) }

// Route returns the endpoint that answers a path, or nil. Of two bundles that have it, the first by name answers.
func (c *Controller) Route(path string) *endpoint.Route {
	for _, b := range c.all() {
		active := b.active.Load()
		if active != nil && active.endpoints.byPath[path] != nil {
			return active.endpoints.byPath[path]
		}
	}
	return nil
}
