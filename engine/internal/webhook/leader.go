package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/operon-dev/operon/engine/internal/replicas"
)

const (
	// passedHeader marks a request that a replica has passed on. It is not passed on again.
	passedHeader = "Operon-Passed-On"
	// dialTimeout is short, so that a leader whose node is gone does not use up a request's time.
	dialTimeout = 2 * time.Second
)

// A line keeps connections to whichever replica leads.
type line struct {
	mu        sync.Mutex // guards what follows
	leader    replicas.Replica
	transport *http.Transport
}

func (l *line) to(leader *replicas.Replica, now func() time.Time) *http.Transport {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil && l.leader.Host == leader.Host && l.leader.CABundle == leader.CABundle {
		return l.transport
	}
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(leader.CABundle))
	l.leader = *leader
	l.transport = &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, ServerName: leader.Host, Time: now},
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
	}
	return l.transport
}

func (l *line) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
}

// passOn has the leader answer a call. After an error nothing has been answered.
func (s *Server) passOn(ctx context.Context, c *call) error {
	view, _ := s.view()
	if view.Leader == nil || view.Leader.Address == "" {
		return errors.New("no other replica says that it leads")
	}
	target := url.URL{Scheme: "https", Host: view.Leader.Address, Path: c.path}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(c.body))
	if err != nil {
		return fmt.Errorf("the leader's address %q is none", target.Host)
	}
	request.Header.Set(passedHeader, "true")
	// Unlike a client, a transport follows no redirect, and keeps the path out of its errors.
	reply, err := s.line.to(view.Leader, s.options.Clock.Now).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("call the leader at %s: %w", target.Host, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the leader at %s answers %s", target.Host, reply.Status)
	}
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return fmt.Errorf("read the answer of the leader at %s: %w", target.Host, err)
	}
	c.w.Header().Set("Content-Type", "application/json")
	_, _ = c.w.Write(body) // an error means that the API server has gone
	return nil
}
