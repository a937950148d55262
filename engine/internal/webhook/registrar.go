package webhook

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/serve"
)

const (
	// settle is the time that an API server usually takes to act on a configuration.
	settle = 300 * time.Millisecond
	// maxRetry bounds the pause after an error or a failed probe.
	maxRetry = 20 * time.Second
	// peerGrace is how long another replica's version of a configuration is left in place.
	// Kubelets deliver a changed bundle at different times, and ours is likely on its way.
	peerGrace = 2 * time.Minute
	// never is a pause that only a change ends.
	never = 100 * 365 * 24 * time.Hour
)

// A registrar keeps one bundle's configurations as its hooks want them. One goroutine owns it.
type registrar struct {
	s      *Server
	name   string // the bundle's
	bundle *bundle
	log    *zap.Logger
	slots  [len(kinds)]slot

	events    chan event
	following bool
	failures  int
}

// A slot is what a registrar knows of one configuration.
type slot struct {
	kind    kind
	want    content
	reached bool   // the cluster has held want, so any difference is someone else's doing
	stored  string // the digest of what the API server made of want
	version string // the last resourceVersion that we read or wrote; "" if absent

	differs  time.Time // since when a peer's version has been in place
	repaired time.Time
	repairs  int
}

type event struct {
	slot    *slot
	version string
}

func newRegistrar(s *Server, name string, b *bundle) *registrar {
	r := &registrar{s: s, name: name, bundle: b, log: s.o.Log.With(zap.String("bundle", name)), events: make(chan event)}
	for i, k := range kinds {
		r.slots[i].kind = k
	}
	return r
}

func (r *registrar) run(ctx context.Context) {
	<-r.bundle.changed // sent by the Set that made the bundle
	for ctx.Err() == nil {
		pause := never
		if _, ok := r.refresh(); ok {
			pause = r.step(ctx)
		}
		r.sleep(ctx, pause)
	}
}

// refresh derives the wanted contents from the bundle's hooks. It cannot while there is no certificate.
func (r *registrar) refresh() (changed, ok bool) {
	r.s.mu.RLock()
	hooks := r.bundle.hooks
	r.s.mu.RUnlock()
	endpoint, _, err := r.s.listener.Endpoint()
	if len(hooks) > 0 && err != nil {
		return false, false
	}
	for i := range r.slots {
		sl := &r.slots[i]
		if want := r.s.o.contentOf(sl.kind, r.name, hooks, endpoint); want.digest != sl.want.digest {
			sl.want, sl.reached, changed = want, false, true
		}
	}
	return changed, true
}

// sleep ends early if the wanted contents change, or someone else changes a configuration.
func (r *registrar) sleep(ctx context.Context, d time.Duration) {
	timer := r.s.o.Clock.NewTimer(d)
	defer timer.Stop()
	for {
		select {
		case <-r.bundle.changed:
			if changed, ok := r.refresh(); changed || ok && d == never {
				r.failures = 0
				return
			}
		case e := <-r.events:
			if e.version != e.slot.version {
				return
			}
		case <-timer.C():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (r *registrar) hooked() bool {
	return r.slots[0].want.digest != "" || r.slots[1].want.digest != ""
}

// unproven reports whether readiness waits for this bundle.
func (r *registrar) unproven() bool {
	r.s.mu.RLock()
	defer r.s.mu.RUnlock()
	return r.hooked() && !r.bundle.proven
}

// step makes one attempt, and returns the pause before the next.
func (r *registrar) step(ctx context.Context) time.Duration {
	pause, err := r.register(ctx)
	switch {
	case err == nil || ctx.Err() != nil:
		r.failures = 0
		return pause
	case apierrors.IsForbidden(err) && !r.hooked() && !r.following:
		return never // an installation without admission has no such rights
	}
	r.s.mu.Lock()
	r.bundle.problem = err
	r.s.mu.Unlock()
	level := zap.WarnLevel
	if r.failures < 2 {
		level = zap.DebugLevel // a lost race, or an API server that is catching up
	}
	r.log.Log(level, "admission is not registered as wanted; retrying", zap.Error(err))
	r.failures++
	return backoff(settle, maxRetry, r.failures)
}

func (r *registrar) register(ctx context.Context) (time.Duration, error) {
	pause, wrote := resync, false
	for i := range r.slots {
		sl := &r.slots[i]
		changed, wait, err := r.sync(ctx, sl)
		if err != nil {
			return 0, fmt.Errorf("%s/%s: %w", sl.kind.name, r.s.o.configurationName(r.name), err)
		}
		wrote, pause = wrote || changed, min(pause, wait)
	}
	if r.hooked() && !r.following {
		r.follow(ctx)
	}
	if pause < resync || !r.unproven() {
		return pause, nil
	}
	if wrote {
		select {
		case <-r.s.o.Clock.After(settle):
		case <-ctx.Done():
		}
	}
	if err := r.s.o.probe(ctx, r.name, r.slots[0].want.proof, r.slots[1].want.proof); err != nil {
		return 0, err
	}
	r.s.mu.Lock()
	r.bundle.proven = true
	r.s.mu.Unlock()
	r.log.Info("admission is in force")
	return pause, nil
}

func (r *registrar) follow(ctx context.Context) {
	r.following = true
	for i := range r.slots {
		sl := &r.slots[i]
		r.s.o.configuration(sl.kind, r.name).Follow(ctx, func(version string) {
			select {
			case r.events <- event{sl, version}:
			case <-ctx.Done():
			}
		})
	}
}

// sync writes one configuration if it differs, and says when to look at it again.
func (r *registrar) sync(ctx context.Context, sl *slot) (wrote bool, wait time.Duration, err error) {
	live := &configuration{}
	if err := r.s.o.configuration(sl.kind, r.name).Read(ctx, live); err != nil {
		return false, 0, err
	}
	sl.version = live.ResourceVersion
	have := digestOf(live)
	if have == sl.want.digest || sl.reached && have == sl.stored {
		sl.reached, sl.stored, sl.differs = true, have, time.Time{}
		return false, resync, nil
	}
	if sl.reached {
		// A person's edit does not match the digest that a replica leaves.
		peer := have != "" && have == live.Annotations[digestAnnotation]
		if wait := sl.holdOff(r.s.o.Clock.Now(), peer && !r.unproven()); wait > 0 {
			return false, wait, nil
		}
		r.log.Warn("webhook configuration was changed by someone else; restoring it", zap.String("kind", sl.kind.name), zap.Bool("byReplica", peer))
	}
	if live, err = r.put(ctx, sl, live); err != nil {
		return false, 0, err
	}
	sl.reached, sl.stored, sl.version, sl.differs = true, digestOf(live), live.ResourceVersion, time.Time{}
	return true, resync, nil
}

// holdOff returns how long a repair must wait, and counts it if it need not. The first is
// immediate, and those that follow closely slow down, so that two writers never spin.
func (sl *slot) holdOff(now time.Time, yield bool) time.Duration {
	if now.Sub(sl.repaired) > 2*peerGrace {
		sl.repairs = 0
	}
	due := sl.repaired.Add(backoff(time.Second, peerGrace, sl.repairs))
	if yield {
		if sl.differs.IsZero() {
			sl.differs = now
		}
		due = sl.differs.Add(peerGrace)
	}
	if now.Before(due) {
		return due.Sub(now)
	}
	sl.repaired = now
	sl.repairs++
	return 0
}

// put replaces live with what the slot wants, and returns what is then stored.
func (r *registrar) put(ctx context.Context, sl *slot, live *configuration) (*configuration, error) {
	name := r.s.o.configurationName(r.name)
	if sl.want.digest == "" {
		return &configuration{}, r.s.o.configuration(sl.kind, r.name).Delete(ctx, live.ResourceVersion)
	}
	next := &configuration{ObjectMeta: live.ObjectMeta, Webhooks: sl.want.entries}
	next.APIVersion, next.Kind, next.Name = sl.kind.resource.GroupVersion().String(), sl.kind.name, name
	next.Labels = labels.Merge(next.Labels, serve.Options(r.s.o).Labels())
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, digestAnnotation, sl.want.digest)
	next = next.DeepCopy() // write decodes the reply into it
	return next, r.s.o.configuration(sl.kind, r.name).Write(ctx, next)
}

// digestOf is "" for a configuration that does not exist.
func digestOf(c *configuration) string {
	if c.ResourceVersion == "" {
		return ""
	}
	return digest(c.Webhooks)
}
