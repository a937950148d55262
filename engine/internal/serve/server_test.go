package serve

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

type cluster struct {
	*namedtest.Cluster
	t *testing.T
}

func newCluster(t *testing.T) *cluster {
	return &cluster{Cluster: namedtest.New(t, map[schema.GroupVersionResource]string{secrets: "SecretList"}), t: t}
}

// start runs a Server that has one route, until the test ends.
func (c *cluster) start(o Options) *Server {
	o.Client = c.FakeDynamicClient
	o.Clock = c.Clock
	s := New(o)
	s.Handle("/ping", says("pong"))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	c.t.Cleanup(func() {
		cancel()
		must(c.t, <-done)
	})
	return s
}

func (c *cluster) ready(s *Server) *Server {
	c.t.Helper()
	c.Until("a certificate", func() bool { return caBundle(s) != nil })
	return s
}

func caBundle(s *Server) []byte {
	endpoint, _, _ := s.Endpoint()
	return endpoint.CABundle
}

// call asks as an API server would, which knows only what the Server has it register.
func (c *cluster) call(s *Server) error {
	endpoint, _, err := s.Endpoint()
	if err != nil {
		return err
	}
	config := endpoint.ClientConfig("/ping")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.CABundle)
	client := http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, Time: c.Clock.Now}, DisableKeepAlives: true,
	}}
	reply, err := client.Get(*config.URL)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheClosestRouteAnswers(t *testing.T) {
	s := New(Options{})
	for _, path := range []string{"/a/", "/a/b", "/a/c/", "/gone"} {
		s.Handle(path, says(path))
	}
	s.Handle("/gone", nil)
	const none = "404 page not found\n"
	for path, want := range map[string]string{
		"/a/b": "/a/b", "/a/b/x": "/a/", "/a/c/x/y": "/a/c/", "/a/": "/a/", "/a": none, "/gone": none, "/": none,
	} {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		if got := w.Body.String(); got != want {
			t.Errorf("%s is answered by %q, want %q", path, got, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for url, want := range map[string]string{
		"":                            "operon-webhook.operon-system.svc :9443",
		"https://127.0.0.1:8443/":     "127.0.0.1 127.0.0.1:8443",
		"https://[::1]:8443":          "::1 [::1]:8443",
		"https://localhost:8443":      "localhost localhost:8443",
		"https://hooks.example.com":   "hooks.example.com :443",
		"http://127.0.0.1:8443":       " ",
		"https://127.0.0.1:8443/path": " ",
		"127.0.0.1:8443":              " ",
	} {
		host, addr, err := Options{URL: url}.WithDefaults().Addresses()
		if got := host + " " + addr; got != want || (err != nil) != (want == " ") {
			t.Errorf("URL %q gives %q, %v; want %q", url, got, err, want)
		}
	}
}
