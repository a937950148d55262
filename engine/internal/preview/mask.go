package preview

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	hidden       = "***"
	hiddenBefore = hidden + " (before)"
	hiddenAfter  = hidden + " (after)"
)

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
func mask(a, b any, secrets Secrets) (any, any) {
	maskEntries(a, b, secrets)
	maskItems(a, b, secrets)
	switch {
	case !secrets.areIn(a) && !secrets.areIn(b):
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

func maskEntries(a, b any, secrets Secrets) {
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

func maskItems(a, b any, secrets Secrets) {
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
