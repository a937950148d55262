package webhook

import (
	"encoding/pem"
	"slices"
	"strings"

	"github.com/operon-dev/operon/engine/internal/replicas"
)

// trustedByAll returns the CAs of all replicas. They differ while a mounted certificate is being replaced.
func trustedByAll(own []byte, view replicas.View) []byte {
	all := certificates(own)
	for _, other := range view.Others {
		all = append(all, certificates([]byte(other.CABundle))...)
	}
	slices.Sort(all)
	return []byte(strings.Join(slices.Compact(all), ""))
}

// trusts reports whether the API server takes a certificate of one of these CAs.
func (r *registered) trusts(caBundle []byte) bool {
	for _, c := range r.configurations {
		for _, e := range c.Webhooks {
			trusted := certificates(e.ClientConfig.CABundle)
			if slices.ContainsFunc(certificates(caBundle), func(ca string) bool { return slices.Contains(trusted, ca) }) {
				return true
			}
		}
	}
	return false
}

// certificates returns each PEM block of a bundle, in its usual spelling.
func certificates(bundle []byte) (blocks []string) {
	for {
		var block *pem.Block
		block, bundle = pem.Decode(bundle)
		if block == nil {
			return blocks
		}
		blocks = append(blocks, string(pem.EncodeToMemory(block)))
	}
}
