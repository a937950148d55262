package engine_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

const (
	password = "swordfish"
	encoded  = "c3dvcmRmaXNo"
)

// wantNoSecret looks wherever operon's words go, and expects to find a redaction there instead.
func (f *fixture) wantNoSecret(more ...any) {
	f.t.Helper()
	for _, entry := range f.logs.All() {
		more = append(more, entry.Message, entry.ContextMap())
	}
	for _, o := range f.Objects() {
		if o.GetKind() == "Event" || o.GetKind() == "App" {
			more = append(more, o.Object)
		}
	}
	said := fmt.Sprint(more, f.Records(), f.seen.reports)
	if strings.Contains(said, password) || strings.Contains(said, encoded) || !strings.Contains(said, "[redacted]") {
		f.t.Errorf("want the Secret's value redacted in:\n%s", said)
	}
}

func TestSecretReachesNoMessageOrRecord(t *testing.T) {
	const token = "fromBase64(secrets.get('s').value().data.token)"
	const tell = "\nstatus: {message: \"${steps.step.message}\"}\nsteps:\n  - name: step\n    "
	for name, bundle := range map[string]string{
		"a failed expression":  appRule + tell + "message: m\n    require: ${{'a':true}[" + token + "]}",
		"its encoded form":     appRule + tell + "message: m\n    require: ${{'a':true}[secrets.get('s').value().data.token]}",
		"a failed conversion":  appRule + tell + "message: m\n    require: ${timestamp(" + token + ") > now()}",
		"a refused child":      appRule + tell + "apply: {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {x: \"-${" + token + "}\"}}}",
		"a failed call":        appRule + tell + "call: {url: \"https://probe.invalid/${" + token + "}\", allow: [probe.invalid]}",
		"a failed status":      appRule + "\nstatus:\n  x: ${self.metadata[" + token + "]}",
		"a failed filter":      appRule + "\nstatus: {x: 1}\nexclude:\n  - when: ${self.metadata[" + token + "]}",
		"a failed setting":     oneChild + "\nwhen: ${{'a':true}[secrets.get('default', 's').value().data.token]}",
		"a watched Secret":     anyRule + "\nname: r\nwatch: {apiVersion: v1, kind: Secret}\nsteps:\n  - name: step\n    message: m\n    require: ${self.metadata[self.data.token]}",
		"a step's Secret":      appRule + tell + "patch: {apiVersion: v1, kind: Secret, metadata: {name: s}}\n    with: {type: \"${self.metadata[it.data.token]}\"}",
		"an exported Secret":   sink + appRule + "\nsteps: [{name: send, export: {all: \"${secrets.list()}\"}}]",
		"a Secret's own event": sink + anyRule + "\nname: r\nwatch: {apiVersion: v1, kind: Secret}\noperations: [add]\nsteps: [{name: send, export: \"${self}\"}]",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{Get: func(url string) ([]byte, error) { return nil, errors.New("no answer from " + url) }})
			f.put("Secret/s", "{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: "+encoded+"}}, data: {token: "+encoded+"}}")
			f.put("App/a", `spec: {}`)
			f.wantNoSecret(f.Load(compile(t, "test", bundle)))
			f.want("Secret/s", "data.token", encoded)
		})
	}
}

func TestPartOfASecretReachesNoMessage(t *testing.T) {
	const (
		config = "fromJSON(fromBase64(secrets.get('s').value().data.config))"
		dsn    = "fromBase64(secrets.get('s').value().data.dsn)"
		tell   = appRule + "\nstatus: {message: \"${steps.step.message}\"}\nsteps:\n  - name: step\n    "
	)
	for name, step := range map[string]string{
		"a field of its JSON":  "message: m\n    require: ${{'a':true}[" + config + ".token]}",
		"a piece of a URL":     "message: m\n    require: ${url(" + dsn + ").getHost() != ''}",
		"what split() gave":    "message: m\n    require: ${{'a':true}[" + dsn + ".split(':')[2]]}",
		"a part encoded again": "message: m\n    require: ${{'a':true}[toBase64(" + config + ".token)]}",
		"a refused child":      "apply: {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {x: \"-${" + config + ".token}\"}}}",
		"a condition":          "message: m\n    require: ${true}\nconditions: {Ready: {status: false, message: \"cannot reach ${" + dsn + "}\"}}",
		"an event":             "event: {type: Warning, reason: Odd, message: \"${" + config + ".token} is odd\"}",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{})
			f.put("Secret/s", fmt.Sprintf("data: {config: %s, dsn: %s}",
				base64.StdEncoding.EncodeToString([]byte(`{"user": "app", "token": "`+password+`"}`)),
				base64.StdEncoding.EncodeToString([]byte("postgres://app:"+password+"/x@db/app"))))
			f.put("App/a", `spec: {}`)
			f.wantNoSecret(f.Load(compile(t, "test", tell+step)))
		})
	}
}

func TestMessageKeepsTheWordsOfTheRulesAndOfTheObject(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: rules, message: m, require: "${secrets.get('s').hasValue() && self.spec.user}"}
  - {name: object, message: m, require: "${{'a': true}[self.spec.guess]}"}`)
	f.put("Secret/s", "data: {dsn: "+base64.StdEncoding.EncodeToString([]byte("user:"+password))+"}")
	f.put("App/a", `spec: {guess: sword}`)
	f.wantStep("rules", "failed", `no such key "user"`)
	f.wantStep("object", "failed", `no such key "sword"`)
}

func TestSecretReachesNoAdmissionReply(t *testing.T) {
	f := start(t, appAdmission+`
mutate: {spec: {x: "${self.metadata[secrets.get('s').value().data.token]}"}}`)
	f.put("Secret/s", "data: {token: "+encoded+"}")
	_, _, err := f.Apply(f.build("App/a", ""), engine.ApplyOptions{})
	f.wantNoSecret(err)
}

func TestExportLeavesTheCachedSecretWhole(t *testing.T) {
	f := start(t, sink+appRule+`
steps:
  - {name: send, export: "${secrets.get('s')}"}
  - {name: copy, apply: {apiVersion: v1, kind: Secret, metadata: {name: copy}, data: "${secrets.get('s').value().data}"}}`)
	f.put("Secret/s", "data: {token: "+encoded+"}")
	f.put("App/a", "")
	f.want("Secret/copy", "data.token", encoded)
}

func TestTextFromAnObjectIsNeverEvaluated(t *testing.T) {
	f := start(t, oneChild+"\nstatus: {copy: \"${self.status.?given}\"}")
	f.put("App/a", `{spec: {x: "${1+1}"}, status: {given: {$if: "${false}", "${name}": $$}}}`)
	f.want("ConfigMap/a", "data.x", `"${1+1}"`)
	f.want("App/a", "status.copy", `{$if: "${false}", "${name}": $$}`)
}

func TestDiffShowsNoPartOfASecret(t *testing.T) {
	const part = "fromJSON(fromBase64(secrets.get('s').value().data.config)).token"
	config := base64.StdEncoding.EncodeToString([]byte(`{"image": "postgres", "token": "` + password + `"}`))
	for name, next := range map[string]string{
		"in a child":    appRule + "\nsteps: [{name: copy, apply: \"${configMap(name, {'token': " + part + ", 'image': self.spec.image})}\"}]",
		"in a status":   appRule + "\nstatus: {url: \"db://app:${" + part + "}@db\", image: \"${self.spec.image}\"}",
		"in a mutation": appAdmission + "\nmutate: {spec: {token: \"${" + part + "}\"}}",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, engine.SimulationOptions{})
			options := engine.PreviewOptions{Objects: []engine.Manifest{
				{Unstructured: f.build("Secret/s", "data: {config: "+config+"}")}, {Unstructured: f.build("App/a", "spec: {image: postgres}")},
			}}
			const api = "\n---\n{kind: API, name: App, group: example.com, spec: {image: {type: string}, token: {type: string}}, status: {url: {type: string}, image: {type: string}}}"
			report, err := engine.Diff(t.Context(), options, []*rules.Bundle{compile(t, "test", api)}, []*rules.Bundle{compile(t, "test", api+next)})
			f.must(err)
			if said := fmt.Sprint(report); strings.Contains(said, password) || !containsAll(said, []string{"***", "image: postgres"}) {
				t.Errorf("want the token masked, and the image that the App names shown, in:\n%s", said)
			}
		})
	}
}

func TestSecretThatAStepWithKeysReadsReachesNoMessage(t *testing.T) {
	f := start(t, appRule+`
steps:
  - name: keys
    update: never
    apply:
      apiVersion: v1
      kind: Secret
      metadata: {name: keys}
      stringData:
        key: ${keyPair().private}
        other: "${current.hasValue() ? {'a': 'b'}[fromBase64(secrets.get('s').value().data.token)] : ''}"`)
	f.put("Secret/s", "data: {token: "+encoded+"}")
	f.put("App/a", `spec: {}`)
	f.wantNoSecret()
}

func TestRememberedSecretReachesNoMessage(t *testing.T) {
	f := start(t, appRule+`
remember: ${fromBase64(secrets.get('s').value().data.token)}
steps:
  - {name: step, when: "${has(self.spec.go)}", message: m, require: "${{'a': true}[last.value()]}"}`)
	f.put("Secret/s", "data: {token: "+encoded+"}")
	f.put("App/a", `spec: {}`)
	f.put("App/a", `spec: {go: true}`)
	f.wantNoSecret()
}

func TestSecretReachesNoReasonOfAnEvent(t *testing.T) {
	f := start(t, appRule+`
steps:
  - {name: tell, event: {reason: "${fromBase64(secrets.get('s').value().data.token)}", message: m}}`)
	f.put("Secret/s", "data: {token: "+encoded+"}")
	f.put("App/a", `spec: {}`)
	f.wantNoSecret()
}
