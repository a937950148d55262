package rules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const importingBundle = "kind: Bundle\nname: shop\nimports:\n  - {from: ../common, names: [address]}\n"

// importing writes a bundle beside its library, with some files replaced, and returns the folder of both.
func importing(t *testing.T, replaced map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"shop/bundle.yaml": importingBundle,
		"shop/rule.yaml":   "kind: Library\nlet: {zone: own}\n---\nkind: Rule\nname: a\nremember: ${address('web') + ' ' + zone}",
		"common/a.yaml":    "kind: Library\npublic: [address, spare]\nlet: {dot: ., spare: 1}\ndefs:\n  address(name): ${name + dot + zone}",
		"common/b.yaml":    "kind: Library\nlet: {zone: local}\nsources: {nodes: {apiVersion: v1, kind: Node}}",
	})
	writeFiles(t, dir, replaced)
	return dir
}

func TestABundleImportsALibrary(t *testing.T) {
	dir := importing(t, nil)
	read := Read(dir)
	if len(read) != 1 {
		t.Fatalf("Read() gives %d folders, want the bundle alone", len(read))
	}
	mount := t.TempDir()
	for name, data := range read[0].Files {
		writeFiles(t, mount, map[string]string{name: string(data)})
	}
	for how, f := range map[string]Folder{
		"beside its library": read[0],
		"alone":              Read(filepath.Join(dir, "shop"))[0],
		"in a file system":   ReadFS(os.DirFS(dir), ".")[0],
		"packed and mounted": Read(mount)[0],
		"packed":             FromFiles("ConfigMap/shop", read[0].Files),
	} {
		b, err := f.Load(Options{})
		if err != nil {
			t.Fatalf("%s: %v", how, err)
		}
		if got, _, err := b.Rules[0].Remember.Eval(b.Start(nil)); got != "web.local own" {
			t.Errorf("%s: the rule gives %v and error %v", how, got, err)
		}
		if findings := f.Lint(Options{}, nil); len(findings) > 0 {
			t.Errorf("%s: lint finds %v", how, findings)
		}
		if f.Hash() != read[0].Hash() {
			t.Errorf("%s: the hash differs", how)
		}
	}
	writeFiles(t, dir, map[string]string{"common/b.yaml": "kind: Library\nlet: {zone: edited}"})
	if Read(dir)[0].Hash() == read[0].Hash() {
		t.Error("an edit of the library leaves the hash as it was")
	}
}

func TestABadImportIsRefusedWithItsPlace(t *testing.T) {
	edited := func(old, replacement string) map[string]string {
		return map[string]string{"shop/bundle.yaml": strings.Replace(importingBundle, old, replacement, 1)}
	}
	for want, files := range map[string]map[string]string{
		"shop/bundle.yaml:4:6: no YAML file can be read in ../comon":                edited("common", "comon"),
		"shop/bundle.yaml:4:6: an import needs from":                                edited("../common", "/common"),
		"shop/bundle.yaml:4:5: an import needs names":                               edited(", names: [address]", ""),
		`shop/bundle.yaml:4:31: ../common has no public name "dot"`:                 edited("address", "dot"),
		`shop/bundle.yaml:5:6: a folder named "common" is already imported`:         edited("}\n", "}\n  - {from: lib/common, names: []}"),
		`common/b.yaml:2:7: "zone" is already defined`:                              edited("address", "address, zone"),
		`shop/x.yaml:2:13: "spare" is a library's`:                                  {"shop/x.yaml": "kind: Library\nlet: {x: '${spare}'}"},
		`"nodes" is a library's`:                                                    {"shop/x.yaml": "kind: Library\nlet: {x: '${nodes.list()}'}"},
		`common/c.yaml:2:7: "zone" is already defined`:                              {"common/c.yaml": "kind: Library\nlet: {zone: again}"},
		"common/c.yaml:1:1: a folder that is imported holds only Library documents": {"common/c.yaml": "kind: Rule"},
		"common/c.yaml:1: not valid YAML":                                           {"common/c.yaml": "kind: ["},
	} {
		_, err := Read(filepath.Join(importing(t, files), "shop"))[0].Load(Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v\n want %s", err, want)
		}
	}
}

func TestRulesWithoutABundleAreNoLibrary(t *testing.T) {
	if read := Read(importing(t, map[string]string{"common/c.yaml": "kind: Rule"})); len(read) != 2 {
		t.Errorf("Read() gives %d folders, want the broken one too", len(read))
	}
}
