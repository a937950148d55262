package preview

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/sim"
	"github.com/operon-dev/operon/engine/names"
)

// Action is what happens to an object.
type Action string

// The actions. A replaced object is deleted and made anew.
const (
	Created  Action = "created"
	Changed  Action = "changed"
	Replaced Action = "replaced"
	Deleted  Action = "deleted"
)

// Change is one object that differs.
type Change struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	// Restarts says that running pods are replaced.
	Restarts bool `json:"restarts,omitempty"`
	// Diff is in the unified format, and holds no secret.
	Diff string `json:"diff"`
}

// pair is one object in two states. Either may be nil.
type pair struct{ before, after *unstructured.Unstructured }

func (p pair) either() *unstructured.Unstructured { return cmp.Or(p.after, p.before) }

func (p pair) action() Action {
	switch {
	case p.before == nil:
		return Created
	case p.after == nil:
		return Deleted
	case p.before.GetUID() != "" && p.before.GetUID() != p.after.GetUID():
		return Replaced
	case p.before.GetDeletionTimestamp() == nil && p.after.GetDeletionTimestamp() != nil:
		return Deleted
	}
	return Changed
}

// Compare returns the changes, sorted by object. The secrets are masked wherever they stand.
func Compare(before, after []*unstructured.Unstructured, secrets Secrets) ([]Change, error) {
	pairs := pairUp(before, after)
	gainers := sets.New[types.UID]() // the owners that get a new workload
	for _, p := range pairs {
		if p.action() == Created && runsPods(p.after) {
			gainers.Insert(controllerOf(p.after))
		}
	}
	var changes []Change
	for _, p := range pairs {
		change, err := compare(p, secrets)
		if err != nil {
			return nil, err
		}
		if change.Action == Deleted && runsPods(p.before) {
			change.Restarts = gainers.Has(controllerOf(p.before)) // its pods come back under another name
		}
		if change.Diff != "" || change.Action == Replaced {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func pairUp(before, after []*unstructured.Unstructured) (pairs []pair) {
	keyOf := func(obj *unstructured.Unstructured) string { return names.Of(obj) + " " + obj.GroupVersionKind().Group }
	byKey := map[string]pair{}
	for _, obj := range before {
		byKey[keyOf(obj)] = pair{before: obj}
	}
	for _, obj := range after {
		byKey[keyOf(obj)] = pair{before: byKey[keyOf(obj)].before, after: obj}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		pairs = append(pairs, byKey[key])
	}
	return pairs
}

func compare(p pair, secrets Secrets) (Change, error) {
	change := Change{Object: names.Of(p.either()), Action: p.action()}
	before := cleaned(p.before)
	after := cleaned(p.after)
	if change.Action == Deleted {
		after = nil
	}
	if change.Action == Changed && reflect.DeepEqual(before, after) {
		return change, nil
	}
	if before != nil && after != nil {
		before, after = asStored(before, after)
		change.Restarts = decide.Restarts(before, after) || (change.Action == Replaced && runsPods(p.before))
	}
	var err error
	change.Diff, err = Unified(change.Object, before, after, secrets)
	return change, err
}

func cleaned(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	return Clean(obj, IsRecord).Object
}

// asStored returns two states of an object without the differences that a server would not keep.
func asStored(before, after map[string]any) (map[string]any, map[string]any) {
	a := &unstructured.Unstructured{Object: before}
	b := &unstructured.Unstructured{Object: after}
	if !sim.HasStruct(a.GroupVersionKind()) {
		return before, after
	}
	before = sim.Respell(a).Object
	after = sim.Respell(b).Object
	shareDefaults(before, after, "")
	return before, after
}

// Unified returns the difference between two states of an object, either of which may be nil. It masks their secrets, in place.
func Unified(name string, before, after map[string]any, secrets Secrets) (string, error) {
	if isSecret(before) || isSecret(after) {
		maskData(before, after, "data")
		maskData(before, after, "stringData")
	}
	mask(before, after, secrets)
	from, err := asYAML(before)
	if err != nil {
		return "", err
	}
	to, err := asYAML(after)
	return udiff.Unified("old/"+name, "new/"+name, from, to), err
}

func isSecret(obj map[string]any) bool { return obj["apiVersion"] == "v1" && obj["kind"] == "Secret" }

func asYAML(obj map[string]any) (string, error) {
	if obj == nil {
		return "", nil
	}
	text, err := yaml.Marshal(obj)
	return string(text), err
}

// runsPods reports whether pods end when obj is deleted.
func runsPods(obj *unstructured.Unstructured) bool {
	return obj.GetKind() != "CronJob" && obj.GetKind() != "PodTemplate" && len(decide.PodTemplates(obj.Object)) > 0
}

func controllerOf(obj *unstructured.Unstructured) types.UID {
	if controller := metav1.GetControllerOfNoCopy(obj); controller != nil {
		return controller.UID
	}
	return ""
}
