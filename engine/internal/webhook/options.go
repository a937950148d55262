package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/operon-dev/operon/engine/internal/named"
	"github.com/operon-dev/operon/engine/internal/serve"
)

// Options are those of the listener. A bundle's configurations are "<Name>-<bundle>",
// followed by ".<Namespace>" outside the default namespace.
type Options serve.Options

func (o Options) withDefaults() Options { return Options(serve.Options(o).WithDefaults()) }

func (o Options) configuration(k kind, bundle string) named.Object {
	return named.Object{Client: o.Client, Resource: k.resource, Name: o.configurationName(bundle)}
}

// about names a configuration in an error.
func (o Options) about(k kind, bundle string, err error) error {
	return fmt.Errorf("%s/%s: %w", k.name, o.configurationName(bundle), err)
}

func (o Options) configurationName(bundle string) string {
	name := o.Name + "-" + slug(bundle)
	if o.Namespace != serve.DefaultNamespace {
		name += "." + o.Namespace
	}
	return name
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes a DNS label of any name, and keeps distinct names distinct.
func slug(name string) string {
	s := strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if s == name && s != "" && len(s) <= 63 {
		return s
	}
	return strings.TrimPrefix(s[:min(len(s), 54)]+"-"+hash([]byte(name))[:8], "-")
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
