package celfuncs

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// What these functions decode often comes from a Secret, and the parsers'
// errors quote it. Ours give only the position.
func encodingFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		global("toJSON", 1, cel.StringType, func(args []ref.Val) (any, error) {
			data, err := canonicalJSON(args[0])
			return string(data), err
		}),
		global("fromJSON", 1, cel.DynType, onText(fromJSON)),
		global("tryJSON", 1, optionalType, try(fromJSON)),
		global("toYAML", 1, cel.StringType, toYAML),
		global("fromYAML", 1, cel.DynType, onText(fromYAML)),
		global("tryYAML", 1, optionalType, try(fromYAML)),
		global("toBase64", 1, cel.StringType, onText(toBase64)),
		global("fromBase64", 1, cel.StringType, onText(fromBase64)),
		global("shellQuote", 1, cel.StringType, onText(shellQuote)),
	}
}

// try gives an empty optional for absent or malformed text. It takes bytes too, which need not be UTF-8.
func try(parse func(string) (any, error)) body {
	return func(args []ref.Val) (any, error) {
		if isNull(args[0]) {
			return types.OptionalNone, nil
		}
		arg := view(args[0])
		if data, ok := arg.(types.Bytes); ok {
			arg = string(data)
		}
		text, err := asText(arg, "the argument")
		if err != nil {
			return nil, err
		}
		if v, err := parse(text); err == nil {
			return optionalOf(v), nil
		}
		return types.OptionalNone, nil
	}
}

// canonicalJSON is compact, has sorted keys, and writes 2.0 as 2.
func canonicalJSON(v any) ([]byte, error) {
	v, err := readable(v)
	if err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}

func fromJSON(text string) (any, error) {
	if len(text) > maxBytes {
		return nil, errTooManyBytes
	}
	var v any
	if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &v); err != nil {
		if isSyntax, offset := kjson.SyntaxErrorOffset(err); isSyntax {
			return nil, fmt.Errorf("the text is not valid JSON, at byte %d", offset)
		}
		return nil, errors.New("the JSON holds a number that is out of range")
	}
	return v, nil
}

func toYAML(args []ref.Val) (any, error) {
	v, err := Native(args[0])
	if err != nil {
		return nil, err
	}
	var data []byte
	if needsQuotes(v) {
		data, err = quotedYAML(v)
	} else {
		data, err = yaml.Marshal(v)
	}
	if err != nil {
		return nil, errors.New("the value holds a character that YAML cannot carry; use toJSON")
	}
	return string(data), nil
}

// needsQuotes reports whether a value holds text that kubectl's encoder would
// change or refuse: the merge key, or a character that YAML takes for a line
// break or a control. All else keeps that encoder's layout, which is in the
// hashes of running pods.
func needsQuotes(v any) bool {
	switch v := v.(type) {
	case string:
		return v == "<<" || strings.ContainsFunc(v, func(r rune) bool {
			return (r >= 0x7f && r <= 0x9f) || r == 0xfffe || r == 0xffff
		})
	case []any:
		return slices.ContainsFunc(v, needsQuotes)
	case map[string]any:
		for key, item := range v {
			if needsQuotes(key) || needsQuotes(item) {
				return true
			}
		}
	}
	return false
}

// quotedYAML writes every text in double quotes, where each character has an escape.
func quotedYAML(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yamlv3.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(quotedNode(v)), encoder.Close())
	return out.Bytes(), err
}

func quotedNode(v any) *yamlv3.Node {
	switch v := v.(type) {
	case string:
		return &yamlv3.Node{Kind: yamlv3.ScalarNode, Style: yamlv3.DoubleQuotedStyle, Value: v}
	case []any:
		list := &yamlv3.Node{Kind: yamlv3.SequenceNode}
		for _, item := range v {
			list.Content = append(list.Content, quotedNode(item))
		}
		return list
	case map[string]any:
		m := &yamlv3.Node{Kind: yamlv3.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			m.Content = append(m.Content, quotedNode(key), quotedNode(v[key]))
		}
		return m
	}
	scalar, _ := json.Marshal(v) // a finite number, a bool or null
	return &yamlv3.Node{Kind: yamlv3.ScalarNode, Value: string(scalar)}
}

func fromYAML(text string) (any, error) {
	if err := checkYAML(text); err != nil {
		return nil, err
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, yamlError(err)
	}
	return fromJSON(string(data))
}

var yamlLine = regexp.MustCompile(`^yaml: (line \d+):`)

func yamlError(err error) error {
	if m := yamlLine.FindStringSubmatch(err.Error()); m != nil {
		return fmt.Errorf("the text is not valid YAML, at %s", m[1])
	}
	return errors.New("the text is not valid YAML, or has no JSON form")
}

// checkYAML refuses what YAMLToJSON would drop unseen, a second document, and
// what it would expand without bound, aliases of long text.
func checkYAML(text string) error {
	if len(text) > maxBytes {
		return errTooManyBytes
	}
	if !strings.Contains(text, "*") && !strings.Contains(text, "---") {
		return nil
	}
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var doc yamlv3.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return yamlError(err)
		case !first && len(doc.Content) > 0 && doc.Content[0].Tag != "!!null":
			return errors.New("the text holds more than one YAML document; split it first")
		}
		if err := measureYAML(new(copier), &doc, 0); err != nil {
			return err
		}
	}
}

func measureYAML(c *copier, n *yamlv3.Node, depth int) error {
	if n.Alias != nil {
		n = n.Alias
	}
	if err := errors.Join(c.open(len(n.Content), depth), c.spend(len(n.Value))); err != nil {
		return err
	}
	for _, child := range n.Content {
		if err := measureYAML(c, child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func toBase64(text string) (string, error) {
	if base64.StdEncoding.EncodedLen(len(text)) > maxBytes {
		return "", errTooManyBytes
	}
	return base64.StdEncoding.EncodeToString([]byte(text)), nil
}

func fromBase64(text string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return "", err // gives only the position
	}
	if !utf8.Valid(data) {
		return "", errors.New("the data is not UTF-8 text; base64.decode gives bytes")
	}
	return string(data), nil
}

// shellSafe leaves out =, which would turn a command's name into an assignment.
var shellSafe = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func shellQuote(text string) (string, error) {
	switch {
	case strings.ContainsRune(text, 0):
		return "", errors.New("a shell word cannot hold a NUL character")
	case len(text)+3*strings.Count(text, "'") > maxBytes:
		return "", errTooManyBytes
	case shellSafe.MatchString(text):
		return text, nil
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'", nil
}
