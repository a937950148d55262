package endpoint

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
)

const (
	// maxOpen bounds the requests that are under way.
	maxOpen       = 10_000
	reviewTimeout = 10 * time.Second
)

// Reviewer asks the API server whose a token is, as client-go's client of TokenReviews does.
type Reviewer interface {
	Create(context.Context, *authenticationv1.TokenReview, metav1.CreateOptions) (*authenticationv1.TokenReview, error)
}

// Handler serves the endpoints to callers whom the API server knows.
type Handler struct {
	// Find returns the route of a path, or nil.
	Find func(path string) *Route
	// Ready says why some routes may still be missing, or is nil.
	Ready    func() error
	Reviewer Reviewer
	Log      *zap.Logger

	open atomic.Int64
}

func refusal(status int, why string) *plan.Reply {
	return &plan.Reply{Status: status, Body: map[string]any{"error": why}}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	open := h.open.Add(1)
	defer h.open.Add(-1)
	route := h.Find(r.URL.Path)
	switch {
	case route == nil && h.Ready() != nil, open > maxOpen:
		send(w, refusal(http.StatusServiceUnavailable, "unavailable"))
	case route == nil:
		send(w, refusal(http.StatusNotFound, "not found"))
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		send(w, refusal(http.StatusMethodNotAllowed, "method not allowed"))
	default:
		send(w, h.answer(r, route))
	}
}

func (h *Handler) answer(r *http.Request, route *Route) *plan.Reply {
	caller, err := h.review(r)
	if err != nil {
		if r.Context().Err() == nil {
			h.Log.Warn("cannot review a token", zap.Error(err))
		}
		return refusal(http.StatusServiceUnavailable, "unavailable")
	}
	if !caller.Authenticated {
		return refusal(http.StatusUnauthorized, "unauthorized")
	}
	ctx, cancel := context.WithTimeout(r.Context(), route.Endpoint.Timeout)
	defer cancel()
	return h.await(ctx, route, Request{Query: r.URL.Query(), User: caller.User})
}

func (h *Handler) review(r *http.Request) (authenticationv1.TokenReviewStatus, error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return authenticationv1.TokenReviewStatus{}, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
	defer cancel()
	review, err := h.Reviewer.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: words[1]}}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.TokenReviewStatus{}, err
	}
	return review.Status, nil
}

// await looks at a request again whenever something that it has read changes, until there is a reply.
func (h *Handler) await(ctx context.Context, route *Route, request Request) *plan.Reply {
	changed := make(chan struct{}, 1)
	reader := watch.NewReader(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	defer reader.Close()
	for route != nil {
		reply, wakeAt, err := route.Answer(ctx, reader, time.Now(), request)
		if reply != nil {
			return reply
		}
		if err != nil && ctx.Err() == nil {
			h.Log.Warn(err.Error())
			return refusal(http.StatusInternalServerError, "internal error")
		}
		var due <-chan time.Time
		if !wakeAt.IsZero() {
			due = time.After(time.Until(wakeAt))
		}
		select {
		case <-changed:
		case <-due:
		case <-route.Replaced:
			route = h.Find(route.Endpoint.Path)
		case <-ctx.Done():
			return refusal(http.StatusGatewayTimeout, "timeout")
		}
	}
	return refusal(http.StatusServiceUnavailable, "unavailable")
}

func send(w http.ResponseWriter, reply *plan.Reply) {
	text, isText := reply.Body.(string)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if !isText && reply.Body != nil {
		encoded, _ := json.Marshal(reply.Body) // every value of a tree can be encoded
		text = string(encoded)
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, text) // the caller has hung up
}
