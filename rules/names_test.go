package rules

import (
	"fmt"
	"strings"
	"testing"
)

func folderOf(files map[string]string) Folder {
	f := Folder{Files: map[string][]byte{"bundle.yaml": []byte("{kind: Bundle, name: test}")}}
	for name, text := range files {
		f.Files[name] = []byte(text)
	}
	return f
}

func TestANameStaysInItsFileUnlessItIsPublic(t *testing.T) {
	b, err := folderOf(map[string]string{
		"a.yaml": "kind: Library\npublic: [fromA]\nlet: {own: a, onlyA: 1, fromA: '${own}'}",
		"b.yaml": "kind: Library\nlet: {own: everyone's}",
		"c.yaml": "kind: Library\npublic: []\nlet: {own: c}\n---\nkind: Rule\nname: c\nremember: ${[own, fromA]}",
		"d.yaml": "kind: Rule\nname: d\nremember: ${[own, fromA]}",
	}).Load(Options{})
	if err != nil {
		t.Fatal(err)
	}
	tried, err := b.Compile("[own, onlyA]", "c")
	if err != nil {
		t.Fatal(err)
	}
	for want, tree := range map[string]*Tree{"[c a]": b.Rules[0].Remember, "[everyone's a]": b.Rules[1].Remember, "[c 1]": tried} {
		if got, _, err := tree.Eval(b.Start(nil)); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, %v; want %s", tree.Pos, got, err, want)
		}
	}
}

func TestMistakesWithPublicNameThePlaceAndTheFix(t *testing.T) {
	const user = "kind: Rule\nname: r\nremember: ${size1}"
	for library, want := range map[string]string{
		"public: []\nlet: {size1: 1}":                                      `b.yaml:3:13: "size1" stays in its file (a.yaml:3:7); to use it here, add it to public there`,
		"public: [szie1]\nlet: {size1: 1}":                                 `a.yaml:2:10: this document has no let or def "szie1"; did you mean "size1"?`,
		"public: size1\nlet: {size1: 1}":                                   "a.yaml:2:9: public is a list",
		"public: []\nlet: {size1: 1}\n---\nkind: Library\nlet: {size1: 2}": `a.yaml:6:7: "size1" is already defined at a.yaml:3:7`,
		"public: [size1, x]\nlet: {size1: '${x}', x: 1}":                   `no other file uses "x"; take it out of public`,
	} {
		var got strings.Builder
		for _, f := range folderOf(map[string]string{"a.yaml": "kind: Library\n" + library, "b.yaml": user}).Lint(Options{}, nil) {
			fmt.Fprintf(&got, "%s: %s\n", f.Pos, f.Message)
		}
		if !strings.Contains(got.String(), want) {
			t.Errorf("%s\ngot  %swant %s", library, &got, want)
		}
	}
}
