package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
	// certainty is how long after sending a renewal that succeeds this replica is sure of the Lease. The rest is for requests in flight.
	certainty = renewDeadline + retryPeriod
)

// lease knows whether this replica may write. The elector only says so some
// time after it has stopped being true, and not at all while the process is frozen.
type lease struct {
	// isUncontested says that there is no election.
	isUncontested bool
	sureUntil     atomic.Pointer[time.Time]
}

func (l *lease) isHeld() bool {
	until := l.sureUntil.Load()
	return l.isUncontested || (until != nil && time.Now().Before(*until))
}

// watchedLock is the elector's lock, which tells a lease of each write.
type watchedLock struct {
	resourcelock.Interface
	lease *lease
}

func (w watchedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return w.write(record, func() error { return w.Interface.Create(ctx, record) })
}

func (w watchedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return w.write(record, func() error { return w.Interface.Update(ctx, record) })
}

func (w watchedLock) write(record resourcelock.LeaderElectionRecord, send func() error) error {
	if record.HolderIdentity != w.Identity() {
		w.lease.sureUntil.Store(nil) // it is being given back
		return send()
	}
	until := time.Now().Add(certainty)
	err := send()
	if err == nil {
		w.lease.sureUntil.Store(&until)
	}
	return err
}

// elect has this replica lead once it holds the Lease, and gives that back
// when ctx ends. Should it lose the Lease before, it calls lost.
func (e *Engine) elect(ctx context.Context, lost func()) error {
	// A client of its own, so that a flood of passes cannot delay a renewal.
	config := rest.CopyConfig(e.config)
	config.Timeout = renewDeadline / 2
	client, err := coordination.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // the random part is enough
	identity := host + "_" + rand.Text()[:8]
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: e.options.Namespace, Name: e.options.Name},
		Client:    client, LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}
	var wasLost atomic.Bool
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          watchedLock{lock, e.lease},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) {
				e.options.Log.Info("leading", zap.String("identity", identity))
				context.AfterFunc(leading, func() {
					wasLost.Store(ctx.Err() == nil)
					lost()
				})
				e.lead()
			},
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	elector.Run(ctx)
	if wasLost.Load() || ctx.Err() == nil {
		lost()
		return errors.New("lost the Lease; stopping so that another replica leads alone")
	}
	return nil
}
