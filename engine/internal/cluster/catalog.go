package cluster

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// wildcard stands for every version of a group, or for every kind.
const wildcard = "*"

// Resource is one kind that a cluster serves, at one version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	Status     bool // has the status subresource
	Watchable  bool // can be listed and watched
}

// APIVersion is the apiVersion of the resource's objects, such as "v1" or "apps/v1".
func (r Resource) APIVersion() string { return r.GroupVersion().String() }

// Catalog is what a cluster served at one moment. It is immutable, and callers
// must not modify the slices that it returns. A nil Catalog knows nothing: it
// finds no resource, and every group is Unknown.
type Catalog struct {
	lists   []*metav1.APIResourceList
	unknown sets.Set[string]        // groups whose discovery failed
	answers map[question][]Resource // all that Find can answer
}

type question struct{ apiVersion, kind string }

// NewCatalog indexes a copy of lists. Earlier lists take precedence, so a
// group's preferred version comes first.
func NewCatalog(lists []*metav1.APIResourceList) *Catalog {
	c := &Catalog{answers: map[question][]Resource{}}
	for _, list := range lists {
		c.lists = append(c.lists, list.DeepCopy())
		for _, r := range resourcesOf(list) {
			c.index(r.APIVersion(), r)
			c.index(r.Group+"/"+wildcard, r)
		}
	}
	for q, found := range c.answers {
		slices.SortFunc(found, func(a, b Resource) int { return cmp.Compare(a.Kind, b.Kind) })
		c.answers[q] = slices.Clip(found)
	}
	return c
}

// Find returns the resources that match, sorted by kind. apiVersion is "v1",
// "apps/v1" or "apps/*"; the last gives each kind once, at the most preferred
// version that serves it. kind is a Kind, or "*" for every watchable resource.
func (c *Catalog) Find(apiVersion, kind string) []Resource {
	if c == nil {
		return nil
	}
	return c.answers[question{apiVersion, kind}]
}

// Unknown reports whether discovery failed for apiVersion's group, as it does
// for a broken aggregated API. The catalog then holds the group's last known
// resources, and a kind's absence from them proves nothing.
func (c *Catalog) Unknown(apiVersion string) bool {
	return c == nil || c.unknown.Has(groupOf(apiVersion))
}

// Lists returns the discovery documents that the catalog was built from.
func (c *Catalog) Lists() []*metav1.APIResourceList {
	if c == nil {
		return nil
	}
	return slices.Clip(c.lists)
}

func (c *Catalog) index(apiVersion string, r Resource) {
	one := question{apiVersion, r.Kind}
	every := question{apiVersion, wildcard}
	if c.answers[one] != nil {
		return
	}
	c.answers[one] = []Resource{r}
	if r.Watchable {
		c.answers[every] = append(c.answers[every], r)
	}
}

// resourcesOf returns the resources of list, without its subresources.
func resourcesOf(list *metav1.APIResourceList) []Resource {
	gv, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return nil // no request could address it
	}
	served := sets.New[string]()
	for _, r := range list.APIResources {
		served.Insert(r.Name)
	}
	var found []Resource
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		found = append(found, Resource{
			GroupVersionResource: gv.WithResource(r.Name),
			Kind:                 r.Kind,
			Namespaced:           r.Namespaced,
			Status:               served.Has(r.Name + "/status"),
			Watchable:            slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch"),
		})
	}
	return found
}

func groupOf(apiVersion string) string {
	if group, _, ok := strings.Cut(apiVersion, "/"); ok {
		return group
	}
	return ""
}
