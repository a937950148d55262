// Package serve is the HTTPS listener that the API server calls: it keeps the certificate, and hands each
// request to the http.Handler of its path. Every replica runs a Server. It reads no cache and knows no rule.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	registration "k8s.io/api/admissionregistration/v1"
)

const (
	// requestLimit is the longest that an API server waits for any webhook.
	requestLimit = 30 * time.Second
	// stopLimit is how long a stop waits for the requests in flight.
	stopLimit       = 10 * time.Second
	certificateWait = 3 * time.Second
)

// A Server serves any number of routes under one certificate.
type Server struct {
	options  Options
	routed   chan struct{} // closed with the first route
	draining atomic.Bool

	mu      sync.RWMutex // guards what follows
	routes  map[string]http.Handler
	port    int // 0 until the Server listens
	serving *tls.Certificate
	trusted []byte        // the caBundle; nil until the Server listens with a certificate
	problem error         // why there is no certificate, or no newer one
	changed chan struct{} // closed and replaced when trusted changes
}

// New returns a Server that does nothing until Run.
func New(o Options) *Server {
	return &Server{
		options: o.WithDefaults(),
		routed:  make(chan struct{}),
		routes:  map[string]http.Handler{},
		changed: make(chan struct{}),
	}
}

// Options returns the Server's options, with their defaults.
func (s *Server) Options() Options { return s.options }

// Handle has handler answer for a path from now on; a nil handler removes the route. A path that ends
// in a slash also covers all below it that have no closer route. Handle may be called at any time.
func (s *Server) Handle(path string, handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if handler == nil {
		delete(s.routes, path)
		return
	}
	s.routes[path] = handler
	select {
	case <-s.routed:
	default:
		close(s.routed)
	}
}

// ServeHTTP hands a request to its route.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	s.route(r.URL.Path).ServeHTTP(w, r)
}

// Drain has every answer from now on end its connection, so that callers move to other replicas.
// Idle connections stay: closing one would fail a request that is on its way, and an API server repeats none.
func (s *Server) Drain() { s.draining.Store(true) }

func (s *Server) route(path string) http.Handler {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for path != "" {
		if handler := s.routes[path]; handler != nil {
			return handler
		}
		parent := strings.LastIndex(strings.TrimSuffix(path, "/"), "/")
		path = path[:parent+1]
	}
	return http.NotFoundHandler()
}

// An Endpoint is how the API server reaches a Server.
type Endpoint struct {
	options Options
	// CABundle has the CAs that the API server must trust.
	CABundle []byte
	// Host is a name that the certificate covers, and Port is where this replica listens.
	Host string
	Port int
}

// ClientConfig is what to register for a path. A CRD's conversion takes the same fields.
func (e Endpoint) ClientConfig(path string) registration.WebhookClientConfig {
	config := e.options.ClientConfig(path)
	config.CABundle = e.CABundle
	return config
}

// ClientConfig is how the API server reaches a path, without the CA.
func (o Options) ClientConfig(path string) registration.WebhookClientConfig {
	o = o.WithDefaults()
	if o.URL != "" {
		return registration.WebhookClientConfig{URL: new(o.URL + path)}
	}
	return registration.WebhookClientConfig{Service: &registration.ServiceReference{
		Namespace: o.Namespace,
		Name:      o.ServiceName(),
		Path:      &path,
		Port:      new(int32(servicePort)),
	}}
}

// Endpoint returns what to register, or an error that says why the Server cannot be called yet.
// Either way, changed is closed once there is a newer answer, as at a renewal of the certificate.
func (s *Server) Endpoint() (endpoint Endpoint, changed <-chan struct{}, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch {
	case s.trusted != nil:
		host, _, err := s.options.Addresses()
		return Endpoint{options: s.options, CABundle: s.trusted, Host: host, Port: s.port}, s.changed, err
	case s.problem != nil:
		return Endpoint{}, s.changed, s.problem
	default:
		return Endpoint{}, s.changed, errors.New("there is no certificate yet")
	}
}

// Run works until ctx ends, and then finishes the requests in flight.
// It listens, and needs a certificate, only once there has been a route.
func (s *Server) Run(ctx context.Context) error {
	host, address, err := s.options.Addresses()
	if err != nil {
		return err
	}
	select {
	case <-s.routed:
	case <-ctx.Done():
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", address)
	if err != nil {
		return fmt.Errorf("serve webhooks: %w", err)
	}
	s.options.Log.Info("serving webhooks", zap.Stringer("address", listener.Addr()))
	s.mu.Lock()
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.mu.Unlock()

	var keeper sync.WaitGroup
	defer keeper.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	keeper.Go(func() { s.keepCertificate(ctx, host) })
	return s.serve(ctx, listener)
}

func (s *Server) serve(ctx context.Context, listener net.Listener) error {
	// Every scan of the port and every probe of a stale configuration fails a handshake.
	quiet, err := zap.NewStdLogAt(s.options.Log, zap.DebugLevel)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:      s,
		TLSConfig:    &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: s.certificate},
		ReadTimeout:  requestLimit,
		WriteTimeout: requestLimit,
		IdleTimeout:  2 * time.Minute, // longer than the API server's, so that it closes first
		ErrorLog:     quiet,
	}
	defer server.Close()
	broken := make(chan error, 1)
	go func() { broken <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-broken:
		return fmt.Errorf("serve webhooks: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		s.options.Log.Warn("webhook requests were cut off by the stop", zap.Error(err))
	}
	<-broken
	return nil
}

// certificate has a caller wait for the first one, which comes just after the port has opened.
func (s *Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if _, changed, err := s.Endpoint(); err != nil {
		select {
		case <-changed:
		case <-time.After(certificateWait):
			return nil, err
		case <-hello.Context().Done():
			return nil, err
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.serving, nil
}
