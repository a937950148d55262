package gate

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
)

// Period is how much of one key's limit is used, and until when.
type Period struct {
	End  time.Time `json:"end"`
	Used int       `json:"used"`
}

// PeriodStore keeps a bundle's periods across restarts.
type PeriodStore interface {
	Load(ctx context.Context) (map[string]Period, error)
	Save(ctx context.Context, periods map[string]Period) error
}

// Limits counts, over all objects of a bundle, what the steps' limit and concurrency bound.
type Limits struct {
	store PeriodStore
	// changed is called when there is something for Flush to save.
	changed func()

	// storing orders loads and saves. It is taken before mu.
	storing sync.Mutex

	mu      sync.Mutex // guards the rest
	left    *sync.Cond // a call has ended
	calls   map[string]int
	periods map[string]Period // nil until they are loaded
	unsaved bool
	sweepAt int
}

// NewLimits returns the limits of a bundle. changed is called when Flush has work, and must not block.
func NewLimits(store PeriodStore, changed func()) *Limits {
	l := &Limits{store: store, changed: changed, calls: map[string]int{}}
	l.left = sync.NewCond(&l.mu)
	return l
}

// take counts an intent's item against its limit. What changes a cluster is counted there before it is
// sent, so that no crash lets more through. Events and records are many, and are counted there by Flush.
func (l *Limits) take(requests Requests, intent decide.Intent, now time.Time) (err error) {
	quota := intent.Quota
	if quota.Granted {
		return nil
	}
	if !l.isLoaded() {
		requests.Slow(func(ctx context.Context) { err = l.load(ctx) })
		if err != nil {
			return err
		}
	}
	next, granted := l.count(quota, now)
	if !granted {
		quota.Denied = true
		return &decide.Hold{Reason: decide.Limited, Message: fmt.Sprintf("the limit of %d in %s is used up", quota.Count, quota.Per), Until: next}
	}
	if intent.Verb == decide.Export || intent.Verb == decide.Tell {
		l.changed()
	} else {
		requests.Slow(func(ctx context.Context) { err = l.Flush(ctx, now) })
	}
	if err != nil {
		l.giveBack(quota)
		return err
	}
	quota.Granted = true
	return nil
}

func (l *Limits) isLoaded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.periods != nil
}

func (l *Limits) load(ctx context.Context) error {
	l.storing.Lock()
	defer l.storing.Unlock()
	if l.isLoaded() {
		return nil
	}
	stored, err := l.store.Load(ctx)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.periods = map[string]Period{}
	maps.Copy(l.periods, stored)
	return nil
}

// count uses one of a key's count. If none is left, it says when there will be.
func (l *Limits) count(quota *decide.Quota, now time.Time) (next time.Time, granted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.periods) > l.sweepAt {
		l.dropEnded(now)
		l.sweepAt = 2*len(l.periods) + 64
	}
	period := l.periods[quota.Key]
	if !now.Before(period.End) {
		period = Period{End: now.Add(quota.Per)}
	}
	if period.Used >= quota.Count {
		return period.End, false
	}
	period.Used++
	l.periods[quota.Key] = period
	l.unsaved = true
	return time.Time{}, true
}

func (l *Limits) giveBack(quota *decide.Quota) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if period := l.periods[quota.Key]; period.Used > 0 {
		period.Used--
		l.periods[quota.Key] = period
	}
}

// dropEnded forgets the periods that are over. The caller holds l.mu.
func (l *Limits) dropEnded(now time.Time) {
	maps.DeleteFunc(l.periods, func(_ string, p Period) bool { return !now.Before(p.End) })
}

// Flush saves what has been counted since the last save, if anything has.
func (l *Limits) Flush(ctx context.Context, now time.Time) error {
	l.storing.Lock()
	defer l.storing.Unlock()
	l.mu.Lock()
	if !l.unsaved {
		l.mu.Unlock()
		return nil
	}
	l.dropEnded(now)
	l.unsaved = false
	periods := maps.Clone(l.periods)
	l.mu.Unlock()

	err := l.store.Save(ctx, periods)
	if err != nil {
		l.mu.Lock()
		l.unsaved = true
		l.mu.Unlock()
	}
	return err
}

// enter waits until fewer than most calls with a key are under way. Each has a timeout, so that ends.
func (l *Limits) enter(key string, most int) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.calls[key] >= most {
		l.left.Wait()
	}
	l.calls[key]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls[key]--
		l.left.Broadcast()
	}
}
