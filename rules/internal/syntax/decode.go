package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// plainLines makes line endings \n. Files that were joined bring their
// byte-order marks along, at the start of a line; one inside a value stays.
var plainLines = strings.NewReplacer("\r\n\ufeff", "\n", "\r\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Decode returns the text of a YAML or JSON file, ready for a YAML parser. It
// takes UTF-8, or UTF-16 with a byte-order mark, and any line ending.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(decoded) || bytes.IndexByte(decoded, 0) >= 0 {
		return "", errors.New("not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")
	}
	text := plainLines.Replace(strings.TrimLeft(string(decoded), "\ufeff"))
	documents := strings.Split(text, "\n---")
	for i, document := range documents {
		if json.Valid([]byte(strings.TrimPrefix(document, "---"))) {
			documents[i] = jsonAsYAML(document)
		}
	}
	return strings.Join(documents, "\n---"), nil
}

// jsonOnly finds what JSON has and YAML's parsers refuse or read otherwise: a
// surrogate pair, an escaped slash, and characters that are controls or line
// breaks to them. It matches an escaped backslash only to step over it.
var jsonOnly = regexp.MustCompile(`(?i)\\[\\/]|\\ud[89ab]..\\ud[c-f]..|[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

func jsonAsYAML(document string) string {
	return jsonOnly.ReplaceAllStringFunc(document, func(found string) string {
		var character string
		if found == `\\` || json.Unmarshal([]byte(`"`+found+`"`), &character) != nil {
			return found
		}
		if character == "/" {
			return character
		}
		r, _ := utf8.DecodeRuneInString(character)
		return fmt.Sprintf(`\U%08X`, r)
	})
}
