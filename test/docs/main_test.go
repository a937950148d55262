// Package docs checks the project's pages: it runs their commands in a shell, and follows their links.
package docs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
	"github.com/operon-dev/operon/test/internal/operon"
)

func TestMain(m *testing.M) { os.Exit(operon.Main(m)) }

// readPages returns every page, by its path from the top of the checkout.
func readPages(t *testing.T) map[string]manual.Page {
	t.Helper()
	root := controlplane.Root(t)
	pages := map[string]manual.Page{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			pages[name] = manual.Read(t, filepath.Join(root, name))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}
