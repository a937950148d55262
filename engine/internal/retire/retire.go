// Package retire takes off a cluster the finalizers and marks of a rule that no longer
// answers for them. It goes by the ledger and by lists from the server, not by the rule's text or by caches.
package retire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
)

// maxTries is how often one object's finalizers are written while others keep changing it.
const maxTries = 5

// Options say what to retire.
type Options struct {
	World  *world.World
	Outlet *gate.Outlet
	Log    *zap.Logger
	// Count is told the verb of each write request.
	Count  func(verb string)
	Bundle string
	Entry  ledger.Entry
	// Answered, if set, reports whether another rule has taken an object's finalizer over.
	Answered func(o *object.Object, finalizer string) (bool, error)
}

// Tally counts the objects that have lost a finalizer, and the marks that have come off.
type Tally struct{ Finalizers, Marks int }

type retirement struct {
	options Options
	ctx     context.Context
	reads   *world.Reads
	gate    *gate.Live
	// id is the rule as claims name it.
	id    string
	tally Tally
}

// Rule takes a rule's marks and finalizers off the clusters. Its children stay.
func Rule(ctx context.Context, o Options) (Tally, error) {
	reader := watch.NewReader(func() {})
	defer reader.Close()
	reads := o.World.Bind(nil).Reads(ctx, reader, nil, time.Now())
	r := &retirement{options: o, ctx: ctx, reads: reads, id: o.Bundle + "/" + o.Entry.Rule}
	r.gate = o.Outlet.Open(gate.Options{Requests: reads, Log: o.Log, Count: o.Count})

	var errs []error
	clusters := sets.New(object.Cluster{})
	if len(o.Entry.Finalizers) > 0 {
		errs = append(errs, r.eachObject(object.Cluster{}, o.Entry.Watch, "", func(t cluster.Target, parent *object.Object) error {
			clusters.Insert(object.RecordedClusters(parent)[r.id]...)
			return r.releaseFinalizers(t, parent)
		}))
	}
	for in := range clusters {
		for _, kind := range o.Entry.Marked {
			if !in.IsHost() && !slices.Contains(o.Entry.Remote, kind) {
				continue
			}
			err := r.eachObject(in, kind, object.BundleLabel(o.Bundle), r.releaseMarks)
			if !errors.Is(err, world.ErrNoKubeconfig) {
				errs = append(errs, err)
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return r.tally, fmt.Errorf("release what rule %q left: %w", o.Entry.Rule, err)
	}
	return r.tally, nil
}

func (r *retirement) releaseFinalizers(t cluster.Target, parent *object.Object) error {
	for tries := 1; parent != nil; tries++ {
		finalizers, err := r.unanswered(parent)
		if err != nil {
			return err
		}
		_, err = r.gate.Submit(decide.Finalizers(r.reads.Installation(), t, parent, "", finalizers))
		if err == nil && len(finalizers) > 0 {
			r.tally.Finalizers++
		}
		if !errors.Is(err, decide.ErrStale) || tries == maxTries {
			return err
		}
		if parent, err = r.reads.Fetch(t); err != nil {
			return err
		}
	}
	return nil
}

// unanswered returns the rule's finalizers on an object that neither another rule nor another installation answers for.
func (r *retirement) unanswered(parent *object.Object) (finalizers []string, err error) {
	for _, finalizer := range parent.GetFinalizers() {
		holder := parent.FinalizerHolder(finalizer)
		if !slices.Contains(r.options.Entry.Finalizers, finalizer) || (holder != "" && holder != r.reads.Installation()) {
			continue
		}
		isAnswered := false
		if r.options.Answered != nil {
			if isAnswered, err = r.options.Answered(parent, finalizer); err != nil {
				return nil, err
			}
		}
		if !isAnswered {
			finalizers = append(finalizers, finalizer)
		}
	}
	return finalizers, nil
}

func (r *retirement) releaseMarks(t cluster.Target, marked *object.Object) (err error) {
	for _, claim := range marked.Claims(t.Cluster) {
		if !claim.Mark || claim.Rule != r.id {
			continue
		}
		facts := decide.Facts{Parent: decide.Unwatched, Mark: true, Foreign: claim.By != "" && claim.By != r.reads.Installation()}
		fate, why := facts.Decide()
		if fate != decide.End {
			continue
		}
		result, endErr := r.gate.Submit(decide.Child{Target: t, Object: marked, Claim: claim}.End(why))
		if endErr == nil {
			r.tally.Marks++
		}
		err = errors.Join(err, endErr)
		marked = result.Object
	}
	return err
}

// eachObject visits the objects of a kind in a cluster. One that fails spares the others.
func (r *retirement) eachObject(ref object.Cluster, name ledger.Kind, selector string, visit func(cluster.Target, *object.Object) error) (first error) {
	in, err := r.reads.Cluster(ref)
	if err != nil {
		return err
	}
	kind := name.AnyVersion()
	if in.Catalog().Unknown(kind.APIVersion) {
		return fmt.Errorf("the API of %s does not answer", name)
	}
	for _, resource := range in.Catalog().Find(kind.APIVersion, kind.Kind) {
		namespaces := []string{""}
		if confined := r.options.World.Namespaces; resource.Namespaced && ref.IsHost() && len(confined) > 0 {
			namespaces = confined
		}
		for _, namespace := range namespaces {
			err := in.Each(r.ctx, resource, namespace, selector, func(o *object.Object) {
				err := visit(cluster.Target{Ref: object.RefOf(o.Object, ref), In: in, Resource: resource}, o)
				if first == nil {
					first = err
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return first
}

// Strays returns the objects that have a running rule's finalizer, but have left the selection of its caches while nothing watched.
func Strays(ctx context.Context, rule *pass.Rule, reads *world.Reads) (strays []object.Ref, err error) {
	finalizers := slices.Clone(rule.Finalizers)
	if adopt := rule.Lineage.Rule.Adopt; adopt != nil {
		finalizers = slices.DeleteFunc(finalizers, func(f string) bool { return slices.Contains(adopt.Finalizers, f) })
	}
	for _, c := range rule.Caches {
		if (c.Labels == "" && c.Fields == "") || len(finalizers) == 0 {
			continue
		}
		listErr := c.Cluster.Each(ctx, c.Resource, c.Namespace, "", func(o *object.Object) {
			isOurs := slices.ContainsFunc(o.GetFinalizers(), func(f string) bool {
				holder := o.FinalizerHolder(f)
				return slices.Contains(finalizers, f) && (holder == "" || holder == reads.Installation())
			})
			if !isOurs {
				return
			}
			isSelected, selectErr := c.Belongs(ctx, o)
			err = errors.Join(err, selectErr)
			if !isSelected && selectErr == nil {
				strays = append(strays, object.RefOf(o.Object, object.Cluster{}))
			}
		})
		if !apierrors.IsForbidden(listErr) { // the rights may reach one name only
			err = errors.Join(err, listErr)
		}
	}
	return strays, err
}
