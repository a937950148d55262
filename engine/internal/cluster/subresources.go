package cluster

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Scales reports whether a resource has the subresource scale.
func (c *Catalog) Scales(r Resource) bool {
	isScale := func(served metav1.APIResource) bool { return served.Name == r.Resource+"/scale" }
	return slices.ContainsFunc(c.Lists(), func(list *metav1.APIResourceList) bool {
		return list.GroupVersion == r.APIVersion() && slices.ContainsFunc(list.APIResources, isScale)
	})
}
