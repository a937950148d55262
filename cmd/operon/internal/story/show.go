package story

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// equal compares as JSON does, for which 1 and 1.0 are one number.
func equal(a, b any) bool { return reflect.DeepEqual(a, b) || asJSON(a) == asJSON(b) }

func asJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text.String())
}

const (
	absent   = "absent"
	maxBrief = 100
	maxLines = 60
)

// brief shows a value inside a sentence, and details below it if it is too long for that.
func brief(value any) string {
	if value == nil {
		return absent
	}
	text := asJSON(value)
	if len(text) <= maxBrief {
		return text
	}
	switch v := value.(type) {
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case map[string]any:
		return "a map"
	}
	return string([]rune(text)[:min(maxBrief, utf8.RuneCountInString(text))-1]) + "…"
}

func details(value any) string {
	if len(asJSON(value)) <= maxBrief {
		return ""
	}
	return indented(value)
}

func indented(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		text = fmt.Append(nil, value)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("… and %d more lines", len(lines)-maxLines))
	}
	return "\n        got:\n          " + strings.Join(lines, "\n          ")
}
