package console

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

// Format is the value of -o.
type Format struct {
	name    string
	choices []string
}

// FormatFlag adds -o, whose first choice is the default.
func FormatFlag(flags *pflag.FlagSet, choices ...string) *Format {
	f := &Format{name: choices[0], choices: choices}
	flags.VarP(f, "output", "o", "one of "+strings.Join(choices, ", "))
	return f
}

func (f *Format) String() string { return f.name }
func (f *Format) Type() string   { return "format" }

// Choices returns the values that Set takes.
func (f *Format) Choices() []string { return f.choices }

func (f *Format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("choose from %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}

// IsData reports whether the format is YAML or JSON.
func (f *Format) IsData() bool { return f.name == "yaml" || f.name == "json" }

// Write writes a value as JSON if that is the format, and otherwise as YAML.
func (f *Format) Write(w io.Writer, value any) error {
	if f.name == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
