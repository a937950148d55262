package sink

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// maxReplyBytes is how much of a reply is read for the sake of reusing its connection.
const maxReplyBytes = 64 << 10

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     90 * time.Second,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			// Without pings, every retry could go to the same dead connection.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post sends one batch.
func post(ctx context.Context, client *http.Client, cfg *Config, records []json.RawMessage) *failure {
	body, err := encode(cfg, records)
	if err != nil {
		return &failure{reason: "cannot make the body: " + err.Error(), remedy: split}
	}
	if body == nil {
		return nil
	}
	header := headerOf(cfg)
	if cfg.Gzip {
		header.Set("Content-Encoding", "gzip")
	}
	_, f := exchange(ctx, client, request{url: cfg.URL, header: header, body: body, timeout: cfg.Timeout, replyBytes: maxReplyBytes})
	return f
}

func headerOf(cfg *Config) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"operon"}}
	for name, value := range cfg.Headers {
		header.Set(name, value)
	}
	return header
}

// request is one POST.
type request struct {
	url        string
	header     http.Header
	body       []byte
	timeout    time.Duration
	replyBytes int64 // how much of the reply to read
}

// exchange makes a request, and returns as much of the reply as could be read.
func exchange(ctx context.Context, client *http.Client, r request) ([]byte, *failure) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(r.body))
	if err != nil || req.URL.Host == "" || (req.URL.Scheme != "http" && req.URL.Scheme != "https") {
		// The records are not at fault, and can wait for a corrected Config.
		return nil, &failure{reason: "the sink needs a file, or an http:// or https:// URL", remedy: retry}
	}
	req.Header = r.header
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, &failure{reason: describe(err), remedy: retry}
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, r.replyBytes)) // the status is the verdict
	return reply, judge(resp.StatusCode, resp.Header)
}

func encode(cfg *Config, records []json.RawMessage) ([]byte, error) {
	build := cfg.Body
	if build == nil {
		build = array
	}
	body, err := build(records)
	if err != nil || body == nil || !cfg.Gzip {
		return body, err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(body)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

func array(records []json.RawMessage) ([]byte, error) {
	body := make([]byte, 0, sizeOf(records)+len(records)+1)
	body = append(body, '[')
	for i, record := range records {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, record...)
	}
	return append(body, ']'), nil
}

func judge(status int, header http.Header) *failure {
	if status/100 == 2 {
		return nil
	}
	f := &failure{reason: fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status))}
	switch {
	case status == http.StatusRequestEntityTooLarge:
		f.remedy = split
	case status/100 == 4 && !slices.Contains(notTheRecords, status):
		f.remedy = isolate
	default:
		f.remedy = retry
		f.retryAfter = retryAfter(header.Get("Retry-After"))
	}
	return f
}

// notTheRecords are the refusals of an expired token, of a receiver that is being
// deployed, and of a busy one. 403 is not among them: a firewall gives it for a body that it dislikes.
var notTheRecords = []int{
	http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed,
	http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
}

// retryAfter reads seconds or a date, and gives zero for anything else.
func retryAfter(value string) time.Duration {
	// Out of range, ParseUint returns the largest value that fits.
	if seconds, _ := strconv.ParseUint(value, 10, 32); seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}

// describe words a request's error for the log. The error's own text has the
// URL's query, and may quote a reply that echoes the request.
func describe(err error) string {
	var network *net.OpError
	var certificate *tls.CertificateVerificationError
	switch {
	case errors.As(err, &network):
		return network.Error()
	case errors.As(err, &certificate):
		return certificate.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "the receiver did not answer in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the receiver closed the connection"
	}
	return "the request got no valid HTTP answer; check the URL's scheme and port, and that no header has a line break"
}
