package story

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/rules"
)

var (
	operators   = strings.Fields("$has $lacks $each $size $contains $regex $exactly $not $base64 $yaml $assert")
	operatorKey = regexp.MustCompile(`^\$[a-zA-Z0-9]+$`)
)

// pattern checks the operators in a pattern. At its top it may have the extra ones too.
func (r *reader) pattern(n *rules.Node, extra ...string) {
	for _, item := range n.Items {
		r.pattern(item)
	}
	for _, f := range n.Fields {
		key := f.Name()
		arg := f.Value
		if known := slices.Concat(operators, extra); operatorKey.MatchString(key) && !slices.Contains(known, key) {
			r.errs.Addf(f.Key.Pos, "a pattern has no %s here (write $%[1]s for a literal key)%s", key, rules.Suggest(key, known))
		}
		switch key {
		case "$exactly":
		case "$size", "$count":
			if size, ok := arg.Value.(int64); !ok || size < 0 {
				r.errs.Addf(arg.Pos, "%s takes a whole number", key)
			}
		case "$where":
			r.pattern(r.mapping(arg, key))
		case "$regex":
			if _, err := regexp.Compile(r.text(arg)); err != nil {
				r.errs.Addf(arg.Pos, "%w", err)
			}
		case "$has", "$lacks", "$contains", "$assert":
			if len(oneOrMore(arg)) == 0 {
				r.errs.Addf(arg.Pos, "%s is empty, so it would match anything", key)
			}
			for _, item := range oneOrMore(arg) {
				r.pattern(item)
				if key == "$contains" || key == "$assert" {
					r.text(item)
				}
			}
		default:
			r.pattern(arg)
		}
	}
}

// matcher compares values with patterns.
type matcher struct {
	// expand returns a node's value with its references filled in, and holds evaluates an assertion.
	expand func(*rules.Node) any
	holds  func(assertion *rules.Node, self any) bool
	// dropped has the names of the unknown fields that the story has written.
	dropped map[string]bool
}

func mismatch(at *rules.Node, format string, args ...any) rules.Errors {
	return rules.Errors{{Pos: at.Pos, Err: fmt.Errorf(format, args...)}}
}

// match returns each way in which got, the value at path, differs from the pattern. nil is absent.
func (m matcher) match(pattern *rules.Node, got any, path string) (found rules.Errors) {
	switch pattern.Kind {
	case rules.MapNode:
		return m.matchMap(pattern, got, path)
	case rules.ListNode:
		items, isList := got.([]any)
		if !isList || len(items) != len(pattern.Items) {
			return mismatch(pattern, "%s is %s, want a list of %d%s", path, brief(got), len(pattern.Items), details(got))
		}
		for i, item := range pattern.Items {
			found = append(found, m.match(item, items[i], fmt.Sprintf("%s[%d]", path, i))...)
		}
		return found
	}
	if want := m.expand(pattern); !equal(want, got) {
		return mismatch(pattern, "%s is %s, want %s%s", path, brief(got), strings.Replace(brief(want), absent, "none", 1), details(got))
	}
	return nil
}

func (m matcher) matchMap(pattern *rules.Node, got any, path string) (found rules.Errors) {
	entries, isMap := got.(map[string]any)
	wantsMap := len(pattern.Fields) == 0 || (got != nil && slices.ContainsFunc(pattern.Fields, isPlain))
	if wantsMap && !isMap {
		return mismatch(pattern, "%s is %s, want a map", path, brief(got))
	}
	for _, f := range pattern.Fields {
		if !isPlain(f) {
			found = append(found, m.operator(f.Name(), f.Value, got, path)...)
			continue
		}
		key := m.key(f)
		found = append(found, m.match(f.Value, entries[key], child(path, key))...)
	}
	if got == nil && len(found) > 0 && slices.ContainsFunc(pattern.Fields, isPlain) {
		return mismatch(pattern, "%s is absent", path)
	}
	return found
}

// key returns the key that a plain field of a pattern stands for.
func (m matcher) key(f rules.Field) string {
	key := fmt.Sprint(m.expand(f.Key))
	if strings.HasPrefix(key, "$") && operatorKey.MatchString(key[1:]) {
		return key[1:]
	}
	return key
}

func isPlain(f rules.Field) bool { return !operatorKey.MatchString(f.Name()) }

// child extends a path. One that ends in a colon is an object's name.
func child(path, key string) string {
	switch {
	case strings.ContainsAny(key, "./ "):
		return fmt.Sprintf("%s[%q]", path, key)
	case strings.HasSuffix(path, ":"):
		return path + " " + key
	}
	return path + "." + key
}

func (m matcher) operator(name string, arg *rules.Node, got any, path string) (found rules.Errors) {
	switch name {
	case "$has", "$lacks", "$each":
		items, isList := got.([]any)
		if !isList && (got != nil || name != "$lacks") {
			return mismatch(arg, "%s is %s, want a list", path, brief(got))
		}
		return m.listOperator(name, arg, items, path)
	case "$contains", "$regex", "$base64", "$yaml":
		text, isText := got.(string)
		if !isText {
			return mismatch(arg, "%s is %s, want text", path, brief(got))
		}
		return m.textOperator(name, arg, text, path)
	case "$size":
		size := sizeOf(got)
		if size < 0 {
			return mismatch(arg, "%s is %s, which has no size", path, brief(got))
		}
		if int64(size) != arg.Value {
			return mismatch(arg, "%s has size %d, want %d%s", path, size, arg.Value, indented(got))
		}
	case "$exactly":
		if !equal(m.expand(arg), got) {
			return mismatch(arg, "%s is %s, want exactly this%s", path, brief(got), details(got))
		}
	case "$not":
		if len(m.match(arg, got, path)) == 0 {
			return mismatch(arg, "%s is %s, want anything else", path, brief(got))
		}
	case "$assert":
		for _, assertion := range oneOrMore(arg) {
			if !m.holds(assertion, got) {
				found = append(found, mismatch(assertion, "%s is %s, for which this is false%s", path, brief(got), details(got))...)
			}
		}
	}
	return found
}

func (m matcher) listOperator(name string, arg *rules.Node, items []any, path string) (found rules.Errors) {
	patterns := oneOrMore(arg)
	if name == "$each" {
		patterns = []*rules.Node{arg}
		if len(items) == 0 {
			return mismatch(arg, "%s is empty", path)
		}
	}
	for _, pattern := range patterns {
		matched := false
		for i, item := range items {
			at := fmt.Sprintf("%s[%d]", path, i)
			differences := m.match(pattern, item, at)
			matched = matched || len(differences) == 0
			if name == "$each" {
				found = append(found, differences...)
			} else if name == "$lacks" && len(differences) == 0 {
				found = append(found, mismatch(pattern, "%s is %s, want no such item%s", at, brief(item), details(item))...)
			}
		}
		if name == "$has" && !matched {
			found = append(found, mismatch(pattern, "%s has no such item%s", path, indented(items))...)
		}
	}
	return found
}

func (m matcher) textOperator(name string, arg *rules.Node, text, path string) (found rules.Errors) {
	switch name {
	case "$contains":
		for _, part := range oneOrMore(arg) {
			if want := fmt.Sprint(m.expand(part)); !strings.Contains(text, want) {
				found = append(found, mismatch(part, "%s is %s, which lacks %q%s", path, brief(text), want, details(text))...)
			}
		}
	case "$regex":
		if matched, _ := regexp.MatchString(fmt.Sprint(m.expand(arg)), text); !matched { // compiled when the file was read
			return mismatch(arg, "%s is %s, which does not match%s", path, brief(text), details(text))
		}
	case "$base64":
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return mismatch(arg, "%s is not base64: %w", path, err)
		}
		return m.match(arg, string(decoded), path)
	case "$yaml":
		var value any
		data, err := yaml.YAMLToJSON([]byte(text))
		if err == nil {
			err = utiljson.Unmarshal(data, &value)
		}
		if err != nil {
			return mismatch(arg, "%s is neither YAML nor JSON: %w", path, err)
		}
		return m.match(arg, value, path)
	}
	return found
}

func sizeOf(value any) int {
	switch v := value.(type) {
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	case string:
		return utf8.RuneCountInString(v)
	}
	return -1
}
