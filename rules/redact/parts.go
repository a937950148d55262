package redact

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parts returns the stretches of a message that are parts of a secret.
func (s *Secrets) parts(message string) []span {
	return slices.Concat(s.quotations(message), s.words(message), s.windows(message), s.encoded(message))
}

// quotation matches the ways in which errors set data apart. Each has the data as its first group.
var quotation = []*regexp.Regexp{
	regexp.MustCompile(`"((?:[^"\\]|\\.)+)"`),
	regexp.MustCompile(`\\"(.+?)\\"`),
	regexp.MustCompile(`'((?:[^'\\]|\\.)+)'`),
	regexp.MustCompile("`([^`]+)`"),
	regexp.MustCompile(`(?m): (\S+?)(?:; |$)`),
	regexp.MustCompile(`(?i)value: ?([-+.\d]+)`),
}

// quotations finds quoted data that is a piece of a secret, however short it is.
func (s *Secrets) quotations(message string) []span {
	var found []span
	for _, pattern := range quotation {
		for _, match := range pattern.FindAllStringSubmatchIndex(message, -1) {
			at := span{match[2], match[3]}
			text := message[at.start:at.end]
			unescaped, err := strconv.Unquote(`"` + text + `"`)
			if isPiece(s.all, text) || (err == nil && isPiece(s.all, unescaped)) {
				found = append(found, at)
			}
		}
	}
	return found
}

// words finds the words that occur in a secret, or have one of its words in them.
func (s *Secrets) words(message string) []span {
	var found []span
	for at := range runs(message, isWordByte) {
		word := message[at.start:at.end]
		escaped := at.start > 0 && message[at.start-1] == '\\' // as in \n
		if s.isWord(word) || (escaped && s.isWord(word[1:])) {
			found = append(found, at)
		}
	}
	return found
}

func (s *Secrets) isWord(word string) bool {
	if len(word) < minWord {
		return false
	}
	word = lower(word)
	for start := range len(word) {
		for end := start + minWord; end <= min(len(word), start+window-1); end++ {
			if s.short[word[start:end]] {
				return true
			}
		}
	}
	return isPiece(s.content, word)
}

// isPiece reports whether a text in lower case has a piece in it, in any case and either way round.
func isPiece(text, piece string) bool {
	piece = lower(piece)
	reversed := []rune(piece)
	slices.Reverse(reversed)
	return strings.Contains(text, piece) || strings.Contains(text, string(reversed))
}

// windows finds the longer stretches that a message shares with a secret, and widens them to whole words.
func (s *Secrets) windows(message string) []span {
	// A secret may be far longer than a message, so it is the one that is gone through.
	folded := lower(message)
	shared := map[string]bool{}
	for i := 0; i+window <= len(folded); i++ {
		shared[folded[i:i+window]] = false
	}
	for i := 0; i+window <= len(s.content); i++ {
		if _, ok := shared[s.content[i:i+window]]; ok {
			shared[s.content[i:i+window]] = true
		}
	}

	var found []span
	for i := 0; i+window <= len(folded); i++ {
		if !shared[folded[i:i+window]] {
			continue
		}
		at := widen(message, span{i, i + window})
		if last := len(found) - 1; last >= 0 && at.start <= found[last].end {
			found[last].end = at.end
		} else {
			found = append(found, at)
		}
	}
	return found
}

// encodings are those that an expression or an error may have put a part of a secret in.
var encodings = []struct {
	pattern *regexp.Regexp
	decode  func(string) (string, bool)
}{
	{regexp.MustCompile(`[A-Za-z0-9+/_-]{6,}={0,2}`), fromPaddedBase64},
	{regexp.MustCompile(`[A-Za-z0-9]{6,}={0,2}`), fromPaddedBase64}, // within a path or a name
	{regexp.MustCompile(`(?i)(?:[0-9a-f]{2}){4,}`), fromHex},
	{regexp.MustCompile(`[\w.~+-]*(?:%[0-9A-Fa-f]{2}[\w.~+-]*)+`), fromQuery},
	{regexp.MustCompile(`\d(?:\.\d+)?e[-+]\d+`), fromExponent},
	{regexp.MustCompile(`\[\d{1,3}(?: \d{1,3})+\]`), fromByteList},
}

// encoded finds the stretches that decode to a part of a secret.
func (s *Secrets) encoded(message string) []span {
	var found []span
	for _, encoding := range encodings {
		for _, match := range encoding.pattern.FindAllStringIndex(message, -1) {
			decoded, ok := encoding.decode(message[match[0]:match[1]])
			if ok && (isPiece(s.all, decoded) || len(s.words(decoded)) > 0) {
				found = append(found, span{match[0], match[1]})
			}
		}
	}
	return found
}

func fromPaddedBase64(text string) (string, bool) { return fromBase64(strings.TrimRight(text, "=")) }

func fromHex(text string) (string, bool) {
	decoded, err := hex.DecodeString(text)
	return string(decoded), err == nil
}

func fromQuery(text string) (string, bool) {
	decoded, err := url.QueryUnescape(text)
	return decoded, err == nil
}

// fromExponent reads a number as Go prints a large float.
func fromExponent(text string) (string, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(number, 'f', -1, 64), err == nil
}

// fromByteList reads bytes as Go prints them.
func fromByteList(text string) (string, bool) {
	var decoded []byte
	for field := range strings.FieldsSeq(strings.Trim(text, "[]")) {
		b, err := strconv.ParseUint(field, 10, 8)
		if err != nil {
			return "", false
		}
		decoded = append(decoded, byte(b))
	}
	return string(decoded), true
}
