package sim

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A trait is something that only some kinds do.
type trait uint

const (
	namespaced       trait = 1 << iota
	hasStatus              // serves the status subresource
	hasGeneration          // counts changes in metadata.generation
	statusOnCreate         // keeps the status that it was created with
	orphansByDefault       // leaves its dependents, unless the deletion says otherwise
	builtin
	hasStruct // client-go has a Go type for it
	opaque    // known only from another cluster's discovery
	custom    // defined by a CustomResourceDefinition
)

// A kind is one served version of a resource. It is immutable, and clusters share it.
type kind struct {
	// hidden leaves it out of discovery. The cluster's mu guards it.
	hidden bool

	resource   schema.GroupVersionResource
	name       string
	singular   string
	shortNames []string
	traits     trait
	scale      *scalePaths           // nil without a scale subresource
	selectable map[string]selectable // besides name and namespace
	validName  validation.ValidateNameFunc
	model      func() (*model, error)

	// Set only for a custom resource: all of its CRD's versions by name, served or not, and the one that is stored.
	versions map[string]*kind
	storage  *kind
}

// withModel gives k a model that is built when first needed.
func (k *kind) withModel(build func() (*model, error)) *kind {
	k.model = sync.OnceValues(build)
	return k
}

func (k *kind) is(t trait) bool { return k.traits&t != 0 }

func (k *kind) gvk() schema.GroupVersionKind { return k.resource.GroupVersion().WithKind(k.name) }

func (k *kind) key(namespace, name string) key {
	return key{k.resource.GroupResource(), namespace, name}
}

func (k *kind) serves(subresource string) bool {
	switch subresource {
	case "":
		return true
	case "status":
		return k.is(hasStatus)
	case "scale":
		return k.scale != nil
	case "token":
		return k.resource.GroupResource() == serviceAccounts
	}
	return false
}

func (k *kind) empty() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(k.gvk())
	return obj
}
