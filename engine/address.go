package engine

import (
	"context"
	"net"
	"net/url"
	"os"
)

// ownIP returns the address at which other replicas reach this one: its pod's, or else the one from which it reaches the API server.
func ownIP(ctx context.Context, server string) string {
	if ip := os.Getenv("POD_IP"); ip != "" {
		return ip
	}
	const loopback = "127.0.0.1"
	u, err := url.Parse(server)
	if err != nil {
		return loopback
	}
	// This only picks a route. No packet is sent.
	route, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(u.Hostname(), "443"))
	if err != nil {
		return loopback
	}
	defer route.Close()
	return route.LocalAddr().(*net.UDPAddr).IP.String()
}
