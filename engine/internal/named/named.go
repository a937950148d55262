// Package named reads, writes and follows one object that operon keeps for itself.
// Each request names the object, so RBAC can confine it to that name.
package named

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

const (
	fieldManager   = "operon-webhook"
	requestTimeout = 30 * time.Second
)

// An Object says where one object is, or would be.
type Object struct {
	Client          dynamic.Interface
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

func (o Object) client() dynamic.ResourceInterface {
	return o.Client.Resource(o.Resource).Namespace(o.Namespace)
}

// Read decodes the object into out, which stays as it is if there is none.
func (o Object) Read(ctx context.Context, out runtime.Object) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	live, err := o.client().Get(ctx, o.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, out)
}

// Write stores obj, which Read has filled or left empty, and decodes the reply into it.
// The error is a Conflict if another writer came first.
func (o Object) Write(ctx context.Context, obj runtime.Object, dryRun ...string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	body := &unstructured.Unstructured{Object: tree}
	body.SetName(o.Name)
	var reply *unstructured.Unstructured
	if body.GetResourceVersion() == "" {
		// RBAC can confine an apply to one name, and a POST it cannot.
		// No existing object has version 1, so the apply either creates or conflicts.
		body.SetResourceVersion("1")
		reply, err = o.client().Apply(ctx, o.Name, body, metav1.ApplyOptions{FieldManager: fieldManager, DryRun: dryRun})
	} else {
		reply, err = o.client().Update(ctx, body, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun})
	}
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(reply.Object, obj)
}

// Delete removes the object, if there is one. With a version, it removes no other.
func (o Object) Delete(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var options metav1.DeleteOptions
	if version != "" {
		options = *metav1.NewRVDeletionPrecondition(version)
	}
	err := o.client().Delete(ctx, o.Name, options)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Follow watches the object in the background until ctx ends.
// It tells seen each resourceVersion that the object takes, and "" once it is gone.
func (o Object) Follow(ctx context.Context, seen func(version string)) {
	informer := dynamicinformer.NewFilteredDynamicInformer(o.Client, o.Resource, o.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", o.Name).String()
	}).Informer()
	changed := func(obj any) {
		if live, ok := obj.(*unstructured.Unstructured); ok {
			seen(live.GetResourceVersion())
		}
	}
	// Only a stopped informer refuses a handler.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, obj any) { changed(obj) },
		DeleteFunc: func(any) { seen("") },
	})
	// Nothing waits for its end, since it may be asleep between two attempts.
	go informer.RunWithContext(ctx)
}
