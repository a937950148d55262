// Package replicas keeps the list of an installation's replicas in a ConfigMap: where each listens,
// what it can answer, and which of them leads. The Lease decides who leads; the list only repeats it.
package replicas

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/operon-dev/operon/engine/internal/named"
	"github.com/operon-dev/operon/engine/internal/serve"
)

const (
	// A replica writes its entry anew after renewal. One that was killed stays listed until expiry at most.
	renewal = 10 * time.Minute
	expiry  = 3 * renewal

	// leaveTimeout is how long a stop waits to take its entry out.
	leaveTimeout = 3 * time.Second

	// leaderKey holds the id of the leader. Every other key of the ConfigMap is an id.
	leaderKey = "leader"
)

var retries = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 10 * time.Second}

// A Replica is what one process says of itself.
type Replica struct {
	// Place is the same after a restart, and tells which entry the new process replaces.
	Place string `json:"place"`
	// Address is where it listens, with a certificate for Host that CABundle verifies. All are empty until it does.
	Address  string `json:"address,omitempty"`
	Host     string `json:"host,omitempty"`
	CABundle string `json:"caBundle,omitempty"`
	// Hooks names those that it can answer, by bundle. The list is empty, and not nil, for a bundle whose hooks all wait for caches.
	Hooks map[string][]string `json:"hooks,omitempty"`
}

type entry struct {
	Replica Replica   `json:"replica"`
	Renewed time.Time `json:"renewed"`
}

// A View is the list at one moment, without the replica that looks. It is never changed.
type View struct {
	Others map[string]Replica // by id
	// Leader is nil unless one of the others leads.
	Leader *Replica
	// Arrivals grows whenever another replica joins.
	Arrivals int
}

// A Roster keeps one replica in the list, and follows the others.
type Roster struct {
	options serve.Options
	id      string
	changed func()
	wake    chan struct{}
	stale   atomic.Bool // the ConfigMap may have changed since it was read

	// These belong to Run.
	live    *corev1.ConfigMap
	joined  bool
	arrived map[string]bool

	mu      sync.Mutex // guards what follows
	self    Replica
	leading func() bool
	dropped map[string]bool
	view    View
	problem error
}

// New returns a Roster that does nothing until Run. It calls changed, which must not block, whenever its View changes.
func New(o serve.Options, self Replica, changed func()) *Roster {
	r := &Roster{
		options: o,
		id:      rand.Text()[:12],
		changed: changed,
		wake:    make(chan struct{}, 1),
		arrived: map[string]bool{},
		self:    self,
		leading: func() bool { return false },
		dropped: map[string]bool{},
	}
	r.problem = fmt.Errorf("this replica is not in %s yet", r)
	return r
}

func (r *Roster) object() named.Object {
	return named.Object{
		Client:    r.options.Client,
		Resource:  corev1.SchemeGroupVersion.WithResource("configmaps"),
		Namespace: r.options.Namespace,
		Name:      r.options.Name + "-replicas",
	}
}

func (r *Roster) String() string { return "ConfigMap/" + r.options.Namespace + "/" + r.object().Name }

// View returns the list as it was last seen. The error says why this replica has not joined it yet.
func (r *Roster) View() (View, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view, r.problem
}

// Announce changes what this replica says of itself.
func (r *Roster) Announce(self Replica) { r.change(func() { r.self = self }) }

// Lead names this replica as the leader, for as long as holds says so.
func (r *Roster) Lead(holds func() bool) { r.change(func() { r.leading = holds }) }

// Drop takes out a replica that seems dead. If it is not, it joins again.
func (r *Roster) Drop(id string) { r.change(func() { r.dropped[id] = true }) }

func (r *Roster) change(edit func()) {
	r.mu.Lock()
	edit()
	r.mu.Unlock()
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Run keeps this replica in the list until ctx ends, and then takes it out.
func (r *Roster) Run(ctx context.Context) {
	defer r.leave(ctx)
	r.stale.Store(true)
	r.object().Follow(ctx, func(string) { r.change(func() { r.stale.Store(true) }) })
	backoff := retries
	for ctx.Err() == nil {
		pause := renewal / 2
		if err := r.sync(ctx); err == nil {
			backoff = retries
		} else {
			r.failed(ctx, err)
			pause = backoff.Step()
		}
		timer := r.options.Clock.NewTimer(pause)
		select {
		case <-timer.C():
			r.stale.Store(true)
		case <-r.wake:
		case <-ctx.Done():
		}
		timer.Stop()
	}
}

func (r *Roster) failed(ctx context.Context, err error) {
	r.stale.Store(true)
	if apierrors.IsConflict(err) || ctx.Err() != nil {
		return
	}
	err = fmt.Errorf("list this replica in %s: %w", r, err)
	r.options.Log.Warn("the other replicas may not know of this one; retrying", zap.Error(err))
	if !r.joined {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.problem = err
	}
}

// sync writes what differs, and publishes the view.
func (r *Roster) sync(ctx context.Context) error {
	if r.stale.Swap(false) {
		r.live = &corev1.ConfigMap{}
		if err := r.object().Read(ctx, r.live); err != nil {
			return err
		}
		r.publish()
	}
	r.mu.Lock()
	self := r.self
	leading := r.leading
	dropped := maps.Clone(r.dropped)
	r.mu.Unlock()

	if data := r.wanted(self, leading(), dropped); !maps.Equal(data, r.live.Data) {
		if err := r.write(ctx, r.live, data); err != nil {
			return err
		}
	}
	r.joined = true
	r.mu.Lock()
	maps.DeleteFunc(r.dropped, func(id string, _ bool) bool { return dropped[id] })
	r.mu.Unlock()
	r.publish()
	return nil
}

// wanted returns the ConfigMap's data with this replica in it, and without those that are gone.
func (r *Roster) wanted(self Replica, leading bool, dropped map[string]bool) map[string]string {
	now := r.options.Clock.Now()
	leader := r.live.Data[leaderKey]
	data := map[string]string{}
	for id, e := range decode(r.live) {
		switch {
		case id == r.id && (!reflect.DeepEqual(e.Replica, self) || now.Sub(e.Renewed) >= renewal):
		case !r.joined && id != r.id && e.Replica.Place == self.Place: // this replica before a restart
		case leading && id == leader && id != r.id: // a replica ends when it loses the Lease
		case leading && (dropped[id] || now.Sub(e.Renewed) >= expiry):
		default:
			data[id] = r.live.Data[id]
		}
	}
	if data[r.id] == "" {
		text, _ := json.Marshal(entry{Replica: self, Renewed: now}) // these types always encode
		data[r.id] = string(text)
	}
	if leading {
		leader = r.id
	}
	if data[leader] != "" {
		data[leaderKey] = leader
	}
	return data
}

func (r *Roster) write(ctx context.Context, live *corev1.ConfigMap, data map[string]string) error {
	live.APIVersion = "v1"
	live.Kind = "ConfigMap"
	live.Labels = labels.Merge(live.Labels, r.options.Labels())
	live.Data = data
	return r.object().Write(ctx, live)
}

// decode leaves out what is no entry.
func decode(live *corev1.ConfigMap) map[string]entry {
	entries := map[string]entry{}
	for id, text := range live.Data {
		var e entry
		if id != leaderKey && json.Unmarshal([]byte(text), &e) == nil {
			entries[id] = e
		}
	}
	return entries
}

func (r *Roster) publish() {
	view := View{Others: map[string]Replica{}}
	for id, e := range decode(r.live) {
		if id == r.id {
			continue
		}
		r.arrived[id] = true
		view.Others[id] = e.Replica
		if id == r.live.Data[leaderKey] {
			view.Leader = &e.Replica
		}
	}
	view.Arrivals = len(r.arrived)

	r.mu.Lock()
	news := !reflect.DeepEqual(view, r.view) || (r.joined && r.problem != nil)
	r.view = view
	if r.joined {
		r.problem = nil
	}
	r.mu.Unlock()
	if news {
		r.changed()
	}
}

// leave takes this replica out, and the last one deletes the ConfigMap.
func (r *Roster) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live := &corev1.ConfigMap{}
		if err := r.object().Read(ctx, live); err != nil || live.Data[r.id] == "" {
			return err
		}
		maps.DeleteFunc(live.Data, func(key, value string) bool { return key == r.id || value == r.id })
		if len(live.Data) == 0 {
			return r.object().Delete(ctx, live.ResourceVersion)
		}
		return r.write(ctx, live, live.Data)
	})
	if err != nil {
		r.options.Log.Info("this replica stays listed until the leader drops it", zap.Stringer("in", r), zap.Error(err))
	}
}
