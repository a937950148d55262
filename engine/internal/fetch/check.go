package fetch

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	neturl "net/url"
)

// Check returns the error with which Do would refuse a request, and uses no network.
// A host name that only its address could rule out passes, since nothing is looked up.
func Check(r Request) error {
	method := cmp.Or(r.Method, http.MethodGet)
	parsed, err := neturl.Parse(r.URL)
	if err != nil || !isWeb(parsed) {
		return fmt.Errorf("%s: %w", method, errNotWeb)
	}
	if err := check(parsed, r.Allow); err != nil {
		return fmt.Errorf("%s %s: %w", method, &neturl.URL{Scheme: parsed.Scheme, Host: parsed.Host}, err)
	}
	return nil
}

func check(url *neturl.URL, allow []string) error {
	if url.User != nil {
		return errHasUser
	}
	g, err := newGuard(allow)
	if err != nil {
		return err
	}
	host := url.Hostname()
	if err := g.checkHost(host); err != nil {
		return err
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return g.checkAddress(host, ip)
	}
	if canonical(host) == "localhost" && g.checkAddress(host, netip.IPv6Loopback()) != nil {
		return g.checkAddress(host, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}
