package webhook

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// settle is the time that an API server usually takes to act on a configuration.
	settle = 300 * time.Millisecond
	// The probe of a new installation fails for some seconds, until its Service routes.
	// So this many failures are no news, and are retried soon. Later ones pause for up to maxRetry.
	usualFailures = 10
	usualRetry    = 1500 * time.Millisecond
	maxRetry      = 10 * time.Second
	// resync is how often the configurations are read although their watch has reported nothing.
	resync = 5 * time.Minute
)

// A registrar follows one bundle's configurations, and on the leader keeps them as the hooks want them. One goroutine owns it.
type registrar struct {
	server *Server
	bundle *bundle
	log    *zap.Logger
	writer writer

	stale    atomic.Bool // the configurations may have changed since they were read
	unfollow func()      // nil while they are not watched
	denied   bool        // operon may not read them, and has had no need to
	failures int
}

// A delay is a step that cannot be taken yet, through nobody's fault.
type delay struct {
	reason string
	pause  time.Duration
}

func (d *delay) Error() string { return d.reason }

func newRegistrar(s *Server, b *bundle) *registrar {
	log := s.options.Log.With(zap.String("bundle", b.name))
	r := &registrar{server: s, bundle: b, log: log, writer: writer{server: s, bundle: b, log: log}}
	r.stale.Store(true)
	return r
}

func (r *registrar) run(ctx context.Context) {
	for ctx.Err() == nil {
		pause, err := r.step(ctx)
		if err == nil {
			r.failures = 0
		} else if ctx.Err() == nil {
			pause = r.failed(err)
		}
		timer := r.server.options.Clock.NewTimer(pause)
		select {
		case <-timer.C():
			r.stale.Store(true)
		case <-r.bundle.changed:
		case <-ctx.Done():
		}
		timer.Stop()
	}
}

// failed returns the pause before the next attempt.
func (r *registrar) failed(err error) time.Duration {
	r.server.mu.Lock()
	if r.bundle.problem != nil {
		r.bundle.problem = err
	}
	r.server.mu.Unlock()
	if d, ok := errors.AsType[*delay](err); ok {
		return d.pause
	}
	r.stale.Store(true)
	r.failures++
	level := zap.WarnLevel
	limit := maxRetry
	if r.failures <= usualFailures && !apierrors.IsForbidden(err) {
		level = zap.DebugLevel
		limit = usualRetry
	}
	r.log.Log(level, "admission is not registered as wanted; retrying", zap.Error(err))
	return backoff(settle/2, limit, r.failures)
}

// step makes one attempt, and returns the pause before the next.
func (r *registrar) step(ctx context.Context) (time.Duration, error) {
	hooks := *r.bundle.hooks.Load()
	if r.denied && len(hooks) == 0 {
		return resync, nil
	}
	if r.stale.Swap(false) || r.denied {
		err := r.server.read(ctx, r.bundle, 0)
		// An installation without admission has no such rights.
		r.denied = apierrors.IsForbidden(err) && len(hooks) == 0 && r.unfollow == nil
		if r.denied {
			return resync, nil
		}
		if err != nil {
			return 0, err
		}
	}
	live := r.bundle.registered.Load()
	r.follow(ctx, len(hooks) > 0 || (r.unfollow != nil && live.exists()))

	if !r.server.leads() {
		return resync, r.prove(ctx, hooks)
	}
	pause, err := r.writer.register(ctx, hooks)
	if err == nil {
		return pause, r.prove(ctx, hooks)
	}
	if r.bundle.registered.Load().lacksTokens() {
		// An upgrade stops the replica that this one waits for only once this one is ready.
		return 0, cmp.Or(r.prove(ctx, hooks), err)
	}
	return 0, err
}

// follow starts or ends the watch of the configurations.
func (r *registrar) follow(ctx context.Context, wanted bool) {
	if !wanted && r.unfollow != nil {
		r.unfollow()
		r.unfollow = nil
	}
	if !wanted || r.unfollow != nil {
		return
	}
	ctx, r.unfollow = context.WithCancel(ctx)
	for i, k := range kinds {
		r.server.options.configuration(k, r.bundle.name).Follow(ctx, func(version string) {
			if version == "" || version != r.bundle.registered.Load().configurations[i].ResourceVersion {
				r.stale.Store(true)
				r.bundle.changed.send()
			}
		})
	}
}

// prove has the API server call the probe of what is registered, until it once has.
func (r *registrar) prove(ctx context.Context, hooks []Hook) error {
	if r.server.unproven(r.bundle) == nil {
		return nil
	}
	live := r.bundle.registered.Load()
	if slices.ContainsFunc(hooks, live.lacks) {
		return &delay{reason: "the leader has not registered it yet", pause: resync}
	}
	if err := r.server.options.probe(ctx, r.bundle.name, live); err != nil {
		return err
	}
	r.server.mu.Lock()
	r.bundle.problem = nil
	r.server.mu.Unlock()
	r.log.Info("admission is in force")
	return nil
}

// lacks reports whether a hook could be registered, and is not.
func (r *registered) lacks(h Hook) bool { return len(h.Rules) > 0 && !r.routes.has(h) }

// backoff is first, doubled n times, and at most limit.
func backoff(first, limit time.Duration, n int) time.Duration {
	return min(first<<min(n, 16), limit)
}
