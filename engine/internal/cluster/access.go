package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/watchlist"
)

// Reader reads the objects of one resource, in one namespace or in all.
type Reader interface {
	Get(ctx context.Context, name string, options metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error)
	List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// readOnly hides a client's other methods, from a type assertion too.
type readOnly struct{ Reader }

// Reader returns a reader. It is all that the holder of a Cluster can do with its objects.
func (c *Cluster) Reader(resource schema.GroupVersionResource, namespace string) Reader {
	return readOnly{c.client.Resource(resource).Namespace(namespace)}
}

// CanStreamLists reports whether the client can ask for a list as the start of a watch.
func (c *Cluster) CanStreamLists() bool {
	return !watchlist.DoesClientNotSupportWatchListSemantics(c.client)
}

// Writer is the right to write to clusters. Package engine makes one, and gives
// it only to the gate, the store and the webhooks. A pass never holds one.
type Writer interface {
	// Client returns a client that can write to a cluster.
	Client(*Cluster) dynamic.Interface
}

// NewWriter returns the right to write.
func NewWriter() Writer { return writer{} }

type writer struct{}

func (writer) Client(c *Cluster) dynamic.Interface { return c.client }
