package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
)

// place is a block of commands: its page, the anchor of its section, and its number there.
type place struct {
	page, section string
	number        int
}

// runElsewhere has the only blocks that this test leaves out, each with what runs it.
var runElsewhere = map[place]string{
	{"README.md", "operon", 1}:                             "examples/demo, and .ci/run",
	{"docs/bundles/gpu-sharing-standalone.md", "speed", 1}: "make bench",
	{"docs/bundles/inference.md", "inference", 1}:          "TestInference in test/e2e",
	{"docs/bundles/inference.md", "inference", 2}:          "TestInference in test/e2e",
	{"docs/bundles/inference.md", "inference", 3}:          "TestInference in test/e2e",
	{"docs/bundles/inference.md", "inference", 4}:          "TestInference in test/e2e",
	{"docs/install.md", "install", 1}:                      "make check-dist, but for the push",
	{"docs/install.md", "install", 2}:                      "make test-kubelet",
	{"docs/install.md", "change-rules-and-parameters", 1}:  "make test-kubelet",
	{"docs/install.md", "add-a-bundle", 1}:                 "make test-kubelet",
	{"docs/install.md", "remove-a-bundle", 1}:              "make test-kubelet",
	{"docs/install.md", "remove-a-bundle", 2}:              "make test-kubelet",
	{"docs/install.md", "helm", 1}:                         "make test-kubelet",
	{"docs/install.md", "helm", 2}:                         "make test-kubelet",
	{"docs/install.md", "uninstall", 1}:                    "make test-kubelet",
	{"docs/install.md", "uninstall", 2}:                    "make test-kubelet",
	{"docs/operations.md", "backup-and-restore", 1}:        "TestBackupAndRestoreAsTheOperationsPageSays",
	{"docs/operations.md", "backup-and-restore", 2}:        "TestBackupAndRestoreAsTheOperationsPageSays",
	{"docs/testing.md", "real-jobs", 1}:                    ".ci/run",
}

// Each page is followed from top to bottom, in a copy of the checkout. It has no cluster unless a preparation gives it one.
func TestTheCommandsOfEveryPage(t *testing.T) {
	for name, page := range readPages(t) {
		blocks := slices.DeleteFunc(page.Blocks, func(b manual.Block) bool { return runElsewhere[place{name, b.Section, b.Number}] != "" })
		if len(blocks) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := manual.NewShell(t, copyCheckout(t))
			for _, b := range blocks {
				if prepare := preparations[place{name, b.Section, b.Number}]; prepare != nil {
					prepare(t, shell)
				}
				shell.Follow(t, b)
			}
		})
	}
}

func TestTheBlocksThatAreSingledOutExist(t *testing.T) {
	pages := readPages(t)
	for p := range runElsewhere {
		pages[p.page].Block(t, p.section, p.number)
	}
	for p := range preparations {
		pages[p.page].Block(t, p.section, p.number)
	}
}

// copyCheckout copies the folders that pages name, since some commands write there.
func copyCheckout(t *testing.T) string {
	t.Helper()
	checkout := filepath.Join(t.TempDir(), "operon")
	for _, folder := range []string{"examples", "rules/bundles", "test/golden/dpu"} {
		parent := filepath.Dir(filepath.Join(checkout, folder))
		if err := os.MkdirAll(parent, 0o755); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("cp", "-RP", filepath.Join(controlplane.Root(t), folder), parent).CombinedOutput(); err != nil {
			t.Fatalf("copy %s: %v: %s", folder, err, out)
		}
	}
	return checkout
}
