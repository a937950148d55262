package scaffold

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

func TestACopyOfABuiltinBundleNeedsNothingOutsideIt(t *testing.T) {
	repository := os.DirFS("../../../..")
	for _, builtin := range rules.Builtin() {
		content, err := builtinContents(builtin)
		if err != nil {
			t.Fatal(err)
		}
		for file, text := range content {
			if strings.HasPrefix(file, "tests/") && strings.Contains(string(text), "../../") {
				t.Errorf("%s of %s names a file outside the copy", file, builtin)
			}
		}
		name := strings.TrimPrefix(builtin, BuiltinPrefix)
		for from, to := range map[string]string{"test/golden/" + name: "tests", "examples/samples/" + name: "tests/samples"} {
			err := fs.WalkDir(repository, from, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || path.Ext(file) == ".go" || strings.Contains(file, "/testdata/") {
					return err
				}
				if content[path.Join(to, strings.TrimPrefix(file, from))] == nil {
					t.Errorf("the copy lacks %s; widen the go:embed line beside it", file)
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}
