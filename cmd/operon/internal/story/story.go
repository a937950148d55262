// Package story reads and plays stories: tests of bundles that run the real
// engine on the simulated cluster. docs/testing.md describes the format.
package story

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/rules"
)

// Story is one test. It keeps the YAML nodes of its file, so that a failure can point at its cause.
type Story struct {
	Name string
	Pos  rules.Pos
	setup
	steps []step
}

// setup is the world that a story starts in.
type setup struct {
	rules           []string
	params, replies []*rules.Node // later ones win
	given           []step
	start           time.Time
	namespace       string
}

// step is an action, if any, and the expectations beside it.
type step struct {
	*rules.Node
	action string
}

var (
	setupKeys    = []string{"rules", "params", "given", "replies", "time", "namespace"}
	actions      = []string{"apply", "patch", "delete", "advance", "reload", "stop", "restart"}
	expectations = []string{"expect", "result", "refused", "warnings", "events", "records", "writes", "outcomes", "assert", "snapshot", "roundTrip", "request"}
	stepKeys     = slices.Concat(actions, expectations, []string{"name", "as", "dryRun", "cascade", "cluster", "replies", "sink", "version"})
)

// Find returns the story files at a path, which may be such a file. misnamed are the other YAML files there that hold stories.
func Find(root string) (files, misnamed []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case e.IsDir() && path != "." && strings.HasPrefix(e.Name(), "."):
			return fs.SkipDir
		case !e.IsDir() && input.IsStory(e.Name()):
			files = append(files, filepath.Join(root, path))
		case !e.IsDir() && input.IsYAML(e.Name()) && holdsStories(filepath.Join(root, path)):
			misnamed = append(misnamed, filepath.Join(root, path))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no stories; they are files named *.story.yaml", root)
	}
	return files, misnamed, err
}

var storiesKey = regexp.MustCompile(`(?m)^stories:`)

func holdsStories(file string) bool {
	data, err := os.ReadFile(file)
	return err == nil && storiesKey.Match(data)
}

// Read returns the stories of a file, or every error in it.
func Read(file string) (stories []*Story, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	docs, err := rules.Parse(file, data)
	if err != nil {
		return nil, err
	}
	r := &reader{}
	for _, doc := range docs {
		r.keys(doc, "a file of stories", append([]string{"stories"}, setupKeys...)...)
		shared := r.setup(doc, setup{rules: []string{input.Beside(doc, "..")}, namespace: "default"})
		for _, n := range r.list(doc.Get("stories"), "stories") {
			s := r.story(n, shared)
			if slices.ContainsFunc(stories, func(other *Story) bool { return other.Name == s.Name }) {
				r.errs.Addf(n.Pos, "another story is already named %q", s.Name)
			}
			stories = append(stories, s)
		}
	}
	if len(stories) == 0 && len(r.errs) == 0 {
		r.errs.Addf(rules.Pos{File: file}, "the file has no stories; list them under stories")
	}
	return stories, r.errs.Err()
}

// oneOrMore returns the items of a list, or else n alone.
func oneOrMore(n *rules.Node) []*rules.Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == rules.ListNode:
		return n.Items
	}
	return []*rules.Node{n}
}

func fields(n *rules.Node) []rules.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}
