package controller

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// staleKindGrace is how long a kind is watched at least, once no step makes it.
const staleKindGrace = time.Minute

var errNoLease = errors.New("this replica cannot be sure that it holds the Lease")

// book is a bundle's page of the ledger. It belongs to the bundle's task, but for the atomic fields.
type book struct {
	bundle *bundle
	// page is all that the bundle is known to have left, which outlasts a deletion of the ledger.
	page ledger.Page
	// stored is the page's text in the cluster, or nil if that has to be read.
	stored atomic.Pointer[string]
	// staleSince says since when a rule has had no step for a kind of child.
	staleSince map[staleKind]time.Time
	unwatch    func()
}

type staleKind struct {
	rule string
	kind rules.Kind
}

// read returns the page, and from then on has the bundle woken when someone else changes it.
func (k *book) read(ctx context.Context) (ledger.Page, error) {
	config := k.bundle.config
	if k.stored.Load() == nil {
		page, err := config.Ledger.Read(ctx, k.bundle.name)
		if err != nil {
			return nil, err
		}
		k.stored.Store(new(page.Encode()))
		k.page = page.With(k.page...)
	}
	if k.unwatch == nil {
		selection := rules.Selection{Kind: rules.Kind{APIVersion: "v1", Kind: "ConfigMap"}, Namespace: config.Ledger.Namespace, Name: config.Ledger.Name}
		k.unwatch = config.World.Follow(selection, k.notice)
	}
	return k.page, nil
}

func (k *book) notice(e watch.Event) {
	text := object.Text(e.Object.Object, "data", k.bundle.name)
	if e.Deleted {
		text = ""
	}
	if stored := k.stored.Load(); stored != nil && *stored != text {
		k.stored.Store(nil)
		k.bundle.wake()
	}
}

func (k *book) write(ctx context.Context, page ledger.Page) error {
	text := page.Encode()
	if stored := k.stored.Load(); stored != nil && *stored == text {
		k.page = page
		return nil
	}
	config := k.bundle.config
	if !config.Outlet.Lease() {
		return errNoLease
	}
	k.stored.Store(&text) // before its event can come
	if err := config.Ledger.Write(ctx, k.bundle.name, page); err != nil {
		k.stored.Store(nil) // it may have been written all the same
		return err
	}
	k.page = page
	return nil
}

// enter records an activation's rules, before any of them writes.
func (k *book) enter(ctx context.Context, a *activation) error {
	if a.next != nil {
		k.staleSince = nil
		return k.write(ctx, a.next.Ledger)
	}
	return k.write(ctx, k.withoutStaleKinds(a.stable))
}

// withoutStaleKinds returns a revision's page, less the kinds that only earlier versions of a rule made, once their children are pruned.
func (k *book) withoutStaleKinds(of *revision.Revision) ledger.Page {
	page := slices.Clone(of.Ledger)
	now := of.Reads.Now()
	staleSince := map[staleKind]time.Time{}
	for _, rule := range of.Rules {
		for _, kind := range rule.Pass.StaleKinds {
			key := staleKind{rule.Spec.Name, kind}
			since, isKnown := k.staleSince[key]
			if !isKnown {
				since = now
			}
			staleSince[key] = since
			// A pass of the last version may be about to write one, or its write may not have reached the cache.
			if until := since.Add(staleKindGrace); now.Before(until) {
				of.Reads.WakeAt(until)
			} else if hasNoChildren(of, rule, kind) {
				i := slices.IndexFunc(page, ledger.For(rule.Spec).SameRule)
				page[i] = page[i].Without(ledger.KindOf(kind))
				of.Reads.WakeAt(now) // to stop its watch
			}
		}
	}
	k.staleSince = staleSince
	return page
}

func hasNoChildren(of *revision.Revision, rule *revision.Rule, kind rules.Kind) bool {
	claims, err := of.Reads.Claims(kind)
	if err != nil || of.Binding.World.Host.Catalog().Unknown(kind.APIVersion) {
		return false
	}
	return !slices.ContainsFunc(claims, func(c object.Claim) bool { return c.Rule == rule.Pass.Lineage.ID && !c.Keep })
}

func (k *book) close() {
	if k.unwatch != nil {
		k.unwatch()
	}
	k.unwatch = nil
	k.page = nil
	k.stored.Store(nil)
}
