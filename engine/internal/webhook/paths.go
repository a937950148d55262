package webhook

import (
	"context"
	"crypto/sha256"
	"net/url"
	"strings"
	"time"

	"k8s.io/utils/ptr"
)

// An API server presents no certificate unless its administrator arranges that. But it alone knows where
// to call: each hook's path ends in a token that cannot be guessed, and that stands only in the webhook
// configuration. The leader makes the tokens, and every replica answers the paths that it finds registered.
const (
	hookPrefix = "/hooks/"

	// pathGrace is how long a path is still answered once it is no longer registered. An API server hears of that late.
	pathGrace = time.Minute
	// rereadPause is the least time between two reads that unknown paths cause.
	rereadPause = 200 * time.Millisecond
)

// A route is a hook's path: /hooks/BUNDLE/VERB/LABEL/TOKEN.
type route struct {
	bundle, verb, label string
	// token is empty in a path that a release without tokens has registered.
	token string
}

func newRoute(bundle string, h Hook, secret string) route {
	r := route{bundle: slug(bundle), verb: kindOf(h).verb, label: h.label()}
	// Each has its own, so that one which leaks opens no other hook.
	r.token = hash([]byte(r.path() + secret))
	return r
}

func parseRoute(path string) (route, bool) {
	rest, isHook := strings.CutPrefix(path, hookPrefix)
	parts := strings.SplitN(rest, "/", 4)
	if !isHook || len(parts) < 3 {
		return route{}, false
	}
	r := route{bundle: parts[0], verb: parts[1], label: parts[2]}
	if len(parts) == 4 {
		r.token = parts[3]
	}
	return r, true
}

func (r route) path() string {
	return strings.TrimSuffix(hookPrefix+r.bundle+"/"+r.id()+"/"+r.token, "/")
}

// id is that of the hook.
func (r route) id() string { return r.verb + "/" + r.label }

// A pathKey stands for a path in a map. How long it takes to look one up tells nothing of the tokens.
type pathKey [sha256.Size]byte

func (r route) key() pathKey { return sha256.Sum256([]byte(r.path())) }

func pathOf(e entry) string {
	if service := e.ClientConfig.Service; service != nil {
		return ptr.Deref(service.Path, "")
	}
	u, err := url.Parse(ptr.Deref(e.ClientConfig.URL, ""))
	if err != nil {
		return ""
	}
	return u.Path
}

// registered is what the cluster held of one bundle at one moment. It is never changed.
type registered struct {
	configurations [len(kinds)]configuration // empty where there is none
	routes         routes
	// answered has the paths of routes, and former paths until their grace is over.
	answered map[pathKey]tenure
}

// routes are those that were registered together, by id. The probe's are not among them.
type routes map[string]route

func (r routes) has(h Hook) bool {
	_, found := r[h.id()]
	return found
}

type tenure struct {
	with  routes
	until time.Time // zero while it lasts
}

func (r *registered) exists() bool {
	return r.configurations[0].ResourceVersion != "" || r.configurations[1].ResourceVersion != ""
}

// beside returns the routes that were registered with a path, or nil if that path is not to be answered.
func (r *registered) beside(path route, now time.Time) routes {
	if r == nil {
		return nil
	}
	found := r.answered[path.key()]
	if !found.until.IsZero() && !now.Before(found.until) {
		return nil
	}
	return found.with
}

// read gets a bundle's configurations from the API server, unless a read that began after the call has done so.
// It begins no sooner than pause after the last one.
func (s *Server) read(ctx context.Context, b *bundle, pause time.Duration) error {
	before := b.reads.Load()
	select {
	case b.reading <- struct{}{}:
		defer func() { <-b.reading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if b.reads.Load() > before && b.readErr == nil {
		return nil
	}
	if !sleep(ctx, time.Until(b.readAt.Add(pause))) {
		return ctx.Err()
	}
	b.reads.Add(1)
	b.readAt = time.Now()
	b.readErr = s.readNow(ctx, b)
	return b.readErr
}

func (s *Server) readNow(ctx context.Context, b *bundle) error {
	next := &registered{routes: routes{}, answered: map[pathKey]tenure{}}
	for i, k := range kinds {
		if err := s.options.configuration(k, b.name).Read(ctx, &next.configurations[i]); err != nil {
			return s.options.about(k, b.name, err)
		}
	}
	now := s.options.Clock.Now()
	if last := b.registered.Load(); last != nil {
		for key, former := range last.answered {
			if former.until.IsZero() {
				former.until = now.Add(pathGrace)
			}
			if now.Before(former.until) {
				next.answered[key] = former
			}
		}
	}
	for _, c := range next.configurations {
		for _, e := range c.Webhooks {
			if r, isHook := parseRoute(pathOf(e)); isHook {
				next.routes[r.id()] = r
				next.answered[r.key()] = tenure{with: next.routes}
			}
		}
	}
	b.registered.Store(next)
	return nil
}

// authorize returns the routes that the caller knows, or nil if it has not got its path from a configuration.
func (s *Server) authorize(ctx context.Context, b *bundle, path route) routes {
	if known := b.registered.Load().beside(path, s.options.Clock.Now()); known != nil {
		return known
	}
	// The API server may have heard of a new path before our watch has.
	if err := s.read(ctx, b, rereadPause); err != nil {
		return nil
	}
	return b.registered.Load().beside(path, s.options.Clock.Now())
}

// sleep waits in real time, and reports whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
