// Package endpoint answers HTTP requests from the bundles' Endpoint documents. It only reads, so every replica can.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Route is one Endpoint of one binding.
type Route struct {
	Endpoint *rules.Endpoint
	Binding  *world.Binding
	// Replaced is closed when the binding's caches may stop.
	Replaced <-chan struct{}
}

// Request is what an Endpoint sees of a request.
type Request struct {
	Query url.Values
	User  authenticationv1.UserInfo
}

func (r Request) variable() map[string]any {
	query := map[string]any{}
	for key := range r.Query {
		query[key] = r.Query.Get(key)
	}
	extra := map[string]any{}
	for key, values := range r.User.Extra {
		extra[key] = []string(values)
	}
	return map[string]any{
		"query":    query,
		"userInfo": map[string]any{"username": r.User.Username, "uid": r.User.UID, "groups": r.User.Groups, "extra": extra},
	}
}

// Answer takes one look at a request. Without a reply the request has to wait, until the reader is woken or wakeAt, if set, has come.
func (r *Route) Answer(ctx context.Context, reader *watch.Reader, now time.Time, request Request) (reply *plan.Reply, wakeAt time.Time, err error) {
	defer reader.EndRound()
	reads := r.Binding.Reads(ctx, reader, nil, now)
	eval := plan.New(r.Binding.Bundle, reads, &r.Endpoint.Subject, nil)
	reads.ShareInReview(eval)
	defer eval.Close()
	eval.SetValue("request", request.variable())

	reply, err = eval.Reply(r.Endpoint)
	if _, waits := errors.AsType[*plan.Wait](err); err != nil && !waits {
		return nil, time.Time{}, fmt.Errorf("endpoint %q of bundle %q: %s", r.Endpoint.Name, r.Binding.Bundle.Name, eval.Message(err))
	}
	return reply, reads.NextWake(), nil
}
