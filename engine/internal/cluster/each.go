package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Each visits the objects that match a label selector, with their managedFields. It lists them page by page.
func (c *Cluster) Each(ctx context.Context, resource Resource, namespace, selector string, visit func(*object.Object)) error {
	reader := c.Reader(resource.GroupVersionResource, namespace)
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		return reader.List(ctx, o)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(object.WithManagedFields(item.(*unstructured.Unstructured)))
		return nil
	})
	return Explain(err, resource, namespace, "list")
}
