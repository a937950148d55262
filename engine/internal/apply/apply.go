// Package apply carries out one intent, in as many requests as that takes.
// It decides nothing, and only the gate calls it.
package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
)

// Applier sends the requests of one pass.
type Applier struct {
	Writer cluster.Writer
	// Pool is shown each reply, so that later reads see it.
	Pool *watch.Pool
	// Fetch, if set, answers HTTP calls in place of the network.
	Fetch func(context.Context, fetch.Request) ([]byte, error)
	// Permit is asked before each write request, with its verb. An error from it is the reply.
	Permit func(verb string) error
	// Request runs a request to a cluster, and gives it its context.
	Request func(in *cluster.Cluster, send func(context.Context) error) error

	dryRun []string
}

// Do carries out an intent about an object. With an error, the result has the object as it was.
func (a *Applier) Do(intent decide.Intent) (decide.Result, error) {
	switch intent.Verb {
	case decide.Create:
		return a.create(intent)
	case decide.Apply:
		return a.update(intent)
	case decide.Patch:
		reply, err := a.patch(intent)
		return updated(intent, reply, err)
	case decide.Delete:
		return a.delete(intent)
	case decide.Recreate:
		return a.recreate(intent)
	}
	return intent.Untouched(), fmt.Errorf("internal error: cannot apply an intent to %s", intent.Verb)
}

// Try asks the server, by dry run, whether it would take an intent. It returns only the refusals
// that are about the body itself, since any other may come from a write that was not made.
func (a *Applier) Try(intent decide.Intent) error {
	dry := *a
	dry.dryRun = []string{metav1.DryRunAll}
	var err error
	switch intent.Verb {
	case decide.Create, decide.Patch:
		_, err = dry.Do(intent)
	case decide.Apply:
		err = dry.tryUpdate(intent)
	case decide.Recreate:
		err = a.checkSuccessor(intent)
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || isMistyped(err) {
		return err
	}
	return nil
}

func updated(intent decide.Intent, reply *object.Object, err error) (decide.Result, error) {
	if err != nil || reply.GetResourceVersion() == intent.Live.GetResourceVersion() {
		return intent.Untouched(), err
	}
	return decide.Result{Action: decide.Updated, Object: reply}, nil
}

func (a *Applier) create(intent decide.Intent) (decide.Result, error) {
	var reply *object.Object
	var err error
	if intent.Manager == object.CreateManager {
		reply, err = a.createPlainly(intent.Target, intent.Body)
	} else {
		// No object has this resourceVersion, so the apply creates, or else conflicts.
		reply, err = a.apply(intent.Target, withVersion(intent.Body, "1"), object.Manager)
	}
	if err != nil {
		return decide.Result{Action: decide.Unchanged}, err
	}
	return decide.Result{Action: decide.Created, Object: reply}, nil
}

// patch sends a merge patch. A change to the status goes to that subresource.
func (a *Applier) patch(intent decide.Intent) (*object.Object, error) {
	status, changesStatus := intent.Body["status"]
	if !changesStatus || !intent.Target.Resource.Status {
		return a.mergePatch(intent.Target, intent.Live, intent.Body, intent.Manager)
	}
	live := intent.Live
	if len(intent.Body) > 1 {
		rest := maps.Clone(intent.Body)
		delete(rest, "status")
		var err error
		if live, err = a.mergePatch(intent.Target, live, rest, intent.Manager); err != nil {
			return nil, err
		}
	}
	return a.mergePatch(intent.Target, live, map[string]any{"status": status}, intent.Manager, "status")
}

func (a *Applier) delete(intent decide.Intent) (decide.Result, error) {
	t := intent.Target
	only := metav1.Preconditions{UID: ptr.To(intent.Live.GetUID())}
	if intent.Exact {
		only.ResourceVersion = ptr.To(intent.Live.GetResourceVersion())
	}
	err := a.write(t, "delete", func(ctx context.Context) error {
		return a.client(t).Delete(ctx, t.Name, metav1.DeleteOptions{
			Preconditions:      &only,
			PropagationPolicy:  ptr.To(metav1.DeletePropagationBackground),
			GracePeriodSeconds: intent.GracePeriod,
		})
	})
	wasGone := cluster.IsAbsent(err, t.Name)
	if err != nil && !wasGone {
		return intent.Untouched(), describe("delete", t, err, "", "delete")
	}
	a.Pool.Deleted(t.In, t.Resource, object.Key(t.Namespace, t.Name), intent.Live.GetUID())
	if wasGone {
		return decide.Result{Action: decide.Unchanged}, nil
	}
	return decide.Result{Action: decide.Deleted, Object: intent.Live}, nil
}

// recreate deletes a child, if its successor would be accepted. The deletion's event brings the pass that creates it.
func (a *Applier) recreate(intent decide.Intent) (decide.Result, error) {
	if err := a.checkSuccessor(intent); err != nil {
		return intent.Untouched(), err
	}
	deleted, err := a.delete(intent)
	if err != nil || !intent.Template.Step.Shared {
		return deleted, err
	}
	// That event wakes the other parents too, and one of them would put its own template back.
	created, err := a.create(intent)
	if errors.Is(err, decide.ErrStale) {
		return deleted, nil
	}
	if err != nil {
		return deleted, err
	}
	return created, nil
}

// checkSuccessor reports why the server would refuse to create an intent's body, were the live object gone.
func (a *Applier) checkSuccessor(intent decide.Intent) error {
	t := intent.Target
	err := a.write(t, "create", func(ctx context.Context) error {
		options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
		_, err := a.client(t).Create(ctx, &unstructured.Unstructured{Object: intent.Body}, options)
		return err
	})
	// A quota still counts the object that is about to go, so Forbidden proves nothing.
	if err == nil || apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) || isHeldBy(err, intent.Live) {
		return nil
	}
	return describe("recreate", t, err, "", "create")
}
