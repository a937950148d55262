package engine_test

import (
	"fmt"
	"testing"
)

func volumeWith(keys string) string {
	return appRule + "\nsteps:\n  - {" + keys + `, when: "${!has(self.spec.diskless)}", apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}}`
}

func TestRetainedChildThatIsTakenOverLosesItsOwner(t *testing.T) {
	for _, keys := range []string{"retain: true", "retain: true, update: never", "retain: true, shared: true"} {
		t.Run(keys, func(t *testing.T) {
			f := start(t, appRule+"\nstatus: {x: 1}")
			f.put("App/a", `spec: {}`)
			f.put("PersistentVolumeClaim/data", fmt.Sprintf(
				"metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: %q, controller: true}]}", f.get("App/a").GetUID()))
			f.load(volumeWith("name: volume, " + keys))
			f.remove("App/a")
			f.want("PersistentVolumeClaim/data", "metadata.ownerReferences", "null")
		})
	}
}

func TestChildThatBecomesRetainedOutlivesItsParent(t *testing.T) {
	for name, revisions := range map[string][]string{
		"shared, and then renamed": {"name: a, shared: true", "name: a, shared: true, retain: true", "name: b, shared: true, retain: true"},
		"made once, and shared":    {"name: a, update: never", "name: a, update: never, shared: true, retain: true"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, volumeWith(revisions[0]))
			f.put("App/a", `spec: {}`)
			for _, keys := range revisions[1:] {
				f.load(volumeWith(keys))
			}
			f.remove("App/a")
			f.get("PersistentVolumeClaim/data")
		})
	}
}

func TestKeptChildThatNoStepNamesBecomesRetainedToo(t *testing.T) {
	f := start(t, volumeWith("name: a, keep: true"))
	f.put("App/a", `spec: {}`)
	f.put("App/a", `spec: {diskless: true}`)
	f.load(volumeWith("name: a, retain: true"))
	f.remove("App/a")
	f.get("PersistentVolumeClaim/data")
}

func TestChildThatBecomesSharedOutlivesItsFirstParent(t *testing.T) {
	f := start(t, volumeWith("name: a, update: never"))
	f.put("App/a", `spec: {}`)
	f.load(volumeWith("name: a, update: never, shared: true"))
	f.put("App/b", `spec: {}`)
	volume := f.get("PersistentVolumeClaim/data").GetUID()
	f.remove("App/a")
	f.want("PersistentVolumeClaim/data", "metadata.uid", string(volume))
}
