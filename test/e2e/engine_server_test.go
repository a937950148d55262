package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// batchBundle makes children that the server completes, rewrites, or refuses to change.
const batchBundle = `{kind: Bundle, name: batch}
---
kind: Rule
name: batch
watch: {apiVersion: v1, kind: ConfigMap, labels: batch}
defs:
  pod(restart):
    metadata: {labels: {app: batch}}
    spec:
      restartPolicy: ${restart}
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
        - name: main
          image: ${self.data.image}
          stdin: false
          args: []
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
          env: [{name: BLANK, value: ""}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          resources: {limits: {memory: "${self.data.memory}", cpu: 0.5}}
steps:
  - name: kept
    apply: {apiVersion: batch/v1, kind: Job, metadata: {name: kept}, spec: {template: "${pod('Never')}"}}
  - name: renewed
    update: recreate
    apply: {apiVersion: batch/v1, kind: Job, metadata: {name: renewed}, spec: {template: "${pod('Never')}"}}
  - name: service
    apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: batch}, ports: [{port: 8265}]}}
  - name: secret
    apply: {apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {word: swordfish}}
  - name: web
    initial: [spec.replicas]
    apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {replicas: 2, selector: {matchLabels: {app: batch}}, template: "${pod('Always')}"}
`

func batchParent(image, memory string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: batch, labels: {batch: ''}}, data: {image: %q, memory: %s}}", image, memory)
}

func TestWhatTheServerAddsOrRewritesIsNoDrift(t *testing.T) {
	t.Parallel()
	r := newEngineRig(t, controlplane.Shared(t), map[string]string{"bundle.yaml": batchBundle})
	r.apply(batchParent("app:1", "2048Mi"))
	r.await("apps/v1 Deployment", "web", "spec.template", "memory:2Gi")

	writes := r.writesDuring(func() {
		for i := range 20 {
			r.edit("v1 ConfigMap", "batch", fmt.Sprintf(`{"data": {"unread": "%d"}}`, i))
		}
		r.edit("apps/v1 Deployment", "web", `{"metadata": {"labels": {"theirs": "x"}}, "spec": {"replicas": 7}}`)
		r.Restart(t)
	})
	if len(writes) > 0 {
		t.Errorf("a settled cluster got writes:\n%s", writes)
	}

	t.Log("drift from while operon was down is repaired, and nothing else")
	writes = r.writesDuring(func() {
		r.Stop(t)
		r.edit("v1 Service", "web", `{"spec": {"ports": [{"port": 8265, "targetPort": 1}], "selector": {"app": "other"}}}`)
		r.edit("v1 Secret", "web", `{"data": {"word": "eA=="}}`)
		r.Restart(t)
		r.await("v1 Service", "web", "spec.selector", "app:batch")
		r.await("v1 Secret", "web", "data.word", "c3dvcmRmaXNo")
	})
	if writes = writes.Except("events"); len(writes) != 2 {
		t.Errorf("two repairs took these writes:\n%s", writes)
	}
	r.awaitEvent(r.namespace, "DriftRepaired", "kubectl-edit", "Service/"+r.namespace+"/web")

	r.apply(batchParent("app:1", "3Gi"))
	r.await("apps/v1 Deployment", "web", "spec.template", "memory:3Gi")
	r.await("apps/v1 Deployment", "web", "spec.replicas", "7")
}

func TestAnEditThatTakesThePlaceOfOurFieldsIsUndoneWhole(t *testing.T) {
	t.Parallel()
	r := newEngineRig(t, controlplane.Shared(t), map[string]string{"bundle.yaml": batchBundle})
	r.apply(batchParent("app:1", "1Gi"))
	want := r.await("apps/v1 Deployment", "web", "spec.template", "app:1").Object["spec"].(map[string]any)["template"]

	r.edit("v1 Service", "web", `{"metadata": {"labels": {"theirs": "stays"}}, "spec": {"ports": [{"port": 1}]}}`)
	r.await("v1 Service", "web", "spec.ports", "[map[port:8265 protocol:TCP targetPort:8265]]")
	r.await("v1 Service", "web", "metadata.labels", "theirs:stays")

	for _, spec := range []string{
		`{"containers": [{"name": "renamed", "image": "x"}]}`,
		`{"volumes": [{"name": "scratch", "hostPath": {"path": "/"}}], "containers": [{"name": "main", "image": "app:1", "env": [
			{"name": "BLANK", "value": ""}, {"name": "POD", "value": "by hand"}]}]}`,
	} {
		r.edit("apps/v1 Deployment", "web", `{"spec": {"template": {"spec": `+spec+`}}}`)
		r.await("apps/v1 Deployment", "web", "spec.template", fmt.Sprint(want))
	}
}

func TestAnImmutableChildIsRecreatedOnlyWhereAsked(t *testing.T) {
	t.Parallel()
	r := newEngineRig(t, controlplane.Shared(t), map[string]string{"bundle.yaml": batchBundle})
	r.apply(batchParent("app:1", "1Gi"))
	kept := r.await("batch/v1 Job", "kept", "spec.template", "app:1")
	r.await("batch/v1 Job", "renewed", "spec.template", "app:1")

	r.apply(batchParent("app:2", "1Gi"))
	r.awaitEvent(r.namespace, "RuleFailed", `rule "batch", step "kept"`, "bundle.yaml:21", "spec.template", "immutable")
	r.await("apps/v1 Deployment", "web", "spec.template", "app:2")
	renewed := r.await("batch/v1 Job", "renewed", "spec.template", "app:2")

	t.Log("a template that the server would refuse costs no child its life")
	r.apply(batchParent("app:3", "-1Gi"))
	r.awaitEvent(r.namespace, "RuleFailed", `step "renewed"`, "must be greater than or equal to 0")
	if now := r.await("batch/v1 Job", "renewed", "spec.template", "app:2"); now.GetUID() != renewed.GetUID() {
		t.Error("the Job was recreated for an invalid template")
	}
	if now := r.await("batch/v1 Job", "kept", "spec.template", "app:1"); now.GetUID() != kept.GetUID() {
		t.Error("the Job was recreated unasked")
	}
}

func TestChildrenGoWithTheirParent(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	plane.NeedCollector(t)
	r := newEngineRig(t, plane, map[string]string{"bundle.yaml": batchBundle})
	r.apply(batchParent("app:1", "1Gi"))
	r.await("apps/v1 Deployment", "web", "metadata.ownerReferences", "name:batch")
	r.remove("v1 ConfigMap", "batch")
	r.awaitGone("apps/v1 Deployment", "web")
	r.awaitGone("v1 Service", "web")
}

func TestARuleFollowsItsCRD(t *testing.T) {
	t.Parallel()
	const crd = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.late.example.com}
spec:
  group: late.example.com
  names: {kind: Gadget, plural: gadgets}
  scope: %s
  versions: [{name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
	plane := controlplane.Shared(t)
	r := newEngineRig(t, plane, map[string]string{"echo.yaml": echoRule, "bundle.yaml": `{kind: Bundle, name: late}
---
kind: Rule
name: gadget
watch: {apiVersion: late.example.com/*, kind: Gadget}
status:
  seenAs: ${self.apiVersion}
`})
	r.awaitMetric(1, "operon_rule_waiting", `rule="gadget"`)
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: pass, labels: {echo: ''}}, stringData: {a: x}}")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a")

	for _, definition := range [][2]string{{"Namespaced", "v1"}, {"Cluster", "v2"}} {
		apiVersion := "late.example.com/" + definition[1]
		r.apply(fmt.Sprintf(crd, definition[0], definition[1]))
		r.apply("{apiVersion: " + apiVersion + ", kind: Gadget, metadata: {name: one}}")
		r.await(apiVersion+" Gadget", "one", "status.seenAs", apiVersion)
		r.remove("apiextensions.k8s.io/v1 CustomResourceDefinition", "gadgets.late.example.com")
		r.awaitMetric(1, "operon_rule_waiting", `rule="gadget"`)
	}
	if lines := strings.Count(r.Logs(), "\n"); lines > 20 {
		t.Errorf("the log has %d lines", lines)
	}
}

func TestAWebhookThatFailsClosedSparesOperonAndKubeSystem(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: guarded, labels: {guarded: ''}}, spec: {containers: [{name: a, image: a}]}}"
	r := newEngineRig(t, plane, map[string]string{"bundle.yaml": `{kind: Bundle, name: guard}
---
kind: Admission
name: pool
watch: {apiVersion: v1, kind: Pod, labels: guarded}
mutate:
  spec: {containers: [{name: a, env: [{name: POOL, value: shared}]}]}
`}, "--watch-namespace", "kube-system,"+controlplane.SystemNamespace)
	r.apply(pod)
	r.await("v1 Pod", "guarded", "spec.containers", "name:POOL")

	r.Kill()
	if _, err := plane.TryApply(t, r.namespace, strings.Replace(pod, "name: guarded", "name: second", 1)); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Errorf("with operon down, creating a tenant's pod gave %v", err)
	}
	r.edit("v1 Pod", "guarded", `{"metadata": {"finalizers": ["example.com/x"]}}`)
	plane.ApplyIn(t, "kube-system", pod)
	plane.ApplyIn(t, controlplane.SystemNamespace, pod)
}

func TestAMisspeltFieldOfAChildIsRefused(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	webAppFiles(t, plane)
	r := newEngineRig(t, plane, map[string]string{"bundle.yaml": `{kind: Bundle, name: typos}
---
kind: Rule
name: typos
watch: {apiVersion: v1, kind: ConfigMap, labels: typos}
steps:
  - name: builtIn
    apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], selecter: {app: web}}}
  - name: custom
    apply: {apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: web}, spec: {image: web, replikas: 2}}
`})
	r.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: typos, labels: {typos: ''}}}")
	r.awaitEvent(r.namespace, "RuleFailed", `step "builtIn"`, `unknown field "spec.selecter"`)
	r.awaitEvent(r.namespace, "RuleFailed", `step "custom"`, `unknown field "spec.replikas"`)
}
