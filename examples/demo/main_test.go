package main

import (
	"strings"
	"testing"
)

func TestTheDemoShowsChildrenAReloadAndAHoldOnOneScreen(t *testing.T) {
	t.Chdir("../..")
	var out strings.Builder
	if err := play(&out, false); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"+ StatefulSet     demo-ray-worker      2 × docker.io/rayproject/ray:",
		"+ Service         demo-ray-client      :10001 :8265",
		"+ NetworkPolicy   demo-ray-cluster",
		"11 children. With the finalizer and the status, that took 13 writes",
		"emptyDir.sizeLimit: 2Gi",
		"RollingOut: the rehearsal found 2 restarts, so it goes in waves. 9 children are untouched",
		"Held: the rehearsal found 3 deletions, such as NetworkPolicy/",
		" 0 writes, and all 11 children are still there",
		`did you mean "spec"?`,
		"as it left them: 0 writes",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the demo does not show %q", want)
		}
	}
	if lines := strings.Count(out.String(), "\n"); lines > 40 || t.Failed() {
		t.Errorf("it prints %d lines:\n%s", lines, out.String())
	}
}
