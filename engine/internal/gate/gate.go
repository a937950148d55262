// Package gate stands between a pass and the clusters. Every intent comes
// through it, so that each brake is written once: the Lease, pauses, stale
// passes, limits, pacing, and the log of deletions. Live lets intents through;
// Rehearsal lets none through, and answers as the server would.
package gate

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/apply"
	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// Lease says whether this replica can be sure, at this moment, that no other runs the rules.
type Lease func() bool

// Outlet is the way to the clusters that all gates share.
type Outlet struct {
	Writer cluster.Writer
	Pool   *watch.Pool
	Lease  Lease
	// Fetch, if set, answers HTTP calls in place of the network.
	Fetch func(context.Context, fetch.Request) ([]byte, error)
}

// Requests is how a pass makes its requests. *world.Reads is one.
type Requests interface {
	// Request runs a request to a cluster.
	Request(in *cluster.Cluster, send func(context.Context) error) error
	// Slow runs something that may wait long, without holding a worker.
	Slow(wait func(context.Context))
	// Now is the time at which the pass began.
	Now() time.Time
}

// Options describe the pass that a gate is for. Only Requests, Log and Count are needed.
type Options struct {
	Requests Requests
	// Log names the bundle and the rule.
	Log *zap.Logger
	// Count is told the verb of each write request.
	Count func(verb string)
	// Parent is the object of the pass, and Self its state as the pass begins, or nil if there is none.
	Parent cluster.Target
	Self   *object.Object
	// Latest reads the parent from its cache. With it, the pass ends when the parent changes or goes.
	Latest func() (*object.Object, error)
	// Superseded says why the pass is no longer the one that should run, or is nil.
	Superseded func() error
	Limits     *Limits
	Export     func(sink, key string, record map[string]any) error
}

// Live is the gate of one pass that is meant. It is for one goroutine.
type Live struct {
	options Options
	lease   Lease
	applier *apply.Applier

	// self is the newest state of the parent that the pass knows to be as good as the one that it began with.
	self      *object.Object
	wroteSelf bool
	confirmed bool
}

// Open returns the gate for a pass.
func (o *Outlet) Open(options Options) *Live {
	g := &Live{options: options, lease: o.Lease, self: options.Self}
	g.applier = o.applier(options.Requests, options.Count)
	return g
}

func (o *Outlet) applier(requests Requests, count func(verb string)) *apply.Applier {
	// The Lease is looked at before each request, as an intent may take several.
	permit := func(verb string) error {
		if !o.Lease() {
			return errNoLease
		}
		count(verb)
		return nil
	}
	return &apply.Applier{Writer: o.Writer, Pool: o.Pool, Fetch: o.Fetch, Permit: permit, Request: requests.Request}
}

var errNoLease = fmt.Errorf("%w: this replica cannot be sure that it holds the Lease", decide.ErrShut)

// Submit carries an intent out, or says why not: with a decide.Hold, with decide.ErrShut, or with the server's refusal.
func (g *Live) Submit(intent decide.Intent) (decide.Result, error) {
	if intent.Verb == decide.Leave {
		return intent.Untouched(), nil
	}
	if err := g.admit(intent); err != nil {
		return intent.Untouched(), err
	}
	switch intent.Verb {
	case decide.Tell:
		return intent.Untouched(), nil
	case decide.Export:
		return intent.Untouched(), g.options.Export(intent.Sink, object.ParentKey(g.options.Parent.Ref), intent.Body)
	}
	result, err := g.applier.Do(intent)
	g.record(intent, result, err)
	return result, err
}

// admit applies the brakes. The limit comes last, so that only an intent that is sent uses it up.
func (g *Live) admit(intent decide.Intent) error {
	if !g.lease() {
		return errNoLease
	}
	if g.options.Superseded != nil {
		if err := g.options.Superseded(); err != nil {
			return fmt.Errorf("%w: %w", decide.ErrShut, err)
		}
	}
	if err := g.checkParent(intent); err != nil {
		return err
	}
	if err := checkPause(g.self, intent); err != nil {
		return err
	}
	now := g.options.Requests.Now()
	if h := intent.History; h != nil && now.Before(h.Next()) {
		message := fmt.Sprintf("%s keeps undoing our changes to %s; writing more slowly", decide.OtherWriter(intent.Live), intent.Target.Ref)
		return &decide.Hold{Reason: decide.Contested, Message: message, Until: h.Next()}
	}
	if intent.Quota != nil {
		return g.options.Limits.take(g.options.Requests, intent, now)
	}
	return nil
}

// checkPause holds back a write for, or to, an object that a user has paused.
func checkPause(parent *object.Object, intent decide.Intent) error {
	var paused *object.Object
	switch {
	case intent.Verb == decide.Export, intent.Verb == decide.Tell:
		return nil
	case parent != nil && parent.Paused():
		paused = parent
	case intent.Live != nil && intent.Live.Protected():
		paused = intent.Live
	default:
		return nil
	}
	ref := object.RefOf(paused.Object, object.Cluster{})
	return &decide.Hold{Reason: decide.Paused, Message: fmt.Sprintf("%s has %s", ref, object.PausedKey)}
}

// checkParent ends a pass whose parent has changed or gone since it began.
func (g *Live) checkParent(intent decide.Intent) error {
	if g.self == nil || intent.IsStatus {
		return nil
	}
	if g.options.Latest != nil {
		latest, err := g.options.Latest()
		leftByOurWrite := latest == nil && g.wroteSelf
		if err == nil && !leftByOurWrite {
			if err := g.compareParent(latest); err != nil {
				return err
			}
		}
	}
	if !intent.Confirm || g.confirmed {
		return nil
	}
	var fresh *object.Object
	err := g.options.Requests.Request(g.options.Parent.In, func(ctx context.Context) (err error) {
		fresh, err = g.options.Parent.Fetch(ctx)
		return err
	})
	if err == nil {
		err = g.compareParent(fresh)
	}
	g.confirmed = err == nil
	return err
}

func (g *Live) compareParent(latest *object.Object) error {
	if latest != nil && latest.GetUID() == g.self.GetUID() && latest.Version <= g.self.Version {
		return nil
	}
	if !object.SameWish(g.self, latest) {
		return fmt.Errorf("%w: %s has changed", decide.ErrShut, g.options.Parent.Ref)
	}
	g.self = latest
	return nil
}

// record notes what an intent came to.
func (g *Live) record(intent decide.Intent, result decide.Result, err error) {
	if err == nil && intent.History != nil && result.Object != nil {
		intent.History.Wrote(g.options.Requests.Now(), result.Object)
	}
	deleted := intent.Deletes() && result.Changed()
	if deleted {
		g.logDeletion(intent)
	}
	if g.self == nil || !result.Changed() || result.Object.GetUID() != g.self.GetUID() {
		return
	}
	// What the pass itself does to the parent does not end it.
	g.self = result.Object
	g.wroteSelf = true
	if deleted {
		g.options.Latest = nil
	}
}

func (g *Live) logDeletion(intent decide.Intent) {
	g.options.Log.Info("deleted", zap.Stringer("object", intent.Target.Ref), zap.String("parent", object.ParentKey(g.options.Parent.Ref)),
		zap.String("step", intent.Step), zap.String("why", intent.Why))
}
