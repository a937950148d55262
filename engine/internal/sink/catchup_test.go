package sink

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
)

// rig is a sink with its real timing, on a clock that runs free, and its receiver. Records are numbers.
type rig struct {
	*Sink
	t *testing.T

	mu      sync.Mutex
	answer  func(path, body string) (status int, reply string)
	taken   []string // the bodies that were answered with 200
	needs   []Need
	request int
}

func onRig(t *testing.T, cfg Config, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		cfg.CatchUp = func(need Need) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.needs = append(r.needs, need)
		}
		r.Sink = New(cfg, zap.NewNop())
		r.client.Transport = r
		r.answerWith(http.StatusOK)
		defer r.Close(t.Context())
		test(r)
	})
}

const rigURL = "http://127.0.0.1/records"

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.request++
	status, text := r.answer(req.URL.Path+" "+req.Header.Get("Content-Type"), string(body))
	if status == http.StatusOK {
		r.taken = append(r.taken, string(body))
	}
	reply := httptest.NewRecorder()
	reply.WriteHeader(status)
	_, _ = reply.WriteString(text)
	return reply.Result(), err
}

func (r *rig) answerBy(answer func(path, body string) (int, string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) answerWith(status int) {
	r.answerBy(func(string, string) (int, string) { return status, "" })
}

func (r *rig) refuse(text string, status int) {
	r.answerBy(func(_, body string) (int, string) {
		if strings.Contains(body, text) {
			return status, ""
		}
		return http.StatusOK, ""
	})
}

func numbers(values ...int) (records []json.RawMessage) {
	for _, n := range values {
		records = append(records, fmt.Append(nil, n))
	}
	return records
}

func (r *rig) send(values ...int) {
	for _, record := range numbers(values...) {
		r.Send(string(record), record)
	}
}

// want lets a minute pass, and compares what the receiver has taken and what the sink has asked for since the last call.
func (r *rig) want(taken string, needs ...Need) {
	r.t.Helper()
	time.Sleep(time.Minute)
	stats := r.Stats()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.taken, ""); got != taken || !slices.Equal(r.needs, needs) {
		r.t.Errorf("the receiver took %q and the sink asked for %v, want %q and %v", got, r.needs, taken, needs)
	}
	if stats.Accepted != stats.Delivered+stats.Dropped+uint64(stats.Buffered) {
		r.t.Errorf("the counts do not add up: %+v", stats)
	}
	r.taken = nil
	r.needs = nil
}

func TestRecordsWaitForADestination(t *testing.T) {
	onRig(t, Config{}, func(r *rig) {
		r.send(1, 2)
		r.want("")
		r.Configure(Config{URL: rigURL})
		r.want("[1,2]")
	})
}

func TestOverflowIsMadeUpForOnceTheReceiverIsBackAndSparesDeletions(t *testing.T) {
	onRig(t, Config{URL: rigURL, Buffer: 2, Senders: 1}, func(r *rig) {
		r.answerWith(http.StatusServiceUnavailable)
		r.send(1)
		r.want("")
		r.send(2, 3)
		r.SendDeletion("4", json.RawMessage("4"))
		r.want("")
		r.answerWith(http.StatusOK)
		r.want("[1][2,4]", NeedsEverything)
		r.want("")
	})
}

func TestBadRecordIsDroppedAloneAndNotSentAgain(t *testing.T) {
	onRig(t, Config{URL: rigURL}, func(r *rig) {
		r.refuse("3", http.StatusBadRequest)
		r.send(1, 2, 3, 4)
		r.want("[1,2][4]")
	})
	picky := func(records []json.RawMessage) ([]byte, error) {
		body, _ := array(records)
		if bytes.Contains(body, []byte("1")) {
			return nil, errors.New("too deep")
		}
		return body, nil
	}
	onRig(t, Config{URL: rigURL, Body: picky}, func(r *rig) {
		r.send(1, 2, 3, 4)
		r.want("[2][3,4]")
	})
}

func TestReceiverThatRefusesEverythingIsAskedLessAndLess(t *testing.T) {
	onRig(t, Config{URL: rigURL}, func(r *rig) {
		r.answerWith(http.StatusForbidden)
		r.send(make([]int, 500)...)
		r.want("", NeedsEverything)
		if r.request > 4*maxRefusals {
			t.Errorf("one batch took %d requests", r.request)
		}
		for range 3600 {
			r.send(1)
			time.Sleep(time.Second)
		}
		r.want("", slices.Repeat([]Need{NeedsEverything}, 10)...)
	})
}

func TestSinkThatTriesOnceMakesUpForNothing(t *testing.T) {
	onRig(t, Config{URL: rigURL, Once: true}, func(r *rig) {
		r.answerWith(http.StatusServiceUnavailable)
		r.send(1, 2)
		r.want("")
		r.answerWith(http.StatusOK)
		r.send(3)
		r.want("[3]")
	})
}

func TestNothingOvertakesASnapshot(t *testing.T) {
	onRig(t, Config{URL: rigURL, BatchSize: 2}, func(r *rig) {
		r.send(1)
		snapshot := r.BeginSnapshot(nil)
		r.send(2)
		r.want("[1]")
		snapshot.Finish(numbers(7, 8, 9))
		r.want("[7,8][9][2]")
	})
}

func TestSnapshotEndsAtItsFirstLossAndHoldsNothingUp(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusServiceUnavailable} {
		onRig(t, Config{URL: rigURL, BatchSize: 1}, func(r *rig) {
			r.refuse("8", status)
			r.BeginSnapshot(nil).Finish(numbers(7, 8, 9))
			r.send(1)
			r.want("[7][1]", NeedsSnapshot)
			if stats := r.Stats(); !stats.Failing || stats.Dropped > 0 {
				t.Errorf("got %+v, want a failing sink that has dropped nothing", stats)
			}
			r.BeginSnapshot(nil).Finish(numbers(9))
			r.want("[9]")
			if r.Stats().Failing {
				t.Error("the sink still fails")
			}
		})
	}
}

func TestOnlyTheNewestSnapshotWaits(t *testing.T) {
	onRig(t, Config{URL: rigURL, Senders: 1}, func(r *rig) {
		r.answerWith(http.StatusServiceUnavailable)
		r.send(1)
		r.want("")
		r.BeginSnapshot(nil).Finish(numbers(7))
		r.send(2)
		r.BeginSnapshot(nil).Finish(numbers(8))
		r.answerWith(http.StatusOK)
		r.want("[1][2][8]")
	})
}

func TestSnapshotTravelsAsOneConnectStream(t *testing.T) {
	frame := func(flags byte, message string) string {
		return string([]byte{flags, 0, 0, 0, byte(len(message))}) + message
	}
	answers := make(chan string, 10)
	stream := &Stream{
		URL: "http://127.0.0.1/snapshots",
		Message: func(record json.RawMessage) ([]byte, error) {
			if string(record) == "8" {
				return nil, nil
			}
			return fmt.Appendf(nil, `{"n":%s}`, record), nil
		},
	}
	sent := frame(0, `{"n":7}`) + frame(0, `{"n":9}`)
	onRig(t, Config{URL: rigURL, BatchSize: 1, Stream: stream}, func(r *rig) {
		for _, c := range []struct {
			reply, taken string
			needs        []Need
		}{
			{frame(0, `{"missing":[1]}`) + frame(2, `{}`), sent, nil},
			{frame(2, `{"error":{"code":"unimplemented"}}`), sent, []Need{NeedsSnapshot}},
			{frame(2, `{"error":{"code":"unavailable"}}`), strings.Repeat(sent, snapshotAttempts), []Need{NeedsSnapshot}},
		} {
			r.answerBy(func(path, _ string) (int, string) {
				if path != "/snapshots application/connect+json" {
					t.Errorf("the request is for %s", path)
				}
				return http.StatusOK, c.reply
			})
			r.BeginSnapshot(func(answer json.RawMessage) { answers <- string(answer) }).Finish(numbers(7, 8, 9))
			r.want(c.taken, c.needs...)
		}
	})
	if len(answers) != 1 || <-answers != `{"missing":[1]}` {
		t.Error("want the one answer that the receiver gave")
	}
}
