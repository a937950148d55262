package rules_test

import (
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

func TestSnapshotNeedsARuleOfItsOwn(t *testing.T) {
	for _, keys := range []string{"operations: [snapshot, tick]\nevery: 1m", "operations: [snapshot]\nwatch: {apiVersion: v1, kind: Pod}"} {
		folder := rules.Folder{Files: map[string][]byte{"b.yaml": []byte("kind: Bundle\nname: b\n---\nkind: Rule\nname: r\n" + keys)}}
		if _, err := folder.Load(rules.Options{}); err == nil || !strings.Contains(err.Error(), "a rule of its own") {
			t.Errorf("with %q, the error is %v", keys, err)
		}
	}
}
