package webhook

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/operon-dev/operon/engine/internal/object"
)

func randomMap(r *rand.Rand, depth int) map[string]any {
	m := map[string]any{}
	for range r.IntN(5) {
		m[[]string{"a", "b", "x.io/y", "~1", "0"}[r.IntN(5)]] = randomValue(r, depth+1)
	}
	return m
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(4); {
	case kind == 0 && depth < 4:
		return randomMap(r, depth)
	case kind == 1 && depth < 4:
		list := make([]any, r.IntN(4))
		for i := range list {
			list[i] = randomMap(r, depth)
		}
		return list
	}
	return []any{"", "text", false, int64(0), int64(9007199254740993), 0.5, nil}[r.IntN(7)]
}

// The library is the one that the API server applies a webhook's patch with.
func TestThePatchLeadsFromOneObjectToTheOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		before, after := randomMap(r, 0), randomMap(r, 0)
		from, _ := json.Marshal(before)
		text, _ := jsonPatch(before, after)
		patch, err := jsonpatch.DecodePatch(text)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if to, err := patch.Apply(from); err != nil || utiljson.Unmarshal(to, &got) != nil || !object.Equal(got, after) {
			t.Fatalf("%s\npatched with %s\ngot  %v, %v\nwant %v", from, text, got, err, after)
		}
	}
}
