package template

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// text is a string with expressions in it.
type text struct {
	place
	parts []node
}

// scalar compiles a YAML scalar. An expression that stands alone keeps its type.
func (c *Compiler) scalar(n *syntax.Node, s *Scope) node {
	source := n.Text()
	if !strings.Contains(source, "${") {
		return &literal{place{n.Pos}, n.Value}
	}
	t := &text{place: place{n.Pos}}
	var plain strings.Builder
	flush := func() {
		if plain.Len() > 0 {
			t.parts = append(t.parts, &literal{t.place, plain.String()})
			plain.Reset()
		}
	}
	at := n.TextPos
	located := 0 // the offset that at stands for
	for i := 0; i < len(source); {
		switch {
		case strings.HasPrefix(source[i:], "$${"):
			plain.WriteString("${")
			i += len("$${")
		case strings.HasPrefix(source[i:], "${"):
			i += len("${")
			at = syntax.After(at, source[located:i])
			located = i
			length := closingBrace(source[i:])
			if length < 0 {
				c.Errors.Addf(at, "%s", unclosed(n))
				return &invalid{t.place}
			}
			flush()
			t.parts = append(t.parts, c.expression(source[i:i+length], at, s))
			i += length + 1
		default:
			plain.WriteByte(source[i])
			i++
		}
	}
	flush()
	if len(t.parts) == 1 {
		return t.parts[0]
	}
	return t
}

func unclosed(n *syntax.Node) string {
	if n.Plain {
		return `this ${ is never closed. YAML cuts an unquoted expression at ": " and at " #"; put it in quotes or after >-`
	}
	return "this ${ is never closed; write $${ for a literal ${"
}

// closingBrace returns the index of the } that ends a CEL expression, or -1.
func closingBrace(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth < 0 {
				return i
			}
		case '\'', '"':
			i = endOfString(s, i)
		}
	}
	return -1
}

// endOfString returns the index of the last quote of the CEL string that opens at start.
func endOfString(s string, start int) int {
	quote := s[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (s[start-1] == 'r' || s[start-1] == 'R')
	for i := start + len(quote); i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i + len(quote) - 1
		}
		if s[i] == '\\' && !raw {
			i++
		}
	}
	return len(s)
}

func (t *text) eval(f *Frame) (any, error) {
	var out strings.Builder
	for _, part := range t.parts {
		value, ok, err := evalPresent(part, f)
		if err != nil || !ok {
			return absent, err
		}
		piece, err := asText(value)
		if err != nil {
			return nil, errorAt(part, err)
		}
		if out.Len()+len(piece) > cost.MaxText {
			return nil, errorAt(t, cost.ErrTooLarge)
		}
		if err := f.spend(t, celfuncs.TextCost(len(piece))); err != nil {
			return nil, err
		}
		out.WriteString(piece)
	}
	return out.String(), nil
}

func asText(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case types.String:
		return string(v), nil
	}
	value, err := celfuncs.Native(value)
	switch v := value.(type) {
	case string:
		return v, nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	case bool:
		return strconv.FormatBool(v), nil
	}
	if err != nil {
		return "", err
	}
	return "", fmt.Errorf("%s cannot be part of a text; use toJSON() or join()", Describe(value))
}
