package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
)

const (
	discoveryTimeout = 15 * time.Second
	discoveryPeriod  = 30 * time.Second // on a server without ETags
	getTimeout       = 30 * time.Second
	maxGetBytes      = 32 << 20
)

// server is a real API server's side of a Cluster.
type server struct {
	http      *http.Client
	discovery *discovery.DiscoveryClient

	// The rest belongs to discover, whose calls Cluster.refreshing serializes.
	etag       string // of /apis, just before the last full discovery
	discovered time.Time
	missing    map[schema.GroupVersionResource]time.Time // since when a ready server has not listed each
}

func (s *server) discover(parent context.Context, last *Catalog) (*Catalog, error) {
	ctx, cancel := context.WithTimeout(parent, discoveryTimeout)
	defer cancel()
	if last == nil {
		return s.discoverFirst(ctx, parent)
	}
	settled := len(s.missing) == 0
	if settled && s.etag == "" && time.Since(s.discovered) < discoveryPeriod {
		return last, nil
	}
	// The ETag is read first, so a change during discovery moves it again.
	etag, err := s.currentETag(ctx)
	if err != nil {
		return nil, err
	}
	if settled && etag != "" && etag == s.etag {
		return last, nil
	}
	lists, unknown, err := s.resources(ctx, parent, last)
	if err != nil {
		return nil, err
	}
	lists = s.keepUnlessGone(ctx, last.Lists(), lists)
	s.etag = etag
	s.discovered = time.Now()
	return successor(last, lists, unknown), nil
}

// discoverFirst has no earlier catalog to notice a gap by, so it takes only
// the word of a server that is ready both before and after giving it.
func (s *server) discoverFirst(ctx, parent context.Context) (*Catalog, error) {
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	etag, err := s.currentETag(ctx)
	if err != nil {
		return nil, err
	}
	lists, unknown, err := s.resources(ctx, parent, nil)
	if err != nil {
		return nil, err
	}
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	s.etag = etag
	s.discovered = time.Now()
	return successor(nil, lists, unknown), nil
}

// resources returns what the server lists, and the groups that did not answer before ctx ended.
func (s *server) resources(ctx, parent context.Context, last *Catalog) ([]*metav1.APIResourceList, sets.Set[string], error) {
	groups, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, s.discovery)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, nil, err
	}
	if err := parent.Err(); err != nil {
		return nil, nil, err // the groups that failed are not to blame
	}
	unknown := sets.New[string]()
	for gv := range failed {
		unknown.Insert(gv.Group)
	}
	return arrange(groups, lists, failed, last), unknown, nil
}

// currentETag returns the ETag of aggregated discovery, or "" if it has none.
func (s *server) currentETag(ctx context.Context) (string, error) {
	header := http.Header{"Accept": {discovery.AcceptV2 + "," + discovery.AcceptV1}}
	if s.etag != "" {
		header.Set("If-None-Match", s.etag)
	}
	resp, err := s.ask(ctx, s.discovery.RESTClient().Get().AbsPath("/apis").URL(), header)
	if err != nil {
		return "", err
	}
	switch resp.status {
	case http.StatusNotModified:
		return s.etag, nil
	case http.StatusOK:
		return resp.etag, nil
	}
	return "", fmt.Errorf("GET /apis: the server answered %d %s", resp.status, http.StatusText(resp.status))
}

// ask makes one GET, with none of a client's retries, for the status and the headers of its reply.
func (s *server) ask(ctx context.Context, target *url.URL, header http.Header) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return reply{}, err
	}
	maps.Copy(req.Header, header)
	resp, err := s.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	_ = resp.Body.Close()
	return reply{status: resp.StatusCode, etag: resp.Header.Get("ETag")}, nil
}

type reply struct {
	status int
	etag   string
}

// arrange puts lists in the server's order of preference. A version whose
// discovery failed keeps the resources and the rank that it had in last.
func arrange(groups []*metav1.APIGroup, lists []*metav1.APIResourceList, failed map[schema.GroupVersion]error, last *Catalog) []*metav1.APIResourceList {
	unplaced := map[string]*metav1.APIResourceList{}
	for _, list := range lists {
		slices.SortFunc(list.APIResources, func(a, b metav1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
		unplaced[list.GroupVersion] = list
	}
	broken := sets.New[string]()
	for _, list := range last.Lists() {
		if gv, err := schema.ParseGroupVersion(list.GroupVersion); err == nil && failed[gv] != nil {
			unplaced[list.GroupVersion] = list
			broken.Insert(gv.Group)
		}
	}

	var arranged []*metav1.APIResourceList
	place := func(groupVersion string) {
		if list := unplaced[groupVersion]; list != nil {
			arranged = append(arranged, list)
			delete(unplaced, groupVersion)
		}
	}
	for _, group := range groups {
		if broken.Has(group.Name) {
			for _, list := range last.Lists() {
				if groupOf(list.GroupVersion) == group.Name {
					place(list.GroupVersion)
				}
			}
		}
		place(group.PreferredVersion.GroupVersion)
		for _, version := range group.Versions {
			place(version.GroupVersion)
		}
	}
	return arranged
}

func (s *server) get(ctx context.Context, path string) ([]byte, error) {
	// Part of a path may come from an object, and must not climb out of the rest.
	u, err := url.Parse(path)
	if err != nil || u.Host != "" || !strings.HasPrefix(path, "/") || slices.Contains(strings.Split(u.Path, "/"), "..") {
		return nil, errors.New(`the path must start with one "/" and have no ".."`)
	}
	req := s.discovery.RESTClient().Get().AbsPath(u.Path)
	for name, values := range u.Query() {
		for _, value := range values {
			req.Param(name, value)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, getTimeout)
	defer cancel()
	stream, err := req.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	body, err := io.ReadAll(io.LimitReader(stream, maxGetBytes+1))
	if len(body) > maxGetBytes {
		return nil, fmt.Errorf("the reply is larger than %d MiB", maxGetBytes>>20)
	}
	return body, err
}
