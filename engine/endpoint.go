package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	authenticationv1 "k8s.io/api/authentication/v1"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/endpoint"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// reviewsPerSecond bounds the load that callers, known or not, can put on the API server.
const reviewsPerSecond = 200

// Endpoints returns the handler that answers with the bundles' Endpoint documents while the engine runs.
func (e *Engine) Endpoints() (http.Handler, error) {
	config := rest.CopyConfig(e.config)
	config.QPS = reviewsPerSecond
	config.Burst = reviewsPerSecond
	client, err := authentication.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster: %w", err)
	}
	return &endpoint.Handler{Find: e.controller.Route, Ready: e.Ready, Reviewer: client.TokenReviews(), Log: e.options.Log}, nil
}

// Ask returns the {status, body} with which an Endpoint answers a user's request for a path and query, or nil if that would wait.
func (s *Simulation) Ask(target string, user authenticationv1.UserInfo) (map[string]any, error) {
	parsed, err := url.ParseRequestURI(target)
	if err != nil {
		return nil, err
	}
	if s.controller == nil {
		return nil, errors.New("operon is stopped")
	}
	route := s.controller.Route(parsed.Path)
	if route == nil {
		return nil, fmt.Errorf("no Endpoint that is on has the path %s", parsed.Path)
	}
	reader := watch.NewReader(func() {})
	defer reader.Close()
	reply, _, err := route.Answer(context.Background(), reader, s.Now(), endpoint.Request{Query: parsed.Query(), User: user})
	if reply == nil {
		return nil, err
	}
	return map[string]any{"status": int64(reply.Status), "body": reply.Body}, nil
}
