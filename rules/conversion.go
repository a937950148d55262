package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// WhenConvertedAnnotation holds the fields that the versions of a CRD take once operon converts
// between them, as JSON by version name. It lets a CRD keep a version unserved until that is safe.
const WhenConvertedAnnotation = "operon.dev/when-converted"

// Conversion says how the objects of one CRD change between its versions. Name is the CRD's.
// Its trees read only the object and constants.
type Conversion struct {
	Subject
	// Hub is the version through which all others convert.
	Hub    string
	Spokes map[string]Spoke
}

// Spoke has the edits between the hub and one other version. Nil edits change nothing.
type Spoke struct{ FromHub, ToHub *Tree }

// Resource returns the resource that the CRD defines.
func (c *Conversion) Resource() schema.GroupResource { return schema.ParseGroupResource(c.Name) }

// Versions returns the hub, and then the other versions by name.
func (c *Conversion) Versions() []string {
	return append([]string{c.Hub}, slices.Sorted(maps.Keys(c.Spokes))...)
}

// ApplyWhenConverted gives a CRD's versions the fields that its WhenConvertedAnnotation has for them.
func ApplyWhenConverted(crd map[string]any) error {
	text, _, _ := unstructured.NestedString(crd, "metadata", "annotations", WhenConvertedAnnotation)
	if strings.TrimSpace(text) == "" {
		return nil
	}
	var fields map[string]map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return fmt.Errorf(`the annotation %s must be JSON such as {"v2": {"served": true}}: %w`, WhenConvertedAnnotation, err)
	}
	for name, version := range versionsOf(crd) {
		maps.Copy(version, fields[name])
	}
	return nil
}

// versionsOf returns the entries of a CRD's spec.versions by name. They are not copies.
func versionsOf(crd map[string]any) map[string]map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
	entries, _ := field.([]any)
	versions := map[string]map[string]any{}
	for _, entry := range entries {
		version, _ := entry.(map[string]any)
		if name, ok := version["name"].(string); ok {
			versions[name] = version
		}
	}
	return versions
}

// crdNamed returns nil if there is none.
func crdNamed(crds []map[string]any, name string) map[string]any {
	for _, crd := range crds {
		if found, _, _ := unstructured.NestedString(crd, "metadata", "name"); found == name {
			return crd
		}
	}
	return nil
}
