package rules_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/rules"
)

var docBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func docExamples(t *testing.T, page string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile("../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range docBlock.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, m[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no examples", page)
	}
	return blocks
}

func indentBlock(text string) string { return "\n  " + strings.ReplaceAll(text, "\n", "\n  ") }

// The page's examples make one bundle, given the sink and the source that they only mention.
func TestLanguageExamplesLoadAndLint(t *testing.T) {
	documents := []string{
		"{kind: Sink, name: out, file: '-'}",
		"{kind: Library, sources: {volumes: {apiVersion: v1, kind: PersistentVolumeClaim}}}",
	}
	for i, block := range docExamples(t, "language.md") {
		if strings.HasPrefix(block, "imports:") {
			continue // it needs a second folder
		}
		if strings.HasPrefix(block, "- name:") {
			block = "kind: Rule\nname: steps-" + strings.Repeat("i", i) + "\nwatch: {apiVersion: example.com/v1, kind: Thing}\nsteps:" + indentBlock(block)
		}
		documents = append(documents, block)
	}
	folder := rules.Folder{Files: map[string][]byte{"language.md": []byte(strings.Join(documents, "\n---\n"))}}
	for _, f := range folder.Lint(rules.Options{}, nil) {
		if f.Severity == rules.SeverityError {
			t.Errorf("%s\n\t%s", f.Message, f.Pos.Text())
		}
	}
}

func TestExportsExampleLoadsAndLints(t *testing.T) {
	folder := rules.Folder{Files: map[string][]byte{"exports.md": []byte(docExamples(t, "exports.md")[0])}}
	for _, f := range folder.Lint(rules.Options{}, nil) {
		t.Errorf("%s\n\t%s", f.Message, f.Pos.Text())
	}
}

// docHost supplies variables only.
type docHost map[string]any

func (h docHost) Variable(name string) (any, error)      { return h[name], nil }
func (docHost) Source(string) (rules.SourceValue, error) { return nil, errors.ErrUnsupported }
func (docHost) Call(string, []ref.Val) (any, error)      { return nil, errors.ErrUnsupported }

func TestTreeExamplesGiveWhatThePageSays(t *testing.T) {
	host := docHost{
		"steps": map[string]any{"web": map[string]any{"ready": true}},
		"self": map[string]any{"metadata": map[string]any{}, "spec": map[string]any{
			"fast": true, "port": 80, "debug": true,
			"proxy":     map[string]any{"host": "gate", "port": 3128},
			"settings":  map[string]any{"b": "2", "a": "1"},
			"env":       []any{map[string]any{"name": "OWN"}},
			"labels":    map[string]any{"app": "other", "tier": "front"},
			"container": map[string]any{"name": "main", "env": []any{map[string]any{"name": "OWN"}}},
			"override":  map[string]any{"image": "worker:2"},
		}},
	}
	want := []string{
		`{"mode":"fast","ports":[{"port":80}]}`,
		`{"env":[{"name":"MODE","value":"worker"},{"name":"LOG_LEVEL","value":"debug"},{"name":"A","value":"1"},{"name":"B","value":"2"},{"name":"HTTP_PROXY","value":"gate:3128"},{"name":"OWN"}],` +
			`"labels":{"app":"web","tier":"front"},"phase":"Running"}`,
		`{"container":{"command":["/worker"],"env":[{"name":"OWN"},{"name":"MODE","value":"worker"}],"image":"worker:2","name":"main"}}`,
	}
	blocks := docExamples(t, "trees.md")
	if len(blocks) != len(want) {
		t.Fatalf("the page has %d examples, and this test knows %d", len(blocks), len(want))
	}
	for i, block := range blocks {
		text := "{kind: Bundle, name: docs}\n---\nkind: Rule\nname: docs\nsteps: [{name: web, require: true, message: none}]\nremember:" + indentBlock(block)
		b, err := rules.Folder{Files: map[string][]byte{"trees.md": []byte(text)}}.Load(rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		value, _, err := b.Rules[0].Remember.Eval(b.Start(host))
		if got, _ := json.Marshal(value); err != nil || string(got) != want[i] {
			t.Errorf("%s\ngives %s and error %v\n want %s", block, got, err, want[i])
		}
	}
}

func TestMemosExampleLoadsAndLints(t *testing.T) {
	text := "{kind: Bundle, name: zones}\n---\n" + docExamples(t, "memos.md")[0]
	for _, f := range (rules.Folder{Files: map[string][]byte{"memos.md": []byte(text)}}).Lint(rules.Options{}, nil) {
		t.Errorf("%s\n\t%s", f.Message, f.Pos.Text())
	}
}
