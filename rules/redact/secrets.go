package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// minWord is the length of the shortest word that is taken out wherever it stands.
	minWord = 4
	// window is the length of the shortest stretch that is taken out whatever it consists of.
	window = 8
	// maxWrappings is how many encodings deep a secret is read, as in base64 of JSON with base64 in it.
	maxWrappings = 4
	// maxKey is the length of the longest word that can be a key.
	maxKey = 40

	digits = "0123456789"
)

// Secrets is a set of secret values, in all the forms that they can be decoded to. It is not changed once it is made.
type Secrets struct {
	values []string
	// all has every form in lower case, each on a line of its own.
	all string
	// content is all without the words that only give structure, such as the keys
	// of a kubeconfig. Those are everyday words, which a message needs.
	content string
	// short has the words of content that are too short for a window, but telling.
	short map[string]bool
}

// New reads secret values, which may be any bytes.
func New(values ...string) *Secrets {
	s := &Secrets{values: slices.Compact(slices.Sorted(slices.Values(values))), short: map[string]bool{}}
	var all, content strings.Builder
	seen := map[string]bool{}
	var add func(form string, wrappings int)
	add = func(form string, wrappings int) {
		if seen[form] || wrappings > maxWrappings {
			return
		}
		seen[form] = true
		line := lower(form) + "\n"
		all.WriteString(line)
		content.WriteString(withoutStructure(line))
		for _, inner := range unwrap(form) {
			add(inner, wrappings+1)
		}
	}
	for _, value := range s.values {
		add(value, 0)
	}
	s.all = all.String()
	s.content = content.String()
	for at := range runs(s.content, isWordByte) {
		word := s.content[at.start:at.end]
		telling := len(word) > minWord || (len(word) == minWord && strings.ContainsAny(word, digits))
		if telling && len(word) < window {
			s.short[word] = true
		}
	}
	return s
}

// Scalars returns the texts and numbers in an unstructured value, as a message would show them.
func Scalars(value any) []string {
	var found []string
	switch v := value.(type) {
	case map[string]any:
		for _, inner := range v {
			found = append(found, Scalars(inner)...)
		}
	case []any:
		for _, inner := range v {
			found = append(found, Scalars(inner)...)
		}
	case string:
		if v != "" {
			found = append(found, v)
		}
	case int64:
		found = append(found, strconv.FormatInt(v, 10))
	case float64:
		found = append(found, strconv.FormatFloat(v, 'f', -1, 64))
	}
	slices.Sort(found)
	return found
}

// unwrap returns what an expression could get out of a text by undoing one encoding.
func unwrap(text string) []string {
	var parsed any
	if json.Unmarshal([]byte(text), &parsed) == nil {
		return Scalars(parsed)
	}
	var found []string
	if unescaped, err := url.QueryUnescape(text); err == nil && strings.Contains(text, "%") {
		found = append(found, unescaped)
	}
	for at := range runs(text, isBase64Byte) {
		if decoded, ok := fromBase64(text[at.start:at.end]); ok && utf8.ValidString(decoded) {
			found = append(found, decoded)
		}
	}
	return found
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// fromBase64 reads either alphabet, without padding. It gives false for what would be less than a word.
func fromBase64(text string) (string, bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(text))
	return string(decoded), err == nil && len(decoded) >= minWord
}

// withoutStructure blanks the keys, the URL schemes and the PEM boundaries of a text in lower case.
func withoutStructure(text string) string {
	if !strings.Contains(text, " ") && !strings.Contains(text, "://") && !strings.Contains(text, `{"`) && strings.Count(text, "\n") < 2 {
		return text // a password, whatever it looks like
	}
	out := []byte(text)
	erase := func(at span) { clear(out[at.start:at.end]) }
	inKey := func(b byte) bool { return isWordByte(b) || b == '_' || b == '-' || b == '.' }
	for at := range runs(text, inKey) {
		word := text[at.start:at.end]
		rest := text[at.end:]
		if word == "-----begin" || word == "-----end" {
			label, _, _ := strings.Cut(rest[:min(len(rest), maxKey)], "-----")
			erase(span{at.start, at.end + len(label)})
			continue
		}
		standsAlone := at.start == 0 || strings.IndexByte("\n\t \"{,;?&", text[at.start-1]) >= 0
		plain := len(word) >= minWord && len(word) <= maxKey && !strings.ContainsAny(word, digits)
		if separator := separatorOf(rest); standsAlone && plain && separator != "" {
			erase(span{at.start, at.end + len(separator)})
		}
	}
	return string(out)
}

// separatorOf returns what a text starts with, if that follows a key in JSON, YAML, INI or a query, or the scheme of a URL.
func separatorOf(text string) string {
	if strings.HasPrefix(text, "==") || strings.HasPrefix(text, "=\n") {
		return "" // it pads base64
	}
	for _, separator := range []string{`":`, ": ", ":\n", "://", " = ", "="} {
		if strings.HasPrefix(text, separator) {
			return separator
		}
	}
	return ""
}
