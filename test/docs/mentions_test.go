package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
	"github.com/operon-dev/operon/test/internal/operon"
)

var (
	operonCall = regexp.MustCompile("(?m)(?:^|[`/]|\\| )operon ([a-z]+)([^`|#\n]*)")
	makeCall   = regexp.MustCompile("(?m)(?:^|`)make ([a-z-]+)")
	longFlag   = regexp.MustCompile(` --[a-z-]+`)
)

// code returns what a page sets as code: its commands, and the spans in its sentences and tables.
func code(page manual.Page) string {
	parts := codeSpan.FindAllString(page.Prose, -1)
	for _, b := range page.Blocks {
		parts = append(parts, b.Script)
	}
	return strings.Join(parts, "\n")
}

func TestTheCommandsAndFlagsThatPagesNameExist(t *testing.T) {
	helps := map[string]string{}
	for name, page := range readPages(t) {
		for _, call := range operonCall.FindAllStringSubmatch(code(page), -1) {
			command := call[1]
			if helps[command] == "" {
				help, err := operon.Exec(t, command, "--help")
				if err != nil {
					t.Errorf("%s: %v", name, err)
				}
				helps[command] = help
			}
			for _, flag := range longFlag.FindAllString(call[2], -1) {
				if !strings.Contains(helps[command], flag+" ") {
					t.Errorf("%s: operon %s has no flag%s", name, command, flag)
				}
			}
		}
	}
}

func TestTheMakeTargetsThatPagesNameExist(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(controlplane.Root(t), "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	for name, page := range readPages(t) {
		for _, call := range makeCall.FindAllStringSubmatch(code(page), -1) {
			if !strings.Contains(string(makefile), "\n"+call[1]+":") {
				t.Errorf("%s: the Makefile has no target %s", name, call[1])
			}
		}
	}
}
