package decide

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// serverKeys are the keys of metadata that only the server sets.
var serverKeys = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"}

// identity returns a body that names an object and sets nothing.
func identity(t cluster.Target) map[string]any {
	body := map[string]any{}
	name(body, t)
	return body
}

func name(body map[string]any, t cluster.Target) {
	body["apiVersion"] = t.APIVersion
	body["kind"] = t.Kind
	object.Set(body, t.Name, "metadata", "name")
	object.Set(body, nil, "metadata", "namespace")
	if t.Namespace != "" {
		object.Set(body, t.Namespace, "metadata", "namespace")
	}
}

// normalize turns a template into what is applied, in place. It drops what
// belongs to the server or to operon, so that a template may be a copy of another object.
func (p *Parent) normalize(t cluster.Target, body map[string]any) {
	name(body, t)
	metadata := object.Map(body, "metadata")
	if metadata["uid"] != nil {
		p.dropCopiedOwners(metadata)
	}
	for _, key := range serverKeys {
		delete(metadata, key)
	}
	labels := object.Map(metadata, "labels")
	for key := range labels {
		if object.IsBundleLabel(key) {
			delete(labels, key)
		}
	}
	p.dropCarriedKeys(body)
	if t.Resource.Status {
		delete(body, "status")
	}
	if t.APIVersion == "v1" && t.Kind == "Secret" {
		encodeStringData(body)
	}
}

// dropCopiedOwners takes the owners of the object that a template was copied from off the copy.
// In another namespace they would not be found, and the garbage collector would take the copy at once.
func (p *Parent) dropCopiedOwners(metadata map[string]any) {
	owners, _ := metadata["ownerReferences"].([]any)
	if len(owners) == 0 {
		return
	}
	delete(metadata, "ownerReferences")
	if own := ownerWithUID(owners, p.UID()); own != nil {
		metadata["ownerReferences"] = []any{own}
	}
}

// dropCarriedKeys drops, at every depth, those of operon's keys that came along with a copy of the
// parent's labels or annotations. In a pod template they would restart the pods. A label that
// the author wrote stays: without it a selector would match more than it should.
func (p *Parent) dropCarriedKeys(value any) {
	switch v := value.(type) {
	case map[string]any:
		var bundleLabels []string
		for key, inner := range v {
			if object.IsClaimKey(key) {
				delete(v, key)
			} else if object.IsBundleLabel(key) {
				bundleLabels = append(bundleLabels, key)
			}
			p.dropCarriedKeys(inner)
		}
		if len(bundleLabels) > 0 && p.isCopyOfLabels(v) {
			for _, key := range bundleLabels {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			p.dropCarriedKeys(item)
		}
	}
}

// isCopyOfLabels reports whether a map has the keys of all the parent's labels, both operon's and others.
func (p *Parent) isCopyOfLabels(m map[string]any) bool {
	var ours, others bool
	for key := range object.LabelsOf(p.Object.Data()) {
		if m[key] == nil {
			return false
		}
		ours = ours || object.IsBundleLabel(key)
		others = others || !object.IsBundleLabel(key)
	}
	return ours && others
}

// encodeStringData does what the server would, which stores stringData as data, where our managedFields would not see it change.
func encodeStringData(secret map[string]any) {
	for key, value := range object.Map(secret, "stringData") {
		if text, isText := value.(string); isText {
			object.Set(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
			object.Set(secret, nil, "stringData", key)
		}
	}
	if len(object.Map(secret, "stringData")) == 0 {
		delete(secret, "stringData")
	}
}

// setOwner gives a child its controller reference, where one is wanted and can work.
func (p *Parent) setOwner(step *rules.Step, t cluster.Target, body map[string]any) {
	metadata := object.Map(body, "metadata")
	if _, explicit := metadata["ownerReferences"]; explicit {
		owners := ownersOf(body)
		if step.Retain {
			owners = withoutOwner(owners, p.UID())
			metadata["ownerReferences"] = owners
		}
		if len(owners) == 0 {
			delete(metadata, "ownerReferences")
		}
		return
	}
	if p.Object == nil || step.Shared || step.Retain || !t.Cluster.IsHost() {
		return
	}
	if home := p.Object.GetNamespace(); home == "" || home == t.Namespace {
		metadata["ownerReferences"] = []any{p.ownerReference()}
	}
}

func ownersOf(data map[string]any) []any {
	owners, _ := object.At(data, "metadata", "ownerReferences").([]any)
	return owners
}

func ownerWithUID(owners []any, uid types.UID) map[string]any {
	for _, item := range owners {
		owner, _ := item.(map[string]any)
		if uid != "" && object.Text(owner, "uid") == string(uid) {
			return owner
		}
	}
	return nil
}

// withoutOwner returns a copy of a list of owner references, less those with some UIDs.
func withoutOwner(owners []any, uids ...types.UID) []any {
	return slices.DeleteFunc(slices.Clone(owners), func(item any) bool {
		owner, _ := item.(map[string]any)
		return slices.Contains(uids, types.UID(object.Text(owner, "uid")))
	})
}

// withInitial returns a body whose initial paths have the values of another object, or none if that is nil.
func withInitial(body map[string]any, paths [][]string, from *object.Object) map[string]any {
	if len(paths) == 0 {
		return body
	}
	body = runtime.DeepCopyJSON(body)
	for _, path := range paths {
		object.Set(body, runtime.DeepCopyJSONValue(object.At(from.Data(), path...)), path...)
	}
	return body
}
