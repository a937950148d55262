package object

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOutlineIsRefusedWhereACreateWouldNotRecordTheTemplate(t *testing.T) {
	wide := map[string]any{}
	for i := range maxOutline {
		wide[fmt.Sprint("key-", i)] = "x"
	}
	if _, faithful := Outline(map[string]any{"data": wide}); faithful {
		t.Errorf("a template of over %d paths has an outline", maxOutline)
	}
	for template, want := range map[string]bool{
		`spec: {replicas: 1, ports: [{port: 80}]}`:    true,
		`spec: {a: 1, ports: [], b: null}`:            true,
		`metadata: {labels: {x: ""}}`:                 true,
		`spec: {ingress: [{from: [{selector: {}}]}]}`: true,
		`spec: {replicas: 0}`:                         false,
		`spec: {hostNetwork: false}`:                  false,
		`spec: {env: [{name: BLANK, value: ""}]}`:     false,
		`spec: {volumes: [{name: a, emptyDir: {}}]}`:  false,
		`metadata: {generateName: "", name: nothing}`: false,
	} {
		if _, faithful := Outline(fromYAML(t, template)); faithful != want {
			t.Errorf("%s: faithful = %t, want %t", template, faithful, want)
		}
	}
}

func TestOutlineTellsATemplatesFieldsFromTheServersDefaults(t *testing.T) {
	text, _ := Outline(fromYAML(t, `{kind: Service, metadata: {labels: {a: b}}, spec: {selector: {app: web}, ports: [{port: 80}]}}`))
	created := fromYAML(t, `
f:metadata: {f:labels: {.: {}, f:a: {}}, f:annotations: {.: {}, f:operon.dev/outline: {}, f:claim: {}}}
f:spec:
  f:selector: {}
  f:type: {}
  f:ports: {.: {}, 'k:{"port":80,"protocol":"TCP"}': {.: {}, f:port: {}, f:protocol: {}, f:targetPort: {}}}`)
	want := fromYAML(t, `
f:metadata: {f:labels: {f:a: {}}, f:annotations: {f:claim: {}}}
f:spec:
  f:selector: {}
  f:ports: {'k:{"port":80,"protocol":"TCP"}': {.: {}, f:port: {}}}`)
	if diff := cmp.Diff(Fields(want), parseOutline(text).asApplied(created)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if applied := parseOutline("").asApplied(created); At(applied, "f:spec", "f:type") == nil {
		t.Errorf("with no outline the fields are %v, want all of the create's", applied)
	}
}

func TestDroppedBy(t *testing.T) {
	held := Fields(fromYAML(t, `{f:a: {}, f:ports: {'k:{"port":80,"protocol":"TCP"}': {.: {}, f:port: {}, f:name: {}}}, f:set: {'v:"x"': {}}}`))
	for body, want := range map[string]bool{
		`{a: 2, b: 1, ports: [{port: 81}, {port: 80, name: m}], set: [z, x]}`: false,
		`{ports: [{port: 80, name: m}], set: [x]}`:                            true,
		`{a: 1, ports: [{port: 81, name: m}], set: [x]}`:                      true,
		`{a: 1, ports: [{port: 80}], set: [x]}`:                               true,
		`{a: 1, ports: [{port: 80, name: m}], set: [z]}`:                      true,
	} {
		if got := held.DroppedBy(fromYAML(t, body)); got != want {
			t.Errorf("%s: got %t, want %t", body, got, want)
		}
	}
}
