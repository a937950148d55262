package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// Resources returns what discovery would: every served resource and
// subresource, sorted by group and name, with a group's preferred version first.
func (c *Cluster) Resources() []*metav1.APIResourceList {
	c.mu.Lock()
	kinds := slices.DeleteFunc(slices.Collect(maps.Values(c.kinds)), func(k *kind) bool { return k.hidden })
	c.mu.Unlock()

	slices.SortFunc(kinds, func(a, b *kind) int {
		if n := cmp.Compare(a.resource.Group, b.resource.Group); n != 0 {
			return n
		}
		return cmp.Or(
			version.CompareKubeAwareVersionStrings(b.resource.Version, a.resource.Version),
			cmp.Compare(a.resource.Resource, b.resource.Resource),
		)
	})
	var lists []*metav1.APIResourceList
	for _, k := range kinds {
		gv := k.resource.GroupVersion().String()
		if len(lists) == 0 || lists[len(lists)-1].GroupVersion != gv {
			lists = append(lists, &metav1.APIResourceList{GroupVersion: gv})
		}
		list := lists[len(lists)-1]
		list.APIResources = append(list.APIResources, k.describe()...)
	}
	return lists
}

// Hide leaves the kinds of an API group out of Resources until reveal is called. They are still served.
func (c *Cluster) Hide(group string) (reveal func()) {
	c.setHidden(group, true)
	return func() { c.setHidden(group, false) }
}

func (c *Cluster) setHidden(group string, hidden bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range c.kinds {
		if k.resource.Group == group {
			k.hidden = hidden
		}
	}
}

func (k *kind) describe() []metav1.APIResource {
	resources := []metav1.APIResource{{
		Name:         k.resource.Resource,
		SingularName: k.singular,
		ShortNames:   slices.Clone(k.shortNames),
		Namespaced:   k.is(namespaced),
		Kind:         k.name,
		Verbs:        verbsOf(""),
	}}
	for _, sub := range []struct {
		name string
		body schema.GroupVersionKind
	}{{"scale", scaleKind}, {"status", schema.GroupVersionKind{Kind: k.name}}, {"token", tokenKind}} {
		if k.serves(sub.name) {
			resources = append(resources, metav1.APIResource{
				Name:       k.resource.Resource + "/" + sub.name,
				Namespaced: k.is(namespaced),
				Group:      sub.body.Group,
				Version:    sub.body.Version,
				Kind:       sub.body.Kind,
				Verbs:      verbsOf(sub.name),
			})
		}
	}
	return resources
}

func verbsOf(subresource string) []string {
	switch subresource {
	case "":
		return []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	case "token":
		return []string{"create"}
	}
	return []string{"get", "patch", "update"}
}

// Serve adds the resources in list as kinds without a schema. Entries such as
// "things/status" and "things/scale" give them those subresources. A resource
// that is served already stays as it is, and a CustomResourceDefinition created
// later takes over. A list whose GroupVersion does not parse adds nothing.
func (c *Cluster) Serve(list *metav1.APIResourceList) {
	gv, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return
	}
	listed := func(name string) bool {
		return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") || c.kinds[gv.WithResource(r.Name)] != nil {
			continue
		}
		k := &kind{
			resource:   gv.WithResource(r.Name),
			name:       r.Kind,
			singular:   cmp.Or(r.SingularName, strings.ToLower(r.Kind)),
			shortNames: slices.Clone(r.ShortNames),
			traits:     opaque | hasGeneration,
			validName:  nameIsPathSegment,
		}
		if r.Namespaced {
			k.traits |= namespaced
		}
		if listed(r.Name + "/status") {
			k.traits |= hasStatus
		}
		if listed(r.Name + "/scale") {
			k.scale = usualScale
		}
		c.kinds[k.resource] = k.withModel(func() (*model, error) { return schemalessModel(k) })
	}
}
