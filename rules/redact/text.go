package redact

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A secret may be any bytes, and spans must fit the original, so these work on bytes and not on runes.

func isAlphanumeric(b byte) bool {
	return (b >= 'a' && b <= 'z') || (b >= 'A' && b <= 'Z') || (b >= '0' && b <= '9')
}

func isWordByte(b byte) bool { return isAlphanumeric(b) || b >= utf8.RuneSelf }

func isBase64Byte(b byte) bool { return isAlphanumeric(b) || strings.IndexByte("+/-_", b) >= 0 }

// lower changes only ASCII letters.
func lower(text string) string {
	out := []byte(text)
	for i, b := range out {
		if b >= 'A' && b <= 'Z' {
			out[i] += 'a' - 'A'
		}
	}
	return string(out)
}

// runs yields the longest stretches of bytes that pass a test.
func runs(text string, passes func(byte) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && passes(text[end]) {
				end++
			}
			if end > start && !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}

// widen extends a span that begins or ends within a word.
func widen(text string, at span) span {
	for at.start > 0 && isWordByte(text[at.start-1]) && isWordByte(text[at.start]) {
		at.start--
	}
	for at.end < len(text) && isWordByte(text[at.end-1]) && isWordByte(text[at.end]) {
		at.end++
	}
	return at
}

// occurrences returns where a text has a piece, which is not empty.
func occurrences(text, piece string) []span {
	var found []span
	for from := 0; ; {
		i := strings.Index(text[from:], piece)
		if i < 0 {
			return found
		}
		found = append(found, span{from + i, from + i + len(piece)})
		from += i + 1
	}
}

// hasWords reports whether a text has a piece that neither begins nor ends within a word.
func hasWords(text, piece string) bool {
	for _, at := range occurrences(text, piece) {
		if widen(text, at) == at {
			return true
		}
	}
	return false
}
