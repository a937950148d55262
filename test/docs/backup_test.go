package docs

import (
	"path/filepath"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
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
	page := manual.Read(t, "../../docs/operations.md")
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

	shell := manual.NewShell(t, t.TempDir())
	shell.Connect(t, plane)
	await := func(script string) {
		t.Helper()
		shell.Await(t, manual.Block{Script: script})
	}
	plane.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	plane.ApplyIn(t, "shop", "{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: web}, spec: {image: nginx}}")
	await("kubectl get -n shop pvc/web deployment/web && kubectl get -n shop secret/web -o jsonpath={.data.password} > password")

	shell.Follow(t, page.Block(t, "backup-and-restore", 1))
	shell.Run(t, "kubectl delete -n shop webapp/web && kubectl patch -n shop pvc/web --type merge -p '{\"metadata\": {\"finalizers\": null}}'")
	await(`test -z "$(kubectl get -n shop secrets,pvc,deployments -o name)"`)
	shell.Follow(t, page.Block(t, "backup-and-restore", 2))

	await(`uid=$(kubectl get -n shop webapp/web -o jsonpath={.metadata.uid})
		test "$(kubectl get -n shop secret/web pvc/web deployment/web -o 'jsonpath={..ownerReferences[*].uid}')" = "$uid $uid $uid"`)
	shell.Run(t, `test "$(kubectl get -n shop secret/web -o jsonpath={.data.password})" = "$(cat password)"`)
	if deletions := plane.Requests(t, user).Where(func(r controlplane.Request) bool { return r.Verb == "delete" }); len(deletions) > 0 {
		t.Errorf("operon has deleted something:\n%s", deletions)
	}
}
