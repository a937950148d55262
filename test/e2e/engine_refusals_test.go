package e2e

import (
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// These templates are fine for kubectl create, and a plain server-side apply of them is refused.
const awkwardChildren = `kind: Bundle
name: awkward
---
kind: Rule
name: awkward
watch: {apiVersion: v1, kind: ConfigMap, labels: awkward}
steps:
  - name: deployment
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        strategy: {type: "${self.data.strategy}"}
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: app
                image: nginx
                env: [{name: MODE, value: first}, {name: MODE, value: last}, {name: BELL, value: "\a\x7f\u0085"}]
  - name: service
    update: recreate
    apply:
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: NodePort, ports: [{name: "${self.data.port}", port: 80, nodePort: 31999}]}
`

func TestChildrenThatAPlainApplyRefusesAreWritten(t *testing.T) {
	t.Parallel()
	r := newEngineRig(t, controlplane.Shared(t), map[string]string{"bundle.yaml": awkwardChildren})
	r.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: parent, labels: {awkward: ''}}, data: {strategy: RollingUpdate, port: old}}")
	r.await("apps/v1 Deployment", "web", "spec.template.spec.containers", "env:[map[name:MODE value:last] map[name:BELL value:\a\x7f\u0085]]")
	r.await("v1 Service", "web", "spec.ports", "name:old")

	r.edit("v1 ConfigMap", "parent", `{"data": {"strategy": "Recreate", "port": "new"}}`)
	r.await("apps/v1 Deployment", "web", "spec.strategy", "map[type:Recreate]")
	r.await("v1 Service", "web", "spec.ports", "name:new")
}
