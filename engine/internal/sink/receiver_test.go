package sink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
)

// brisk retries at once, and never takes a loaded machine for a hung receiver.
var brisk = timing{minBackoff: time.Millisecond, maxBackoff: 10 * time.Millisecond, maxRetryAfter: 10 * time.Millisecond, stall: time.Hour,
	minCatchUp: time.Millisecond, maxCatchUp: 10 * time.Millisecond}

type record struct{ Key, Seq int }

func send(s *Sink, key, seq int) {
	s.Send(strconv.Itoa(key), fmt.Appendf(nil, `{"Key":%d,"Seq":%d}`, key, seq))
}

// receiver takes the batches that its fault does not answer, and checks their order.
type receiver struct {
	url string

	mu    sync.Mutex
	last  map[int]int // by key
	count uint64
}

type fault func(w http.ResponseWriter, r *http.Request, batch []record) (answered bool)

func receive(t *testing.T, fault fault) *receiver {
	rc := &receiver{last: map[int]int{}}
	rc.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		var batch []record
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			w.WriteHeader(http.StatusRequestTimeout)
			return
		}
		if fault != nil && fault(w, r, batch) {
			return
		}
		rc.mu.Lock()
		defer rc.mu.Unlock()
		for _, got := range batch {
			if last, ok := rc.last[got.Key]; ok && got.Seq <= last {
				t.Errorf("key %d: record %d came after %d", got.Key, got.Seq, last)
			}
			rc.last[got.Key] = got.Seq
			rc.count++
		}
	})
	return rc
}

func (rc *receiver) received() uint64 {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return rc.count
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	srv := httptest.NewServer(handler)
	t.Cleanup(srv.Close)
	return srv.URL
}

func answer(status int) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ []record) bool {
		w.WriteHeader(status)
		return true
	}
}

func hang(_ http.ResponseWriter, r *http.Request, _ []record) bool {
	<-r.Context().Done()
	return true
}

func open(t *testing.T, cfg Config, timing timing) *Sink {
	s := start(cfg, zap.NewNop(), timing)
	t.Cleanup(func() { s.Close(t.Context()) }) // already cancelled by then
	return s
}

// patience ends long after anything that works has finished.
func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := patience(t); !holds(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func closeAndExpect(t *testing.T, s *Sink, delivered, dropped uint64) {
	t.Helper()
	s.Close(patience(t))
	if got := s.Stats(); got.Delivered != delivered || got.Dropped != dropped || got.Buffered != 0 || got.Accepted != delivered+dropped {
		t.Errorf("got %+v, want %d delivered and %d dropped", got, delivered, dropped)
	}
}
