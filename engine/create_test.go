package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/operon-dev/operon/engine/internal/object"
)

// richSpec has maps, keyed lists and atomic lists, with one entry and with several.
const richSpec = `{replicas: 2, strategy: {type: Recreate}, template: {metadata: {labels: {a: b}}, spec: {
  tolerations: [{key: gpu}],
  volumes: [{name: v, secret: {secretName: s}}],
  containers: [{name: web, image: v1, args: [x, z], ports: [{containerPort: 80}], env: [{name: A, value: a}, {name: B, value: b}]}]}}}`

// withOneLess returns every copy of a value that lacks one field or item, or has another item in its place.
func withOneLess(value any) (variants []any) {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "name" || key == "containerPort" {
				renamed := maps.Clone(v)
				renamed[key] = map[string]any{"name": "other", "containerPort": int64(81)}[key]
				variants = append(variants, renamed)
				continue
			}
			for _, inner := range append(withOneLess(v[key]), nil) {
				variant := maps.Clone(v)
				if variant[key] = inner; inner == nil {
					delete(variant, key)
				}
				variants = append(variants, variant)
			}
		}
	case []any:
		for i, item := range v {
			variants = append(variants, slices.Delete(slices.Clone(v), i, i+1))
			for _, inner := range withOneLess(item) {
				variants = append(variants, slices.Replace(slices.Clone(v), i, i+1, inner))
			}
		}
	}
	return variants
}

func TestWhateverACreatedChildLosesComesBackAndWhateverItsTemplateLosesGoes(t *testing.T) {
	f := start(t, appRule+`
steps: [{name: web, apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: "${name}"}, spec: "${self.spec}"}}]`)
	whole := parse(richSpec).(map[string]any)
	variants := withOneLess(whole)
	change := func(ref string, to any) {
		patch, err := object.Encode(map[string]any{"spec": object.Diff(whole, to.(map[string]any))})
		f.must(err)
		f.as("kubectl-edit").write(ref, string(patch))
	}
	for i := range variants {
		f.write(fmt.Sprint("App/drifts-", i), "spec: "+richSpec)
		f.write(fmt.Sprint("App/shrinks-", i), "spec: "+richSpec)
	}
	f.must(f.Settle())
	if manager := f.get("Deployment/drifts-0").GetManagedFields()[0].Manager; manager != object.CreateManager {
		t.Fatalf("the child was made by %s, want a plain create", manager)
	}

	f.Stop()
	for i, variant := range variants {
		change(fmt.Sprint("Deployment/drifts-", i), variant)
		change(fmt.Sprint("App/shrinks-", i), variant)
	}
	f.must(f.Restart())
	for i, variant := range variants {
		if got := f.get(fmt.Sprint("Deployment/drifts-", i)).Object["spec"]; !object.Alike(got, whole) {
			t.Errorf("a child that was changed to\n%v\nis now\n%v", variant, got)
		}
		if got := f.get(fmt.Sprint("Deployment/shrinks-", i)).Object["spec"]; !object.Alike(got, variant) {
			t.Errorf("a template that was changed to\n%v\ngives\n%v", variant, got)
		}
	}
}
