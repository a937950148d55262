package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Line and Column count from 1; 0 means unknown.
type Pos struct {
	File         string
	Line, Column int

	lines *[]string
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Text returns the line that p lies in.
func (p Pos) Text() string {
	if p.lines == nil || p.Line < 1 || p.Line > len(*p.lines) {
		return ""
	}
	return (*p.lines)[p.Line-1]
}

// maxColumn is how far into a line places are exact. Finding one takes time that grows with its column.
const maxColumn = 2000

// After returns the place of what follows text, which starts at p. YAML folds
// and indents white space, so only the other characters are counted.
func After(p Pos, text string) Pos {
	skip := 0
	for _, r := range text {
		if !unicode.IsSpace(r) {
			skip++
		}
	}
	if p.lines == nil || p.Column > maxColumn {
		return p
	}
	for at := p; at.Line <= len(*p.lines); at.Line++ {
		column := 0
		for _, r := range at.Text() {
			column++
			if column < at.Column || unicode.IsSpace(r) {
				continue
			}
			if skip == 0 {
				at.Column = column
				return at
			}
			skip--
		}
		at.Column = 1
	}
	return p
}

// Error is a problem at a place in a file.
type Error struct {
	Pos
	Err error
}

func (e *Error) Error() string { return e.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errors is every problem that one load found.
type Errors []*Error

// maxErrors is more than anyone reads, and keeps a file that is wrong throughout quick to refuse.
const maxErrors = 1000

// Addf records a problem, unless it is known already.
func (l *Errors) Addf(at Pos, format string, args ...any) {
	if len(*l) >= maxErrors {
		return
	}
	next := &Error{Pos: at, Err: fmt.Errorf(format, args...)}
	if !slices.ContainsFunc(*l, func(e *Error) bool { return e.Pos == at && e.Err.Error() == next.Err.Error() }) {
		*l = append(*l, next)
	}
}

// Err returns the problems in the order of the files, or nil if there is none.
func (l Errors) Err() error {
	if len(l) == 0 {
		return nil
	}
	slices.SortStableFunc(l, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return l
}

func (l Errors) Error() string {
	lines := make([]string, len(l))
	for i, e := range l {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Suggest ends a message about an unknown name: with the nearest known one,
// or else with all of them if they are few.
func Suggest(name string, known []string) string {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	best := ""
	limit := len(name)/3 + 2
	for _, k := range known {
		if len(name) > 2*len(k)+2 {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < min(limit, len(k)) {
			best = k
			limit = d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) > 0 && len(known) <= 24:
		return "; choose from " + strings.Join(known, ", ")
	}
	return ""
}
