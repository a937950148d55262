package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/retire"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/engine/internal/world"
)

// replicasNotice is how long the replicas are given to see that a bundle's state is gone, and to stop tending its webhooks.
const replicasNotice = 2 * time.Second

// Release takes a retired bundle's webhooks, finalizers and marks off a cluster, and
// deletes all that the installation keeps of it. Its children stay. It needs none
// of the bundle's files, and can be repeated. It refuses a bundle that still runs. It logs what it has done.
func Release(ctx context.Context, config *rest.Config, o Options, bundle string) error {
	o = o.withDefaults()
	host, err := cluster.Connect(config)
	if err == nil {
		_, err = host.Refresh(ctx)
	}
	if err != nil {
		return fmt.Errorf("connect to the cluster: %w", err)
	}
	ctx, stopCaches := context.WithCancel(ctx)
	defer stopCaches()
	writer := cluster.NewWriter()
	client := writer.Client(host)

	kept := o.store(client)
	state, err := kept.State(ctx, bundle)
	hadState := state != nil || err != nil // one that cannot be read is deleted all the same
	if hadState {
		if err := withdraw(ctx, kept, bundle); err != nil {
			return err
		}
	}
	if err := kept.Forget(ctx, bundle); err != nil {
		return err
	}
	if hadState {
		o.Log.Info("deleted its state and its stored revisions")
	}
	// Webhooks go next: with nothing behind them they would refuse the writes that follow.
	if err := webhook.Remove(ctx, o.webhook(client), bundle); err != nil {
		return err
	}

	book := o.ledger(client)
	page, err := book.Read(ctx, bundle)
	if err != nil {
		return err
	}
	if len(page) == 0 && !hadState {
		o.Log.Warn(fmt.Sprintf("the installation %q in the namespace %s has nothing of the bundle %q; if it has run, check the names", o.Name, o.Namespace, bundle))
	}
	pool := watch.NewPool(ctx, o.Log, time.Now)
	retiring := retire.Options{
		World:  &world.World{Host: host, Pool: pool, Namespaces: o.WatchNamespaces, Connect: cluster.Connect, Installation: o.installation()},
		Outlet: &gate.Outlet{Writer: writer, Pool: pool, Lease: func() bool { return true }},
		Log:    o.Log, Count: func(string) {}, Bundle: bundle,
	}
	if err := releaseRules(ctx, retiring, page); err != nil || len(page) == 0 {
		return err
	}
	return book.Write(ctx, bundle, nil)
}

// withdraw deletes a bundle's state, and fails if a leader puts it back. That one still
// runs the bundle, and could not give an object that is being deleted its finalizer again.
func withdraw(ctx context.Context, kept store.Store, bundle string) error {
	if err := kept.DeleteState(ctx, bundle); err != nil {
		return err
	}
	sleep(ctx, replicasNotice)
	state, err := kept.State(ctx, bundle)
	if state != nil {
		return fmt.Errorf("operon still has the files of the bundle %q, so nothing was released; remove them, and wait until operon status says Missing", bundle)
	}
	return err
}

func releaseRules(ctx context.Context, o retire.Options, page ledger.Page) error {
	if slices.ContainsFunc(page, ledger.Webhooks.SameRule) {
		o.Log.Info("deleted its webhook configurations")
	}
	var errs []error
	for _, entry := range page {
		if entry.SameRule(ledger.Webhooks) {
			continue
		}
		o.Entry = entry
		tally, err := retire.Rule(ctx, o)
		errs = append(errs, err)
		o.Log.Info(fmt.Sprintf("rule %q: took its finalizer off %d objects, and its marks off %d; its children stay", entry.Rule, tally.Finalizers, tally.Marks))
	}
	return errors.Join(errs...)
}
