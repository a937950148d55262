package engine_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// everyBond gives an App a child of each sort, and a mark.
const everyBond = appRule + `
steps:
  - {name: settings, apply: "${configMap(name, self.spec)}"}
  - name: password
    update: never
    apply: {apiVersion: v1, kind: Secret, metadata: {name: "${name}"}, stringData: {password: "${random(12)}"}}
  - name: volume
    update: recreate
    apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "${name}"}}
  - name: far
    crossNamespace: true
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}", namespace: other}}
  - {name: common, shared: true, apply: "${configMap('common', {})}"}
  - {name: pin, crossNamespace: true, mark: "${nodes.list()}", with: {metadata: {labels: {pinned: "true"}}}}`

// backup is the objects of a cluster, as a backup tool restores them: without what the server sets, and without owners.
type backup []*unstructured.Unstructured

// loseEverything stops operon, takes a backup of all but Events and operon's own objects, and deletes what is in it.
func (f *fixture) loseEverything() (saved backup) {
	f.t.Helper()
	f.Stop()
	for _, o := range f.Objects() {
		if o.GetKind() != "Event" && o.GetNamespace() != rules.DefaultNamespace {
			saved = append(saved, o)
		}
	}
	for _, o := range saved {
		f.write(refOf(o), `metadata: {finalizers: null, ownerReferences: null}`)
	}
	for _, o := range saved {
		if f.find(refOf(o)) != nil {
			f.must(f.Delete(o))
		}
		for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"} {
			object.Set(o.Object, nil, "metadata", key)
		}
	}
	f.SetTime(f.Now().Add(time.Minute))
	return slices.DeleteFunc(saved, func(o *unstructured.Unstructured) bool { return o.GetDeletionTimestamp() != nil })
}

func (b backup) split() (parents, others backup) {
	for _, o := range b {
		if o.GetKind() == "App" {
			parents = append(parents, o)
		} else {
			others = append(others, o)
		}
	}
	return parents, others
}

func (f *fixture) restore(saved backup) {
	f.t.Helper()
	for _, o := range saved {
		_, _, err := f.Apply(o, engine.ApplyOptions{User: "backup-tool"})
		f.must(err)
	}
}

// forbidDeletions fails the test if operon asks to delete anything.
func (f *fixture) forbidDeletions() {
	f.Intercept(func(r engine.Request) error {
		if r.Verb == "delete" {
			f.t.Errorf("operon sends %s", describe(r))
		}
		return nil
	})
}

func (f *fixture) wantOwner(child, parent string) {
	f.t.Helper()
	if owners := f.get(child).GetOwnerReferences(); len(owners) != 1 || owners[0].UID != f.get(parent).GetUID() {
		f.t.Errorf("the owners of %s are %v, want just %s", child, owners, parent)
	}
}

func TestRestoredChildrenAreTakenUpAsTheyAre(t *testing.T) {
	for name, restore := range map[string]func(f *fixture, parents, others backup){
		"while operon is down": func(f *fixture, parents, others backup) {
			f.restore(slices.Concat(parents, others))
			f.must(f.Restart())
		},
		"hours ahead of their parent": func(f *fixture, parents, others backup) {
			f.must(f.Restart())
			f.restore(others)
			f.advance(3 * time.Hour)
			f.must(f.Restart())
			f.restore(parents)
			f.must(f.Settle())
		},
		"with a crash before their fields are ours alone": func(f *fixture, parents, others backup) {
			f.restore(slices.Concat(parents, others))
			f.Intercept(func(r engine.Request) error {
				if r.Verb == "get" && (r.Resource == "configmaps" || r.Resource == "nodes") && r.Namespace != rules.DefaultNamespace {
					return errServer
				}
				return nil
			})
			f.must(f.Restart())
			f.forbidDeletions()
			f.must(f.Restart())
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, everyBond)
			f.put("Node/n", "")
			f.put("App/a", `spec: {kept: "1", dropped: "2"}`)
			password := object.Text(f.get("Secret/a").Object, "data", "password")
			parents, others := f.loseEverything().split()
			f.forbidDeletions()
			restore(f, parents, others)

			f.want("Secret/a", "data.password", password)
			for _, child := range []string{"ConfigMap/a", "Secret/a", "PersistentVolumeClaim/a"} {
				f.wantOwner(child, "App/a")
			}
			f.put("App/a", `spec: {dropped: null}`)
			f.want("ConfigMap/a", "data", `{kept: "1"}`)

			f.Intercept(nil)
			f.Stop()
			f.remove("App/a")
			f.must(f.Restart())
			f.wantAll("ConfigMap")
			f.wantAll("Secret")
			f.want("Node/n", "metadata.labels.pinned", "null")
		})
	}
}

func TestRestoredChildGoesOnceItsParentHasNotComeForADay(t *testing.T) {
	f := start(t, looseChild)
	f.put("App/a", "")
	_, others := f.loseEverything().split()
	f.restore(others)
	f.must(f.Restart())
	f.advance(23 * time.Hour)
	f.wantAll("ConfigMap", "other/a")
	f.advance(2 * time.Hour)
	f.wantAll("ConfigMap")
}

func TestChildWhoseManagedFieldsWereClearedStillLosesAKey(t *testing.T) {
	f := start(t, oneChild)
	f.put("App/a", `spec: {kept: "1", dropped: "2"}`)
	f.put("ConfigMap/a", `metadata: {managedFields: [{}]}`)
	f.put("App/a", `spec: {dropped: null}`)
	f.want("ConfigMap/a", "data", `{kept: "1"}`)
}

func TestRestoredChildThatAnotherRuleWritesStillAwaitsItsParent(t *testing.T) {
	const other = anyRule + "\nname: other\nwatch: {apiVersion: v1, kind: ConfigMap, namespace: other}\n"
	for name, keys := range map[string]string{
		"a patch":     `steps: [{name: note, patch: "${self}", with: {data: {uid: "${self.metadata.uid}"}}}]`,
		"a mark":      `steps: [{name: note, mark: "${self}", with: {data: {uid: "${self.metadata.uid}"}}}]`,
		"a finalizer": "finalizer: example.com/ours\nsteps: [{name: check, require: '${true}', message: never}]",
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, looseChild)
			f.put("App/a", "")
			_, others := f.loseEverything().split()
			f.must(f.Restart())
			f.load(looseChild + other + keys)
			f.restore(others)
			f.advance(time.Hour)
			f.wantAll("ConfigMap", "other/a")
			f.advance(24 * time.Hour)
			f.wantAll("ConfigMap")
		})
	}
}
