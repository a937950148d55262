package watch

import (
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
)

func TestPackedCacheAnswersAsAPlainOne(t *testing.T) {
	onBench(t, func(b *bench) {
		b.put("listed", labels.Set{"app": "web"})
		plain := b.cache("")
		b.key.Packed = true
		packed := b.cache("")
		b.put("watched", labels.Set{"app": "web"})
		b.put("changed", labels.Set{"app": "db"})
		b.put("gone", labels.Set{"app": "web"})

		runtime.GC() // leaves only the compressed text
		b.put("changed", labels.Set{"app": "web"})
		b.remove("gone")
		synctest.Wait()
		runtime.GC()

		web := Selected("default", labels.SelectorFromSet(labels.Set{"app": "web"}))
		read := func(c *Cache) map[string]map[string]any {
			r, _ := alarm()
			found, err := r.Read(t.Context(), c, web)
			if err != nil {
				t.Fatal(err)
			}
			byName := map[string]map[string]any{}
			for _, o := range found {
				byName[o.GetName()] = o.Object
			}
			return byName
		}
		if want, got := read(plain), read(packed); len(want) != 3 || !cmp.Equal(want, got) {
			t.Errorf("of %d objects, -plain +packed:\n%s", len(want), cmp.Diff(want, got))
		}
	})
}
