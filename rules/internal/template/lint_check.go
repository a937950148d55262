package template

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// question is one thing that can be right or wrong about a place.
type question struct {
	file         string
	line, column int
	about        string
}

// verdict has no message if the place was right at least once.
type verdict struct {
	at      syntax.Pos
	message string
	warning bool
	// unlessProbed is a key. The place is right if some expression asks whether that is there.
	unlessProbed string
}

// Report calls f for each fault.
func (l *Linter) Report(f func(at syntax.Pos, message string, warning bool)) {
	for _, v := range l.verdicts {
		if v.message != "" && (v.unlessProbed == "" || !l.probed[v.unlessProbed]) {
			f(v.at, v.message, v.warning)
		}
	}
}

// ask records an answer. It calls fault only for the first wrong one, as messages are slow to make.
func (l *Linter) ask(at syntax.Pos, about string, right bool, fault func() verdict) {
	q := question{file: at.File, line: at.Line, column: at.Column, about: about}
	_, asked := l.verdicts[q]
	if right {
		l.verdicts[q] = verdict{}
	} else if !asked {
		v := fault()
		v.at = at
		l.verdicts[q] = v
	}
}

// judge records whether something that would fail a step is right.
func (l *Linter) judge(at syntax.Pos, about string, right bool, format string, args ...any) {
	l.ask(at, about, right, func() verdict { return verdict{message: fmt.Sprintf(format, args...)} })
}

// warn records whether something that is most likely a slip is right.
func (l *Linter) warn(at syntax.Pos, about string, right bool, format string, args ...any) {
	l.ask(at, about, right, func() verdict { return verdict{message: fmt.Sprintf(format, args...), warning: true} })
}

// field checks a key that is read or written, and returns the shape under it.
func (l *Linter) field(at syntax.Pos, s *shape.Shape, key string) *shape.Shape {
	field, ok := s.Field(key)
	l.ask(at, "."+key, ok, func() verdict { return noField(s, key) })
	if !ok {
		return nil
	}
	return field
}

func noField(s *shape.Shape, key string) verdict {
	cases := s.Present().Cases()
	hint := syntax.Suggest(key, s.Keys())
	for _, c := range cases {
		if c.Is(shape.Map) && c.Name != "" {
			return verdict{message: fmt.Sprintf("%s has no field %q%s", c.Name, key, hint)}
		}
	}
	switch {
	case slices.ContainsFunc(cases, func(c *shape.Shape) bool { return c.Is(shape.Map) }):
		return verdict{message: fmt.Sprintf("this map has no key %q%s", key, hint), warning: true, unlessProbed: key}
	case s.Is(shape.Source):
		return verdict{message: fmt.Sprintf("a source has served, get(), list(), where() and on(), but no %q", key)}
	}
	return verdict{message: fmt.Sprintf("this is %s, so it has no field %q", s.Present(), key)}
}

// fit is a value that goes to a place which wants something of it.
type fit struct {
	got, want *shape.Shape
	whole     bool
}

// Check finds where a value, and what a tree wrote inside it, does not have
// the shape want. at stands in where it has no place of its own. whole says
// that the value is all that will be stored, and so needs the required keys.
func (l *Linter) Check(got, want *shape.Shape, at syntax.Pos, whole bool) {
	if want == nil {
		return
	}
	for _, c := range got.Cases() {
		if c == nil || !l.spend() {
			continue
		}
		if c.At.Line == 0 {
			l.checkCase(c, want, at, whole)
		} else if f := (fit{got: c, want: want, whole: whole}); !l.checked[f] {
			l.checked[f] = true
			l.checkCase(c, want, c.At, whole)
		}
	}
}

func (l *Linter) checkCase(got, wants *shape.Shape, at syntax.Pos, whole bool) {
	if got.Hint != nil && got.Hint.Text == lineBreakAdvice {
		l.warn(got.Hint.At, "habit", true, "") // text is right here, or else the error says so
	}
	i := slices.IndexFunc(wants.Cases(), func(want *shape.Shape) bool { return want.Takes(got) })
	l.ask(at, string(got.Type), i >= 0, func() verdict { return wrongType(got, wants, at) })
	if i < 0 {
		return
	}
	want := wants.Cases()[i]
	switch {
	case want == nil:
	case got.Constant != nil:
		l.ask(at, "="+*got.Constant, want.Allows(*got.Constant), func() verdict {
			return verdict{message: fmt.Sprintf("%q is not allowed here%s", *got.Constant, textAdvice(*got.Constant, want))}
		})
	case len(got.Pieces) > 0:
		for _, piece := range got.Pieces {
			l.ask(at, "~"+piece, want.AllowsPiece(piece), func() verdict { return wrongPiece(piece, got, want, wants.MayBe(shape.Bool)) })
		}
	case got.Is(shape.List) && want.Is(shape.List):
		l.Check(got.Elem, want.Elem, at, whole)
	case got.Is(shape.Map) && want.Is(shape.Map):
		l.checkMap(got, want, at, whole && got.Inferred && !got.Partial)
	}
}

// textAdvice ends a message about a text that a schema does not allow.
func textAdvice(text string, want *shape.Shape) string {
	if want.OnlyQuantity {
		return "; write a quantity, such as 500m, 1G or 2Gi"
	}
	return syntax.Suggest(text, want.Enum)
}

func wrongPiece(piece string, got, want *shape.Shape, isCondition bool) verdict {
	advice := textAdvice(piece, want)
	switch {
	case got.Hint != nil && got.Hint.Text == lineBreakAdvice:
		advice = "; " + lineBreakAdvice
	case isCondition:
		advice = "; put all of it inside one ${…}"
	}
	return verdict{message: fmt.Sprintf("a text with %q in it is not allowed here%s", piece, advice)}
}

func wrongType(got, want *shape.Shape, at syntax.Pos) verdict {
	message := fmt.Sprintf("expected %s here, not %s", want, got.Present())
	if want.Is(shape.Number) {
		message = fmt.Sprintf("expected a number here, not %s", got.Present())
	}
	isScalar := got.Is(shape.Integer, shape.Double, shape.Number, shape.Bool)
	hint := ""
	switch {
	case got.Hint != nil && (got.Hint.Text == lineBreakAdvice || got.Hint.At == at):
		if got.Is(shape.Text) || want.Is(shape.Text) {
			hint = got.Hint.Text
		}
	case want.Is(shape.Text) && isScalar:
		hint = "convert it with string()"
	}
	if hint != "" {
		message += "; " + hint
	}
	return verdict{message: message}
}

func (l *Linter) checkMap(got, want *shape.Shape, at syntax.Pos, whole bool) {
	for name, key := range got.Written {
		value := got.Fields[name]
		// A null removes the key, which may well be one that does not belong. $ begins a directive of a strategic patch.
		if value.Is(shape.Null) || strings.HasPrefix(name, "$") {
			continue
		}
		keyAt := key.At
		if keyAt.Line == 0 {
			keyAt = at
		}
		l.Check(value, l.field(keyAt, want, name), keyAt, whole)
	}
	if !got.Closed && len(want.Fields) == 0 {
		l.Check(got.Elem, want.Elem, at, whole)
	}
	if !whole || !got.Closed {
		return
	}
	for _, name := range want.Required {
		_, has := got.Fields[name]
		l.warn(at, "needs "+name, has, "%s needs %q; the server refuses it without", want.Name, name)
	}
}

// checkMergeKeys finds an item of a strategic patch that lacks the key by which its list merges.
func (l *Linter) checkMergeKeys(patch, schema *shape.Shape, at syntax.Pos) {
	for _, c := range patch.Cases() {
		if c == nil || schema == nil || !l.spend() {
			continue
		}
		for name, key := range c.Written {
			field, _ := schema.Field(name)
			l.checkMergeKeys(c.Fields[name], field, cmp.Or(key.At, at))
		}
		if !c.Is(shape.List) || schema.MergeKey == "" {
			continue
		}
		for _, item := range c.Elem.Cases() {
			if item.Is(shape.Map) {
				l.judge(cmp.Or(item.At, at), "merge key", !item.Lacks(schema.MergeKey, schema.Elem),
					"this %s needs %q, the key by which its list merges", schema.Elem.Name, schema.MergeKey)
			}
		}
		l.checkMergeKeys(c.Elem, schema.Elem, at)
	}
}
