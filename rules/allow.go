package rules

import (
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ParseAllow reads the allow list of a call. A name is in lower case, and may begin with "*.".
func ParseAllow(entries []string) (names []string, ranges []netip.Prefix, err error) {
	for _, entry := range entries {
		name := strings.ToLower(strings.TrimSuffix(entry, "."))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			ranges = append(ranges, prefix.Masked())
		} else if ip, err := netip.ParseAddr(entry); err == nil {
			ranges = append(ranges, netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen()))
		} else if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) == 0 {
			names = append(names, name)
		} else {
			return nil, nil, fmt.Errorf("allow has %q; write a host name, *.suffix, an IP or a CIDR, with no scheme or port", entry)
		}
	}
	return names, ranges, nil
}
