package preview

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	hidden       = "***"
	hiddenBefore = hidden + " (before)"
	hiddenAfter  = hidden + " (after)"
)

// secretValues returns what the Secrets among objects hold, since a rule may copy that anywhere.
// It leaves out what would hide much and keep nothing secret: short values, and the names of objects.
func secretValues(objects []*unstructured.Unstructured) []string {
	const shortest = 8
	values := sets.New[string]()
	for _, obj := range objects {
		if !isSecret(obj.Object) {
			continue
		}
		data, _, _ := unstructured.NestedStringMap(obj.Object, "data")
		for _, encoded := range data {
			if value, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(value) >= shortest {
				values.Insert(strings.TrimSuffix(string(value), "\n"), encoded)
			}
		}
	}
	for _, obj := range objects {
		values.Delete(obj.GetName(), obj.GetNamespace())
	}
	return sets.List(values)
}

// maskData hides a Secret's values, but shows which of them change.
func maskData(a, b map[string]any, field string) {
	before, _ := a[field].(map[string]any)
	after, _ := b[field].(map[string]any)
	values := maps.Clone(before)
	for key := range before {
		before[key] = hidden
	}
	for key, value := range after {
		after[key] = hidden
		if was, had := values[key]; had && !reflect.DeepEqual(was, value) {
			before[key] = hiddenBefore
			after[key] = hiddenAfter
		}
	}
}

// mask hides secrets in two values, in place where they are maps or lists. What a secret
// replaces is likely its former value, so that is hidden too.
func mask(a, b any, secrets []string) (any, any) {
	maskEntries(a, b, secrets)
	maskItems(a, b, secrets)
	switch {
	case !holdsSecret(a, secrets) && !holdsSecret(b, secrets):
		return a, b
	case a == nil:
		return nil, hidden
	case b == nil:
		return hidden, nil
	case reflect.DeepEqual(a, b):
		return hidden, hidden
	}
	return hiddenBefore, hiddenAfter
}

func maskEntries(a, b any, secrets []string) {
	before, _ := a.(map[string]any)
	after, _ := b.(map[string]any)
	for key := range sets.KeySet(before).Union(sets.KeySet(after)) {
		was, now := mask(before[key], after[key], secrets)
		if was != nil {
			before[key] = was
		}
		if now != nil {
			after[key] = now
		}
	}
}

func maskItems(a, b any, secrets []string) {
	before, _ := a.([]any)
	after, _ := b.([]any)
	for i := range max(len(before), len(after)) {
		switch {
		case i >= len(before):
			_, after[i] = mask(nil, after[i], secrets)
		case i >= len(after):
			before[i], _ = mask(before[i], nil, secrets)
		default:
			before[i], after[i] = mask(before[i], after[i], secrets)
		}
	}
}

func holdsSecret(value any, secrets []string) bool {
	switch value := value.(type) {
	case string:
		return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(value, secret) })
	case int64, float64:
		return slices.Contains(secrets, fmt.Sprint(value))
	}
	return false
}
