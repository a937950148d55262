package story

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// isFolder reports whether a snapshot's name asks for one file for each object.
func isFolder(snapshot string) bool { return strings.HasSuffix(snapshot, "/") }

func (p *player) snapshot(n *rules.Node, records []any) {
	name := cmp.Or(n.Get("name"), n).Text()
	place := input.Beside(n, filepath.Join("snapshots", name))
	if !isFolder(name) {
		place += ".yaml"
	}
	files := map[string][]any{}
	if of := n.Get("of"); of.Text() == "records" {
		// Rules that run at one instant export in any order.
		if len(records) > 0 {
			files[place] = slices.SortedFunc(slices.Values(records), compareAsJSON)
		}
	} else {
		for _, obj := range p.picture(oneOrMore(of)) {
			file := place
			if isFolder(name) {
				file = filepath.Join(place, objectFile(obj))
			}
			files[file] = append(files[file], engine.CleanForSnapshot(obj).Object)
		}
	}
	if len(files) == 0 {
		p.errs.Addf(n.Pos, "there is nothing to take a snapshot of")
	}
	if len(p.errs) > 0 {
		return
	}
	p.fail(n, p.suite.compare(place, isFolder(name), files))
}

func compareAsJSON(a, b any) int { return cmp.Compare(asJSON(a), asJSON(b)) }

// picture returns the objects that the names select, or all if there are no names.
func (p *player) picture(of []*rules.Node) []*unstructured.Unstructured {
	if len(of) == 0 {
		return p.world.Results()
	}
	var chosen []string
	for _, name := range of {
		for _, obj := range p.existing(name, name.Text()) {
			chosen = append(chosen, string(obj.GetUID()))
		}
	}
	return slices.DeleteFunc(p.world.Results(), func(obj *unstructured.Unstructured) bool {
		return !slices.Contains(chosen, string(obj.GetUID()))
	})
}

// objectFiles matches what objectFile returns. Other files in a snapshot's folder are left alone.
var objectFiles = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*_.+\.yaml$`)

// objectFile returns Kind_namespace_name.yaml in a form that every file system takes.
// Objects for which it is the same share the file.
func objectFile(obj *unstructured.Unstructured) string {
	const longest = 200
	name := url.QueryEscape(strings.ReplaceAll(names.Of(obj), "/", "_"))
	return name[:min(len(name), longest)] + ".yaml"
}

// compare checks the snapshot at a place against the documents that each of its files should hold.
// With Update the first story to reach a place rewrites it, and later ones must agree.
func (s *Suite) compare(place string, folder bool, files map[string][]any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	rewrite := s.Update && !s.settled[place]
	put(&s.settled, place, true)
	if _, err := os.Stat(place); errors.Is(err, fs.ErrNotExist) && !rewrite {
		return fmt.Errorf("%s does not exist; write it with --update, and read it", place)
	}
	if folder {
		if err := addLeftovers(place, files); err != nil {
			return err
		}
	}
	var differences strings.Builder
	for _, file := range slices.Sorted(maps.Keys(files)) {
		got, err := object.YAML(files[file]...)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		want := strings.ReplaceAll(string(data), "\r\n", "\n")
		switch {
		case got == want:
		case !rewrite:
			differences.WriteString(udiff.Unified(file, "now", want, got))
		default:
			if err := store(file, got); err != nil {
				return err
			}
			s.updated = append(s.updated, file)
		}
	}
	switch {
	case differences.Len() == 0:
		return nil
	case s.Update:
		return fmt.Errorf("another step takes this snapshot too, and sees something else\n%s", &differences)
	}
	return fmt.Errorf("the snapshot differs; if that is meant, run with --update\n%s", &differences)
}

// addLeftovers adds, with no documents, the files in a folder whose objects are gone.
func addLeftovers(folder string, files map[string][]any) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		if objectFiles.MatchString(entry.Name()) && files[file] == nil {
			files[file] = []any{}
		}
	}
	return err
}

// store writes a file, or removes it if there is no text.
func store(file, text string) error {
	if text == "" {
		return os.Remove(file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o666)
}
