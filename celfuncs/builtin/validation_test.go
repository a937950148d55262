package builtin

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A value that a new Kubernetes adds must not be called a mistake.
func TestEnumsHaveEveryConstantOfTheirType(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*", "v*", "types.go"))
	constant := regexp.MustCompile(`(?m)^\s*(?:const )?\w+ +(\w+) += (?:\w+\()?"([^"]+)"`)
	found := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range constant.FindAllStringSubmatch(string(source), -1) {
			if values, listed := enums[m[1]]; listed {
				found++
				if !slices.Contains(strings.Fields(values), m[2]) {
					t.Errorf("%s lacks %s, of %s", m[1], m[2], file)
				}
			}
		}
	}
	if found < len(enums) {
		t.Errorf("found only %d constants", found)
	}
}

func TestRequiredFieldsExist(t *testing.T) {
	for name, fields := range required {
		var got []string
		for _, known := range all().types {
			if known.Name == name && len(known.Required) > len(got) {
				got = known.Required
			}
		}
		if strings.Join(got, " ") != fields {
			t.Errorf("of %s, %s has only %q", fields, name, got)
		}
	}
}
