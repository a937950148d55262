package apply

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// inherit makes a former operator's fields ours, so that the apply that
// follows removes those that the template does not have.
//
// A manager holds its fields in one API version, and only the server can compare two. So where the former
// operator wrote in several, each but the last gets an apply of its own. Those leave the object unclaimed.
func (a *Applier) inherit(intent decide.Intent) (*object.Object, error) {
	live := intent.Live
	managers, err := formerManagers(live, intent.Handover.Former)
	if err != nil {
		return nil, err
	}
	versions := versionsWritten(live, managers)
	for i, version := range versions {
		live, err = a.inheritVersion(intent.Target, live, managers, version)
		if err == nil && i < len(versions)-1 {
			live, err = a.applyUnclaimed(intent, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return live, nil
}

func formerManagers(live *object.Object, former *rules.Adopt) (sets.Set[string], error) {
	managers := sets.New(former.Managers...)
	for _, entry := range live.ManagedFields {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(former.Annotations, func(key string) bool { return fields.Has(fieldpath.MakePathOrDie("metadata", "annotations", key)) }) {
			managers.Insert(entry.Manager)
		}
	}
	return managers.Delete(object.Manager), nil
}

// versionsWritten returns the API versions in which the managers hold fields, with the object's own last.
func versionsWritten(live *object.Object, managers sets.Set[string]) []string {
	written := sets.New[string]()
	for _, entry := range live.ManagedFields {
		if managers.Has(entry.Manager) && entry.Subresource == "" {
			written.Insert(entry.APIVersion)
		}
	}
	own := live.GetAPIVersion()
	if !written.Has(own) {
		return sets.List(written)
	}
	return append(sets.List(written.Delete(own)), own)
}

// inheritVersion gives operon's apply what the managers hold in one API version.
func (a *Applier) inheritVersion(t cluster.Target, live *object.Object, managers sets.Set[string], version string) (*object.Object, error) {
	entries := slices.Clone(live.ManagedFields)
	if own := applyEntry(entries, object.Manager); own >= 0 && entries[own].APIVersion != version {
		entries = slices.Delete(entries, own, own+1) // the next apply takes those fields again
	}
	// csaupgrade converts updates only, and one entry for each manager.
	names := sets.New[string]()
	for i, entry := range entries {
		if managers.Has(entry.Manager) && entry.Subresource == "" && entry.APIVersion == version {
			entries[i].Manager = fmt.Sprint("former-", i)
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
			names.Insert(entries[i].Manager)
		}
	}
	if len(names) == 0 {
		return live, nil // an earlier apply has taken all that they held
	}
	stub := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: entries}}
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(stub, names, object.Manager)
	if err != nil {
		return nil, fmt.Errorf("take over the fields of %s: %w", t.Ref, err)
	}
	reply, err := a.send(t, "patch", types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: object.Manager})
	if err != nil {
		return nil, describe("patch", t, err, "", "patch")
	}
	return reply, nil
}

// applyUnclaimed applies the body without operon's label and claim, and returns the object with its managedFields.
func (a *Applier) applyUnclaimed(intent decide.Intent, live *object.Object) (*object.Object, error) {
	intent.Body = runtime.DeepCopyJSON(intent.Body)
	maps.DeleteFunc(object.Map(intent.Body, "metadata", "labels"), func(key string, _ any) bool { return object.IsBundleLabel(key) })
	maps.DeleteFunc(object.Map(intent.Body, "metadata", "annotations"), func(key string, _ any) bool { return object.IsClaimKey(key) })
	if _, err := a.reapply(intent, live); err != nil {
		return nil, err
	}
	return a.fetch(intent.Target, live)
}
