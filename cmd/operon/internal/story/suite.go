package story

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/rules"
)

// Suite plays stories, which share loaded bundles and a record of the steps
// reached. The zero value is ready, and safe for concurrent use.
type Suite struct {
	// Update rewrites snapshots that differ.
	Update bool

	mu      sync.Mutex
	loads   map[string]func() ([]*rules.Bundle, error)
	tested  map[string]*rules.Bundle // by name
	reached map[stepID]bool
	settled map[string]bool // snapshot files that a story has already had its say on
	updated []string
	warned  rules.Errors
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// load loads bundles with parameters as a story writes them, once for all stories that ask the same.
func (s *Suite) load(paths []string, layers []*rules.Node) ([]*rules.Bundle, error) {
	params := map[string]rules.Field{}
	values := map[string]any{}
	for _, layer := range layers {
		for _, f := range fields(layer) {
			params[f.Name()] = f
			values[f.Name()] = f.Value.Data()
		}
	}
	key := asJSON([]any{paths, values})
	s.mu.Lock()
	if s.loads[key] == nil {
		put(&s.loads, key, sync.OnceValues(func() ([]*rules.Bundle, error) { return load(paths, params) }))
	}
	once := s.loads[key]
	s.mu.Unlock()
	if bundles, err := once(); err == nil {
		return bundles, nil
	}
	// The shared error may point into another story.
	return load(paths, params)
}

func load(paths []string, params map[string]rules.Field) ([]*rules.Bundle, error) {
	folders := input.Rules{Dirs: paths}.Folders()
	var options rules.Options
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if params[key].Value.IsNull() {
			continue // back to its default
		}
		bundle, name, qualified := strings.Cut(key, ".")
		if !qualified && len(folders) > 1 {
			return nil, mismatch(params[key].Key, "with several bundles, write the parameter %[1]s as BUNDLE.%[1]s", key)
		}
		if !qualified && len(folders) == 1 {
			bundle = documents(folders[0], "Bundle").name()
			name = key
		}
		options.Params.Add(bundle, name, params[key])
	}
	return input.Load(folders, options)
}

type documentList []*rules.Node

// documents returns a folder's documents of one kind. Loading it reports those that cannot be read.
func documents(f rules.Folder, kind string) (found documentList) {
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		docs, _ := rules.Parse(filepath.Join(f.Path, name), f.Files[name])
		for ; len(docs) > 0; docs = docs[1:] {
			docs = slices.Concat(docs, docs[0].Items, oneOrMore(docs[0].Get("items")))
			if docs[0].Get("kind").Text() == kind {
				found = append(found, docs[0])
			}
		}
	}
	return found
}

func (docs documentList) name() string {
	if len(docs) == 0 {
		return ""
	}
	return docs[0].Get("name").Text()
}

func (s *Suite) warnf(at rules.Pos, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warned.Addf(at, format, args...)
}

// Warnings returns the unknown fields in what the stories have written, in the order of the files.
func (s *Suite) Warnings() rules.Errors {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(slices.Values(s.warned), func(a, b *rules.Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Error(), b.Error()))
	})
}

// Updated returns the snapshot files that were rewritten.
func (s *Suite) Updated() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.updated))
}
