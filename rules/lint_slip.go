package rules

import (
	"strings"
	"unicode"
)

// isSlip reports whether a name is most likely a known one, mistyped: in another case, in the plural, or
// with one letter added, dropped, changed or swapped. It is for names that may well be right although
// they are not known, and so is far stricter than syntax.Suggest.
func isSlip(name, known string) bool {
	if strings.EqualFold(name, known) || strings.EqualFold(name, pluralOf(known)) {
		return true
	}
	before, typed, meant, after := difference(name, known)
	// Capitals and digits tell the members of a family apart, as in VMAgent and VLAgent.
	if strings.ContainsFunc(typed+meant, func(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) }) {
		return false
	}
	switch {
	case len(typed)+len(meant) == 1:
		return true
	case len(typed) == 1 && len(meant) == 1:
		// One other letter makes another word of a short one, as in Role and Rule, or ecs and eks.
		const separators, shortWord = ".-", 4
		start := before[strings.LastIndexAny(before, separators)+1:]
		end := after[:strings.IndexAny(after+".", separators)]
		return len(start+meant+end) > shortWord
	}
	return len(typed) == 2 && len(meant) == 2 && typed[0] == meant[1] && typed[1] == meant[0]
}

// difference returns what two names start and end with, case aside, and what each has in between.
func difference(a, b string) (before, inA, inB, after string) {
	start := 0
	for start < min(len(a), len(b)) && strings.EqualFold(a[start:start+1], b[start:start+1]) {
		start++
	}
	endA, endB := len(a), len(b)
	for start < min(endA, endB) && strings.EqualFold(a[endA-1:endA], b[endB-1:endB]) {
		endA--
		endB--
	}
	return a[:start], a[start:endA], b[start:endB], a[endA:]
}
