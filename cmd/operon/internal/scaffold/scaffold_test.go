package scaffold

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/operon-dev/operon/rules"
)

// inline replaces references, which the validator does not follow, down to a depth.
func inline(value any, definitions map[string]any, depth int) any {
	switch v := value.(type) {
	case []any:
		var items []any
		for _, item := range v {
			items = append(items, inline(item, definitions, depth))
		}
		return items
	case map[string]any:
		out := map[string]any{}
		if ref, ok := v["$ref"].(string); ok && depth > 0 {
			return inline(definitions[strings.TrimPrefix(ref, "#/definitions/")], definitions, depth-1)
		} else if ok {
			return out
		}
		for key, entry := range v {
			out[key] = inline(entry, definitions, depth)
		}
		return out
	}
	return value
}

func validator(t *testing.T, name string) func(document any) error {
	t.Helper()
	var tree map[string]any
	var schema spec.Schema
	text, err := Schema(name)
	if err == nil {
		err = json.Unmarshal(text, &tree)
	}
	definitions, _ := tree["definitions"].(map[string]any)
	if err == nil {
		text, err = json.Marshal(inline(tree, definitions, 3))
	}
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(document any) error {
		// The branch of the document's kind tells more than anyOf does.
		for _, branch := range schema.AnyOf {
			if branch.Title == document.(map[string]any)["kind"] {
				return validate.AgainstSchema(&branch, document, strfmt.Default)
			}
		}
		return validate.AgainstSchema(&schema, document, strfmt.Default)
	}
}

func TestSchemasAcceptEveryBundleAndStory(t *testing.T) {
	for schema, globs := range map[string][]string{
		"bundle": {"bundle/*.yaml", "../../../../rules/bundles/*/*.yaml", "../../../../examples/*/bundle.yaml", "../../../../examples/webapp/crd.yaml"},
		"story":  {"bundle/tests/*.story.yaml", "../../../../test/golden/*/*.story.yaml", "../../../../examples/*/tests/*.story.yaml"},
	} {
		check := validator(t, schema)
		for _, glob := range globs {
			files, _ := filepath.Glob(glob)
			if len(files) == 0 {
				t.Errorf("no file matches %s", glob)
			}
			for _, file := range files {
				data, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				docs, _ := rules.Parse(file, data)
				for _, doc := range docs {
					if err := check(doc.Data()); err != nil {
						t.Errorf("%s: %v", doc.Pos, err)
					}
				}
			}
		}
	}
}

// The loader lists the keys that it takes when it meets one that is like none of them.
func TestBundleSchemaHasTheKeysOfTheLanguage(t *testing.T) {
	const rule = "{kind: Rule, name: a, "
	check := validator(t, "bundle")
	for _, template := range []string{
		"{kind: Bundle, name: a, KEY}", "{kind: Library, KEY}", "{kind: API, name: A, group: a.io, KEY}", rule + "KEY}", "{kind: Sink, name: a, KEY}",
		"{kind: Admission, name: a, watch: {apiVersion: v1, kind: Pod}, KEY}", "{kind: Library, sources: {a: {apiVersion: v1, kind: Pod, KEY}}}",
		rule + "exclude: [{KEY}]}", rule + "adopt: {KEY}}", rule + "steps: [{name: a, call: {KEY}}]}", rule + "steps: [{name: a, apply: a, KEY}]}",
		rule + "steps: [{name: a, patch: a, KEY}]}", rule + "steps: [{name: a, delete: a, KEY}]}", rule + "steps: [{name: a, require: a, KEY}]}",
		rule + "steps: [{name: a, export: a, KEY}]}",
	} {
		with := func(key string) []byte { return []byte(strings.Replace(template, "KEY", key+": null", 1)) }
		folder := rules.Folder{Files: map[string][]byte{"a.yaml": with("zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz")}}
		if !strings.Contains(template, "Bundle") {
			folder.Files["bundle.yaml"] = []byte("{kind: Bundle, name: a}")
		}
		_, err := folder.Load(rules.Options{})
		_, keys, found := strings.Cut(err.Error(), `zzz"; choose from `)
		if !found {
			t.Fatalf("%s: the loader lists no keys: %v", template, err)
		}
		keys, _, _ = strings.Cut(keys, "\n")
		for key := range strings.SplitSeq(keys+", zzz", ", ") {
			docs, _ := rules.Parse("", with(key))
			err := check(docs[0].Data())
			if forbidden := err != nil && strings.Contains(err.Error(), key+" in body is a forbidden property"); forbidden != (key == "zzz") {
				t.Errorf("%s with the key %s: %v", template, key, err)
			}
		}
	}
}
