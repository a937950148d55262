package fetch

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules"
)

// linkLocal is where clouds put the services that hand out a node's credentials.
var linkLocal = []netip.Prefix{netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("fe80::/10")}

// guard decides which addresses a request may reach.
type guard struct {
	names  []string // "host" or "*.suffix"
	ranges []netip.Prefix
}

func newGuard(allow []string) (guard, error) {
	names, ranges, err := rules.ParseAllow(allow)
	return guard{names: names, ranges: ranges}, err
}

// checkHost refuses a host that no address could make acceptable, so that its
// name, which can carry data, does not even reach a name server.
func (g guard) checkHost(host string) error {
	if len(g.ranges) == 0 && !g.listsName(host) {
		return fmt.Errorf("%s is not allowed; add it to allow", host)
	}
	return nil
}

// checkAddress decides whether ip, which host resolved to, may be dialled.
func (g guard) checkAddress(host string, ip netip.Addr) error {
	target := single(ip)
	ip = target.Addr()
	switch {
	case ip.IsUnspecified() || ip.IsMulticast():
		return fmt.Errorf("%s is not allowed: it is not the address of one host", ip)
	case within(target, linkLocal):
		if !slices.ContainsFunc(g.ranges, func(r netip.Prefix) bool { return r.Contains(ip) && within(r, linkLocal) }) {
			return fmt.Errorf("%s is not allowed: a link-local address needs a link-local IP or CIDR in allow", ip)
		}
	case !g.listsName(host) && !within(target, g.ranges):
		return fmt.Errorf("%s is not allowed; add the host's name or a CIDR with its address to allow", ip)
	}
	return nil
}

func (g guard) listsName(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	host = canonical(host)
	return slices.ContainsFunc(g.names, func(name string) bool {
		suffix, wild := strings.CutPrefix(name, "*")
		return host == name || (wild && strings.HasSuffix(host, suffix))
	})
}

// within reports whether one of ranges holds the whole of p.
func within(p netip.Prefix, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Bits() <= p.Bits() && r.Contains(p.Addr()) })
}

// single is the range of just ip, without its zone or its IPv6 disguise.
func single(ip netip.Addr) netip.Prefix {
	ip = ip.Unmap()
	return netip.PrefixFrom(ip, ip.BitLen())
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
