package cluster

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

// inProcess answers requests without a network, so that a test's clock can run free.
type inProcess http.HandlerFunc

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	h(reply, r)
	return reply.Result(), nil
}

func connectInProcess(t *testing.T, handler inProcess) *Cluster {
	t.Helper()
	c, err := Connect(&rest.Config{Host: "http://127.0.0.1", Transport: handler})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// unchangedFor refreshes once a second, and expects the catalog to stay.
func unchangedFor(t *testing.T, c *Cluster, d time.Duration) {
	t.Helper()
	for range d / time.Second {
		refresh(t, c, false)
		time.Sleep(time.Second)
	}
}

func TestResourceIsGoneOnlyWhenAReadyServerKeepsSayingSo(t *testing.T) {
	for gap, c := range map[string]struct {
		versions []string
		then     string
	}{
		"the group":             {nil, ""},
		"the preferred version": {[]string{"v1"}, "mail.io/v1:queues"},
		"the kind":              {[]string{"v2:Empty", "v1:Empty"}, ""},
	} {
		t.Run(gap, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var api aggregated
				api.serve("v2", "v1")
				cluster := connectInProcess(t, api.handle)
				refresh(t, cluster, true)

				t.Log("a short gap, twice")
				for range 2 {
					api.serve(c.versions...)
					unchangedFor(t, cluster, removalDelay)
					api.serve("v2", "v1")
					unchangedFor(t, cluster, time.Second)
				}

				t.Log("the objects are served all the same, or may be")
				api.serve(c.versions...)
				for _, status := range []int32{http.StatusOK, http.StatusServiceUnavailable} {
					api.queues.Store(status)
					unchangedFor(t, cluster, time.Minute)
				}

				t.Log("the server is not ready")
				api.queues.Store(http.StatusNotFound)
				api.unready.Store(true)
				unchangedFor(t, cluster, time.Minute)

				api.unready.Store(false)
				unchangedFor(t, cluster, removalDelay)
				refresh(t, cluster, true)
				wantQueues(t, cluster, c.then, false)
			})
		})
	}
}

func TestRemovalIsNoticedWithoutTheRightToList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var api aggregated
		api.serve("v1")
		c := connectInProcess(t, api.handle)
		refresh(t, c, true)
		api.serve()
		api.queues.Store(http.StatusForbidden)
		unchangedFor(t, c, removalDelay)
		refresh(t, c, true)
		wantQueues(t, c, "", false)
	})
}

func TestFirstDiscoveryNeedsAServerThatIsReadyThroughout(t *testing.T) {
	for _, readyAtFirst := range []bool{true, false} {
		var api aggregated
		api.serve()
		api.unready.Store(!readyAtFirst)
		c := connectInProcess(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/apis" {
				api.unready.Store(readyAtFirst)
			}
			api.handle(w, r)
		})
		if _, err := c.Refresh(t.Context()); !errors.Is(err, errNotReady) || c.Catalog() != nil {
			t.Errorf("ready at first: %t. Refresh gives %v, want errNotReady and no catalog", readyAtFirst, err)
		}
	}
}
