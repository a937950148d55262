package gate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
)

// Call admits a step's calls one by one, and then makes them side by side, holding no worker.
// It returns a result and an error for each.
func (g *Live) Call(intents []decide.Intent) ([]decide.Result, []error) {
	results := make([]decide.Result, len(intents))
	errs := make([]error, len(intents))
	for i, intent := range intents {
		results[i] = intent.Untouched()
		errs[i] = g.admit(intent)
	}
	var panicked atomic.Pointer[any]
	g.options.Requests.Slow(func(ctx context.Context) {
		began := time.Now()
		var running sync.WaitGroup
		defer running.Wait()
		for i, intent := range intents {
			if errs[i] != nil {
				continue
			}
			leave := g.options.Limits.enter(intent.Call.Key, intent.Call.Concurrency)
			running.Go(func() {
				defer leave()
				defer func() {
					if value := recover(); value != nil {
						panicked.Store(&value)
					}
				}()
				results[i].Reply, errs[i] = g.call(ctx, intent, began)
			})
		}
	})
	if value := panicked.Load(); value != nil {
		panic(*value) // here it ends the pass, and not the process
	}
	return results, errs
}

// call makes one of the calls that began together.
func (g *Live) call(ctx context.Context, intent decide.Intent, began time.Time) (any, error) {
	if within := intent.Call.Within; within > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, began.Add(within))
		defer cancel()
	}
	if !g.lease() {
		return nil, errNoLease // it may have waited long for its place
	}
	reply, err := g.applier.Call(ctx, intent)
	if err == nil && intent.Deletes() {
		g.logDeletion(intent)
	}
	return reply, err
}
