package tutorial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// storage gives each WebApp of examples/webapp what cannot be made again.
const storage = `kind: Rule
name: storage
watch: {apiVersion: examples.operon.dev/v1, kind: WebApp}
steps:
  - name: password
    update: never
    apply: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}, stringData: {password: "${random(12)}"}}
  - name: volume
    update: recreate
    apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: "${self.metadata.name}"}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func TestBackupAndRestoreAsTheOperationsPageSays(t *testing.T) {
	page, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Backup and restore")
	section, _, _ = strings.Cut(section, "\n## ")
	scripts := example.FindAllStringSubmatch(section, -1)
	if len(scripts) != 2 {
		t.Fatalf("the section has %d blocks of commands, want a backup and a restore", len(scripts))
	}

	plane := controlplane.Shared(t)
	bundle := filepath.Join(controlplane.Root(t), "examples", "webapp")
	plane.InstallCRDs(t, filepath.Join(bundle, "crd.yaml"))
	plane.NeedCollector(t)
	files := operon.ReadFiles(t, bundle)
	files["storage.yaml"] = storage
	mount := t.TempDir()
	operon.Mount(t, mount, files)
	const user = "restored-operon"
	operon.Run(t, operon.Options{Kubeconfig: plane.User(t, user, controlplane.Masters).Kubeconfig, Rules: []string{mount}})

	path := filepath.Dir(operon.Binary(t)) + string(os.PathListSeparator) + filepath.Dir(controlplane.Program(t, "kubectl"))
	s := shell{dir: t.TempDir(), path: path, kubeconfig: plane.Kubeconfig}
	run := func(script string) {
		t.Helper()
		if err := s.check(t, script, ""); err != nil {
			t.Fatal(err)
		}
	}
	await := func(script string) {
		t.Helper()
		controlplane.Eventually(t, script, func() error { return s.check(t, script, "") })
	}
	plane.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	plane.ApplyIn(t, "shop", "{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: web}, spec: {image: nginx}}")
	await("kubectl get -n shop pvc/web deployment/web && kubectl get -n shop secret/web -o jsonpath={.data.password} > password")

	run(scripts[0][1])
	run("kubectl delete -n shop webapp/web && kubectl patch -n shop pvc/web --type merge -p '{\"metadata\": {\"finalizers\": null}}'")
	await(`test -z "$(kubectl get -n shop secrets,pvc,deployments -o name)"`)
	run(scripts[1][1])

	await(`uid=$(kubectl get -n shop webapp/web -o jsonpath={.metadata.uid})
		test "$(kubectl get -n shop secret/web pvc/web deployment/web -o 'jsonpath={..ownerReferences[*].uid}')" = "$uid $uid $uid"`)
	run(`test "$(kubectl get -n shop secret/web -o jsonpath={.data.password})" = "$(cat password)"`)
	if deletions := plane.Requests(t, user).Where(func(r controlplane.Request) bool { return r.Verb == "delete" }); len(deletions) > 0 {
		t.Errorf("operon has deleted something:\n%s", deletions)
	}
}
