package webhook

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/replicas"
	"github.com/operon-dev/operon/engine/internal/serve"
)

const (
	// An API server quotes the path to its client when a call fails, as it does while a replica is down. So tokens
	// are replaced by each new leader, when a replica joins, and after tokenLife; but not twice within tokenRest.
	tokenLife = time.Hour
	tokenRest = 10 * time.Second

	// replicaPatience is how long a new hook waits for a replica, before that is taken for dead.
	replicaPatience = 15 * time.Second
	// maxRepairPause bounds the pause between repairs of a configuration that someone else keeps changing.
	maxRepairPause = 2 * time.Minute

	// aksOptOut keeps AKS from adding exemptions, which operon would take out again for ever.
	aksOptOut = "admissions.enforcer/disabled"
)

// A writer is the part of a registrar that only the leader uses.
type writer struct {
	server *Server
	bundle *bundle
	log    *zap.Logger
	slots  [len(kinds)]slot

	secret   string // what the tokens are made from
	issued   time.Time
	arrivals int // of replicas, when it was issued

	reached  bool      // the API server has been able to call this installation
	awaiting time.Time // since when a new hook waits for other replicas
	takeover takeover
}

// A slot is what a writer knows of one configuration.
type slot struct {
	// written is the digest of what it last wrote, and stored that of what the API server made of it.
	written, stored string

	repaired time.Time
	repairs  int
}

// register brings the configurations in line with the hooks, and says when to look again.
func (w *writer) register(ctx context.Context, hooks []Hook) (time.Duration, error) {
	if !w.server.mayDecide(false) {
		return 0, &delay{reason: "this replica is not sure of the Lease", pause: time.Second}
	}
	if len(hooks) == 0 {
		return resync, w.store(ctx, contents{})
	}
	endpoint, _, err := w.server.listener.Endpoint()
	if err != nil {
		return 0, &delay{reason: err.Error(), pause: resync}
	}
	view, err := w.server.view()
	if err != nil {
		return 0, &delay{reason: err.Error(), pause: resync}
	}
	endpoint.CABundle = trustedByAll(endpoint.CABundle, view)
	if err := w.takeOver(ctx); err != nil {
		return 0, err
	}
	if err := w.awaitReplicas(hooks, view); err != nil {
		return 0, err
	}
	pause := w.rotate(view)
	d := draft{options: w.server.options, bundle: w.bundle.name, endpoint: endpoint, secret: w.secret, live: w.bundle.registered.Load()}
	if err := w.reach(ctx, d); err != nil {
		return 0, err
	}
	return pause, w.store(ctx, d.contents(hooks))
}

// awaitReplicas returns nil once every replica can answer the hooks that are new.
func (w *writer) awaitReplicas(hooks []Hook, view replicas.View) error {
	live := w.bundle.registered.Load()
	behind := map[string]string{} // their places, by id
	for _, h := range hooks {
		if !live.lacks(h) {
			continue
		}
		if h.filling() {
			return &delay{reason: "its sources are being listed", pause: resync}
		}
		for id, other := range view.Others {
			if !slices.Contains(other.Hooks[w.bundle.name], h.id()) {
				behind[id] = other.Place
			}
		}
	}
	if len(behind) == 0 {
		w.awaiting = time.Time{}
		return nil
	}
	now := w.server.options.Clock.Now()
	if w.awaiting.IsZero() {
		w.awaiting = now
	}
	places := slices.Sorted(maps.Values(behind))
	if left := replicaPatience - now.Sub(w.awaiting); left > 0 {
		return &delay{reason: fmt.Sprintf("the replicas %q cannot answer it yet", places), pause: left}
	}
	// One that is only slow passes its requests on to the leader.
	w.log.Warn("registering admission without replicas that seem to be gone", zap.Strings("replicas", places))
	for id := range behind {
		w.server.roster.Drop(id)
	}
	return nil
}

// rotate replaces the tokens if they are due, and returns how long they will last.
func (w *writer) rotate(view replicas.View) time.Duration {
	life := tokenLife
	if view.Arrivals != w.arrivals {
		life = tokenRest
	}
	now := w.server.options.Clock.Now()
	if w.secret != "" && now.Sub(w.issued) < life {
		return min(resync, life-now.Sub(w.issued))
	}
	w.secret = rand.Text()
	w.issued = now
	w.arrivals = view.Arrivals
	return resync
}

// reach returns nil once the API server can call. Until then it registers only the probe, which refuses nobody.
func (w *writer) reach(ctx context.Context, d draft) error {
	if w.reached || len(d.live.routes) > 0 {
		w.reached = true
		return nil
	}
	if err := w.store(ctx, d.onlyProbe()); err != nil {
		return err
	}
	if err := w.server.options.probe(ctx, w.bundle.name, w.bundle.registered.Load()); err != nil {
		return err
	}
	w.reached = true
	return nil
}

// store writes the configurations that differ, and gives the API server the time to act on them.
func (w *writer) store(ctx context.Context, want contents) error {
	live := w.bundle.registered.Load()
	wrote := false
	for i, k := range kinds {
		s := &w.slots[i]
		have := digestOf(&live.configurations[i])
		wanted := digest(want[i])
		if have == wanted || (s.written == wanted && have == s.stored) {
			continue
		}
		if s.written == wanted && wanted != "" {
			if pause := s.holdOff(w.server.options.Clock.Now()); pause > 0 {
				return &delay{reason: "someone else keeps changing its " + k.name, pause: pause}
			}
			w.log.Warn("a webhook configuration was changed by someone else; restoring it", zap.String("kind", k.name))
		}
		stored, err := w.put(ctx, k, &live.configurations[i], want[i])
		if err != nil {
			return w.server.options.about(k, w.bundle.name, err)
		}
		s.written = wanted
		s.stored = stored
		wrote = true
	}
	if !wrote {
		return nil
	}
	if err := w.server.read(ctx, w.bundle, 0); err != nil {
		return err
	}
	w.server.wait(ctx, settle)
	return nil
}

// holdOff returns how long a repair must wait, and counts it if it need not. The first is
// immediate, and those that follow closely slow down, so that two writers never spin.
func (s *slot) holdOff(now time.Time) time.Duration {
	if now.Sub(s.repaired) > 2*maxRepairPause {
		s.repairs = 0
	}
	if due := s.repaired.Add(backoff(time.Second, maxRepairPause, s.repairs)); now.Before(due) {
		return due.Sub(now)
	}
	s.repaired = now
	s.repairs++
	return 0
}

// put gives a configuration these entries, or deletes it if there are none. It returns the digest of what is then stored.
func (w *writer) put(ctx context.Context, k kind, live *configuration, entries []entry) (string, error) {
	target := w.server.options.configuration(k, w.bundle.name)
	if len(entries) == 0 {
		return "", target.Delete(ctx, live.ResourceVersion)
	}
	// A deep copy, since Write decodes the reply into it.
	next := (&configuration{ObjectMeta: live.ObjectMeta, Webhooks: entries}).DeepCopy()
	next.APIVersion = k.resource.GroupVersion().String()
	next.Kind = k.name
	next.Labels = labels.Merge(next.Labels, serve.Options(w.server.options).Labels())
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, aksOptOut, "true")
	err := target.Write(ctx, next)
	return digestOf(next), err
}
