package fetch

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var loopback = []string{"127.0.0.1"}

func serve(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/missing/swordfish":
			http.NotFound(w, r)
		case "/wordy":
			http.Error(w, "x"+strings.Repeat("é", maxErrorBytes), http.StatusBadRequest)
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/hang":
			<-r.Context().Done()
		case "/huge":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = packed.Write(make([]byte, maxBytes+1))
			_ = packed.Close()
		default:
			w.Header().Set("Set-Cookie", "a=b")
			_, _ = io.WriteString(w, "hello"+r.Header.Get("Cookie")+r.Header.Get("Authorization"))
		}
	}))
	t.Cleanup(srv.Close)
	return srv.URL, requests
}

func TestHeadersAreSentAndStayOutOfErrors(t *testing.T) {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+" "+r.Header.Get("X-Token"))
	}))
	defer srv.Close()
	request := Request{URL: srv.URL, Allow: loopback, Headers: map[string]string{"host": "web.test:80", "x-token": "swordfish"}}
	if got, err := Do(t.Context(), request); err != nil || string(got) != "web.test:80 swordfish" {
		t.Errorf("the server saw %q, %v, want the host and the token", got, err)
	}
	request.Headers["x-token"] = "swordfish\r\nX-Other: 1"
	if _, err := Do(t.Context(), request); err == nil || strings.Contains(err.Error(), "swordfish") {
		t.Errorf("a header with a line break gave %v, want a refusal without its value", err)
	}
}

func TestEachCallIsHeldToItsOwnList(t *testing.T) {
	url, requests := serve(t)
	for _, url := range []string{url, strings.Replace(url, "127.0.0.1", "localhost", 1)} {
		if got, err := Do(t.Context(), Request{URL: url, Allow: loopback, Timeout: time.Minute}); err != nil || string(got) != "hello" {
			t.Errorf("Do(%s) = %q, %v, want hello", url, got, err)
		}
		for _, allow := range [][]string{nil, {"a.test"}, {"192.0.2.0/24"}} {
			if _, err := Do(t.Context(), Request{URL: url, Allow: allow, Timeout: time.Minute}); err == nil || !strings.Contains(err.Error(), "not allowed") {
				t.Errorf("Do(%s, %v) = %v, want a refusal", url, allow, err)
			}
		}
	}
	if n := requests.Load(); n != 2 {
		t.Errorf("the server saw %d requests, want 2", n)
	}
}

func TestRefusalHasTheStartOfItsBody(t *testing.T) {
	url, _ := serve(t)
	_, err := Do(t.Context(), Request{URL: url + "/wordy", Allow: loopback})
	want := StatusError{Code: http.StatusBadRequest, Body: "x" + strings.Repeat("é", maxErrorBytes/2-1)}
	if !errors.Is(err, want) || strings.Contains(err.Error(), "é") {
		t.Errorf("got %#v, want whole characters of the body, and none in the message %q", errors.Unwrap(err), err)
	}
}

func TestErrorsSayWhyAndKeepSecrets(t *testing.T) {
	url, _ := serve(t)
	for url, want := range map[string]string{
		url + "/missing/swordfish":                      "404 Not Found",
		url + "/moved":                                  "302 Found",
		url + "/huge":                                   "larger than 16 MiB",
		url + "/%zz":                                    "valid http://",
		strings.Replace(url, "http", "ftp", 1):          "valid http://",
		strings.Replace(url, "127.0.0.1", "", 1):        "with a host",
		strings.Replace(url, "//", "//a:swordfish@", 1): "user name or password",
	} {
		_, err := Do(t.Context(), Request{URL: url + "?token=swordfish", Allow: loopback, Timeout: time.Minute})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("Do(%s) = %v, want %q and no secret", url, err, want)
		}
	}
}

func TestHungServerTimesOut(t *testing.T) {
	url, _ := serve(t)
	if _, err := Do(t.Context(), Request{URL: url + "/hang", Allow: loopback, Timeout: 20 * time.Millisecond}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestAMethodAndABodyArriveAsGiven(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Content-Type"), string(body)}, " "))
	}))
	defer server.Close()
	for want, r := range map[string]Request{
		`POST /a application/json {"b":1}`: {Method: http.MethodPost, URL: server.URL + "/a", Body: []byte(`{"b":1}`)},
		"DELETE /a/b%3Fc  ":                {Method: http.MethodDelete, URL: server.URL + "/a/b%3Fc"},
	} {
		r.Allow = loopback
		if got, err := Do(t.Context(), r); err != nil || string(got) != want {
			t.Errorf("the server saw %q (%v), want %q", got, err, want)
		}
	}
}
