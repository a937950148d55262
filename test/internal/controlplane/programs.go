package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root is the folder that holds the project's go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no go.mod above the working directory; run the tests from the checkout")
		}
		dir = parent
	}
}

// Program finds a program in KUBEBUILDER_ASSETS, on PATH, or in the project's .cache.
// Without it the test is skipped, or fails if CI=true.
func Program(t testing.TB, name string) string {
	t.Helper()
	var places []string
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		places = append(places, filepath.Join(assets, name))
	}
	cache := filepath.Join(Root(t), ".cache")
	places = append(places, name)
	for _, dir := range []string{"kube/bin", "tools/bin", "prometheus/usr/bin"} {
		places = append(places, filepath.Join(cache, dir, name))
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	missing := fmt.Sprintf("this test needs %s, which is not in KUBEBUILDER_ASSETS, on PATH or in .cache; "+
		"`make control-plane tools` installs it if there is micromamba", name)
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else {
		t.Skip(missing)
	}
	return ""
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
