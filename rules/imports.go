package rules

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// packedPrefix starts the names under which a Folder holds the files of its libraries: _import.FOLDER.FILE.
// They are valid keys of a ConfigMap, so a library goes wherever its bundle's files go.
const packedPrefix = "_import."

var (
	libraryName     = regexp.MustCompile(`^[-\w]+$`)
	libraryDocument = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Library\b`)
)

// isImportPath reports whether text is a relative path that ends in a folder's name.
func isImportPath(from string) bool {
	return !path.IsAbs(from) && libraryName.MatchString(path.Base(from))
}

func packedPrefixOf(from string) string { return packedPrefix + path.Base(from) + "." }

// importPaths returns the paths that the Bundle imports, as they are written. Load reports those that it leaves out.
func (f Folder) importPaths() (paths []string) {
	imports := f.header().Get("imports")
	if imports == nil {
		return nil
	}
	for _, entry := range imports.Items {
		if from := entry.Get("from").Text(); isImportPath(from) {
			paths = append(paths, from)
		}
	}
	return paths
}

// Imports returns the paths of the folders that the bundle imports.
func (f Folder) Imports() (dirs []string) {
	for _, from := range f.importPaths() {
		dirs = append(dirs, filepath.Join(f.Path, from))
	}
	return dirs
}

// packed returns the names in Files of one library's files.
func (f Folder) packed(from string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Files)), func(name string) bool { return !strings.HasPrefix(name, packedPrefixOf(from)) })
}

// withImports adds the files of the libraries that are not packed in already. read takes a path from the folder.
func (f Folder) withImports(read func(from string) listing) Folder {
	for _, from := range f.importPaths() {
		if f.Err != nil || len(f.packed(from)) > 0 {
			continue
		}
		library := read(from)
		if len(library.Files) == 0 {
			continue // Load says so, with the place of the import
		}
		for name, data := range library.Files {
			f.Files[packedPrefixOf(from)+name] = data
		}
		f.Err = cmp.Or(library.Err, f.checkSize(from))
	}
	return f
}

func (f Folder) checkSize(from string) error {
	size := 0
	for _, data := range f.Files {
		size += len(data)
	}
	if size > maxFolderSize {
		return fmt.Errorf("read %s: with the library %s, the files are %w", f.Path, from, errTooLarge)
	}
	return nil
}

// isLibrary reports whether a folder has Library documents and no others, as far as they can be read.
func (l listing) isLibrary() bool {
	if l.holds(bundleDocument) || !l.holds(libraryDocument) {
		return false
	}
	docs := new(loader).parse(l.Folder)
	delete(docs, "Library")
	return len(docs) == 0
}

// imported is a library that a bundle imports.
type imported struct {
	from      string
	dir       string // of the places in its files
	names     []*syntax.Node
	documents []*syntax.Node
}

// imports reads the libraries that a Bundle document names.
func (l *loader) imports(bundle *syntax.Node) (libraries []imported) {
	f := l.bundle.Folder
	parser := syntax.Parser{Errors: &l.errs}
	taken := map[string]Pos{}
	for _, entry := range (section{Node: bundle, l: l}).items("imports") {
		if entry.Kind != syntax.Map {
			l.errs.Addf(entry.Pos, "write an import as {from: ../common, names: [labels]}")
			continue
		}
		d := l.section(entry, "an import", "from", "names")
		d.need("names")
		from := d.Get("from").Text()
		first, isTaken := taken[path.Base(from)]
		taken[path.Base(from)] = entry.Pos
		switch {
		case !isImportPath(from):
			d.errorf("from", "an import needs from: a relative path such as ../common, to a folder whose name has only letters, digits, - and _")
		case isTaken:
			d.errorf("from", "a folder named %q is already imported at %s; join the two imports, or rename one folder", path.Base(from), first)
		case len(f.packed(from)) == 0:
			d.errorf("from", "no YAML file can be read in %s; the path starts at the bundle's folder, and for a ConfigMap operon manifests packs the library in", from)
		default:
			library := imported{from: from, dir: filepath.Join(f.Path, from), names: d.items("names")}
			library.documents = l.parseLibrary(&parser, library)
			libraries = append(libraries, library)
		}
	}
	return libraries
}

func (l *loader) parseLibrary(parser *syntax.Parser, library imported) []*syntax.Node {
	f := l.bundle.Folder
	docs := map[string][]*syntax.Node{}
	for _, name := range f.packed(library.from) {
		place := filepath.Join(library.dir, strings.TrimPrefix(name, packedPrefixOf(library.from)))
		l.sortByKind(l.parseFile(parser, place, f.Files[name]), docs)
	}
	for kind, found := range docs {
		if kind != "Library" {
			l.errs.Addf(found[0].Pos, "a folder that is imported holds only Library documents; move this %s to a bundle", kind)
		}
	}
	return docs["Library"]
}

func (i imported) listed() (names []string) {
	for _, name := range i.names {
		names = append(names, name.Text())
	}
	return names
}

// checkImportedNames reports the names that an import lists and its library does not offer.
func (l *loader) checkImportedNames(library imported) {
	offered := l.bundle.scope.Offered(library.dir)
	for _, name := range library.names {
		if !slices.Contains(offered, name.Text()) {
			l.errs.Addf(name.Pos, "%s has no public name %q%s", library.from, name.Text(), syntax.Suggest(name.Text(), offered))
		}
	}
}
