package cluster

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// An API server that has just started lists its CRDs and aggregated APIs bit by
// bit. To take that for their removal would prune children, release finalizers
// and delete webhooks. So a resource leaves the catalog only when a ready server
// has not listed it for removalDelay, and then does not serve it either.

// removalDelay allows for discovery that lags behind readiness, and for a
// load balancer that takes the two questions to different servers.
const removalDelay = 2 * time.Second

var errNotReady = errors.New("the API server is not ready, so it may not list all that it serves; see its /readyz")

// ready asks the server whether it has started. One that hides /readyz is taken to have.
func (s *server) ready(ctx context.Context) error {
	resp, err := s.ask(ctx, s.discovery.RESTClient().Get().AbsPath("/readyz").URL(), nil)
	if err != nil {
		return err
	}
	if resp.status >= http.StatusInternalServerError || resp.status == http.StatusTooManyRequests {
		return errNotReady
	}
	return nil
}

// keepUnlessGone returns the new lists, but with the old ones for each group
// that lacks a resource which is not known to be gone.
func (s *server) keepUnlessGone(ctx context.Context, before, now []*metav1.APIResourceList) []*metav1.APIResourceList {
	lacking := listed(before).Difference(listed(now))
	earlier := s.missing
	s.missing = map[schema.GroupVersionResource]time.Time{}
	if lacking.Len() == 0 {
		return now
	}

	ready := s.ready(ctx) == nil
	doubted := sets.New[string]()
	for resource := range lacking {
		since := earlier[resource]
		switch {
		case !ready:
			since = time.Time{}
		case since.IsZero():
			since = time.Now()
		}
		s.missing[resource] = since
		overdue := !since.IsZero() && time.Since(since) >= removalDelay
		if doubted.Has(resource.Group) || !overdue || !s.denies(ctx, resource) {
			doubted.Insert(resource.Group)
		}
	}
	for resource := range lacking {
		if !doubted.Has(resource.Group) {
			delete(s.missing, resource)
		}
	}
	return restoreGroups(before, now, doubted)
}

// denies reports whether the server, asked for a resource's objects, agrees that there is no such resource.
func (s *server) denies(ctx context.Context, resource schema.GroupVersionResource) bool {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	request := s.discovery.RESTClient().Get().AbsPath(path.Join(root, resource.GroupVersion().String(), resource.Resource))
	resp, err := s.ask(ctx, request.Param("limit", "1").URL(), nil)
	// Without the right to ask, discovery has the last word.
	return err == nil && (resp.status == http.StatusNotFound || resp.status == http.StatusForbidden)
}

func listed(lists []*metav1.APIResourceList) sets.Set[schema.GroupVersionResource] {
	all := sets.New[schema.GroupVersionResource]()
	for _, list := range lists {
		for _, r := range resourcesOf(list) {
			all.Insert(r.GroupVersionResource)
		}
	}
	return all
}

// restoreGroups returns the new lists with the old ones for some groups. If nothing else has changed, the result equals before.
func restoreGroups(before, now []*metav1.APIResourceList, groups sets.Set[string]) []*metav1.APIResourceList {
	restored := func(list *metav1.APIResourceList) bool { return groups.Has(groupOf(list.GroupVersion)) }
	lists := slices.DeleteFunc(now, restored)
	for i, list := range before {
		if restored(list) {
			lists = slices.Insert(lists, min(i, len(lists)), list)
		}
	}
	return lists
}
