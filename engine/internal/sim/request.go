package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
)

// Request describes a request to the cluster.
type Request struct {
	User string
	// Verb is get, list, watch, create, update, patch, apply or delete.
	Verb                         string
	Resource                     schema.GroupVersionResource
	Subresource, Namespace, Name string
	DryRun                       bool
}

// Intercept shows f every request before the cluster acts on it. An error from
// f is the reply. f may use the cluster, and is called concurrently; nil removes it.
func (c *Cluster) Intercept(f func(Request) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = f
}

// Writes reports whether the request is one that may change something.
func (r Request) Writes() bool { return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" }

// Precede is like Intercept, for those requests that the interceptor lets through. f is also given the request's options and body.
func (c *Cluster) Precede(f func(context.Context, Request, clienttesting.Action) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.precede = f
}

// LostReply is an error with which an interceptor lets a write happen, and has the client get Err all the same.
type LostReply struct{ Err error }

func (l LostReply) Error() string { return l.Err.Error() }

// A call is a request that is being served.
type call struct {
	Request
	cluster *Cluster
	kind    *kind
	lost    LostReply
}

func (r *call) key() key { return r.kind.key(r.Namespace, r.Name) }

func (r *call) notFound() error { return apierrors.NewNotFound(r.Resource.GroupResource(), r.Name) }

func (r *call) conflict(err error) error {
	return apierrors.NewConflict(r.Resource.GroupResource(), r.Name, err)
}

func (c *Cluster) kind(r schema.GroupVersionResource) *kind {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kinds[r]
}

func describe(user string, action clienttesting.Action) Request {
	req := Request{
		User:        user,
		Verb:        action.GetVerb(),
		Resource:    action.GetResource(),
		Subresource: action.GetSubresource(),
		Namespace:   action.GetNamespace(),
	}
	var dryRun []string
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		req.Name = a.Name
	case clienttesting.CreateActionImpl:
		req.Name = body(a).GetName()
		dryRun = a.CreateOptions.DryRun
	case clienttesting.UpdateActionImpl:
		req.Name = body(a).GetName()
		dryRun = a.UpdateOptions.DryRun
	case clienttesting.PatchActionImpl:
		req.Name = a.Name
		dryRun = a.PatchOptions.DryRun
		if a.PatchType == types.ApplyPatchType {
			req.Verb = "apply"
		}
	case clienttesting.DeleteActionImpl:
		req.Name = a.Name
		dryRun = a.DeleteOptions.DryRun
	}
	req.DryRun = slices.Contains(dryRun, metav1.DryRunAll)
	return req
}

func body(action clienttesting.CreateAction) *unstructured.Unstructured {
	return action.GetObject().(*unstructured.Unstructured)
}

// route lets the interceptor answer first, and then finds the kind that serves action.
func (c *Cluster) route(ctx context.Context, user string, action clienttesting.Action) (*call, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	req := describe(user, action)
	c.mu.Lock()
	intercept := c.intercept
	precede := c.precede
	c.mu.Unlock()
	var lost LostReply
	if intercept != nil {
		if err := intercept(req); err != nil && !errors.As(err, &lost) {
			return nil, err
		}
	}
	if precede != nil {
		if err := precede(ctx, req, action); err != nil {
			return nil, err
		}
	}

	k := c.kind(req.Resource)
	collection := req.Verb == "list" || req.Verb == "watch"
	switch {
	case k == nil, !k.serves(req.Subresource), req.Namespace != "" && !k.is(namespaced):
		return nil, notServed()
	case req.Namespace == "" && k.is(namespaced) && !collection:
		return nil, notServed()
	case !slices.Contains(verbsOf(req.Subresource), action.GetVerb()):
		return nil, apierrors.NewMethodNotSupported(req.Resource.GroupResource(), req.Verb)
	case req.Name == "" && !collection && req.Verb != "create":
		return nil, apierrors.NewBadRequest("name is required")
	}
	return &call{Request: req, cluster: c, kind: k, lost: lost}, nil
}

func (c *Cluster) react(ctx context.Context, user string, action clienttesting.Action) (runtime.Object, error) {
	r, err := c.route(ctx, user, action)
	if err != nil {
		return nil, err
	}
	reply, err := r.serve(ctx, action)
	return reply, cmp.Or(r.lost.Err, err)
}

func (r *call) serve(ctx context.Context, action clienttesting.Action) (runtime.Object, error) {
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		return r.get()
	case clienttesting.ListActionImpl:
		return r.list(a.ListOptions)
	case clienttesting.CreateActionImpl:
		if r.Subresource == "token" {
			return r.mintToken(body(a))
		}
		return r.create(ctx, body(a), a.CreateOptions)
	case clienttesting.UpdateActionImpl:
		return r.update(ctx, body(a), a.UpdateOptions)
	case clienttesting.PatchActionImpl:
		if r.Verb == "apply" {
			return r.apply(ctx, a.Patch, a.PatchOptions)
		}
		return r.patch(ctx, a.PatchType, a.Patch, a.PatchOptions)
	case clienttesting.DeleteActionImpl:
		return nil, r.delete(ctx, a.DeleteOptions)
	}
	return nil, apierrors.NewMethodNotSupported(r.Resource.GroupResource(), r.Verb)
}

func (c *Cluster) reactToWatch(ctx context.Context, user string, action clienttesting.WatchActionImpl) (watch.Interface, error) {
	r, err := c.route(ctx, user, action)
	if err != nil {
		return nil, err
	}
	return r.watch(ctx, action.ListOptions)
}
