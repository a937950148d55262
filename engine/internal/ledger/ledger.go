// Package ledger records, in a ConfigMap, what each rule may have left in the
// cluster. With it a rule can be cleaned up after its text is gone.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// format is the version of a bundle's page.
const format = 1

// requestTimeout ends a request that gets no answer.
const requestTimeout = 30 * time.Second

// stored is the value under one bundle's key.
type stored struct {
	Format int     `json:"format"`
	Rules  []Entry `json:"rules"`
}

// Ledger is one installation's ConfigMap, with a key for each bundle.
type Ledger struct {
	Client          dynamic.Interface
	Namespace, Name string
}

func (l Ledger) configMaps() dynamic.ResourceInterface {
	return l.Client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(l.Namespace)
}

func (l Ledger) String() string { return "the ledger ConfigMap/" + l.Namespace + "/" + l.Name }

// pages returns the ConfigMap's data, or nil if there is none.
func (l Ledger) pages(ctx context.Context) (map[string]any, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	u, err := l.configMaps().Get(ctx, l.Name, metav1.GetOptions{})
	if cluster.IsAbsent(err, l.Name) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", l, err)
	}
	return object.Map(u.Object, "data"), nil
}

// Bundles returns the names of the bundles that have a page.
func (l Ledger) Bundles(ctx context.Context) ([]string, error) {
	pages, err := l.pages(ctx)
	return slices.Sorted(maps.Keys(pages)), err
}

// Read returns a bundle's entries.
func (l Ledger) Read(ctx context.Context, bundle string) (Page, error) {
	pages, err := l.pages(ctx)
	text := object.Text(pages, bundle)
	if text == "" {
		return nil, err
	}
	var s stored
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("read the key %s of %s: %w; restore it, or remove the key to start afresh", bundle, l, err)
	}
	if s.Format != format {
		return nil, fmt.Errorf("the key %s of %s has format %d, and this operon reads %d; run a newer one", bundle, l, s.Format, format)
	}
	return s.Rules, nil
}

// Encode returns the page as it is stored, which is "" if it is empty.
func (p Page) Encode() string {
	if len(p) == 0 {
		return ""
	}
	text, _ := json.Marshal(stored{format, p}) // plain fields always encode
	return string(text)
}

// Write replaces a bundle's entries.
func (l Ledger) Write(ctx context.Context, bundle string, entries Page) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	data := map[string]any{bundle: nil}
	if len(entries) > 0 {
		data[bundle] = entries.Encode()
	}
	patch, _ := json.Marshal(map[string]any{"data": data})
	_, err := l.configMaps().Patch(ctx, l.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.Manager})
	if apierrors.IsNotFound(err) {
		if len(entries) == 0 {
			return nil
		}
		err = l.create(ctx, data)
		if apierrors.IsAlreadyExists(err) {
			_, err = l.configMaps().Patch(ctx, l.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.Manager})
		}
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", l, err)
	}
	return nil
}

func (l Ledger) create(ctx context.Context, data map[string]any) error {
	_, err := l.configMaps().Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": l.Name}, "data": data,
	}}, metav1.CreateOptions{FieldManager: object.Manager})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; run kubectl create namespace %s, or name another with --namespace", err, l.Namespace)
	}
	return err
}
