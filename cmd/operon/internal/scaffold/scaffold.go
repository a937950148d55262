// Package scaffold holds what a new bundle starts from: its files, and the JSON Schemas for editors.
package scaffold

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/rules"
)

//go:embed bundle schemas
var files embed.FS

// Schemas are the names that Schema takes.
var Schemas = []string{"bundle", "story"}

// Schema returns the JSON Schema of a bundle's files, or of story files.
func Schema(name string) ([]byte, error) {
	text, err := files.ReadFile("schemas/" + name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no schema %q%s", name, rules.Suggest(name, Schemas))
	}
	if text, err = yaml.YAMLToJSONStrict(text); err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(text, '\n'), "", "  ")
	return indented.Bytes(), err
}

// Write makes a bundle in a folder that is new or holds only hidden files, and returns the paths of its YAML.
func Write(dir, name string) (paths []string, err error) {
	content, err := contents(name)
	if err != nil {
		return nil, err
	}
	named := rules.Folder{Files: map[string][]byte{"bundle.yaml": content["bundle.yaml"]}}
	if _, err := named.Load(rules.Options{}); err != nil {
		return nil, fmt.Errorf("%q cannot name a bundle; give --name at most 40 lower-case letters, digits and dashes", name)
	}
	return writeNew(dir, content)
}

// writeNew fills a folder that is new or holds only hidden files, and returns the paths of the YAML files.
func writeNew(dir string, content map[string][]byte) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] != '.' }); i >= 0 {
		return nil, fmt.Errorf("%s already holds %s; name a new or empty folder", dir, entries[i].Name())
	}
	for _, file := range slices.Sorted(maps.Keys(content)) {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return paths, err
		}
		if err := os.WriteFile(path, content[file], 0o666); err != nil {
			return paths, err
		}
		if strings.HasSuffix(file, ".yaml") {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// schemaFiles returns the schemas, by their paths in a bundle.
func schemaFiles() (map[string][]byte, error) {
	content := map[string][]byte{}
	for _, name := range Schemas {
		schema, err := Schema(name)
		if err != nil {
			return nil, err
		}
		content[".schemas/"+name+".json"] = schema
	}
	return content, nil
}

func contents(name string) (map[string][]byte, error) {
	content, err := schemaFiles()
	if err != nil {
		return nil, err
	}
	return content, addTree(content, ".", files, "bundle", strings.NewReplacer("name: BUNDLE", "name: "+scalar(name), "BUNDLE.", name+"."))
}

// scalar quotes a name that YAML would read as something else, such as 123.
func scalar(name string) string {
	text, _ := yaml.Marshal(name) // text always marshals
	return strings.TrimSpace(string(text))
}
