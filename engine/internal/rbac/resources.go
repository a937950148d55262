package rbac

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/sim"
	"github.com/operon-dev/operon/rules"
)

// resource is what RBAC needs to know of a kind. Its version does not matter.
type resource struct {
	group, plural      string
	namespaced, status bool
	scale              bool
}

var builtin = sync.OnceValue(func() *cluster.Catalog { return cluster.NewCatalog(sim.New().Resources()) })

func customResources(crds []map[string]any) (map[schema.GroupKind]resource, error) {
	known := map[schema.GroupKind]resource{}
	for _, data := range crds {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(data, &crd); err != nil {
			return nil, fmt.Errorf("read the CRD %s: %w", crd.Name, err)
		}
		r := resource{group: crd.Spec.Group, plural: crd.Spec.Names.Plural, namespaced: crd.Spec.Scope != apiextensionsv1.ClusterScoped}
		if r.group == "" || r.plural == "" || crd.Spec.Names.Kind == "" {
			return nil, fmt.Errorf("the CRD %s needs spec.group, spec.names.kind and spec.names.plural", crd.Name)
		}
		for _, v := range crd.Spec.Versions {
			if v.Subresources != nil && v.Subresources.Status != nil {
				r.status = true
			}
		}
		r.scale = slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Subresources != nil && v.Subresources.Scale != nil
		})
		known[schema.GroupKind{Group: r.group, Kind: crd.Spec.Names.Kind}] = r
	}
	return known, nil
}

// resources returns those that a kind stands for. One that is neither built in nor has a CRD at hand is guessed.
func (d *deriver) resources(k rules.Kind) (found []resource) {
	group, _, grouped := strings.Cut(k.APIVersion, "/")
	if !grouped {
		group = ""
	}
	// A wildcard resource takes in the subresources too, so it is only for groups that may gain kinds.
	for _, r := range builtin().Find(group+"/*", k.Kind) {
		found = append(found, resource{group: group, plural: r.Resource, namespaced: r.Namespaced, status: r.Status, scale: builtin().Scales(r)})
	}
	if len(found) > 0 {
		return found
	}
	name := schema.GroupKind{Group: group, Kind: k.Kind}
	r, known := d.custom[name]
	if !known {
		r = resource{group: group, plural: guessPlural(k.Kind), namespaced: true, status: true, scale: true}
		if k.Kind != "*" {
			d.guessed.Insert(r.plural + "." + group)
		}
	}
	return []resource{r}
}

var (
	takesES  = regexp.MustCompile(`(ss|us|x|ch|sh)$`)
	takesIES = regexp.MustCompile(`[^aeiou]y$`)
)

// guessPlural follows English, as CRD generators do. apimachinery's guess would give "gatewaies".
func guessPlural(kind string) string {
	name := strings.ToLower(kind)
	switch {
	case takesES.MatchString(name):
		return name + "es"
	case takesIES.MatchString(name):
		return strings.TrimSuffix(name, "y") + "ies"
	case name == "*" || strings.HasSuffix(name, "s"):
		return name
	default:
		return name + "s"
	}
}
