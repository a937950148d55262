package webhook

import (
	"context"
	"slices"
	"time"
)

// A release without tokens answers no path that has one, and is not in the roster. While one of its replicas
// runs, as during an upgrade, its configurations must stay. Such a replica gives itself away by restoring
// a configuration that someone has changed. So the leader takes out the probe's entry, which nobody misses, and looks.
const (
	takeoverWatch = 3 * time.Second
	// Those replicas slow their repairs down to one in two minutes. The pause between attempts stays above theirs.
	firstTakeoverPause = 5 * time.Second
	maxTakeoverPause   = 150 * time.Second
)

type takeover struct {
	attempts int
	next     time.Time
}

// takeOver returns nil if no replica of a release without tokens depends on what is registered.
func (w *writer) takeOver(ctx context.Context) error {
	live := w.bundle.registered.Load()
	if w.server.roster == nil || !live.lacksTokens() {
		return nil
	}
	const reason = "a replica of an earlier release still runs"
	clock := w.server.options.Clock
	if pause := w.takeover.next.Sub(clock.Now()); pause > 0 {
		return &delay{reason: reason, pause: pause}
	}
	var left [len(kinds)]string
	for i, k := range kinds {
		c := &live.configurations[i]
		if c.ResourceVersion == "" {
			continue
		}
		var err error
		if left[i], err = w.put(ctx, k, c, slices.DeleteFunc(slices.Clone(c.Webhooks), isProbe)); err != nil {
			return w.server.options.about(k, w.bundle.name, err)
		}
	}
	w.server.wait(ctx, takeoverWatch)
	if err := w.server.read(ctx, w.bundle, 0); err != nil {
		return err
	}
	live = w.bundle.registered.Load()
	if left == [...]string{digestOf(&live.configurations[0]), digestOf(&live.configurations[1])} {
		return nil
	}
	pause := backoff(firstTakeoverPause, maxTakeoverPause, w.takeover.attempts)
	w.takeover = takeover{attempts: w.takeover.attempts + 1, next: clock.Now().Add(pause)}
	w.log.Info(reason + "; until it has stopped, its webhook configurations stay, and any caller is answered")
	return &delay{reason: reason, pause: pause}
}

func (r *registered) lacksTokens() bool {
	for _, route := range r.routes {
		if route.token == "" {
			return true
		}
	}
	return false
}
