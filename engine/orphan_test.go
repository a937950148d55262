package engine_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// orphan deletes an App as kubectl delete --cascade=orphan does. It does not settle.
func (f *fixture) orphan(name string) {
	f.t.Helper()
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}
	f.must(f.Client(f.user).Resource(apps).Namespace("default").Delete(f.t.Context(), name, options))
}

func TestOrphansStayAndTheNextParentOfTheNameTakesThemUp(t *testing.T) {
	for rule, text := range map[string]string{"plain": everyBond, "with a finalizer": everyBond + "\nfinalizer: example.com/ours"} {
		for when, orphan := range map[string]func(*fixture){
			"while operon runs": func(f *fixture) {
				f.orphan("a")
				f.must(f.Settle())
			},
			"while operon is down": func(f *fixture) {
				f.Stop()
				f.orphan("a")
				f.must(f.Restart())
			},
			"when its children's events come first": func(f *fixture) {
				deliver := f.hold(apps)
				f.orphan("a")
				f.must(f.Settle())
				deliver()
			},
		} {
			t.Run(rule+", "+when, func(t *testing.T) {
				f := start(t, text)
				f.put("App/a", `spec: {}`)
				volume := f.get("PersistentVolumeClaim/a").GetUID()
				f.forbidDeletions()
				orphan(f)
				f.advance(48 * time.Hour)
				f.must(f.Restart())
				f.wantAll("App")
				f.wantAll("ConfigMap", "a", "common", "other/a")
				f.want("Secret/a", "metadata.ownerReferences", "null")

				f.put("App/a", `spec: {}`)
				f.want("PersistentVolumeClaim/a", "metadata.uid", string(volume))
				f.wantOwner("Secret/a", "App/a")
				f.Intercept(nil)
				f.remove("App/a")
				f.wantAll("ConfigMap")
			})
		}
	}
}

func TestFinalizeSeesNoChildrenOfAParentThatOrphansThem(t *testing.T) {
	f := start(t, looseChild+"\nfinalize: [{name: clear, crossNamespace: true, delete: \"${steps.loose.children}\"}]")
	f.put("App/a", "")
	f.orphan("a")
	f.must(f.Settle())
	f.wantAll("App")
	f.wantAll("ConfigMap", "other/a")
}

const retainedVolume = appRule + `
steps:
  - name: volume
    when: ${!has(self.spec.diskless)}
    retain: true
    apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "${name}", labels: {size: "${self.spec.size}"}}}`

func TestRetainedChildOutlivesItsParentAndServesTheNext(t *testing.T) {
	f := start(t, retainedVolume)
	f.forbidDeletions()
	f.put("App/a", `spec: {size: small}`)
	volume := f.get("PersistentVolumeClaim/a").GetUID()
	f.put("App/a", `spec: {diskless: true}`)
	f.remove("App/a")
	f.advance(48 * time.Hour)
	f.put("App/a", `spec: {size: large}`)
	f.want("PersistentVolumeClaim/a", "metadata.uid", string(volume))
	f.want("PersistentVolumeClaim/a", "metadata.labels.size", "large")
	f.want("PersistentVolumeClaim/a", "metadata.ownerReferences", "null")
}

func TestKeptChildThatBecomesRetainedLosesItsOwner(t *testing.T) {
	f := start(t, strings.Replace(retainedVolume, "retain", "keep", 1))
	f.put("App/a", `spec: {size: small}`)
	f.wantOwner("PersistentVolumeClaim/a", "App/a")
	f.load(retainedVolume)
	f.remove("App/a")
	f.wantAll("PersistentVolumeClaim", "a")
}

func TestOrphansOutlastARestartDuringFinalize(t *testing.T) {
	f := start(t, looseChild+`
finalize:
  - {name: drain, require: "${has(self.spec.drained)}", message: draining}
  - {name: clear, crossNamespace: true, delete: "${steps.loose.children}"}`)
	f.put("App/a", `spec: {}`)
	f.orphan("a")
	f.must(f.Settle())
	f.must(f.Restart())
	f.put("App/a", `spec: {drained: true}`)
	f.wantAll("App")
	f.wantAll("ConfigMap", "other/a")
}
