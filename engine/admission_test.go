package engine_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

const (
	appAdmission = "\n---\nkind: Admission\nname: app\nwatch: {apiVersion: example.com/v1, kind: App}"
	addsVariable = `
---
kind: Admission
name: pod
watch: {apiVersion: v1, kind: Pod}
mutate:
  - $for: {c: "${self.spec.containers}"}
    spec: {containers: [{name: "${c.name}", env: [{name: POOL, value: a}]}]}`
	numbering = appAdmission + `
operations: [create]
serial: true
mutate: {spec: {number: "${self.spec.?number.orValue(others.list().size())}"}}` + library + `
sources: {others: {apiVersion: example.com/v1, kind: App, live: true}}`
)

var podResource = metav1.GroupVersionResource{Version: "v1", Resource: "pods"}

func (f *fixture) wantRefusal(ref, fields string, parts ...string) {
	f.t.Helper()
	if _, _, err := f.Apply(f.build(ref, fields), engine.ApplyOptions{}); err == nil || !containsAll(err.Error(), parts) {
		f.t.Errorf("writing %s gives %v, want a refusal with %q", ref, err, parts)
	}
}

func TestMutationIsIdempotentAndLeavesOlderPodsAlone(t *testing.T) {
	f := start(t, "")
	f.put("Pod/older", `{metadata: {finalizers: [example.com/x]}, spec: {containers: [{name: app}]}}`)
	f.load(addsVariable)
	f.put("Pod/fresh", `spec: {containers: [{name: app}]}`)
	f.put("Pod/again", `spec: {containers: [{name: app, env: [{name: POOL, value: a}]}]}`)
	f.put("Pod/older", `metadata: {finalizers: null, labels: {x: z}}`)
	for pod, want := range map[string]string{"Pod/fresh": "[map[name:POOL value:a]]", "Pod/again": "[map[name:POOL value:a]]", "Pod/older": "<nil>"} {
		container := object.At(f.get(pod).Object, "spec", "containers").([]any)[0].(map[string]any)
		if got := fmt.Sprint(container["env"]); got != want {
			t.Errorf("the env of %s is %s, want %s", pod, got, want)
		}
	}
}

func TestValidationSeesTheMutatedObjectAndReportsEveryProblem(t *testing.T) {
	f := start(t, appAdmission+`
mutate: {spec: {port: "${self.spec.?port.orValue(80)}", by: "${request.userInfo.username}"}}
validate:
  - {$if: "${self.spec.port > 999}", field: spec.port, message: is too high}
  - {$if: "${operation == 'update' && self.spec.port != oldObject.spec.port}", message: the port is fixed}
warn:
  - {$if: "${self.spec.port == 80}", field: spec.port, message: is not encrypted}`)
	_, warnings, err := f.Apply(f.build("App/a", `spec: {big: 9007199254740993}`), engine.ApplyOptions{User: "tenant"})
	f.must(err)
	if !slices.Equal(warnings, []string{"spec.port: is not encrypted"}) {
		t.Errorf("the warnings are %q", warnings)
	}
	f.want("App/a", "spec", `{port: 80, by: tenant, big: 9007199254740993}`)
	f.wantRefusal("App/a", `spec: {port: 1000}`, "spec.port: is too high", "the port is fixed")
}

func TestFinalizerComesOffAnObjectThatWouldBeRefused(t *testing.T) {
	f := start(t, oneChild+"\nfinalizer: example.com/ours")
	f.put("App/a", `spec: {}`)
	f.load(oneChild + "\nfinalizer: example.com/ours" + appAdmission + "\nvalidate: [{message: never}]")
	f.wantRefusal("App/a", `spec: {x: z}`, "never")
	f.remove("App/a")
	f.wantAll("App")
}

func TestFailurePolicyDecidesAboutFaultsButNotAboutFail(t *testing.T) {
	const mutate = "\nmutate: {spec: {x: \"${has(self.spec.deny) ? fail('denied') : self.spec.nothing}\"}}"
	f := start(t, appAdmission+mutate)
	f.wantRefusal("App/a", `spec: {}`, `admission "app"`, "nothing")
	f.load(appAdmission + mutate + "\nfailurePolicy: Ignore")
	f.wantRefusal("App/a", `spec: {deny: true}`, "denied")
	f.put("App/a", `spec: {}`)
	f.want("App/a", "spec", `{}`)
}

func TestExemptAndExcludedObjectsPassUnchanged(t *testing.T) {
	f := start(t, appAdmission+`
exclude: [{namespace: "trusted-*"}, {labels: trusted}]
validate: [{message: never}]`)
	f.wantRefusal("App/a", "", "never")
	f.put("App/labelled", `metadata: {labels: {trusted: ""}}`)
	f.put("App/trusted-1/a", "")
	f.put("App/kube-system/a", "")
	f.wantAll("App", "labelled", "kube-system/a", "trusted-1/a")
}

func TestAdmissionGuardsDeletion(t *testing.T) {
	f := start(t, appAdmission+`
operations: [delete]
validate: [{$if: "${self.spec.protected}", message: is protected}]`)
	f.put("App/a", `spec: {protected: true}`)
	if err := f.Delete(f.get("App/a")); err == nil || !strings.Contains(err.Error(), "is protected") {
		t.Errorf("the deletion gives %v, want a refusal", err)
	}
	f.put("App/a", `spec: {protected: false}`)
	f.remove("App/a")
}

func TestSerialAdmissionHandsOutEachNumberOnce(t *testing.T) {
	const count = 20
	f := start(t, numbering)
	var creating sync.WaitGroup
	for i := range count {
		creating.Go(func() { f.write(fmt.Sprint("App/a", i), `spec: {}`) })
	}
	creating.Wait()
	numbers := map[any]bool{}
	for i := range count {
		numbers[object.At(f.get(fmt.Sprint("App/a", i)).Object, "spec", "number")] = true
	}
	if len(numbers) != count {
		t.Errorf("%d Apps got the numbers %v", count, numbers)
	}
}

func TestAdmittedObjectCountsForAWhileUnlessItIsADryRun(t *testing.T) {
	f := start(t, numbering)
	admit := func(name string, dryRun bool, want int) {
		t.Helper()
		raw, err := json.Marshal(f.build("App/"+name, `spec: {}`).Object)
		f.must(err)
		response := f.Review(t.Context(), &admissionv1.AdmissionRequest{
			UID: types.UID(name), Operation: admissionv1.Create, Namespace: "default", Name: name, DryRun: &dryRun,
			Resource: metav1.GroupVersionResource(apps), Object: runtime.RawExtension{Raw: raw},
		}, true)
		if !strings.Contains(string(response.Patch), fmt.Sprintf(`"/spec/number","value":%d}`, want)) {
			t.Errorf("%s gets the patch %s, want the number %d", name, response.Patch, want)
		}
	}
	admit("dry", true, 0)
	admit("first", false, 0)
	admit("second", false, 1)
	f.advance(time.Minute)
	admit("later", false, 0)
}

func (f *fixture) wantError(err error, part string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		f.t.Errorf("the request gives %v, want a refusal with %q", err, part)
	}
}

// review asks admission alone, so nothing is stored. The request needs no UID, namespace or name.
func (f *fixture) review(request admissionv1.AdmissionRequest, self, old map[string]any, mutating bool) *admissionv1.AdmissionResponse {
	f.t.Helper()
	request.UID = types.UID(rand.Text())
	request.Namespace = "default"
	request.Name = object.Text(self, "metadata", "name")
	for raw, data := range map[*runtime.RawExtension]map[string]any{&request.Object: self, &request.OldObject: old} {
		if data != nil {
			var err error
			raw.Raw, err = json.Marshal(data)
			f.must(err)
		}
	}
	return f.Review(f.t.Context(), &request, mutating)
}

func TestMutationReachesWhatALaterOneAddsUnlessItCannotBeRepeated(t *testing.T) {
	const sidecar = `
---
kind: Admission
name: sidecar
watch: {apiVersion: v1, kind: Pod}
mutate:
  $if: ${self.spec.containers.size() == 1}
  spec: {containers: [{name: proxy, image: proxy}], initContainers: [{name: setup, image: setup}]}`
	for image, want := range map[string]string{
		`${c.image.startsWith('m/') ? c.image : 'm/' + c.image}`: "[m/app m/proxy m/setup]",
		`m/${c.image}`: "[m/app proxy setup]",
		`${c.image.startsWith('m/') ? fail('is mirrored') : 'm/' + c.image}`: "[m/app proxy setup]",
	} {
		f := start(t, `
---
kind: Admission
name: mirror
watch: {apiVersion: v1, kind: Pod}
mutate:
  - $for: {field: [containers, initContainers], c: "${self.spec[?field]}"}
    spec:
      ${field}: [{name: "${c.name}", image: "`+image+`"}]`+sidecar)
		f.put("Pod/a", `spec: {containers: [{name: app, image: app}]}`)
		var got []string
		for _, list := range []string{"containers", "initContainers"} {
			for _, c := range object.At(f.get("Pod/a").Object, "spec", list).([]any) {
				got = append(got, object.Text(c.(map[string]any), "image"))
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s gives the images %v, want %s", image, got, want)
		}
	}
}

func TestScaleIsJudgedAsAnUpdateOfItsObject(t *testing.T) {
	const definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {scale: {specReplicasPath: .spec.size.wanted, statusReplicasPath: .status.size}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
	f := start(t, "")
	f.put("CustomResourceDefinition/pools.example.org", definition)
	f.load(`
---
kind: Admission
name: pool
watch: {apiVersion: example.org/v1, kind: Pool, labels: capped}
mutate: {spec: {size: {wanted: "${self.spec.size.wanted == 4 ? 3 : self.spec.size.wanted}"}}}
validate:
  - {$if: "${self.spec.size.wanted > self.spec.most}", message: "${oldObject.spec.size.wanted} to ${self.spec.size.wanted} is too many"}`)
	f.put("Pool/capped", `{metadata: {labels: {capped: ""}}, spec: {most: 5, size: {wanted: 1}}}`)
	f.put("Pool/free", `spec: {most: 5, size: {wanted: 1}}`)
	scale := func(name string, replicas int) error {
		pools := f.Client("user").Resource(schema.GroupVersionResource{Group: "example.org", Version: "v1", Resource: "pools"}).Namespace("default")
		_, err := pools.Patch(t.Context(), name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas), metav1.PatchOptions{}, "scale")
		return err
	}
	f.wantError(scale("capped", 50), "1 to 50 is too many")
	f.must(scale("free", 50))
	f.must(scale("capped", 4))
	f.want("Pool/capped", "spec.size.wanted", "3")
	f.must(scale("capped", 0))
	f.want("Pool/capped", "spec.size.wanted", "0")
}

func TestAPodIsHeldToWhatItsCreationWasCheckedFor(t *testing.T) {
	const admission = `
---
kind: Admission
name: images
watch: {apiVersion: v1, kind: Pod}
validate:
  - $for: {c: "${self.spec.containers + self.spec.?ephemeralContainers.orValue([])}"}
    $if: ${operation == 'create' && c.image == 'bad'}
    message: ${c.name} is bad`
	f := start(t, "")
	f.put("Pod/older", `spec: {containers: [{name: app, image: bad}]}`)
	f.load(admission)
	f.put("Pod/a", `spec: {containers: [{name: app, image: good}]}`)
	f.wantRefusal("Pod/a", `spec: {containers: [{name: app, image: bad}]}`, "app is bad")
	f.put("Pod/older", `spec: {activeDeadlineSeconds: 5}`)

	f.load(admission + "\noperations: [create]")
	f.put("Pod/a", `spec: {containers: [{name: app, image: bad}]}`)
	debug := admissionv1.AdmissionRequest{Operation: admissionv1.Update, Resource: podResource, SubResource: "ephemeralcontainers"}
	for image, want := range map[string]bool{"good": true, "bad": false} {
		self := f.get("Pod/older").DeepCopy().Object
		object.Set(self, []any{map[string]any{"name": "debug", "image": image}}, "spec", "ephemeralContainers")
		if got := f.review(debug, self, f.get("Pod/older").Object, false); got.Allowed != want {
			t.Errorf("a debug container of the image %s gets %v", image, got)
		}
	}
}

func TestAnEvictionIsADeletion(t *testing.T) {
	f := start(t, `
---
kind: Admission
name: keep
watch: {apiVersion: v1, kind: Pod, labels: precious}
operations: [delete]
validate: [{$if: "${operation == 'delete'}", message: it must stay}]`)
	f.put("Pod/precious", `{metadata: {labels: {precious: ""}}, spec: {containers: [{name: app}]}}`)
	f.put("Pod/plain", `spec: {containers: [{name: app}]}`)
	evict := admissionv1.AdmissionRequest{Operation: admissionv1.Create, Resource: podResource, SubResource: "eviction"}
	for name, want := range map[string]bool{"precious": false, "plain": true, "absent": true} {
		if got := f.review(evict, map[string]any{"kind": "Eviction", "metadata": map[string]any{"name": name}}, nil, false); got.Allowed != want {
			t.Errorf("the eviction of %s gets %v", name, got)
		}
	}
}

func TestMutateCanRefuseADeletionButNotBreakIt(t *testing.T) {
	f := start(t, "")
	f.put("App/locked", `spec: {locked: true}`)
	f.put("App/a", `spec: {locked: false}`)
	f.load(appAdmission + `
operations: [create, update, delete]
mutate: {spec: {team: "${self.spec.locked ? fail('is locked') : 'shop'}"}}`)
	f.wantError(f.Delete(f.get("App/locked")), "is locked")
	f.remove("App/a")
}

func TestWhatAWebhookCannotSelectByStillSelects(t *testing.T) {
	f := start(t, `
---
kind: Admission
name: tier
watch: {apiVersion: example.com/v1, kind: App, labels: "tier>5"}
validate: [{message: never}]
---
kind: Admission
name: spaces
watch: {apiVersion: v1, kind: Namespace}
exclude: [{namespace: [exact, glob-*]}]
validate: [{message: never}]`)
	f.put("App/low", `metadata: {labels: {tier: "3"}}`)
	f.wantRefusal("App/high", `metadata: {labels: {tier: "7"}}`, "never")
	f.put("Namespace/exact", "")
	f.put("Namespace/glob-a", "")
	f.wantRefusal("Namespace/other", "", "never")
}

func TestNoMessageOfAdmissionHasASecret(t *testing.T) {
	const value = `${string(base64.decode(secrets.get('key').value().data.token))}`
	for _, body := range []string{
		`validate: [{field: "` + value + `", message: "is not ` + value + `"}]`,
		`warn: [{message: "is not ` + value + `"}]`,
		`mutate: {spec: {x: "${fail(string(base64.decode(secrets.get('key').value().data.token)))}"}}`,
	} {
		f := start(t, appAdmission+"\n"+body)
		f.put("Secret/key", `stringData: {token: swordfish-1234}`)
		_, warnings, err := f.Apply(f.build("App/a", ""), engine.ApplyOptions{})
		if got := fmt.Sprintf("%q %#v", warnings, err); strings.Contains(got, "swordfish") || !strings.Contains(got, "[redacted]") {
			t.Errorf("%s says %s", body, got)
		}
	}
}

// Admission is asked for each in turn, and none is stored: each verdict must count those before it.
func TestSerialAdmissionCountsWhatIsOnItsWay(t *testing.T) {
	for name, tc := range map[string]struct {
		operation admissionv1.Operation
		check     string
		mutating  bool
	}{
		"creations in validate": {admissionv1.Create, `validate: [{$if: "${seated > 1}", message: full}]`, false},
		"creations in mutate":   {admissionv1.Create, `mutate: {$if: "${seated > 1}", $then: "${fail('full')}"}`, true},
		"updates":               {admissionv1.Update, `validate: [{$if: "${seated > 1}", message: full}]`, false},
		"deletions":             {admissionv1.Delete, `validate: [{$if: "${others.list().size() <= 2}", message: too few}]`, false},
	} {
		for _, live := range []bool{true, false} {
			f := start(t, "")
			for i := range 4 {
				f.put(fmt.Sprint("App/old", i), `spec: {seated: false}`)
			}
			f.load(appAdmission + "\nserial: true\noperations: [create, update, delete]\n" + tc.check + library + fmt.Sprintf(`
sources: {others: {apiVersion: example.com/v1, kind: App, live: %t}}
let: {seated: "${others.list().filter(o, o.spec.seated).size()}"}`, live))
			var got []bool
			for i := range 4 {
				old := f.get(fmt.Sprint("App/old", i)).Object
				self := runtime.DeepCopyJSON(old)
				object.Set(self, true, "spec", "seated")
				switch tc.operation {
				case admissionv1.Create:
					self["metadata"] = map[string]any{"name": fmt.Sprint("new", i), "uid": fmt.Sprint("uid", i)}
					old = nil
				case admissionv1.Delete:
					self = nil
				}
				request := admissionv1.AdmissionRequest{Operation: tc.operation, Resource: metav1.GroupVersionResource(apps)}
				got = append(got, f.review(request, self, old, tc.mutating).Allowed)
			}
			if want := []bool{true, true, false, false}; !slices.Equal(got, want) {
				t.Errorf("%s, with live: %t: allowed are %v, want %v", name, live, got, want)
			}
		}
	}
}

func TestSerialAdmissionThatMutatesAndValidatesAdmitsExactlyItsCap(t *testing.T) {
	f := start(t, numbering+`
---
kind: Admission
name: cap
watch: {apiVersion: example.com/v1, kind: App}
operations: [create]
serial: true
validate: [{$if: "${others.list().size() >= 3}", message: full}]`)
	var admitted atomic.Int32
	var creating sync.WaitGroup
	for i := range 20 {
		creating.Go(func() {
			if _, _, err := f.Apply(f.build(fmt.Sprint("App/a", i), `spec: {}`), engine.ApplyOptions{}); err == nil {
				admitted.Add(1)
			}
		})
	}
	creating.Wait()
	if got := admitted.Load(); got != 3 {
		t.Errorf("%d were admitted, for 3 seats", got)
	}
}

// An API server calls again only a webhook that it has called.
func TestALabelThatALaterMutationAddsSelectsNothing(t *testing.T) {
	f := start(t, `
---
kind: Admission
name: chosen
watch: {apiVersion: example.com/v1, kind: App, labels: chosen}
mutate: {spec: {chosen: true}}`+appAdmission+`
mutate: {metadata: {labels: {chosen: ""}}}`)
	f.put("App/a", `spec: {}`)
	f.want("App/a", "spec", `{}`)
}
