package story

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// stepID is a step as it is written, which is one for all the rules of a table.
type stepID struct {
	bundle, file string
	line, column int
}

func idOf(bundle string, at rules.Pos) stepID {
	return stepID{bundle, filepath.Base(at.File), at.Line, at.Column}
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
