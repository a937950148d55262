package manifests

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

var update = flag.Bool("update", false, "write the generated files of examples/install")

const generated = "# Written by `make generate`. Do not edit.\n"

func checkExample(t *testing.T, name, want string) {
	t.Helper()
	path := filepath.Join("../../../../examples/install", name)
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("examples/install/%s is out of date; run make generate:\n%s", name, diff)
	}
}

func TestExampleBaseIsCurrent(t *testing.T) {
	objects, _, err := install(t).Build(Parts)
	must(t, err)
	text, err := Encode(objects)
	must(t, err)
	checkExample(t, "kustomize/operon.yaml", generated+string(text))
}

// The chart cannot derive RBAC, so it fills in placeholders in what was derived for it.
func TestExampleChartPermissionsAreCurrent(t *testing.T) {
	text := generated
	options := engine.PermissionOptions{Name: "RELEASE", Namespace: "NAMESPACE"}
	text += "unconfined:\n" + chartPermissions(t, options)
	options.WatchNamespaces = []string{"WATCHED"}
	text += "confined:\n" + chartPermissions(t, options)
	checkExample(t, "chart/permissions.yaml", text)
}

// chartPermissions gives a line to each rule, so that a change is easy to review.
func chartPermissions(t *testing.T, options engine.PermissionOptions) string {
	t.Helper()
	var text strings.Builder
	write := func(indent string, b *rules.Bundle) {
		byNamespace, _, err := engine.Permissions(b, options)
		must(t, err)
		for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
			fmt.Fprintf(&text, "%s%q:\n", indent, chartNamespace(namespace))
			for _, rule := range byNamespace[namespace] {
				line, err := json.Marshal(rule)
				must(t, err)
				fmt.Fprintf(&text, "%s  - %s\n", indent, line)
			}
		}
	}
	text.WriteString("  base:\n")
	write("    ", nil)
	text.WriteString("  bundles:\n")
	for _, path := range rules.Builtin() {
		b, err := rules.Read(path)[0].Load(rules.Options{Namespace: options.Namespace})
		must(t, err)
		fmt.Fprintf(&text, "    %s:\n", b.Name)
		write("      ", b)
	}
	return text.String()
}
