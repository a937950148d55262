package world

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// ErrNoKubeconfig says that the Secret of another cluster, or its key, is gone.
var ErrNoKubeconfig = errors.New("no kubeconfig")

// healthPeriod is how often another cluster is asked whether it is there.
const healthPeriod = 5 * time.Second

// remote is another cluster, shared by all readers with the same kubeconfig.
type remote struct {
	cluster *cluster.Cluster
	stop    context.CancelFunc
	asked   chan struct{} // closed after the first answer, or the lack of one

	mu      sync.Mutex // guards the rest; it is taken after World.mu
	err     error
	readers map[*watch.Reader]struct{}
}

type kubeconfig string

// Cluster returns a cluster that answered a moment ago. The reader is woken
// when its kubeconfig, its health or its APIs change.
func (r *Reads) Cluster(ref object.Cluster) (*cluster.Cluster, error) {
	if ref.IsHost() {
		return r.world.Host, nil
	}
	secret, err := r.Pinned(object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name})
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", ref, err)
	}
	text, err := base64.StdEncoding.DecodeString(object.Text(secret.Data(), "data", ref.Key))
	if err != nil || len(text) == 0 {
		return nil, fmt.Errorf("reach %s: %w under the key %q", ref, ErrNoKubeconfig, ref.Key)
	}
	other := watch.Hold(r.reader, kubeconfig(text), func() (*remote, func()) { return r.world.join(string(text), r.reader) })
	select {
	case <-other.asked:
	default:
		r.worker.Release(func() { <-other.asked })
	}
	other.mu.Lock()
	defer other.mu.Unlock()
	if other.err != nil {
		return nil, fmt.Errorf("reach %s: %w", ref, other.err)
	}
	return other.cluster, nil
}

func (w *World) join(kubeconfig string, reader *watch.Reader) (*remote, func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	other := w.remotes[kubeconfig]
	if other == nil {
		other = w.open(kubeconfig)
		if w.remotes == nil {
			w.remotes = map[string]*remote{}
		}
		w.remotes[kubeconfig] = other
	}
	other.mu.Lock()
	defer other.mu.Unlock()
	other.readers[reader] = struct{}{}
	return other, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		other.mu.Lock()
		defer other.mu.Unlock()
		delete(other.readers, reader)
		if len(other.readers) == 0 {
			other.stop()
			delete(w.remotes, kubeconfig)
		}
	}
}

func (w *World) open(kubeconfig string) *remote {
	ctx, stop := context.WithCancel(context.Background())
	other := &remote{stop: stop, asked: make(chan struct{}), readers: map[*watch.Reader]struct{}{}}
	config, err := cluster.FromKubeconfig([]byte(kubeconfig))
	if err == nil {
		other.cluster, err = w.Connect(config)
	}
	if err != nil {
		other.err = err
		close(other.asked)
		return other
	}
	go func() {
		other.ask(ctx, false)
		close(other.asked)
		for {
			select {
			case <-time.After(healthPeriod):
				other.ask(ctx, true)
			case <-ctx.Done():
				return
			}
		}
	}()
	return other
}

// AskRemotes asks the other clusters at once what they serve, for a simulation, whose time is not theirs.
func (w *World) AskRemotes(ctx context.Context) (changed bool) {
	w.mu.Lock()
	others := slices.Collect(maps.Values(w.remotes))
	w.mu.Unlock()
	for _, other := range others {
		<-other.asked
		if other.cluster != nil && other.ask(ctx, true) {
			changed = true
		}
	}
	return changed
}

// ask reports whether the cluster's health or its APIs have changed.
func (o *remote) ask(ctx context.Context, tell bool) bool {
	ctx, cancel := context.WithTimeout(ctx, RemoteTimeout)
	defer cancel()
	changed, err := o.cluster.Refresh(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	// The first error of an outage stays, so that the messages in statuses do.
	if flipped := (err == nil) != (o.err == nil); flipped {
		o.err = err
		changed = true
	}
	if changed && tell {
		for reader := range o.readers {
			reader.Wake()
		}
	}
	return changed
}
