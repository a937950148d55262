package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

func TestTheREADMEsRuleDoesWhatItSays(t *testing.T) {
	page, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	bundle, err := rules.Folder{Files: map[string][]byte{"README.md": []byte(example)}}.Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.must(f.Load(bundle))
	f.put("ConfigMap/platform/small", `data: {pods: "10"}`)
	f.put("Namespace/team", "metadata: {labels: {plan: small}}")
	f.want("ResourceQuota/team/plan", "spec.hard", `{pods: "10"}`)
	f.put("ConfigMap/platform/small", `data: {pods: "20"}`)
	f.put("ResourceQuota/team/plan", `spec: {hard: {pods: "99"}}`)
	f.want("ResourceQuota/team/plan", "spec.hard", `{pods: "20"}`)

	mistyped, err := rules.Folder{Files: map[string][]byte{"README.md": []byte(strings.Replace(example, "!=", "==", 1))}}.Load(rules.Options{})
	f.must(err)
	f.must(f.Load(mistyped))
	status, err := f.Installation().StatusOf(t.Context(), "quotas")
	f.must(err)
	if status.State != engine.StateHeld || !strings.Contains(string(page), status.Next.Rehearsal.Deletions.Examples[0]) {
		t.Errorf("after the slip the status is %+v, next %+v", status, status.Next)
	}

	f.put("Namespace/team", "metadata: {labels: {plan: none}}")
	f.wantAll("ResourceQuota")
}
