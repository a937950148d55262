package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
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
}

// stepID is a step as it is written, which is one for all the rules of a table.
type stepID struct {
	bundle, file string
	line, column int
}

func idOf(bundle string, at rules.Pos) stepID {
	return stepID{bundle, filepath.Base(at.File), at.Line, at.Column}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// load loads bundles with parameters as a story writes them, once for all stories that ask the same.
func (s *Suite) load(paths []string, layers []*rules.Node) ([]*rules.Bundle, error) {
	params := map[string]any{}
	for _, layer := range layers {
		for _, f := range fields(layer) {
			params[f.Name()] = f.Value.Data()
		}
	}
	key := asJSON([]any{paths, params})
	s.mu.Lock()
	if s.loads[key] == nil {
		put(&s.loads, key, sync.OnceValues(func() ([]*rules.Bundle, error) { return load(paths, params) }))
	}
	once := s.loads[key]
	s.mu.Unlock()
	return once()
}

func load(paths []string, params map[string]any) ([]*rules.Bundle, error) {
	folders := input.Rules{Dirs: paths}.Folders()
	var options rules.Options
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if params[key] == nil {
			continue // back to its default
		}
		bundle, name, qualified := strings.Cut(key, ".")
		if !qualified && len(folders) > 1 {
			return nil, fmt.Errorf("with several bundles, write the parameter %[1]s as BUNDLE.%[1]s", key)
		}
		if !qualified && len(folders) == 1 {
			bundle = documents(folders[0], "Bundle").name()
			name = key
		}
		text, err := json.Marshal(map[string]any{bundle: map[string]any{name: params[key]}})
		if err != nil {
			return nil, err
		}
		if err := options.Params.Parse("params", text); err != nil {
			return nil, err
		}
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

// track makes the steps of bundles count towards coverage. Of several
// versions of a bundle, that with the first path stands for all.
func (s *Suite) track(bundles []*rules.Bundle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range bundles {
		if known := s.tested[b.Name]; known == nil || b.Folder.Path < known.Folder.Path {
			put(&s.tested, b.Name, b)
		}
	}
}

func (s *Suite) reach(bundle string, steps []engine.StepReport) {
	for _, step := range steps {
		s.reach(bundle, step.Steps)
		acted := step.State == "done" && (len(step.Items) > 0 || !takesObjects(step.Verb))
		if acted || step.State == "waiting" || step.State == "failed" {
			s.mu.Lock()
			put(&s.reached, idOf(bundle, step.Pos), true)
			s.mu.Unlock()
		}
	}
}

func takesObjects(verb rules.Verb) bool {
	return slices.Contains([]rules.Verb{rules.Apply, rules.Patch, rules.Mark, rules.Delete, rules.Call}, verb)
}

// Coverage says which of a bundle's steps the stories played so far did not reach.
type Coverage struct {
	Bundle    string      `json:"bundle"`
	Steps     int         `json:"steps"`
	Unreached []Unreached `json:"unreached,omitempty"`
}

// Unreached is a step that no story reached.
type Unreached struct {
	Rule string `json:"rule"`
	Step string `json:"step"`
	At   string `json:"at"`
	// Pos is At, for a program.
	Pos rules.Pos `json:"-"`
}

func (u Unreached) String() string {
	return fmt.Sprintf("no story reaches step %q of rule %q", u.Step, u.Rule)
}

// Coverage goes by the bundles' text, so steps that every story's parameters rule out count too.
func (s *Suite) Coverage() (all []Coverage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.tested {
		if len(b.Layers) > 0 && slices.Contains(rules.Builtin(), b.Folder.Path) {
			continue // the stories are about the overlays on it
		}
		c := Coverage{Bundle: b.Name}
		var walk func(rule string, n *rules.Node)
		walk = func(rule string, n *rules.Node) {
			for _, step := range slices.Concat(oneOrMore(n.Get("steps")), oneOrMore(n.Get("finalize"))) {
				if step.IsNull() {
					continue
				}
				c.Steps++
				if !s.reached[idOf(b.Name, step.Pos)] {
					c.Unreached = append(c.Unreached, Unreached{Rule: rule, Step: step.Get("name").Text(), At: step.Pos.String(), Pos: step.Pos})
				}
				walk(rule, step)
			}
		}
		for _, rule := range documents(b.Folder, "Rule") {
			walk(rule.Get("name").Text(), rule)
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Coverage) int { return cmp.Compare(a.Bundle, b.Bundle) })
	return all
}

// Updated returns the snapshot files that were rewritten.
func (s *Suite) Updated() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.updated))
}
