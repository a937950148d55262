// Package fetch makes HTTP requests on behalf of rules, to the hosts that they declare.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	neturl "net/url"
	"syscall"
	"time"
)

const (
	maxBytes       = 16 << 20
	defaultTimeout = 10 * time.Second
)

// Get returns the body, of at most 16 MiB, of a 2xx answer from an http or
// https URL. It uses no proxy, follows no redirect and sends no credentials.
// A timeout of zero means ten seconds. Errors show only the URL's scheme and
// host, since a path or a query may hold a credential.
//
// allow lists host names (exact, or "*.suffix"), IPs and CIDRs. An address is
// dialled only if it is listed or the URL's host name is; a link-local address
// only if it is listed by an IP or CIDR that is itself link-local.
func Get(ctx context.Context, url string, allow []string, timeout time.Duration) ([]byte, error) {
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil || req.URL.Hostname() == "" || (req.URL.Scheme != "http" && req.URL.Scheme != "https") {
		return nil, errors.New("GET: the URL must be a valid http:// or https:// URL with a host")
	}
	body, err := get(req, allow)
	if err != nil {
		shown := neturl.URL{Scheme: req.URL.Scheme, Host: req.URL.Host}
		return nil, fmt.Errorf("GET %s: %w", &shown, err)
	}
	return body, nil
}

func get(req *http.Request, allow []string) ([]byte, error) {
	if req.URL.User != nil {
		return nil, errors.New("the URL must not have a user name or password")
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
	req.Header.Set("User-Agent", "operon")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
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
