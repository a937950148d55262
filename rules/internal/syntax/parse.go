package syntax

import (
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The limits keep a hostile file, such as an alias bomb, cheap to refuse.
const (
	maxNodes = 200_000
	maxDepth = 100
	maxText  = 8 << 20
)

// Parser reads the files of one load, which share its limits.
type Parser struct {
	Errors *Errors

	file Pos
	// nodes and text count what has been read, with aliases expanded.
	nodes, text int
	overLimit   bool
}

// Parse returns the documents of a file, less the empty ones. It takes UTF-8
// or UTF-16, with any line ending.
func (p *Parser) Parse(name string, data []byte) []*Node {
	clean, err := Decode(data)
	if err != nil {
		p.Errors.Addf(Pos{File: name}, "the file is %w", err)
		return nil
	}
	lines := strings.Split(clean, "\n")
	p.file = Pos{File: name, lines: &lines}

	var docs []*Node
	for decoder := yaml.NewDecoder(strings.NewReader(clean)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); err != nil {
			if !errors.Is(err, io.EOF) {
				p.syntaxError(err)
			}
			return docs
		}
		n := p.convert(doc.Content[0], 0)
		if !p.overLimit && !n.IsNull() {
			docs = append(docs, n)
		}
	}
}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// An unquoted expression that holds ": ", or that stands inside {…} or […].
	splitExpression = regexp.MustCompile(`^[^"'#]*\$\{[^}]*: |^[^"'#$]*[{\[](?:[^"'$]|"[^"]*"|'[^']*')*\$\{`)
)

// Text copied from a web page may have a no-break space where YAML needs a space.
var (
	noBreakAfterKey = regexp.MustCompile(`^[- ]*[\w$./-]+:\x{a0}`)
	badIndent       = regexp.MustCompile(`^ *[\t\x{a0}]`)
)

const noBreakMessage = "a no-break space follows the colon; type a plain space"

func (p *Parser) syntaxError(err error) {
	at := p.file
	message := err.Error()
	if m := yamlError.FindStringSubmatch(message); m != nil {
		at.Line, _ = strconv.Atoi(m[1])
		at.Line = max(at.Line, 1)
		message = message[len(m[0]):]
	}
	for near := at; near.Line > max(at.Line-2, 0); near.Line-- {
		if noBreakAfterKey.MatchString(near.Text()) {
			p.Errors.Addf(near, noBreakMessage)
			return
		}
	}
	isJSON := strings.HasPrefix((*p.file.lines)[0], "{")
	// The parser names the line of the fault or the one before it.
	for _, line := range []int{at.Line, at.Line + 1} {
		near := at
		near.Line = line
		if m := splitExpression.FindString(near.Text()); m != "" {
			near.Column = utf8.RuneCountInString(m[:strings.LastIndex(m, "${")]) + 1
			p.Errors.Addf(near, `YAML cannot read this expression (%s); one that holds ": " or stands inside {…} or […] needs quotes`, message)
			return
		}
		if badIndent.MatchString(near.Text()) {
			p.Errors.Addf(near, "this line is indented with a tab or a no-break space; use spaces")
			return
		}
		if strings.HasPrefix(near.Text(), "```") {
			p.Errors.Addf(near, "this line is a Markdown fence; remove it")
			return
		}
		if isJSON && strings.HasPrefix(strings.TrimSpace(near.Text()), "//") {
			p.Errors.Addf(near, "JSON has no comments; remove this one, or start it with #")
			return
		}
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; a value that starts with @, % or ` needs quotes"
	}
	p.Errors.Addf(at, "not valid YAML: %s", message)
}

// OverLimit reports whether a limit has been passed, after which no file gives a document.
func (p *Parser) OverLimit() bool { return p.overLimit }

// admit counts a node against the limits, and reports the first that is passed.
func (p *Parser) admit(y *yaml.Node, at Pos, depth int) bool {
	p.nodes++
	p.text += len(y.Value)
	switch {
	case p.overLimit:
	case p.nodes > maxNodes:
		p.Errors.Addf(at, "more than %d YAML nodes once aliases are expanded; share text through defs instead", maxNodes)
	case p.text > maxText:
		p.Errors.Addf(at, "more than 8 MiB of text once aliases are expanded; share text through let instead")
	case depth > maxDepth:
		p.Errors.Addf(at, "YAML is nested more than %d levels deep", maxDepth)
	default:
		return true
	}
	p.overLimit = true
	return false
}

func (p *Parser) convert(y *yaml.Node, depth int) *Node {
	n := &Node{Pos: p.file}
	n.Pos.Line, n.Pos.Column = y.Line, y.Column
	if !p.admit(y, n.Pos, depth) {
		return n
	}
	if y.Tag != "" && !strings.HasPrefix(y.Tag, "!!") {
		p.Errors.Addf(n.Pos, `YAML reads %q as a tag; write an expression as "${…}"`, y.Tag)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convert(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, p.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind = Map
		p.fields(n, y, depth+1)
	default:
		p.scalar(n, y)
	}
	return n
}

func (p *Parser) fields(n *Node, y *yaml.Node, depth int) {
	seen := map[string]Pos{}
	var merged []*Node
	for i := 0; i < len(y.Content) && !p.overLimit; i += 2 {
		key := p.convert(y.Content[i], depth)
		value := p.convert(y.Content[i+1], depth)
		if y.Content[i].Tag == "!!merge" {
			merged = append(merged, value)
			merged = append(merged, value.Items...)
			continue
		}
		if key.Kind != Scalar {
			p.Errors.Addf(key.Pos, "a key must be text; put it in quotes")
			continue
		}
		if _, isText := key.Value.(string); !isText {
			key.Value = y.Content[i].Value
		}
		if first, twice := seen[key.Text()]; twice {
			p.Errors.Addf(key.Pos, "the key %q is already on line %d; remove one, or put --- between two documents", key.Text(), first.Line)
			continue
		}
		seen[key.Text()] = key.Pos
		n.Fields = append(n.Fields, Field{key, value})
	}
	for _, m := range merged {
		for _, f := range m.Fields {
			if _, overridden := seen[f.Name()]; !overridden {
				seen[f.Name()] = f.Key.Pos
				n.Fields = append(n.Fields, f)
			}
		}
	}
}

func (p *Parser) scalar(n *Node, y *yaml.Node) {
	n.Value = y.Value
	n.TextPos = n.Pos
	switch {
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.TextPos.Line, n.TextPos.Column = n.Pos.Line+1, 1
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		n.TextPos.Column++
	default:
		n.Plain = true
		if noBreakAfterKey.MatchString(y.Value) {
			p.Errors.Addf(n.Pos, noBreakMessage)
		}
	}
	var err error
	switch y.ShortTag() {
	case "!!null":
		n.Value = nil
	case "!!bool":
		n.Value, err = decode[bool](y)
	case "!!int":
		n.Value, err = decode[int64](y)
	case "!!float":
		var f float64
		f, err = decode[float64](y)
		if math.IsInf(f, 0) || math.IsNaN(f) {
			err = strconv.ErrRange
		}
		n.Value = f
	}
	if err != nil {
		p.Errors.Addf(n.Pos, "%s does not fit its type; put it in quotes if it is text", y.Value)
	}
}

func decode[T bool | int64 | float64](y *yaml.Node) (T, error) {
	var value T
	err := y.Decode(&value)
	return value, err
}
