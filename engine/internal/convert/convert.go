// Package convert changes custom resources between the versions of their CRDs, as the bundles'
// Conversions say. It answers the API server, and points the CRDs at operon. It reads no cache.
package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// A Converter has the conversions of the loaded bundles. The zero value has none. It is safe for concurrent use.
type Converter struct {
	mu       sync.RWMutex // guards byBundle
	byBundle map[string]*rules.Bundle
}

// Set puts a bundle's conversions in place of those of its last version. It is an error
// if another bundle converts one of its CRDs too; the first of them by name then answers.
func (c *Converter) Set(b *rules.Bundle) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byBundle, b.Name)
	var errs rules.Errors
	for _, conversion := range b.Conversions {
		if other, _ := c.findLocked(conversion.Name); other != nil {
			errs.Addf(conversion.Pos, "the bundle %q converts %s too; keep the Conversion in one of them", other.Name, conversion.Name)
		}
	}
	if c.byBundle == nil {
		c.byBundle = map[string]*rules.Bundle{}
	}
	c.byBundle[b.Name] = b
	return errs.Err()
}

// Forget drops a bundle's conversions.
func (c *Converter) Forget(bundle string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byBundle, bundle)
}

// CRDs returns the names of the CRDs that it converts, sorted.
func (c *Converter) CRDs() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var names []string
	for _, b := range c.byBundle {
		for _, conversion := range b.Conversions {
			names = append(names, conversion.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Versions returns the versions between which it converts a CRD's objects; none if it does not.
func (c *Converter) Versions(crd string) []string {
	_, conversion := c.find(crd)
	if conversion == nil {
		return nil
	}
	return conversion.Versions()
}

func (c *Converter) find(crd string) (*rules.Bundle, *rules.Conversion) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.findLocked(crd)
}

func (c *Converter) findLocked(crd string) (*rules.Bundle, *rules.Conversion) {
	for _, name := range slices.Sorted(maps.Keys(c.byBundle)) {
		b := c.byBundle[name]
		for _, conversion := range b.Conversions {
			if conversion.Name == crd {
				return b, conversion
			}
		}
	}
	return nil, nil
}

// Convert returns an object of a CRD in another version. It leaves obj as it is, but the result may share parts with it.
func (c *Converter) Convert(crd string, obj map[string]any, version string) (map[string]any, error) {
	bundle, conversion := c.find(crd)
	if conversion == nil {
		return nil, fmt.Errorf("no bundle that this operon has loaded converts %s; load the one that did, or turn its Conversion on", crd)
	}
	converted, err := through(bundle, conversion, obj, version)
	if err != nil {
		return nil, fmt.Errorf("convert %s to %s: %w", object.RefOf(obj, object.Cluster{}), version, err)
	}
	return converted, nil
}

// through converts by way of the hub.
func through(bundle *rules.Bundle, c *rules.Conversion, obj map[string]any, to string) (map[string]any, error) {
	group := c.Resource().Group
	from := strings.TrimPrefix(object.Text(obj, "apiVersion"), group+"/")
	for _, version := range []string{from, to} {
		if !slices.Contains(c.Versions(), version) {
			return nil, fmt.Errorf("the Conversion at %s has no version %q", c.Pos, version)
		}
	}
	if from == to {
		return obj, nil
	}
	hop := func(obj map[string]any, edits *rules.Tree, version string) (map[string]any, error) {
		edited, err := plan.Convert(bundle, c, edits, forEdits(obj))
		if err != nil {
			return nil, err
		}
		return withIdentity(edited, obj, schema.GroupVersion{Group: group, Version: version}), nil
	}
	if from != c.Hub {
		var err error
		obj, err = hop(obj, c.Spokes[from].ToHub, c.Hub)
		if err != nil {
			return nil, err
		}
	}
	if to == c.Hub {
		return obj, nil
	}
	return hop(obj, c.Spokes[to].FromHub, to)
}

// forEdits returns obj without its managedFields, as every tree sees an object.
func forEdits(obj map[string]any) map[string]any {
	shown := object.Detached(obj)
	delete(object.Map(shown, "metadata"), "managedFields")
	return shown
}

// withIdentity gives edited its version, and the metadata of the original.
// The API server lets a conversion change only labels and annotations there.
func withIdentity(edited, original map[string]any, version schema.GroupVersion) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, object.Map(original, "metadata"))
	for _, key := range []string{"labels", "annotations"} {
		delete(metadata, key)
		if changed := object.Map(edited, "metadata", key); len(changed) > 0 {
			metadata[key] = changed
		}
	}
	converted := maps.Clone(edited)
	converted["apiVersion"] = version.String()
	converted["metadata"] = metadata
	return converted
}
