package plan

import (
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Mutate returns the object after an admission's edits. It is only for reading.
func (e *Evaluation) Mutate(a *rules.Admission) (map[string]any, error) {
	return edit(e.frame, a.Mutate, e.self)
}

// Problem is an entry of validate or warn.
type Problem struct{ Field, Message string }

func (p Problem) String() string {
	if p.Field == "" {
		return p.Message
	}
	return p.Field + ": " + p.Message
}

// Problems evaluates validate or warn.
func (e *Evaluation) Problems(t *rules.Tree) (problems []Problem, err error) {
	found, err := mapsOf(e.frame, t)
	for _, m := range found {
		p := Problem{object.Text(m, "field"), object.Text(m, "message")}
		if p.Message == "" {
			return nil, at(t, "a problem is {field, message}, and needs a message")
		}
		problems = append(problems, p)
	}
	return problems, err
}
