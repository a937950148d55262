package preview

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func objects(t *testing.T, text string) []*unstructured.Unstructured {
	t.Helper()
	if text == "" {
		return nil
	}
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return []*unstructured.Unstructured{obj}
}

func workload(kind, metadata, spec, image string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: a, %s}, spec: {%s template: {spec: {containers: [{image: %s}]}}}}", kind, metadata, spec, image)
}

func TestChangesSayWhatRestarts(t *testing.T) {
	const onDelete = "updateStrategy: {type: OnDelete},"
	base := workload("Deployment", "", "", "a")
	for name, c := range map[string]struct{ before, after, want string }{
		"same":            {base, base, ""},
		"bookkeeping":     {base, workload("Deployment", "annotations: {operon.dev/hash: x}", "", "a"), ""},
		"new":             {"", base, "created false"},
		"gone":            {base, "", "deleted false"},
		"going":           {base, workload("Deployment", "deletionTimestamp: '2030-01-01T00:00:00Z'", "", "a"), "deleted false"},
		"scaled":          {base, workload("Deployment", "", "replicas: 2,", "a"), "changed false"},
		"new image":       {base, workload("Deployment", "", "", "b"), "changed true"},
		"made anew":       {workload("Deployment", "uid: one", "", "a"), workload("Deployment", "uid: other", "", "a"), "replaced true"},
		"an author's key": {base, workload("Deployment", "annotations: {operon.dev/workload: x}", "", "a"), "changed false"},
		"renamed":         {base, strings.Replace(base, "name: a", "name: b", 1), "deleted true, created false"},
		"another kind":    {base, workload("StatefulSet", "", "", "a"), "deleted true, created false"},
		"respelt":         {workload("Deployment", "", "", "a, env: [], resources: {limits: {cpu: 0.5}}"), workload("Deployment", "", "", "a, resources: {limits: {cpu: 500m}}"), ""},
		"a default":       {workload("Deployment", "", "", "a, ports: [{protocol: TCP}]"), workload("Deployment", "", "", "a, ports: [{}]"), ""},
		"no default":      {workload("Deployment", "", "", "a, ports: [{protocol: UDP}]"), workload("Deployment", "", "", "a, ports: [{}]"), "changed true"},
		"on delete":       {workload("StatefulSet", "", onDelete, "a"), workload("StatefulSet", "", onDelete, "b"), "changed false"},
		"later runs":      {workload("CronJob", "", "", "a"), workload("CronJob", "", "", "b"), "changed false"},
	} {
		changes, err := Compare(objects(t, c.before), objects(t, c.after), Secrets{})
		var told []string
		for _, change := range changes {
			told = append(told, fmt.Sprint(change.Action, " ", change.Restarts))
		}
		got := strings.Join(told, ", ")
		if err != nil || got != c.want {
			t.Errorf("%s: got %q and error %v, want %q", name, got, err, c.want)
		}
	}
}

func TestSecretsAreMaskedButTheirChangesShow(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter0}}, data: {%s}}"
	const pod = "{apiVersion: example.com/v1, kind: Task, metadata: {name: a}, args: [%s]}"
	for name, c := range map[string]struct{ before, after, want string }{
		"changed":   {fmt.Sprintf(secret, "a: hunter11, b: hunter22"), fmt.Sprintf(secret, "a: hunter11, b: hunter33"), "   a: '***'\n-  b: '*** (before)'\n+  b: '*** (after)'\n"},
		"created":   {"", fmt.Sprintf(secret, "a: hunter1"), "+  a: '***'\n"},
		"deleted":   {fmt.Sprintf(secret, "a: hunter1"), "", "-  a: '***'\n"},
		"parameter": {fmt.Sprintf(pod, "--token=hunter8"), fmt.Sprintf(pod, "--token=hunter9, hunter9"), "-- '*** (before)'\n+- '*** (after)'\n+- '***'\n"},
	} {
		changes, err := Compare(objects(t, c.before), objects(t, c.after), Secrets{values: []string{"hunter9"}})
		if err != nil || len(changes) != 1 {
			t.Fatalf("%s: got %v and error %v", name, changes, err)
		}
		if got := changes[0].Diff; strings.Contains(got, "hunter") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got\n%s\nwant no value, and\n%s", name, got, c.want)
		}
	}
}

func TestAValueThatIsCopiedFromASecretIsMasked(t *testing.T) {
	secret := objects(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: c3dvcmRmaXNo, user: cG9zdGdyZXM=}}")
	copied := objects(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: postgres}, data: {url: 'db://a:swordfish@b', user: postgres}}")
	after := append(copied, secret...)
	changes, err := Compare(secret, after, SecretsOf(nil, after))
	if err != nil || len(changes) != 1 {
		t.Fatalf("got %v and error %v", changes, err)
	}
	if got, want := changes[0].Diff, "+  url: '***'\n+  user: postgres\n"; !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
