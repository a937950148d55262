package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// released returns a cluster as commit 5d5aa5c left it on a real API server, and the bundle that it ran.
func released(t *testing.T) (*fixture, *rules.Bundle) {
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	dump, err := os.ReadFile("testdata/released-objects.yaml")
	f.must(err)
	for document := range strings.SplitSeq(string(dump), "\n---\n") {
		u := &unstructured.Unstructured{}
		u.Object, _ = parse(document).(map[string]any)
		f.must(f.Restore(u))
		f.SetTime(u.GetCreationTimestamp().Add(time.Hour))
	}
	text, err := os.ReadFile("testdata/released-bundle.yaml")
	f.must(err)
	bundle, err := rules.Folder{Path: "test", Files: map[string][]byte{"bundle.yaml": text}}.Load(rules.Options{Namespace: rules.DefaultNamespace})
	f.must(err)
	return f, bundle
}

func TestClusterOfTheLastReleaseIsTakenOverUntouched(t *testing.T) {
	f, bundle := released(t)
	f.must(f.Load(bundle))
	f.advance(48 * time.Hour)
	for _, r := range f.Writes() {
		if r.Namespace != rules.DefaultNamespace || r.Name == "operon-ledger" {
			t.Errorf("operon sends %s in the namespace %s", describe(r), r.Namespace)
		}
	}
}

func TestChildrenOfTheLastReleaseFollowTheirParents(t *testing.T) {
	f, bundle := released(t)
	f.must(f.Load(bundle))
	password := f.unchanged("Secret/a")
	f.put("App/a", `spec: {size: huge}`)
	f.want("ConfigMap/a", "data.size", "huge")
	f.want("ConfigMap/other/a", "data.size", "huge")
	password()

	f.remove("App/a")
	f.wantAll("ConfigMap", "b", "common", "other/b")
	f.want("Secret/marked", "metadata.labels.used", `"true"`)
	f.Stop()
	f.remove("App/b")
	f.must(f.Restart())
	f.wantAll("App")
	f.wantAll("ConfigMap")
	f.wantAll("ServiceAccount")
	f.want("Secret/marked", "metadata.labels", "null")
}
