// Package store keeps, in operon's namespace, what an installation has to
// remember of each bundle: where its rollout stands, its status, the
// revisions that may run, and how much of its limits is used.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

const (
	// format is the version of everything that this package stores.
	format = 1
	// contentLabel says what an object holds, and ownerLabel for which bundle.
	contentLabel = "operon.dev/content"
	ownerLabel   = "operon.dev/for-bundle"

	requestTimeout = 30 * time.Second
)

// content is a sort of object that a bundle has.
type content struct{ name, kind, resource string }

var (
	stateContent    = content{"state", "ConfigMap", "configmaps"}
	limitsContent   = content{"limits", "ConfigMap", "configmaps"}
	revisionContent = content{"revision", "Secret", "secrets"}
)

// Store is that of one installation.
type Store struct {
	Client          dynamic.Interface
	Namespace, Name string
}

func (s Store) client(c content) dynamic.ResourceInterface {
	return s.Client.Resource(corev1.SchemeGroupVersion.WithResource(c.resource)).Namespace(s.Namespace)
}

func (s Store) nameOf(c content, bundle string) string { return s.Name + "-" + c.name + "-" + bundle }

// labelsOf returns the labels of a bundle's objects, or for "" a selector of all bundles'.
func (s Store) labelsOf(c content, bundle string) labels.Set {
	set := labels.Set{object.InstallationLabel: s.Name, contentLabel: c.name}
	if bundle != "" {
		set[ownerLabel] = bundle
	}
	return set
}

func (s Store) failure(verb string, c content, name string, err error) error {
	if err == nil {
		return nil
	}
	resource := cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource(c.resource)}
	return fmt.Errorf("%s %s/%s/%s: %w", verb, c.kind, s.Namespace, name, cluster.Explain(err, resource, s.Namespace, verb))
}

// get returns nil if there is no such object.
func (s Store) get(ctx context.Context, c content, name string) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	u, err := s.client(c).Get(ctx, name, metav1.GetOptions{})
	if cluster.IsAbsent(err, name) {
		return nil, nil
	}
	return u, s.failure("get", c, name, err)
}

func (s Store) list(ctx context.Context, c content, bundle string) ([]unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := s.client(c).List(ctx, metav1.ListOptions{LabelSelector: s.labelsOf(c, bundle).String()})
	if err != nil {
		return nil, s.failure("list", c, "*", err)
	}
	return list.Items, nil
}

func (s Store) create(ctx context.Context, c content, bundle, name string, data map[string]any) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": c.kind, "data": object.Merge(nil, data)}}
	u.SetName(name)
	u.SetLabels(s.labelsOf(c, bundle))
	u, err := s.client(c).Create(ctx, u, metav1.CreateOptions{FieldManager: object.Manager})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w; run kubectl create namespace %s, or name another with --namespace", err, s.Namespace)
	}
	return u, s.failure("create", c, name, err)
}

// patch changes some keys of a bundle's object, and removes those that are nil. It returns nil if there is no such object.
func (s Store) patch(ctx context.Context, c content, bundle string, data map[string]any) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name := s.nameOf(c, bundle)
	patch, err := object.Encode(map[string]any{"data": data})
	if err != nil {
		return nil, err
	}
	u, err := s.client(c).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.Manager})
	if cluster.IsAbsent(err, name) {
		return nil, nil
	}
	return u, s.failure("patch", c, name, err)
}

func (s Store) delete(ctx context.Context, c content, name string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.client(c).Delete(ctx, name, metav1.DeleteOptions{})
	if cluster.IsAbsent(err, name) {
		return nil
	}
	return s.failure("delete", c, name, err)
}

// Bundles returns the names of the bundles of which anything is kept, readable or not.
func (s Store) Bundles(ctx context.Context) ([]string, error) {
	names := sets.New[string]()
	for _, c := range []content{stateContent, limitsContent, revisionContent} {
		items, err := s.list(ctx, c, "")
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			names.Insert(item.GetLabels()[ownerLabel])
		}
	}
	return sets.List(names), nil
}

// DeleteState deletes a bundle's state. A leader that has the bundle's files puts it back.
func (s Store) DeleteState(ctx context.Context, bundle string) error {
	return s.delete(ctx, stateContent, s.nameOf(stateContent, bundle))
}

// Forget deletes all that is kept of a bundle, its state first.
func (s Store) Forget(ctx context.Context, bundle string) error {
	if err := s.DeleteState(ctx, bundle); err != nil {
		return err
	}
	return errors.Join(s.delete(ctx, limitsContent, s.nameOf(limitsContent, bundle)), s.KeepRevisions(ctx, bundle))
}

// versioned is a stored value.
type versioned[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

func encode[T any](value T) string {
	text, _ := json.Marshal(versioned[T]{format, value}) // only plain fields are stored, which always encode
	return string(text)
}

// decode gives the zero value for no text.
func decode[T any](text string) (T, error) {
	var v versioned[T]
	if text == "" {
		return v.Value, nil
	}
	err := json.Unmarshal([]byte(text), &v)
	if v.Format > format {
		err = fmt.Errorf("it has format %d, and this operon reads %d; run a newer one", v.Format, format)
	}
	return v.Value, err
}
