package scaffold

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/operon-dev/operon/examples/samples"
	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/test/golden"
)

// BuiltinPrefix starts the path of a bundle that the binary carries.
const BuiltinPrefix = "builtin:"

// Copy writes the bundle builtin:NAME, with its stories in tests, to a folder
// that is new or holds only hidden files. It returns the paths of what it wrote.
func Copy(dir, builtin string) ([]string, error) {
	content, err := builtinContents(builtin)
	if err != nil {
		return nil, err
	}
	return writeNew(dir, content)
}

func builtinContents(builtin string) (map[string][]byte, error) {
	name, isBuiltin := strings.CutPrefix(builtin, BuiltinPrefix)
	if !isBuiltin {
		return nil, fmt.Errorf("%s is no built-in bundle; choose from %s", builtin, strings.Join(rules.Builtin(), ", "))
	}
	bundle := rules.Read(builtin)[0]
	if bundle.Err != nil {
		return nil, bundle.Err
	}
	content, err := schemaFiles()
	if err != nil {
		return nil, err
	}
	maps.Copy(content, bundle.Files)

	// The stories name files by their places in operon's repository. The first pair that matches wins.
	moved := strings.NewReplacer(
		"../../../rules/bundles/"+name, "..",
		BuiltinPrefix+name, "..",
		"../../../rules/bundles/", BuiltinPrefix,
		"../../../examples/samples/"+name, "samples",
	)
	if err := addTree(content, "tests", golden.Stories, name, moved); err != nil {
		return nil, err
	}
	return content, addTree(content, "tests/samples", samples.Files, name, strings.NewReplacer())
}

// addTree adds the files under a folder of fsys to content, under another folder and with texts replaced.
func addTree(content map[string][]byte, to string, fsys fs.FS, from string, replace *strings.Replacer) error {
	return fs.WalkDir(fsys, from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(fsys, file)
		content[path.Join(to, strings.TrimPrefix(file, from))] = []byte(replace.Replace(string(text)))
		return err
	})
}
