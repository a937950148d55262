package engine

import (
	"context"
	"errors"
	"net/http"

	"github.com/operon-dev/operon/engine/internal/fetch"
)

// HTTPStatus is the error with which a reply stands for an answer that is not 2xx.
func HTTPStatus(code int, body string) error { return fetch.StatusError{Code: code, Body: body} }

// fetch asks Get for a URL, behind its method unless that is GET.
func (s *Simulation) fetch(ctx context.Context, r fetch.Request) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := fetch.Check(r); err != nil {
		return nil, err
	}
	if r.Method == http.MethodGet {
		return s.get(r.URL)
	}
	return s.get(r.Method + " " + r.URL)
}

func (s *Simulation) get(path string) ([]byte, error) {
	if s.options.Get == nil {
		return nil, errors.New("calls are not made in a simulation")
	}
	return s.options.Get(path)
}
