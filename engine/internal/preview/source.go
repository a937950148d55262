package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Source is a real cluster. It is read, and asked by dry run, and never written.
type Source struct {
	// Resources is what it serves, and Version that of its API server.
	Resources []*metav1.APIResourceList
	Version   string

	client dynamic.Interface
}

// Connect asks a cluster what it serves.
func Connect(config *rest.Config) (*Source, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	finder, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	// A group whose server is down counts as not served, so the steps that need it wait.
	_, resources, err := finder.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("ask %s what it serves: %w", config.Host, err)
	}
	version, err := finder.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("ask %s for its version: %w", config.Host, err)
	}
	return &Source{Resources: resources, Version: version.GitVersion, client: client}, nil
}

// A query asks for one object by its name, or else for those that the selectors match.
type query struct {
	resource                        schema.GroupVersionResource
	namespace, name, labels, fields string
}

// read returns nothing for what does not exist or cannot be listed at all.
func (s *Source) read(ctx context.Context, q query) (objects []*unstructured.Unstructured, err error) {
	client := s.client.Resource(q.resource).Namespace(q.namespace)
	if q.name != "" {
		var obj *unstructured.Unstructured
		obj, err = client.Get(ctx, q.name, metav1.GetOptions{})
		objects = append(objects, obj)
	} else {
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		})
		err = pages.EachListItemWithAlloc(ctx, metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields}, func(item runtime.Object) error {
			objects = append(objects, item.(*unstructured.Unstructured))
			return nil
		})
	}
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", q.resource.GroupResource(), err)
	}
	return objects, nil
}

// Events returns the latest Events about an object, oldest first, or none if they may not be read.
func (s *Source) Events(ctx context.Context, obj *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	const most = 10
	events, err := s.read(ctx, query{
		resource:  corev1.SchemeGroupVersion.WithResource("events"),
		namespace: obj.GetNamespace(),
		fields:    "involvedObject.uid=" + string(obj.GetUID()),
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	slices.SortStableFunc(events, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(object.Text(a.Object, "lastTimestamp"), object.Text(b.Object, "lastTimestamp"))
	})
	return events[max(len(events)-most, 0):], err
}
