package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const echoRule = `kind: Rule
name: echo
watch: {apiVersion: v1, kind: Secret, labels: echo}
steps:
  - name: names
    apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${self.metadata.name}-keys"}
      data: {keys: "${self.data.keys().join(',')}"}
`

func TestASwappedMountIsReloaded(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	files := webAppFiles(t, plane)
	r := newEngineRig(t, plane, files)
	r.apply(webAppNamed("shop", "nginx:1"))
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: pass, labels: {echo: ''}}, stringData: {a: x, b: z}}")
	before := r.await("v1 ConfigMap", "shop", "data.GREETING", "hello")
	watches := r.Metric(t, "operon_watches")

	t.Log("a new kind is watched")
	files["echo.yaml"] = echoRule
	r.swap(files)
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a,b")
	r.awaitMetric(watches+1, "operon_watches")

	t.Log("a child changes, in place, and of three quick swaps the last counts")
	original := files["webapp.yaml"]
	for _, suffix := range []string{"?", "?!", "!"} {
		files["webapp.yaml"] = strings.Replace(original, "${self.spec.greeting}", "${self.spec.greeting}"+suffix, 1)
		r.swap(files)
	}
	if after := r.await("v1 ConfigMap", "shop", "data.GREETING", "hello!"); after.GetUID() != before.GetUID() {
		t.Error("the child was made anew")
	}

	t.Log("a broken edit changes nothing, and shows")
	good := files["webapp.yaml"]
	writes := r.writesDuring(func() {
		files["webapp.yaml"] = strings.Replace(good, "self.spec.image", "slef.spec.image", 1)
		r.swap(files)
		r.awaitMetric(1, "operon_bundle_load_error", `bundle="webapp"`)
	})
	if writes = writes.Except("events"); len(writes) > 0 {
		t.Errorf("a broken edit caused writes:\n%s", writes)
	}
	r.awaitEvent(controlplane.SystemNamespace, "LoadFailed", r.mount, "webapp.yaml:", `did you mean "self"?`)
	if !strings.Contains(r.Logs(), `unknown name \"slef\"`) {
		t.Error("the log does not have the error")
	}
	r.apply(webAppNamed("late", "nginx:1"))
	r.await("v1 ConfigMap", "late", "data.GREETING", "hello!")
	r.await("examples.operon.dev/v1 WebApp", "late", "status.url", ".svc:80")

	t.Log("a comment causes no write")
	loads := r.Metric(t, "operon_reloads_total", `result="success"`)
	writes = r.writesDuring(func() {
		files["webapp.yaml"] = "# A comment.\n" + good
		r.swap(files)
		r.awaitMetric(loads+1, "operon_reloads_total", `result="success"`)
	})
	if len(writes) > 0 {
		t.Errorf("a comment caused writes:\n%s", writes)
	}
	r.awaitMetric(0, "operon_bundle_load_error")

	t.Log("a removed rule's watch stops, and its child stays")
	delete(files, "echo.yaml")
	r.swap(files)
	r.awaitMetric(watches, "operon_watches")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a,b")
	r.Stop(t)
}

func TestEditedParametersAreReloadedAndWhatTheyDeleteWaitsForApproval(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	params := filepath.Join(t.TempDir(), "params.yaml")
	write := func(text string) {
		if err := os.WriteFile(params, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("webapp: {domain: example.com}")
	r := newEngineRig(t, plane, webAppFiles(t, plane), "--params", params)
	r.apply(webAppNamed("shop", "nginx:1"))
	r.await("networking.k8s.io/v1 Ingress", "shop", "spec.rules", "shop."+r.namespace+".example.com")
	watches := r.Metric(t, "operon_watches")

	write("webapp: {domian: ''}")
	r.awaitEvent(controlplane.SystemNamespace, "LoadFailed", params+":1:10", `did you mean "domain"?`)
	write("")
	r.awaitEvent(controlplane.SystemNamespace, "LoadFailed", params+": the file is empty")
	r.await("networking.k8s.io/v1 Ingress", "shop", "spec.rules", "example.com")

	write("webapp: {domain: ''}")
	r.awaitMetric(1, "operon_bundle_state", `state="Held"`)
	if status := r.command("status", "webapp"); !strings.Contains(status, "1 would be deleted:\n    Ingress/"+r.namespace+"/shop") {
		t.Errorf("the status does not name the Ingress:\n%s", status)
	}
	r.command("approve", "webapp")
	r.awaitGone("networking.k8s.io/v1 Ingress", "shop")
	r.await("examples.operon.dev/v1 WebApp", "shop", "status.url", ".svc:80")
	r.awaitMetric(watches-1, "operon_watches")
}

func TestARestartWithABrokenBundleRunsTheLastGoodRevision(t *testing.T) {
	t.Parallel()
	files := map[string]string{"bundle.yaml": "{kind: Bundle, name: echo}", "echo.yaml": echoRule + "finalizer: example.com/echo\n"}
	r := newEngineRig(t, controlplane.Shared(t), files)
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: pass, labels: {echo: ''}}, stringData: {a: x}}")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a")

	writes := r.writesDuring(func() {
		r.Stop(t)
		r.swap(map[string]string{"bundle.yaml": files["bundle.yaml"], "echo.yaml": "kind: Rule\nname: [\n"})
		r.Instance = operon.Start(t, r.options)
		r.awaitEvent(controlplane.SystemNamespace, "LoadFailed", r.mount)
	})
	if writes = writes.Except("events"); len(writes) > 0 {
		t.Errorf("a broken bundle caused writes:\n%s", writes)
	}
	r.WaitReady(t)
	r.awaitMetric(1, "operon_bundle_state", `state="Broken"`)
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: late, labels: {echo: ''}}, stringData: {b: x}}")
	r.await("v1 ConfigMap", "late-keys", "data.keys", "b")

	r.swap(map[string]string{"bundle.yaml": files["bundle.yaml"]})
	r.await("v1 Secret", "pass", "metadata.finalizers", "<nil>")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a")
}

func TestAnImportedLibraryIsReloadedAndKeptWithItsRevision(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	library := filepath.Join(t.TempDir(), "common")
	write := func(separator string) {
		text := "{kind: Library, defs: {'listed(keys)': \"${keys.join('" + separator + "')}\"}}"
		if err := errors.Join(os.MkdirAll(library, 0o755), os.WriteFile(filepath.Join(library, "text.yaml"), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write(",")
	// The mount is another of the test's temporary folders, which lie side by side.
	from := filepath.Join("..", filepath.Base(filepath.Dir(library)), "common")
	r := newEngineRig(t, plane, map[string]string{
		"bundle.yaml": "{kind: Bundle, name: echo, imports: [{from: " + from + ", names: [listed]}]}",
		"echo.yaml":   strings.Replace(echoRule, "self.data.keys().join(',')", "listed(self.data.keys())", 1),
	})
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: pass, labels: {echo: ''}}, stringData: {a: x, b: z}}")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a,b")
	write("+")
	r.await("v1 ConfigMap", "pass-keys", "data.keys", "a+b")

	r.Stop(t)
	if err := os.RemoveAll(library); err != nil {
		t.Fatal(err)
	}
	r.Instance = operon.Start(t, r.options)
	r.WaitReady(t)
	r.awaitMetric(1, "operon_bundle_state", `state="Broken"`)
	r.apply("{apiVersion: v1, kind: Secret, metadata: {name: late, labels: {echo: ''}}, stringData: {c: x, d: z}}")
	r.await("v1 ConfigMap", "late-keys", "data.keys", "c+d")
}
