package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

// fleetVersion is a version of a bundle that gives each App a ConfigMap, a Deployment and perhaps a ServiceAccount.
type fleetVersion struct {
	// tag is in the ConfigMap and in the pods' image. No pod of badTag gets ready.
	tag      string
	accounts bool
}

const badTag = "bad"

var (
	firstVersion = fleetVersion{"first", true}
	nextVersion  = fleetVersion{"next", true}
	badVersion   = fleetVersion{badTag, true}
	cutVersion   = fleetVersion{"first", false}
)

func (v fleetVersion) text() string {
	text := appRule + `
steps:
  - name: settings
    apply: "${configMap(name, {'tag': '` + v.tag + `', 'note': self.?spec.note.orValue('')})}"
  - name: deployment
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "${name}"}
      spec:
        replicas: 1
        template: {spec: {containers: [{name: main, image: ` + v.tag + `}]}}`
	if v.accounts {
		text += `
  - {name: account, apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}}`
	}
	return text
}

// startFleet runs a bundle, guarded, for a number of healthy Apps.
func startFleet(t *testing.T, documents string, size int) *fixture {
	f := newFixture(t, engine.SimulationOptions{Guarded: true, Workers: 4})
	for i := range size {
		f.write(fmt.Sprint("App/a", i), `spec: {}`)
	}
	f.load(documents)
	f.heal()
	f.must(f.Settle())
	return f
}

// tagOf returns the tag of a fleet's ConfigMap or Deployment.
func tagOf(o *unstructured.Unstructured) string {
	if containers, _ := object.At(o.Object, "spec", "template", "spec", "containers").([]any); len(containers) > 0 {
		container, _ := containers[0].(map[string]any)
		return object.Text(container, "image")
	}
	return object.Text(o.Object, "data", "tag")
}

const rolledOut = `status:
  {observedGeneration: %d, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
   conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`

// heal plays the Deployment controller, for the rollouts that have begun. It does not settle.
func (f *fixture) heal() {
	for _, o := range f.Objects() {
		if o.GetKind() == "Deployment" && tagOf(o) != badTag {
			f.write(refOf(o), fmt.Sprintf(rolledOut, o.GetGeneration()))
		}
	}
}

// endWave has the wave under way get healthy, and the next begin.
func (f *fixture) endWave() {
	f.t.Helper()
	f.heal()
	f.advance(5 * time.Second)
}

// tagged returns the Apps whose children have a tag. It fails the test for an App whose children differ.
func (f *fixture) tagged(tag string) (names []string) {
	f.t.Helper()
	tags := map[string]string{}
	for _, o := range f.Objects() {
		name := o.GetName()
		switch {
		case tagOf(o) == "":
		case tags[name] == "":
			tags[name] = tagOf(o)
		case tags[name] != tagOf(o):
			f.t.Errorf("the children of App/%s have the tags %s and %s", name, tags[name], tagOf(o))
		case tagOf(o) == tag:
			names = append(names, name)
		}
	}
	return names
}

func (f *fixture) wantTagged(tag string, want int) {
	f.t.Helper()
	if got := f.tagged(tag); len(got) != want {
		f.t.Errorf("the Apps with the tag %s are %q, want %d", tag, got, want)
	}
}

func (f *fixture) count(kind string) (count int) {
	for _, o := range f.Objects() {
		if o.GetKind() == kind {
			count++
		}
	}
	return count
}

func (f *fixture) status() engine.BundleStatus {
	f.t.Helper()
	status, err := f.Installation().StatusOf(f.t.Context(), "test")
	f.must(err)
	return status
}

func (f *fixture) wantState(want string) engine.BundleStatus {
	f.t.Helper()
	status := f.status()
	if status.State != want {
		f.t.Fatalf("the bundle is %s, want %s: %+v, next %+v", status.State, want, status, status.Next)
	}
	return status
}

func (f *fixture) approve(revision string) {
	f.t.Helper()
	_, err := f.Installation().Approve(f.t.Context(), "test", revision)
	f.must(err)
	f.must(f.Settle())
}

// wantNoWritesBeyondState checks that operon has only written its own objects since the last call of Writes.
func (f *fixture) wantNoWritesBeyondState() {
	f.t.Helper()
	for _, write := range f.writes() {
		if !strings.Contains(write, "/operon-") {
			f.t.Errorf("operon sends %s", write)
		}
	}
}
