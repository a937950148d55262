package golden

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/test/internal/operon"
)

var update = flag.Bool("update", false, "rewrite the snapshots that differ")

func TestMain(m *testing.M) { os.Exit(operon.Main(m)) }

func TestBuiltinBundles(t *testing.T) {
	for _, path := range rules.Builtin() {
		name := strings.TrimPrefix(path, "builtin:")
		t.Run(name, func(t *testing.T) { play(t, name, "test/golden/"+name) })
	}
}

func TestExamples(t *testing.T) {
	bundles, err := filepath.Glob("../../examples/*/bundle.yaml")
	if err != nil || len(bundles) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, file := range bundles {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			if out, err := operon.Exec(t, "lint", "--strict", "examples/"+name); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			play(t, name, "examples/"+name)
		})
	}
}

// A folder that is named after no bundle would never be played.
func TestEveryFolderBelongsToABundle(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && !slices.Contains(rules.Builtin(), "builtin:"+entry.Name()) {
			t.Errorf("there is no built-in bundle %s, so nothing plays test/golden/%[1]s", entry.Name())
		}
	}
}

// play makes a subtest of each story in dir. Together they must reach every step of the bundle.
func play(t *testing.T, bundle, dir string) {
	out, runErr := operon.Exec(t, "test", dir, "-o", "json", fmt.Sprint("--update=", *update))
	var report struct {
		Stories  []struct{ Name, Failure string }
		Coverage []struct {
			Bundle    string
			Unreached []struct{ Rule, Step, At string }
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatalf("operon test %s gave no report: %v", dir, runErr)
	}
	for _, story := range report.Stories {
		t.Run(story.Name, func(t *testing.T) {
			if story.Failure != "" {
				t.Error("\n" + story.Failure)
			}
		})
	}
	if runErr != nil {
		t.Fatal(runErr)
	}
	covered := false
	for _, c := range report.Coverage {
		if c.Bundle != bundle {
			continue
		}
		covered = true
		for _, step := range c.Unreached {
			t.Errorf("%s: no story reaches step %q of rule %q", step.At, step.Step, step.Rule)
		}
	}
	if !covered {
		t.Errorf("no story in %s runs the bundle %s", dir, bundle)
	}
}
