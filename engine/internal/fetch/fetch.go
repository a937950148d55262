// Package fetch makes HTTP requests on behalf of rules, to the hosts that they declare.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	neturl "net/url"
	"strings"
	"syscall"
	"time"
)

const (
	maxBytes       = 16 << 20
	maxErrorBytes  = 1 << 10
	defaultTimeout = 10 * time.Second
)

var (
	errNotWeb  = errors.New("the URL must be a valid http:// or https:// URL with a host")
	errHasUser = errors.New("the URL must not have a user name or password")
)

func isWeb(url *neturl.URL) bool {
	return url.Hostname() != "" && (url.Scheme == "http" || url.Scheme == "https")
}

// A Request is what a rule asks of a URL.
type Request struct {
	// Method is GET if it is empty.
	Method, URL string
	// Headers are sent as they are. Host changes what the server is told, and not where the request goes.
	Headers map[string]string
	// Body is JSON, or nil.
	Body    []byte
	Allow   []string
	Timeout time.Duration
}

// StatusError is an answer that is not 2xx.
type StatusError struct {
	Code int
	// Body is the start of the answer's. Error leaves it out, since a server may repeat a credential in it.
	Body string
}

func (e StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// Do returns the body, of at most 16 MiB, of a 2xx answer from an http or
// https URL. It uses no proxy, follows no redirect and sends no credentials of its own.
// A Timeout of zero means ten seconds. Errors show only the URL's scheme and
// host, since a path or a query may hold a credential.
//
// Allow lists host names (exact, or "*.suffix"), IPs and CIDRs. An address is
// dialled only if it is listed or the URL's host name is; a link-local address
// only if it is listed by an IP or CIDR that is itself link-local.
func Do(ctx context.Context, r Request) ([]byte, error) {
	method := cmp.Or(r.Method, http.MethodGet)
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(max(r.Timeout, 0), defaultTimeout))
	defer cancel()

	req, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil || !isWeb(req.URL) {
		return nil, fmt.Errorf("%s: %w", method, errNotWeb)
	}
	if r.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	req.Header.Set("User-Agent", "operon")
	for name, value := range r.Headers {
		req.Header.Set(name, value)
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	body, err := send(req, r.Allow)
	if err != nil {
		shown := neturl.URL{Scheme: req.URL.Scheme, Host: req.URL.Host}
		return nil, fmt.Errorf("%s %s: %w", method, &shown, err)
	}
	return body, nil
}

func send(req *http.Request, allow []string) ([]byte, error) {
	if req.URL.User != nil {
		return nil, errHasUser
	}
	g, err := newGuard(allow)
	if err != nil {
		return nil, err
	}
	// A transport alone knows no redirects or cookies. It serves one request, so
	// no caller inherits a connection that another's list allowed.
	transport := &http.Transport{
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
		DialContext:            g.dial,
	}
	defer transport.CloseIdleConnections() // also abandons a dial or handshake that outlived the request
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		start, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status stands even if the body breaks off
		return nil, StatusError{Code: resp.StatusCode, Body: strings.ToValidUTF8(string(start), "")}
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBytes+1))
	if len(body) > maxBytes {
		return nil, fmt.Errorf("the reply is larger than %d MiB", maxBytes>>20)
	}
	return body, err
}

// dial checks each address just before connecting to it, so a name cannot
// resolve to one address for the check and to another for the connection.
func (g guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if err := g.checkHost(host); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.checkAddress(host, target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}
