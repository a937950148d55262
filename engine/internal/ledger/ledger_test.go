package ledger

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/operon-dev/operon/engine/internal/sim"
	"github.com/operon-dev/operon/rules"
)

func ledgerWith(t *testing.T, pages map[string]any) Ledger {
	l := Ledger{Client: sim.New().Client("operon"), Namespace: "operon-system", Name: "operon-ledger"}
	if pages != nil {
		if err := l.create(t.Context(), pages); err != nil {
			t.Fatal(err)
		}
	}
	return l
}

func wantEntries(t *testing.T, l Ledger, bundle string, want ...Entry) {
	t.Helper()
	got, err := l.Read(t.Context(), bundle)
	if diff := cmp.Diff(Page(want), got); err != nil || diff != "" {
		t.Errorf("Read(%q) gives %v and (-want +got):\n%s", bundle, err, diff)
	}
}

func TestPageOfFormatOneIsRead(t *testing.T) {
	l := ledgerWith(t, map[string]any{"shop": `{"format":1,"rules":[{"rule":"app","watch":"App.example.com","finalizers":["example.com/f"],` +
		`"children":["Deployment.apps","Secret"],"marked":["Secret"],"remote":["Deployment.apps"],"later":true}]}`})
	wantEntries(t, l, "shop", Entry{
		Rule: "app", Watch: "App.example.com", Finalizers: []string{"example.com/f"},
		Children: []Kind{"Deployment.apps", "Secret"}, Marked: []Kind{"Secret"}, Remote: []Kind{"Deployment.apps"},
	})
}

func TestPageThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	for page, want := range map[string]string{`{"format":2,"rules":[]}`: "run a newer one", `{"format":`: "restore it"} {
		if _, err := ledgerWith(t, map[string]any{"shop": page}).Read(t.Context(), "shop"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("reading %s gives %v, want an error with %q", page, err, want)
		}
	}
}

func TestEachBundleWritesOnlyItsOwnPage(t *testing.T) {
	l, entry := ledgerWith(t, nil), Entry{Rule: "app", Children: []Kind{"Pod"}}
	write := func(bundle string, entries ...Entry) {
		if err := l.Write(t.Context(), bundle, entries); err != nil {
			t.Fatal(err)
		}
	}
	wantEntries(t, l, "one")
	write("one", entry)
	write("two", entry)
	wantEntries(t, l, "one", entry)
	write("one")
	wantEntries(t, l, "one")
	wantEntries(t, l, "two", entry)
}

func TestKindIsStoredWithoutItsVersion(t *testing.T) {
	for given, want := range map[string]string{"v1": "v1", "apps/v1": "apps/*", "a.example.com/v1beta1": "a.example.com/*"} {
		if got := KindOf(rules.Kind{APIVersion: given, Kind: "Thing"}).AnyVersion(); got != (rules.Kind{APIVersion: want, Kind: "Thing"}) {
			t.Errorf("a Thing of %s comes back as %v, want one of %s", given, got, want)
		}
	}
}
