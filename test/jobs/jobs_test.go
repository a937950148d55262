//go:build linux && jobs

// Package jobs runs the pods that bundles make as processes, and finishes a real job on each. `make jobs` installs the
// frameworks and runs it.
package jobs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/node"
	"github.com/operon-dev/operon/test/internal/operon"
)

func TestMain(m *testing.M) {
	node.Init()
	os.Exit(operon.Main(m))
}

// frameworkImage returns an image that has one of the conda environments of .ci/frameworks on its PATH, and that folder.
func frameworkImage(t *testing.T, name string) (image node.Image, prefix string) {
	t.Helper()
	prefix, err := filepath.EvalSymlinks(filepath.Join(controlplane.Root(t), ".cache", "frameworks", name))
	if err != nil {
		t.Fatalf("%v; `make jobs JOBS=%s` installs it", err, name)
	}
	return node.Image{
		Folders: map[string]string{prefix: prefix},
		Files:   map[string]string{"/etc/passwd": "root:*:0:0::/tmp:/bin/bash\n"},
		Env:     []string{"PATH=" + prefix + "/bin:/usr/bin:/bin", "HOME=/tmp", "LANG=C.UTF-8"},
	}, prefix
}

func rayImage(t *testing.T) node.Image {
	t.Helper()
	image, _ := frameworkImage(t, "ray")
	image.Env = append(image.Env, "RAY_USAGE_STATS_ENABLED=0")
	return image
}

// start runs what `operon render` prints with these arguments, and waits until every pod is ready. The test fails if a
// probe kills one, then or later.
func start(t *testing.T, images map[string]node.Image, args ...string) *node.Node {
	t.Helper()
	rendered, err := operon.Exec(t, append([]string{"render"}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	n := node.New(t, images)
	t.Cleanup(func() {
		for _, pod := range n.Pods() {
			if kills := pod.Kills(); kills > 0 {
				t.Errorf("probes killed pod %s %d times", pod.Name(), kills)
			}
		}
	})
	n.Apply(controlplane.Decode(t, rendered)...)
	for _, pod := range n.Pods() {
		pod.AwaitReady()
	}
	return n
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func expectOutput(t *testing.T, got string, want ...string) {
	t.Helper()
	if strings.TrimSpace(got) != strings.Join(want, "\n") {
		t.Errorf("the job printed\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func expectReach(t *testing.T, n *node.Node, from, to string, port uint16, want bool) {
	t.Helper()
	if got := n.Pod(from).MayReach(n.Pod(to), port); got != want {
		t.Errorf("%s may reach port %d of %s: got %t, want %t", from, port, to, got, want)
	}
}
