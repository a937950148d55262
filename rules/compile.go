package rules

import (
	"fmt"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Compile compiles a CEL expression, or text with ${…} in it, that sees the
// bundle's names, and those of the rule or admission named subject unless that
// is empty. Calls for one bundle must not overlap.
func (b *Bundle) Compile(expression, subject string) (*Tree, error) {
	scope := b.scope
	var known []string
	var from Pos
	consider := func(s *Subject) {
		known = append(known, s.Name)
		if s.Name == subject && scope == b.scope {
			scope = s.scope
			from = s.Pos
		}
	}
	for _, r := range b.Rules {
		consider(&r.Subject)
	}
	for _, a := range b.Admissions {
		consider(&a.Subject)
	}
	if subject != "" && scope == b.scope {
		return nil, fmt.Errorf("bundle %q has no rule %q%s", b.Name, subject, syntax.Suggest(subject, known))
	}
	if !strings.Contains(expression, "${") {
		expression = "${" + expression + "}"
	}
	return scope.CompileLate(syntax.Text("expression", expression), from)
}
