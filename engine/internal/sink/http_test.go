package sink

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestRequestHasItsHeadersAndBody(t *testing.T) {
	got := make(chan string, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		var body []byte
		if unpacked, err := gzip.NewReader(r.Body); err == nil {
			body, _ = io.ReadAll(unpacked)
		}
		h := r.Header
		got <- strings.Join([]string{r.Method, r.RequestURI, h.Get("Content-Type"), h.Get("Content-Encoding"), h.Get("X-Token"), string(body)}, " ")
	})
	s := open(t, Config{
		URL: url + "/in?v=1", Headers: map[string]string{"x-token": "t"}, Gzip: true, FlushAfter: time.Hour,
		Body: func(records []json.RawMessage) ([]byte, error) { return json.Marshal(map[string]any{"items": records}) },
	}, brisk)
	s.Send("a", json.RawMessage("1"))
	s.Send("b", json.RawMessage("2"))
	closeAndExpect(t, s, 2, 0)
	if got, want := <-got, `POST /in?v=1 application/json gzip t {"items":[1,2]}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBodyMaySkipOrDropABatch(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for err, delivered := range map[error]uint64{nil: 1, errors.New("no"): 0} {
		s := open(t, Config{URL: url, Gzip: true, Body: func([]json.RawMessage) ([]byte, error) { return nil, err }}, brisk)
		send(s, 0, 0)
		closeAndExpect(t, s, delivered, 1-delivered)
	}
}

func TestStatusDecidesBetweenRetryAndDrop(t *testing.T) {
	for status, delivered := range map[int]uint64{202: 1, 408: 1, 429: 1, 500: 1, 503: 1, 307: 1, 401: 1, 404: 1, 400: 0, 403: 0, 413: 0} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			var requests atomic.Int32
			s := open(t, Config{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) == 1 {
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(status)
				}
			})}, brisk)
			send(s, 0, 0)
			closeAndExpect(t, s, delivered, 1-delivered)
		})
	}
}

func TestTimedOutRequestIsRetried(t *testing.T) {
	var requests atomic.Int32
	url := receive(t, func(w http.ResponseWriter, r *http.Request, _ []record) bool {
		return requests.Add(1) > 1 || hang(w, r, nil)
	}).url
	s := open(t, Config{URL: url, Timeout: 2 * time.Second}, brisk)
	send(s, 0, 0)
	closeAndExpect(t, s, 1, 0)
}

func TestTooLargeBatchIsSplitDownToItsCulprit(t *testing.T) {
	rc := receive(t, func(w http.ResponseWriter, r *http.Request, batch []record) bool {
		return (len(batch) > 10 || slices.Contains(batch, record{Seq: 42})) && answer(http.StatusRequestEntityTooLarge)(w, r, nil)
	})
	s := open(t, Config{URL: rc.url}, brisk)
	for i := range 100 {
		send(s, 0, i)
	}
	closeAndExpect(t, s, 99, 1)
}

func TestBatchesKeepToTheirLimits(t *testing.T) {
	for _, cfg := range []Config{{BatchSize: 3}, {BatchBytes: 60}, {BatchBytes: 1}} {
		cfg.URL = receive(t, func(_ http.ResponseWriter, _ *http.Request, batch []record) bool {
			if len(batch) > 3 {
				t.Errorf("got a batch of %d, want at most 3", len(batch))
			}
			return false
		}).url
		s := open(t, cfg, brisk)
		for i := range 20 {
			send(s, 0, i)
		}
		closeAndExpect(t, s, 20, 0)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	var requests atomic.Int32
	patient := brisk
	patient.maxRetryAfter = time.Hour
	s := open(t, Config{BatchSize: 1, URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})}, patient)
	send(s, 0, 0)
	eventually(t, "a failure", func() bool { return s.Stats().Failing })
	time.Sleep(10 * brisk.maxBackoff)
	if n := requests.Load(); n != 1 {
		t.Errorf("made %d requests, want 1", n)
	}
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "-1": 0, "soon": 0, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
	} {
		if got := retryAfter(value).Round(time.Minute); got != want {
			t.Errorf("retryAfter(%q) = %v, want %v", value, got, want)
		}
	}
}

func TestLogHasChangesOfStateAndNoSecrets(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 5 {
			return
		}
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = fmt.Fprintf(conn, "POST %s echoed\r\n\r\n", r.RequestURI)
			_ = conn.Close()
		}
	})
	core, logs := observer.New(zap.DebugLevel)
	s := start(Config{
		URL:     strings.Replace(url, "//", "//swordfish:swordfish@", 1) + "?token=swordfish",
		Headers: map[string]string{"X-Token": "swordfish"},
	}, zap.New(core), brisk)
	s.Send("swordfish", json.RawMessage(`"swordfish"`))
	closeAndExpect(t, s, 1, 0)
	if text := fmt.Sprint(logs.All()); logs.Len() != 2 || strings.Contains(text, "swordfish") {
		t.Errorf("logged %s, want one failure, one recovery and no secret", text)
	}
}
