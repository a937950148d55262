package rules

import (
	"errors"
	"regexp"

	"github.com/operon-dev/operon/rules/redact"
)

// concealer returns a function that takes the bundle's secret parameters out of a message.
func (b *Bundle) concealer() func(message string) string {
	secrets := redact.New(b.Secrets...)
	public := redact.Public{Texts: func(yield func(string) bool) {
		for _, file := range b.Folder.Files {
			if !yield(string(file)) {
				return
			}
		}
	}}
	return func(message string) string { return secrets.Redact(message, public) }
}

// concealSecrets rewrites the errors that quote a secret parameter, as that of a constant may.
func (l *loader) concealSecrets() {
	conceal := l.bundle.concealer()
	for _, e := range l.errs {
		if message := conceal(e.Err.Error()); message != e.Err.Error() {
			e.Err = errors.New(message)
		}
	}
}

// misread matches what YAML's errors quote of a value that it has taken for an alias or a tag.
var misread = regexp.MustCompile(`(anchor )'.*'|(YAML reads )"(?:[^"\\]|\\.)*"`)

// concealSource rewrites the syntax errors of a parameters file. Which of its values are secret is not known yet.
func concealSource(errs Errors) {
	for _, e := range errs {
		e.Err = errors.New(misread.ReplaceAllString(e.Err.Error(), "${1}${2}"+redact.Mark))
	}
}
