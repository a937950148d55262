package redact

import (
	"iter"
	"strings"
)

// minTerm is the length of the shortest term.
const minTerm = 6

// Terms yields the stretches of a text between the separators of JSON, YAML, URLs and the like, in lower case.
func Terms(text string) iter.Seq[string] {
	isInTerm := func(b byte) bool { return b > ' ' && strings.IndexByte(`"'\:=@,;/&?{}[]`, b) < 0 }
	return func(yield func(string) bool) {
		for at := range runs(text, isInTerm) {
			if at.end-at.start >= minTerm && !yield(lower(text[at.start:at.end])) {
				return
			}
		}
	}
}

// Terms yields the terms in the secrets, but for those that only give structure. It is for
// texts that are too many for Redact, and finds less: a field of a secret, but not a piece of one.
func (s *Secrets) Terms() iter.Seq[string] { return Terms(s.content) }
