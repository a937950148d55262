package template

import "github.com/operon-dev/operon/rules/internal/syntax"

// CompileLate compiles a tree in a scope that has been finished without errors.
// It records that the tree's names are used, so nothing else may compile or lint meanwhile.
// The tree sees names as if it stood at from, and besides those that stay in one other file.
func (s *Scope) CompileLate(n *syntax.Node, from syntax.Pos) (*Tree, error) {
	var errs syntax.Errors
	late := s.Child()
	late.c, _ = NewScope(s.c.env, &errs)
	late.c.late = &from
	late.c.hiding = s.c.hiding
	t := late.Compile(n)
	return t, errs.Err()
}
