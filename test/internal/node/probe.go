//go:build linux

package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// probe runs the container's probes until the context ends, or returns why a kubelet would kill it.
func (c *container) probe(ctx context.Context) error {
	if startup := c.definition.StartupProbe; startup != nil {
		if err := c.repeat(ctx, startup, true); err != nil {
			return fmt.Errorf("killed by the startup probe: %w", err)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		c.followReadiness(ctx)
	}()
	defer func() {
		cancel()
		<-followed
	}()
	if liveness := c.definition.LivenessProbe; liveness != nil {
		if err := c.repeat(ctx, liveness, false); err != nil {
			return fmt.Errorf("killed by the liveness probe: %w", err)
		}
	}
	<-ctx.Done()
	return nil
}

// followReadiness asks a container that is not ready twice a second, whatever the probe's period, to keep tests short.
func (c *container) followReadiness(ctx context.Context) {
	readiness := c.definition.ReadinessProbe
	if readiness == nil {
		c.update(func() { c.ready = true })
		return
	}
	for sleep(ctx, time.Second/2) {
		if c.check(ctx, readiness) != nil {
			continue
		}
		c.update(func() { c.ready = true })
		if c.repeat(ctx, readiness, false) != nil {
			c.update(func() { c.ready = false })
		}
	}
}

// repeat checks at the probe's pace, and returns the last error once its failureThreshold is reached. It returns nil
// when the context ends, or with untilPassed at the first success.
func (c *container) repeat(ctx context.Context, probe *corev1.Probe, untilPassed bool) error {
	var failures int32
	for next := time.Now().Add(seconds(probe.InitialDelaySeconds)); sleep(ctx, time.Until(next)); {
		next = time.Now().Add(seconds(cmp.Or(probe.PeriodSeconds, 10)))
		err := c.check(ctx, probe)
		if ctx.Err() != nil || (err == nil && untilPassed) {
			return nil
		}
		failures++
		if err == nil {
			failures = 0
		}
		if failures >= cmp.Or(probe.FailureThreshold, 3) {
			return err
		}
	}
	return nil
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func (c *container) check(ctx context.Context, probe *corev1.Probe) error {
	ctx, cancel := context.WithTimeout(ctx, seconds(cmp.Or(probe.TimeoutSeconds, 1)))
	defer cancel()
	switch {
	case probe.TCPSocket != nil:
		conn, err := c.pod.node.router.dial(ctx, "tcp", c.hostPort(probe.TCPSocket.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	case probe.HTTPGet != nil:
		_, err := get(ctx, "http://"+c.hostPort(probe.HTTPGet.Port)+"/"+strings.TrimPrefix(probe.HTTPGet.Path, "/"), c.pod.node.router.dial)
		return err
	case probe.Exec != nil:
		_, err := c.exec(ctx, probe.Exec.Command)
		return err
	}
	return errors.New("only tcpSocket, httpGet and exec are supported")
}

// hostPort gives a port that the pod does not name the number 0, on which nothing listens.
func (c *container) hostPort(port intstr.IntOrString) string {
	number, _ := c.pod.portNumber(port)
	return fmt.Sprintf("%s:%d", c.pod.address, number)
}

// get returns the body of an answer, which a status of 400 or more makes an error.
func get(ctx context.Context, url string, dial func(ctx context.Context, network, address string) (net.Conn, error)) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
