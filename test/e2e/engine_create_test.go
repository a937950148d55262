package e2e

import (
	"fmt"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// plainBundle has no zero value, so its children are made by plain creates.
const plainBundle = `{kind: Bundle, name: plain}
---
kind: Rule
name: plain
watch: {apiVersion: v1, kind: ConfigMap, labels: plain}
steps:
  - name: service
    apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - name: secret
    apply: {apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {word: swordfish}}
  - name: web
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: main
                image: ${self.data.image}
                workingDir: ${self.data.?dir}
                resources: {limits: {memory: 2048Mi}}
`

func TestAChildOfAPlainCreateBehavesAsAnAppliedOne(t *testing.T) {
	t.Parallel()
	const deployment = "apps/v1 Deployment"
	r := newEngineRig(t, controlplane.Shared(t), map[string]string{"bundle.yaml": plainBundle})
	verbs := func(change func()) string {
		var seen []string
		for _, write := range r.writesDuring(change).Except("events") {
			if write.Namespace == r.namespace {
				seen = append(seen, write.Verb)
			}
		}
		return fmt.Sprint(seen)
	}
	for _, c := range []struct {
		name, want string
		change     func()
	}{
		{"the parent is made", "[create create create]", func() {
			r.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, labels: {plain: ""}}, data: {image: "app:1", dir: /srv}}`)
			r.await(deployment, "web", "spec.template", "workingDir:/srv")
		}},
		{"others change the server's defaults, and operon restarts", "[]", func() {
			r.edit(deployment, "web", `{"spec": {"replicas": 7}}`)
			r.edit("v1 Service", "web", `{"spec": {"sessionAffinity": "ClientIP"}}`)
			r.Restart(t)
		}},
		{"a value changes", "[patch]", func() {
			r.edit("v1 ConfigMap", "plain", `{"data": {"image": "app:2"}}`)
			r.await(deployment, "web", "spec.template", "image:app:2")
		}},
		{"a field is dropped", "[patch patch]", func() {
			r.edit("v1 ConfigMap", "plain", `{"data": {"dir": null}}`)
			r.await(deployment, "web", "spec.template", "terminationMessagePolicy:File]")
		}},
		{"a field is removed while operon is down", "[patch]", func() {
			r.Stop(t)
			r.edit("v1 Service", "web", `{"spec": {"selector": null}}`)
			r.Restart(t)
			r.await("v1 Service", "web", "spec.selector", "app:web")
		}},
	} {
		if got := verbs(c.change); got != c.want {
			t.Errorf("%s: the writes are %s, want %s", c.name, got, c.want)
		}
	}
	r.await(deployment, "web", "spec.replicas", "7")
	r.await("v1 Service", "web", "spec.sessionAffinity", "ClientIP")
}
