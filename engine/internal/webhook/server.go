// Package webhook answers admission requests, registers each bundle's hooks with the API server,
// and proves that they are in force. Every replica answers, and the leader registers. It knows nothing of rules.
package webhook

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/operon-dev/operon/engine/internal/replicas"
	"github.com/operon-dev/operon/engine/internal/serve"
)

// fillingPoll is how often a hook is asked whether its caches have filled.
const fillingPoll = 200 * time.Millisecond

// A Server answers and registers the hooks of any number of bundles.
type Server struct {
	options  Options
	listener *serve.Server
	changed  signal // hooks, the other replicas or the leader
	line     line

	// These are set by Join. Without a roster, this replica is the only one.
	roster *replicas.Roster
	place  string
	ip     string

	holdsLease atomic.Pointer[func() bool] // nil until Lead
	draining   atomic.Bool
	resigned   atomic.Bool

	mu      sync.RWMutex       // guards bundles, and the fields of each that say so
	bundles map[string]*bundle // by slug
}

type bundle struct {
	name       string
	changed    signal
	hooks      atomic.Pointer[[]Hook]
	registered atomic.Pointer[registered] // nil until it has been read

	reads   atomic.Int64  // how many reads have begun
	reading chan struct{} // held during a read; guards readAt and readErr
	readAt  time.Time
	readErr error

	// These are guarded by Server.mu.
	started bool  // it has a registrar
	problem error // why the API server has not been seen to call; nil once it has
}

// New returns a Server that does nothing until Run.
func New(o Options) *Server {
	return &Server{
		options:  o.withDefaults(),
		listener: serve.New(serve.Options(o)),
		changed:  newSignal(),
		bundles:  map[string]*bundle{},
	}
}

// Listener returns the HTTPS server, which Run runs, so that others can add routes to it.
func (s *Server) Listener() *serve.Server { return s.listener }

// Join makes this one of several replicas, which reach it at ip unless it listens on one address. It comes before Run.
func (s *Server) Join(ip string) {
	_, listen, _ := serve.Options(s.options).Addresses() // Run reports the error
	s.ip = ip
	if host, _, err := net.SplitHostPort(listen); err == nil && host != "" && !net.ParseIP(host).IsUnspecified() {
		s.ip = host
	}
	machine, _ := os.Hostname() // without it, a restart leaves an entry for the leader to drop
	s.place = machine + " " + s.ip + " " + listen
	s.roster = replicas.New(serve.Options(s.options), replicas.Replica{Place: s.place}, s.changed.send)
}

// Lead has this replica register hooks, and decide for all, whenever holdsLease is sure that no other does.
func (s *Server) Lead(holdsLease func() bool) {
	s.holdsLease.Store(&holdsLease)
	if s.roster != nil {
		s.roster.Lead(holdsLease)
	}
	s.changed.send()
}

func (s *Server) leads() bool { return s.holdsLease.Load() != nil }

func (s *Server) mayDecide(begun bool) bool {
	return s.leads() && (begun || !s.resigned.Load()) && (*s.holdsLease.Load())()
}

func (s *Server) view() (replicas.View, error) {
	if s.roster == nil {
		return replicas.View{}, nil
	}
	return s.roster.View()
}

// Set replaces a bundle's hooks. They answer at once, and the configurations follow in the background; with no hooks
// they are removed. Those of a bundle that is never Set are left alone. The caller must not change hooks afterwards.
func (s *Server) Set(name string, hooks []Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.bundles[slug(name)]
	if b == nil {
		b = &bundle{name: name, changed: newSignal(), reading: make(chan struct{}, 1), problem: errors.New("it is not registered yet")}
		s.bundles[slug(name)] = b
	}
	b.hooks.Store(&hooks)
	if len(hooks) > 0 {
		s.listener.Handle(hookPrefix, http.TimeoutHandler(http.HandlerFunc(s.handleHook), lastMoment, "operon is overloaded"))
		s.listener.Handle(probePrefix, http.HandlerFunc(handleProbe))
	}
	s.changed.send()
}

// Forget is for a bundle that has been released. Its configurations are removed, and until then its requests pass.
func (s *Server) Forget(name string) {
	s.mu.RLock()
	_, known := s.bundles[slug(name)]
	s.mu.RUnlock()
	if known {
		s.Set(name, nil)
	}
}

func (s *Server) all() []*bundle {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var bundles []*bundle
	for _, key := range slices.Sorted(maps.Keys(s.bundles)) {
		bundles = append(bundles, s.bundles[key])
	}
	return bundles
}

func (s *Server) anyHook(is func(Hook) bool) bool {
	return slices.ContainsFunc(s.all(), func(b *bundle) bool { return slices.ContainsFunc(*b.hooks.Load(), is) })
}

// Run works until ctx ends, and then finishes the requests in flight. It listens, and needs
// a certificate, only once a bundle has hooks. It leaves the configurations in place.
func (s *Server) Run(ctx context.Context) error {
	var routines sync.WaitGroup
	defer s.line.close()
	defer routines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	stopped := make(chan error, 1)
	routines.Go(func() { stopped <- s.listener.Run(ctx) })
	if s.roster != nil {
		// The requests in flight at a stop may still have to find the next leader.
		listed, leave := context.WithCancel(context.WithoutCancel(ctx))
		defer leave()
		routines.Go(func() { s.roster.Run(listed) })
	}
	for {
		endpoint, renewed, _ := s.listener.Endpoint()
		var poll <-chan time.Time
		if s.anyHook(Hook.filling) {
			poll = s.options.Clock.After(fillingPoll)
		}
		s.announce(endpoint)
		s.wakeRegistrars(ctx, &routines)
		select {
		case <-s.changed:
		case <-renewed:
		case <-poll:
		case err := <-stopped:
			return err
		}
	}
}

// announce tells the other replicas what this one can answer.
func (s *Server) announce(endpoint serve.Endpoint) {
	if s.roster == nil || endpoint.CABundle == nil {
		return
	}
	self := replicas.Replica{
		Place:    s.place,
		Address:  net.JoinHostPort(s.ip, strconv.Itoa(endpoint.Port)),
		Host:     endpoint.Host,
		CABundle: string(endpoint.CABundle),
	}
	for _, b := range s.all() {
		for _, h := range *b.hooks.Load() {
			if self.Hooks == nil {
				self.Hooks = map[string][]string{}
			}
			if self.Hooks[b.name] == nil {
				self.Hooks[b.name] = []string{}
			}
			if !h.filling() {
				self.Hooks[b.name] = append(self.Hooks[b.name], h.id())
			}
		}
	}
	s.roster.Announce(self)
}

// wakeRegistrars has each bundle looked at again, and gives a new one its registrar.
func (s *Server) wakeRegistrars(ctx context.Context, routines *sync.WaitGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.bundles {
		if b.started {
			b.changed.send()
			continue
		}
		b.started = true
		routines.Go(func() { newRegistrar(s, b).run(ctx) })
	}
}
