package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const paintCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: paints.preview.example.com}
spec:
  group: preview.example.com
  scope: Namespaced
  names: {kind: Paint, plural: paints}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {colour: {type: string}, finish: {type: string}}}}}}
`

const previewedRules = `
kind: Bundle
name: previewed
params:
  team: {type: string, default: a}
  account: {type: boolean, default: true}
  paint: {type: boolean, default: false}
  port: {type: integer, default: 80}
sources:
  nodes: {apiVersion: v1, kind: Node}
  others: {apiVersion: v1, kind: ServiceAccount, labels: other}
---
kind: Rule
name: app
watch: {apiVersion: v1, kind: ConfigMap, namespace: NAMESPACE, name: parent}
steps:
  - name: account
    when: ${params.account && others.list().size() == 0}
    apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: doomed}}
  - name: paint
    when: ${params.paint}
    apply: {apiVersion: preview.example.com/v1, kind: Paint, metadata: {name: one}, spec: {colour: crimson}}
  - name: service
    apply: {apiVersion: v1, kind: Service, metadata: {name: one}, spec: {ports: [{port: "${params.port}"}]}}
  - name: count
    apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: count}
      data: {nodes: "${string(size(nodes.on({'name': 'remote', 'key': 'config'}).list()))}"}
  - name: set
    apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: one, labels: {team: "${params.team}"}}
      spec:
        selector: {matchLabels: {a: b}}
        volumeClaimTemplates:
          - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
        template:
          metadata: {labels: {a: b}}
          spec:
            hostNetwork: false
            volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}]
            containers:
              - name: c
                image: x
                resources: {limits: {cpu: 2}}
                env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
---
`

func TestDiffAndExplainGoByWhatTheClusterWouldDo(t *testing.T) {
	plane := controlplane.Shared(t)
	namespace := plane.Namespace(t)
	kubeconfig, err := os.ReadFile(plane.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	plane.Apply(t, paintCRD)
	plane.ApplyIn(t, namespace, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: remote}, stringData: {config: %q}}", kubeconfig))
	plane.ApplyIn(t, namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: parent}}")
	ownCRD := strings.Replace(paintCRD, "finish: {type: string", "finish: {default: from-the-bundle, type: string", 1)
	dir := t.TempDir()
	operon.Mount(t, dir, map[string]string{"bundle.yaml": strings.ReplaceAll(previewedRules, "NAMESPACE", namespace) + ownCRD})
	running := operon.Run(t, operon.Options{Kubeconfig: plane.Kubeconfig, Rules: []string{dir}, Flags: []string{"--name", "lab", "--namespace", namespace}})
	controlplane.Eventually(t, "the last child", func() error {
		_, err := plane.Resource(t, "apps/v1", "StatefulSet", namespace).Get(t.Context(), "one", metav1.GetOptions{})
		return err
	})
	running.Stop(t)

	admin := plane.User(t, "previewer", controlplane.Masters)
	plane.Apply(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: onlooker}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: onlooker}
roleRef: {kind: ClusterRole, name: onlooker}
subjects: [{kind: User, name: onlooker}]`)

	for name, c := range map[string]struct {
		command, user string
		code          int
		noFiles       bool
		want, not     []string
	}{
		"another cluster is not tried": {command: "diff", want: []string{"no changes", `step "count"`, "was not tried"}},
		"what the server respells or fills in is no change": {
			command: "diff --set previewed.team=b", code: 1,
			want: []string{"0 created, 1 changed, 0 deleted; 0 workloads", "+    team: b"}, not: []string{"\n-     ", "\n+     "},
		},
		"a narrower source hides no child": {command: "diff --set previewed.account=false", code: 1, want: []string{"deleted  ServiceAccount/" + namespace + "/doomed"}},
		"the cluster's CRD counts":         {command: "diff --set previewed.paint=true", code: 1, want: []string{"crimson"}, not: []string{"from-the-bundle"}},
		"diff asks by dry run":             {command: "diff --set previewed.port=70000", code: 1, want: []string{`step "service"`, "between 1 and 65535"}},
		"explain asks by dry run": {
			command: "explain cm/parent -n " + namespace + " --set previewed.port=70000",
			want:    []string{"service  failed", "between 1 and 65535", "count  not tried"},
		},
		"a user who may only read is not refused": {
			command: "diff --set previewed.team=b", user: "onlooker", code: 1,
			want: []string{"+    team: b", "the server was not asked"}, not: []string{"failed"},
		},
		"the verdict is against the running revision": {command: "diff --set previewed.account=false", code: 1, want: []string{"would be Held", "1 would be deleted"}},
		"diff needs no files":                         {command: "diff --set previewed.team=b", noFiles: true, code: 1, want: []string{"+    team: b", "would run at once"}},
		"explain needs no files":                      {command: "explain sa/doomed -n " + namespace, noFiles: true, want: []string{"writes it for ConfigMap/" + namespace + "/parent"}},
		"a gap in the copy is an error":               {command: "diff", user: "stranger", code: 2, want: []string{"forbidden"}, not: []string{"no changes"}},
	} {
		t.Run(name, func(t *testing.T) {
			user := admin
			if c.user != "" {
				user = plane.User(t, c.user)
			}
			args := append(strings.Fields(c.command), "--kubeconfig", user.Kubeconfig, "--operon-name", "lab", "--operon-namespace", namespace)
			if !c.noFiles {
				args = append(args, "--rules", dir)
			}
			cmd := exec.CommandContext(t.Context(), operon.Binary(t), args...)
			out, err := cmd.CombinedOutput()
			if _, ended := errors.AsType[*exec.ExitError](err); err != nil && !ended {
				t.Fatal(err)
			}
			if code := cmd.ProcessState.ExitCode(); code != c.code {
				t.Errorf("the exit code is %d, want %d", code, c.code)
			}
			for _, text := range c.want {
				if !strings.Contains(string(out), text) {
					t.Errorf("the output lacks %q", text)
				}
			}
			for _, text := range c.not {
				if strings.Contains(string(out), text) {
					t.Errorf("the output has %q", text)
				}
			}
			if t.Failed() {
				t.Logf("operon %s printed\n%s", c.command, out)
			}
		})
	}
	if _, err := plane.Resource(t, "v1", "ServiceAccount", namespace).Get(t.Context(), "doomed", metav1.GetOptions{}); err != nil {
		t.Errorf("after diff has shown its deletion, the account gives: %v", err)
	}
	if writes := realWrites(plane.Requests(t, admin.Name)); len(writes) > 0 {
		t.Errorf("want no writes, got\n%s", writes)
	}
}

func realWrites(requests controlplane.Requests) controlplane.Requests {
	return requests.Writes().Except("selfsubjectaccessreviews").Where(func(r controlplane.Request) bool {
		// The log does not show that a deletion is a dry run. So look for the object instead.
		return !r.DryRun && r.Verb != "delete"
	})
}
