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

// typeFiles returns the files that declare the built-in types.
func typeFiles(t *testing.T) []string {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "*", "v*", "types.go"))
	return files
}

func TestScopesAreThoseOfTheClients(t *testing.T) {
	kind := regexp.MustCompile(`(?ms)^// \+genclient$.*?^type (\w+) struct`)
	found := 0
	for _, file := range typeFiles(t) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range kind.FindAllStringSubmatch(string(source), -1) {
			found++
			if want := strings.Contains(m[0], "+genclient:nonNamespaced"); IsClusterScoped(m[1]) != want {
				t.Errorf("IsClusterScoped(%s) should be %t, says %s", m[1], want, file)
			}
		}
	}
	if found < len(clusterScoped) {
		t.Errorf("found only %d kinds", found)
	}
}

// A value that a new Kubernetes adds must not be called a mistake.
func TestEnumsHaveEveryConstantOfTheirType(t *testing.T) {
	constant := regexp.MustCompile(`(?m)^\s*(?:const )?\w+ +(\w+) += (?:\w+\()?"([^"]+)"`)
	found := 0
	for _, file := range typeFiles(t) {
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
