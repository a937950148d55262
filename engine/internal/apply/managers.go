package apply

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// An apply removes a field only if its manager alone holds it. This file moves fields between managers to that end.

// succeedCreate returns the managedFields that a child would have if it had been applied and not created
// plainly: the template's fields are those of operon's apply, and the server's defaults are nobody's.
func succeedCreate(child *object.Object) ([]metav1.ManagedFieldsEntry, error) {
	entries := child.ManagedFields
	created := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == object.CreateManager })
	if created < 0 {
		return entries, nil
	}
	if applyEntry(entries, object.Manager) >= 0 {
		return slices.Delete(entries, created, created+1), nil
	}
	fields, err := object.Encode(map[string]any(child.Applied(object.Manager)))
	entries[created].Manager = object.Manager
	entries[created].Operation = metav1.ManagedFieldsOperationApply
	entries[created].FieldsV1 = metav1.NewFieldsV1(string(fields))
	return entries, err
}

// holdAlone takes the fields that a manager has just applied from those who hold them
// only by accident: whoever restored the object, and operon's own merge patches.
func (a *Applier) holdAlone(t cluster.Target, live *object.Object, manager string) (*object.Object, error) {
	fresh, err := a.fetch(t, live)
	if err != nil {
		return nil, err
	}
	entries := fresh.ManagedFields
	own := applyEntry(entries, cmp.Or(manager, object.Manager))
	if own < 0 {
		return live, nil
	}
	applied, err := fieldsOf(entries[own])
	if err != nil {
		return nil, err
	}
	moved := false
	for i, entry := range entries {
		theirs, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		if entry.Operation == metav1.ManagedFieldsOperationApply && object.IsOurManager(entry.Manager) {
			continue
		}
		if (entry.Manager == object.Manager || holdsOurKeys(theirs)) && !theirs.Intersection(applied).Empty() {
			moved = true
			if err := setFields(&entries[i], theirs.Difference(applied)); err != nil {
				return nil, err
			}
		}
	}
	if !moved {
		return live, nil
	}
	// An apply that changes no value gets no time, and without one the object would still count as restored.
	if created := fresh.GetCreationTimestamp(); entries[own].Time == nil || entries[own].Time.Before(&created) {
		entries[own].Time = &created
	}
	return a.setManagedFields(t, fresh, entries)
}

// holdsOurKeys reports whether a manager has written a bundle's label or a claim, as only one does that has copied the whole object.
func holdsOurKeys(fields *fieldpath.Set) bool {
	holds := false
	fields.Iterate(func(path fieldpath.Path) {
		if len(path) != 3 || path[2].FieldName == nil || *path[0].FieldName != "metadata" {
			return
		}
		key := *path[2].FieldName
		holds = holds || object.IsBundleLabel(key) || object.IsClaimKey(key)
	})
	return holds
}

// takeBeneath gives operon's apply what other managers hold beneath some paths of fieldsV1 keys.
func takeBeneath(entries []metav1.ManagedFieldsEntry, paths [][]string) (_ []metav1.ManagedFieldsEntry, moved bool, err error) {
	own := applyEntry(entries, object.Manager)
	if own < 0 {
		return nil, false, nil
	}
	ours, err := fieldsOf(entries[own])
	if err != nil {
		return nil, false, err
	}
	roots, err := setOf(paths)
	if err != nil {
		return nil, false, err
	}
	for i, entry := range entries {
		if i == own || entry.Subresource == "status" || object.IsMarkManager(entry.Manager) {
			continue
		}
		theirs, err := fieldsOf(entry)
		if err != nil {
			return nil, false, err
		}
		taken := theirs.Difference(theirs.RecursiveDifference(roots)).Difference(roots)
		if taken.Empty() {
			continue
		}
		moved = true
		ours = ours.Union(taken)
		if err := setFields(&entries[i], theirs.Difference(taken)); err != nil {
			return nil, false, err
		}
	}
	return entries, moved, setFields(&entries[own], ours)
}

func setOf(paths [][]string) (*fieldpath.Set, error) {
	set := fieldpath.NewSet()
	for _, keys := range paths {
		var path fieldpath.Path
		for _, key := range keys {
			element, err := fieldpath.DeserializePathElement(key)
			if err != nil {
				return nil, fmt.Errorf("read the field %s: %w", strings.Join(keys, "."), err)
			}
			path = append(path, element)
		}
		set.Insert(path)
	}
	return set, nil
}

func applyEntry(entries []metav1.ManagedFieldsEntry, manager string) int {
	return slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply
	})
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
		return nil, fmt.Errorf("read the fields of the manager %q: %w", entry.Manager, err)
	}
	return fields, nil
}

func setFields(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	text, err := fields.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(text))
	return err
}

func (a *Applier) setManagedFields(t cluster.Target, live *object.Object, entries []metav1.ManagedFieldsEntry) (*object.Object, error) {
	return a.mergePatch(t, live, map[string]any{"metadata": map[string]any{"managedFields": entries}}, object.Manager)
}
