package engine

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/convert"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/serve"
	"github.com/operon-dev/operon/rules"
)

// InstalledCRD returns one of a bundle's CRDs as an installation in the cluster wants it. If the bundle converts
// its kind, it names the installation's Service, so that applying it again takes back nothing that operon has
// written there. Only the CA is left to operon. Of the options, Namespace and Name count.
func InstalledCRD(b *rules.Bundle, crd map[string]any, o Options) (map[string]any, error) {
	name := object.Text(crd, "metadata", "name")
	if !slices.ContainsFunc(b.Conversions, func(c *rules.Conversion) bool { return c.Name == name }) {
		return crd, nil
	}
	return convert.Pointed(crd, serve.Options{Namespace: o.Namespace, Name: o.Name}.ClientConfig(convert.Path(name)))
}
