package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	first      = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  text: |\n    café\n    ---\n"
	second     = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\nimmutable: true\n"
	both       = first + "---\n" + second
	firstJSON  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"text": "caf\u00e9\n---\n"}}`
	secondJSON = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"b\"}, \"immutable\": true\n}"
)

func values(objects []Object) (all []map[string]any) {
	for _, obj := range objects {
		all = append(all, obj.Object)
	}
	return all
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	want := []map[string]any{
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"text": "café\n---\n"}},
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "b"}, "immutable": true},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(both, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                both,
		"CRLF":                 strings.ReplaceAll(both, "\n", "\r\n"),
		"joined with marks":    "\ufeff" + first + "---\n\ufeff" + second,
		"UTF-16":               utf16,
		"empty documents":      "---\n# nothing\n---\n" + first + "--- # next\nnull\n---\n" + second + "...\n",
		"directive":            "%YAML 1.1\n---\n" + both,
		"anchors and yes":      first + "---\n<<: &type {apiVersion: v1, kind: ConfigMap}\nmetadata: {name: b}\nimmutable: yes\n",
		"overridden merge key": first + "---\n<<: {apiVersion: v1, kind: Pod}\nkind: ConfigMap\nmetadata: {name: b}\nimmutable: true\n",
		"flow after dashes":    first + "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, immutable: true}\n",
		"JSON in a row":        firstJSON + "\n" + secondJSON,
		"JSON array":           "[" + firstJSON + "," + secondJSON + "]",
		"List":                 `{"apiVersion": "v1", "kind": "List", "items": [` + firstJSON + "," + secondJSON + "]}",
		"typed list":           `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [` + firstJSON + `, {"metadata": {"name": "b"}, "immutable": true}]}`,
	} {
		got, err := Parse("f.yaml", []byte(text))
		if diff := cmp.Diff(want, values(got)); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		second + second:                                     `f.yaml:5:1: the key "apiVersion" is already on line 1; remove one, or put --- between two documents`,
		second + "---\nkind: Pod\n":                         "f.yaml:6: the object needs an apiVersion and a kind",
		second + "---\n\napiVersion: v1\nkind: Pod\n":       "f.yaml:7: the Pod needs metadata.name",
		second + "---\nmetadata:\n\tname: a\n":              "f.yaml:7: this line is indented with a tab",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 12}\n": "metadata.name is read as 12, which is not text; put it in quotes",
		"apiVersion:\u00a0v1\nkind: Pod\n":                  "f.yaml:1: a no-break space follows the colon",
		"```yaml\n" + second + "```\n":                      "f.yaml:1: this line is a Markdown fence",
		"{\n  // a pod\n  \"kind\": \"Pod\"\n}\n":           "f.yaml:2: JSON has no comments",
		"kind: Pod\nschedule: @daily\n":                     "a value that starts with @, % or ` needs quotes",
		"NAME   READY\nweb    1/1\n":                        "f.yaml:1: this is not a Kubernetes object",
		"name: caf\xe9\n":                                   "save it as UTF-8",
	} {
		if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestFolderSkipsWhatIsNoManifest(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"a.YML": first, "b.json": secondJSON}
	for _, name := range []string{"a.yaml~", "#a.yaml#", ".#a.yaml", ".a.yaml.swp", "a.yaml.bak", "README.md", "a.story.yaml"} {
		files[name] = "not: [yaml"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Objects(strings.NewReader(first), dir, "-"); err != nil || len(got) != 3 {
		t.Errorf("got %d objects and error %v, want 3", len(got), err)
	}
}

func TestInputWithoutObjectsIsAnError(t *testing.T) {
	if _, err := Objects(strings.NewReader("# nothing\n"), "-"); err == nil || err.Error() != "standard input holds no objects" {
		t.Errorf("got %v", err)
	}
}
