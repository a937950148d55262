package rules

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

//go:embed bundles
var builtin embed.FS

const (
	builtinPrefix = "builtin:"
	maxFolderSize = 8 << 20
	// dataLink is the link that the kubelet swaps to update a ConfigMap mount.
	dataLink = "..data"
)

// Folder is the files of one bundle, read at one moment.
type Folder struct {
	Path string
	// Files has those of the libraries that it imports too.
	Files map[string][]byte
	// Err says why the folder could not be read. Load returns it.
	Err error
}

// Read reads the bundles at a path: a bundle's folder, a folder of such
// folders, or builtin:NAME. Folders without rule files are left out, and so are libraries.
func Read(dir string) []Folder {
	if name, ok := strings.CutPrefix(dir, builtinPrefix); ok {
		return []Folder{readBuiltin(name)}
	}
	info, err := os.Stat(dir)
	if err != nil {
		return []Folder{{Path: dir, Err: fmt.Errorf("read rules: %w", err)}}
	}
	if !info.IsDir() {
		return []Folder{{Path: dir, Err: fmt.Errorf("%s is a file; name the folder of its bundle", dir)}}
	}
	folders := findBundles(readMount(dir), func(name string) listing { return readMount(filepath.Join(dir, name)) })
	for i, f := range folders {
		folders[i] = f.withImports(func(from string) listing {
			// Where the bundle's path is a link, .. is the folder above its target.
			target, _ := filepath.EvalSymlinks(f.Path) // empty if it has just gone
			return readMount(filepath.Join(cmp.Or(target, f.Path), from))
		})
	}
	return folders
}

// ReadFS is Read for a folder of a file system, such as an embed.FS. "." is its root.
func ReadFS(fsys fs.FS, dir string) []Folder {
	folders := findBundles(readFolder(fsys, dir, dir), func(name string) listing {
		inner := path.Join(dir, name)
		return readFolder(fsys, inner, inner)
	})
	for i, f := range folders {
		folders[i] = f.withImports(func(from string) listing {
			library := path.Join(f.Path, from)
			return readFolder(fsys, library, library)
		})
	}
	return folders
}

// FromFiles returns the folder that has these files, by name. Like Read, it leaves out those that are no rule files.
func FromFiles(label string, files map[string][]byte) Folder {
	f := Folder{Path: label, Files: maps.Clone(files)}
	maps.DeleteFunc(f.Files, func(name string, _ []byte) bool { return isHidden(name) || !hasRuleExtension(name) })
	return f
}

// isHidden reports whether a file is hidden, or an editor's.
func isHidden(name string) bool { return strings.IndexAny(name, ".#~") == 0 || name == "lost+found" }

func hasRuleExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// listing is a folder as it was read. After an error it has the files that could be read.
type listing struct {
	Folder
	subfolders []string
}

func (l listing) isEmpty() bool { return l.Err == nil && len(l.Files) == 0 }

// These go by the text, so that a file with a syntax error still counts.
var (
	bundleDocument = regexp.MustCompile(`(?m)^[^#\n]*\bkind["']?\s*:\s*["']?Bundle\b`)
	ruleDocument   = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(Bundle|Library|Rule|Admission|Conversion|Endpoint|Overlay|Sink|API|CustomResourceDefinition)\b`)
)

func (l listing) holds(document *regexp.Regexp) bool {
	for _, data := range l.Files {
		text, _ := syntax.Decode(data) // what is not text holds no document
		if document.MatchString(text) {
			return true
		}
	}
	return false
}

// findBundles tells a bundle from a folder of bundles. In the latter, a stray
// file such as a kustomization.yaml stops none of them.
func findBundles(top listing, readSubfolder func(name string) listing) []Folder {
	if !top.isEmpty() && (len(top.subfolders) == 0 || top.holds(bundleDocument)) {
		return []Folder{top.Folder}
	}
	var folders []Folder
	holdsBundles := false
	for _, name := range top.subfolders {
		inner := readSubfolder(name)
		if !inner.isEmpty() && !inner.isLibrary() {
			folders = append(folders, inner.Folder)
			holdsBundles = holdsBundles || top.isEmpty() || inner.holds(bundleDocument)
		}
	}
	switch {
	case !holdsBundles && !top.isEmpty():
		return []Folder{top.Folder}
	case top.holds(ruleDocument):
		// Rules that were saved one level too high must not go unnoticed.
		return append(folders, top.Folder)
	}
	return folders
}

// Builtin returns the paths of the embedded bundles.
func Builtin() (paths []string) {
	entries, _ := builtin.ReadDir("bundles") // embedded, so it is there
	for _, e := range entries {
		if e.IsDir() {
			paths = append(paths, builtinPrefix+e.Name())
		}
	}
	return paths
}

func readBuiltin(name string) Folder {
	label := builtinPrefix + name
	if !slices.Contains(Builtin(), label) {
		return Folder{Path: label, Err: fmt.Errorf("there is no bundle %s%s", label, syntax.Suggest(label, Builtin()))}
	}
	return readFolder(builtin, path.Join("bundles", name), label).Folder
}

// readMount reads a folder. In a ConfigMap mount it reads one version only,
// and starts again if the kubelet replaces that meanwhile.
func readMount(dir string) listing {
	link := filepath.Join(dir, dataLink)
	for range 5 {
		version, _ := os.Readlink(link) // empty unless it is a mount
		root := filepath.Join(dir, version)
		if filepath.IsAbs(version) {
			root = version
		}
		found := readFolder(os.DirFS(root), ".", dir)
		if now, _ := os.Readlink(link); now == version {
			return found
		}
	}
	return listing{Folder: Folder{Path: dir, Err: fmt.Errorf("read %s: it keeps changing", dir)}}
}

// readFolder reads the rule files in dir. label is the Path that it gives them.
func readFolder(fsys fs.FS, dir, label string) listing {
	found := listing{Folder: Folder{Path: label, Files: map[string][]byte{}}}
	entries, firstErr := fs.ReadDir(fsys, dir)
	room := maxFolderSize
	for _, e := range entries {
		name := e.Name()
		if isHidden(name) {
			continue
		}
		info, err := fs.Stat(fsys, path.Join(dir, name))
		switch {
		case err == nil && info.IsDir():
			found.subfolders = append(found.subfolders, name)
			continue
		case !hasRuleExtension(name):
			continue
		case err != nil:
		case !info.Mode().IsRegular():
			// Opening a pipe would wait for ever.
			err = fmt.Errorf("%s is not a regular file; remove it", name)
		default:
			var data []byte
			data, err = readAtMost(fsys, path.Join(dir, name), room)
			if err == nil {
				found.Files[name] = data
				room -= len(data)
			}
		}
		firstErr = cmp.Or(firstErr, err)
	}
	if firstErr != nil {
		found.Err = fmt.Errorf("read %s: %w", label, firstErr)
	}
	return found
}

var errTooLarge = errors.New("over the limit of 8 MiB")

func readAtMost(fsys fs.FS, name string, limit int) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("with %s, the files are %w", path.Base(name), errTooLarge)
	}
	return data, err
}

// Name returns the name of the folder's bundle without loading it, or "" if its files do not tell.
func (f Folder) Name() string { return f.header().Get("name").Text() }

// header returns the Bundle document, or nil.
func (f Folder) header() *syntax.Node {
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		text, _ := syntax.Decode(f.Files[name]) // Load reports what is not text
		if !bundleDocument.MatchString(text) {
			continue
		}
		one := Folder{Path: f.Path, Files: map[string][]byte{name: f.Files[name]}}
		for _, doc := range new(loader).parse(one)["Bundle"] {
			return doc
		}
	}
	return nil
}

// Names returns the names of the folders' bundles, for Options.Bundles.
func Names(folders []Folder) []string {
	names := make([]string, len(folders))
	for i, f := range folders {
		names[i] = f.Name()
	}
	return names
}

// Hash identifies the folder's content.
func (f Folder) Hash() string {
	var content []byte
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		content = fmt.Appendf(content, "%q %x\n", name, sha256.Sum256(f.Files[name]))
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}
