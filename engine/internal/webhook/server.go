// Package webhook answers admission requests, registers each bundle's hooks with the API server,
// and proves that they are in force. Every replica runs a Server. It knows nothing of rules.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine/internal/serve"
)

// A Hook is one entry of a webhook configuration, and the function that answers it.
type Hook struct {
	// Name is unique among a bundle's mutating hooks, or among its validating ones.
	Name           string
	Mutating       bool
	Rules          []admissionregistrationv1.RuleWithOperations
	ObjectSelector *metav1.LabelSelector
	// Namespaces confines the hook to these; empty means all.
	Namespaces []string
	// ExemptNamespaces adds to operon's own and kube-system, which are always exempt.
	ExemptNamespaces []string
	// ObjectName, if set, confines the hook to objects of this name.
	ObjectName string
	// FailurePolicy applies when operon is unreachable or Review panics; Fail by default.
	FailurePolicy admissionregistrationv1.FailurePolicyType
	// Review is called concurrently, and must have no side effects. The Server fills in the UID.
	Review func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse
}

// A Server serves and registers the hooks of any number of bundles.
type Server struct {
	o        Options
	listener *serve.Server
	changed  signal // a bundle was Set
	routines sync.WaitGroup

	mu      sync.RWMutex // guards what follows
	bundles map[string]*bundle
	routes  map[string]Hook // by URL path
}

// A bundle's fields are guarded by Server.mu.
type bundle struct {
	changed signal // its hooks or the caBundle
	hooks   []Hook
	stop    context.CancelFunc // ends its registrar; nil until one runs
	proven  bool               // the API server has been seen to call us
	problem error              // why it is not proven
}

// New returns a Server that does nothing until Run.
func New(o Options) *Server {
	return &Server{o: o.withDefaults(), listener: serve.New(serve.Options(o)), changed: newSignal(), bundles: map[string]*bundle{}, routes: map[string]Hook{}}
}

// Listener returns the HTTPS server, which Run runs, so that others can add routes to it.
func (s *Server) Listener() *serve.Server { return s.listener }

// Set replaces a bundle's hooks. The handlers change at once, and the configurations
// follow in the background; with no hooks they are removed. The configurations of a
// bundle that is never Set are left alone. The caller must not change hooks afterwards.
func (s *Server) Set(name string, hooks []Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.bundles[name]
	if b == nil {
		b = &bundle{changed: newSignal(), problem: errors.New("not registered yet")}
		s.bundles[name] = b
	}
	for _, h := range b.hooks {
		delete(s.routes, hookPath(name, h))
	}
	b.hooks = hooks
	for _, h := range hooks {
		s.routes[hookPath(name, h)] = h
	}
	if len(hooks) > 0 {
		s.listener.Handle("/hooks/", http.HandlerFunc(s.handle))
		s.listener.Handle(probePrefix, http.HandlerFunc(s.handle))
	}
	b.changed.send()
	s.changed.send()
}

// Forget makes it as if a bundle had never been Set: its requests are refused,
// and its configurations stay as they are until Remove.
func (s *Server) Forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.bundles[name]
	if b == nil {
		return
	}
	for _, h := range b.hooks {
		delete(s.routes, hookPath(name, h))
	}
	if delete(s.bundles, name); b.stop != nil {
		b.stop()
	}
}

// Ready returns nil if the API server has been seen to call every bundle that has hooks.
// Otherwise it says what is awaited.
func (s *Server) Ready() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var awaited []error
	for _, name := range slices.Sorted(maps.Keys(s.bundles)) {
		b := s.bundles[name]
		if len(b.hooks) == 0 || b.proven {
			continue
		}
		problem := b.problem
		if _, _, err := s.listener.Endpoint(); err != nil {
			problem = err
		}
		awaited = append(awaited, fmt.Errorf("admission of bundle %q is not in force: %w", name, problem))
	}
	return errors.Join(awaited...)
}

// Run works until ctx ends, and then finishes the requests in flight. It listens, and needs
// a certificate, only once a bundle has hooks. It leaves the configurations in place.
func (s *Server) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.routines.Wait()
	defer cancel()

	stopped := make(chan error, 1)
	s.routines.Go(func() { stopped <- s.listener.Run(ctx) })
	for {
		_, renewed, _ := s.listener.Endpoint()
		s.wakeRegistrars(ctx)
		select {
		case <-s.changed:
		case <-renewed:
		case err := <-stopped:
			return err
		}
	}
}

// wakeRegistrars has each bundle looked at again, and gives a new one its registrar.
func (s *Server) wakeRegistrars(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, b := range s.bundles {
		b.changed.send()
		if b.stop == nil {
			ctx, stop := context.WithCancel(ctx)
			b.stop = stop
			s.routines.Go(func() { newRegistrar(s, name, b).run(ctx) })
		}
	}
}

// A signal wakes one goroutine. Sends never block, and several count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (c signal) send() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// backoff is first, doubled n times, and at most limit.
func backoff(first, limit time.Duration, n int) time.Duration {
	return min(first<<min(n, 16), limit)
}
