package endpoint

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"go.uber.org/zap"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

const bundle = `
kind: Bundle
name: test
---
kind: Endpoint
name: greeting
path: /greeting
timeout: 200ms
reply:
  $if: ${'word' in request.query}
  body: ${request.query.word}, ${request.userInfo.username}${10 / request.query.word.size()}
`

// reviewer knows the token tenant, and fails for the token outage.
type reviewer struct{}

func (reviewer) Create(_ context.Context, review *authenticationv1.TokenReview, _ metav1.CreateOptions) (*authenticationv1.TokenReview, error) {
	if review.Spec.Token == "outage" {
		return nil, errors.New("the server is away")
	}
	review.Status.Authenticated = review.Spec.Token == "tenant"
	review.Status.User.Username = review.Spec.Token
	return review, nil
}

func TestHandler(t *testing.T) {
	loaded, err := rules.Folder{Path: "test", Files: map[string][]byte{"bundle.yaml": []byte(bundle)}}.Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	w := &world.World{Host: &cluster.Cluster{}}
	routes := map[string]*Route{"/greeting": {Endpoint: loaded.Endpoints[0], Binding: w.Bind(loaded)}}
	handler := &Handler{
		Find:     func(path string) *Route { return routes[path] },
		Ready:    func() error { return nil },
		Reviewer: reviewer{},
		Log:      zap.NewNop(),
	}
	for _, c := range []struct {
		method, target, token string
		status                int
		body                  string
	}{
		{http.MethodGet, "/greeting?word=hello", "tenant", 200, "hello, tenant2"},
		{http.MethodGet, "/greeting?word=hello", "", 401, `{"error":"unauthorized"}`},
		{http.MethodGet, "/greeting?word=hello", "forged", 401, `{"error":"unauthorized"}`},
		{http.MethodGet, "/greeting?word=hello", "outage", 503, `{"error":"unavailable"}`},
		{http.MethodGet, "/greeting?word=", "tenant", 500, `{"error":"internal error"}`},
		{http.MethodGet, "/greeting", "tenant", 504, `{"error":"timeout"}`},
		{http.MethodGet, "/other", "tenant", 404, `{"error":"not found"}`},
		{http.MethodPost, "/greeting", "tenant", 405, `{"error":"method not allowed"}`},
	} {
		request := httptest.NewRequest(c.method, c.target, nil)
		request.Header.Set("Authorization", "Bearer "+c.token)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		if reply.Code != c.status || reply.Body.String() != c.body {
			t.Errorf("%s %s as %q: got %d %s, want %d %s", c.method, c.target, c.token, reply.Code, reply.Body, c.status, c.body)
		}
	}
}
