package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

func newModel(k *kind, mergeType typed.ParseableType) (*model, error) {
	m := &model{kind: k, mergeType: mergeType, managers: map[string]*managedfields.FieldManager{}}
	for _, subresource := range []string{"", "status", "scale"} {
		manager, err := newFieldManager(k, plainScheme{mergeType}, subresource)
		if err != nil {
			return nil, err
		}
		m.managers[subresource] = manager
	}
	return m, nil
}

// A fieldScheme is all that a field manager needs to know of objects.
type fieldScheme interface {
	managedfields.TypeConverter
	runtime.ObjectConvertor
	runtime.ObjectDefaulter
	runtime.ObjectCreater
}

func newFieldManager(k *kind, s fieldScheme, subresource string) (*managedfields.FieldManager, error) {
	ignored := fieldpath.NewSet()
	switch {
	case subresource == "status":
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"), fieldpath.MakePathOrDie("spec"))
	case k.is(hasStatus):
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	}
	gv := k.resource.GroupVersion()
	reset := map[fieldpath.APIVersion]fieldpath.Filter{fieldpath.APIVersion(gv.String()): fieldpath.NewExcludeSetFilter(ignored)}
	return managedfields.NewDefaultFieldManager(s, s, s, s, k.gvk(), gv, subresource, reset)
}

// trackUpdate returns obj, normalized, with the fields in which it differs from
// old given to the caller.
func (w *write) trackUpdate(old, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := w.model.normalize(obj); err != nil {
		return nil, err
	}
	manager, err := w.fieldManager()
	if err != nil {
		return nil, asStatus(err)
	}
	began := time.Now()
	tracked, err := manager.Update(old, obj, w.manager)
	if err == nil {
		return w.restamp(tracked.(*unstructured.Unstructured), began), nil
	}
	if w.kind.is(builtin) {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	// Validation will say better what is wrong with a custom resource.
	obj.SetManagedFields(old.GetManagedFields())
	return obj, nil
}

// trackApply returns the normalized result of applying intent to old.
func (w *write) trackApply(old, intent *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	manager, err := w.fieldManager()
	if err != nil {
		return nil, asStatus(err)
	}
	began := time.Now()
	merged, err := manager.Apply(old.DeepCopy(), intent, w.manager, w.force)
	if err != nil {
		return nil, asStatus(err)
	}
	obj := w.restamp(merged.(*unstructured.Unstructured), began)
	return obj, w.model.normalize(obj)
}

// restamp moves to the cluster's clock the entries that the field manager has
// just stamped by the wall clock, and puts them back in a server's order.
func (w *write) restamp(obj *unstructured.Unstructured, began time.Time) *unstructured.Unstructured {
	from := began.Truncate(time.Second)
	to := time.Now()
	now := w.cluster.now()
	entries := obj.GetManagedFields()
	for i, e := range entries {
		if e.Time != nil && !e.Time.Time.Before(from) && !e.Time.After(to) {
			entries[i].Time = &now
		}
	}
	seconds := func(e metav1.ManagedFieldsEntry) int64 { return cmp.Or(e.Time, &metav1.Time{}).Unix() }
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a), seconds(b)), compareManagers(a, b))
	})
	obj.SetManagedFields(entries)
	return obj
}

func compareManagers(a, b metav1.ManagedFieldsEntry) int {
	return cmp.Or(
		cmp.Compare(a.Operation, b.Operation),
		cmp.Compare(a.Manager, b.Manager),
		cmp.Compare(a.APIVersion, b.APIVersion),
		cmp.Compare(a.Subresource, b.Subresource),
	)
}

// unchanged reports whether a and b differ at most in the times of their
// managedFields, which is not worth a write.
func unchanged(a, b *unstructured.Unstructured) bool {
	metadata := func(obj *unstructured.Unstructured) map[string]any {
		m, _ := obj.Object["metadata"].(map[string]any)
		return m
	}
	timeless := func(obj *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
		entries := obj.GetManagedFields()
		for i := range entries {
			entries[i].Time = nil
		}
		slices.SortFunc(entries, compareManagers)
		return entries
	}
	return equalExcept(a.Object, b.Object, "metadata") &&
		equalExcept(metadata(a), metadata(b), "managedFields") &&
		reflect.DeepEqual(timeless(a), timeless(b))
}

func equalExcept(a, b map[string]any, ignored ...string) bool {
	a = maps.Clone(a)
	b = maps.Clone(b)
	for _, name := range ignored {
		delete(a, name)
		delete(b, name)
	}
	return reflect.DeepEqual(a, b)
}

// plainScheme is all that a field manager needs to know of unstructured
// objects of one type.
type plainScheme struct{ mergeType typed.ParseableType }

var errNoConversion = errors.New("only whole objects can be converted")

func (s plainScheme) ObjectToTyped(obj runtime.Object, opts ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return s.mergeType.FromUnstructured(obj.(*unstructured.Unstructured).Object, opts...)
}

func (plainScheme) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	content, ok := value.AsValue().Unstructured().(map[string]any)
	if !ok {
		return nil, fmt.Errorf("the merge gave a %T, not an object", value.AsValue().Unstructured())
	}
	return &unstructured.Unstructured{Object: content}, nil
}

func (plainScheme) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to, ok := target.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if !ok || to == from {
		return in, nil
	}
	out := in.DeepCopyObject()
	out.GetObjectKind().SetGroupVersionKind(to)
	return out, nil
}

func (plainScheme) Convert(_, _, _ any) error { return errNoConversion }

func (plainScheme) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errNoConversion
}

func (plainScheme) Default(runtime.Object) {}

func (plainScheme) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(gvk)
	return obj, nil
}
