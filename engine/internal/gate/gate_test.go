package gate

import (
	"errors"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine/internal/decide"
)

func TestNothingGoesOutWithoutTheLease(t *testing.T) {
	g := (&Outlet{Lease: func() bool { return false }}).Open(Options{Requests: noRequests{}})
	for _, verb := range []decide.Verb{decide.Create, decide.Apply, decide.Patch, decide.Delete, decide.Recreate, decide.Tell, decide.Export} {
		if _, err := g.Submit(decide.Intent{Verb: verb}); !errors.Is(err, decide.ErrShut) {
			t.Errorf("an intent to %s gives %v, want %v", verb, err, decide.ErrShut)
		}
	}
}

// noRequests panics when it is used.
type noRequests struct{ Requests }

// The types keep a pass from writing as long as it is not given a writer, and cannot reach what has one.
func TestOnlyTheGateReachesTheWriter(t *testing.T) {
	internal := os.DirFS("..")
	err := fs.WalkDir(internal, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(internal, name)
		if err != nil {
			return err
		}
		if strings.Contains(string(text), "cluster.NewWriter") {
			t.Errorf("%s makes a writer; only the package engine may", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			if strings.HasSuffix(imported.Path.Value, `/internal/apply"`) && path.Dir(name) != "gate" {
				t.Errorf("%s imports the package apply; only the gate may", name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
