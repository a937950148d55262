// Package redact takes secrets out of messages. It serves operon's own packages, and its API may change.
//
// An error quotes whatever an expression has made of a secret: a field of its
// JSON, a piece of a URL, the same in capitals or in base64. So a message loses
// every stretch that also occurs in a secret, and keeps the rest.
package redact

import (
	"iter"
	"regexp"
	"strings"
)

// Mark stands in a message for what was taken out.
const Mark = "[redacted]"

// Public is what the reader of a message may know anyway. The zero value is nothing.
type Public struct {
	// IsName reports whether a text names an object. A name stays, even if it is all that a secret holds.
	IsName func(string) bool
	// Texts are the rules and the objects that a message is about. Their words
	// stay, even if they are part of a secret. That keeps a message useful, and
	// keeps whoever writes those objects from testing guesses against a secret.
	Texts iter.Seq[string]
}

// span is message[start:end].
type span struct{ start, end int }

// place matches the file and line that an error names.
var place = regexp.MustCompile(`\S+\.(?:ya?ml|json):\d+(?::\d+)?`)

// Redact returns a message without the secrets or any part of them.
func (s *Secrets) Redact(message string, public Public) string {
	if len(s.values) == 0 {
		return message
	}
	hidden := make([]bool, len(message))
	set := func(at span, hide bool) {
		for i := at.start; i < at.end; i++ {
			hidden[i] = hide
		}
	}
	for _, part := range s.parts(message) {
		if !public.has(message[part.start:part.end]) {
			set(part, true)
		}
	}
	for _, at := range place.FindAllStringIndex(message, -1) {
		set(span{at[0], at[1]}, false)
	}
	for _, value := range s.values {
		if len(value) < minWord {
			continue // it would blot out the message. As a quotation it is among the parts.
		}
		found := occurrences(message, value)
		if len(found) > 0 && (public.IsName == nil || !public.IsName(value)) {
			for _, at := range found {
				set(at, true)
			}
		}
	}
	return blank(message, hidden)
}

// has reports whether a text is a name, or stands as whole words in a public text.
func (p Public) has(text string) bool {
	if p.IsName != nil && p.IsName(text) {
		return true
	}
	if p.Texts == nil {
		return false
	}
	for known := range p.Texts {
		if hasWords(known, text) {
			return true
		}
	}
	return false
}

// blank puts one Mark for each stretch of hidden bytes.
func blank(message string, hidden []bool) string {
	var out strings.Builder
	for i := range len(message) {
		switch {
		case !hidden[i]:
			out.WriteByte(message[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(Mark)
		}
	}
	return out.String()
}
