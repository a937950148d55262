package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// runBundleIn runs one file of rules as an installation of its own, confined to a namespace.
func runBundleIn(t *testing.T, plane *controlplane.Plane, namespace, text string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bundle.yaml"), []byte("kind: Bundle\nname: "+namespace+"\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	user := plane.User(t, "rules-"+namespace, controlplane.Masters)
	operon.Run(t, operon.Options{Kubeconfig: user.Kubeconfig, Rules: []string{dir}, Flags: []string{"--namespace", namespace, "--watch-namespace", namespace}})
}

// The simulator sends whole objects where a real server sends only their metadata.
func TestNamedSecretsAreFollowedByTheirMetadata(t *testing.T) {
	const parents = 12
	plane := controlplane.Shared(t)
	namespace := plane.Namespace(t)
	var accounts, secrets []string
	for i := range parents {
		accounts = append(accounts, fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: s%d}}", i))
		secrets = append(secrets, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s%d}, stringData: {value: VALUE}}", i))
	}
	plane.ApplyIn(t, namespace, strings.Join(accounts, "\n---\n"))
	plane.ApplyIn(t, namespace, strings.ReplaceAll(strings.Join(secrets, "\n---\n"), "VALUE", "first"))
	runBundleIn(t, plane, namespace, `---
kind: Rule
name: account
watch: {apiVersion: v1, kind: ServiceAccount}
steps:
  - name: stamp
    patch: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}}
    with: {metadata: {labels: {value: "${fromBase64(it.data.value)}"}}}`)

	for _, value := range []string{"first", "second"} {
		plane.ApplyIn(t, namespace, strings.ReplaceAll(strings.Join(secrets, "\n---\n"), "VALUE", value))
		controlplane.Eventually(t, "each Secret to be stamped with "+value, func() error {
			stamped, err := plane.Client.CoreV1().Secrets(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "value=" + value})
			if err == nil && len(stamped.Items) != parents {
				err = fmt.Errorf("%d of %d are", len(stamped.Items), parents)
			}
			return err
		})
	}
}

func TestServerDecidesWhatALiveSourceSelects(t *testing.T) {
	plane := controlplane.Shared(t)
	namespace := plane.Namespace(t)
	plane.ApplyIn(t, namespace, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: example.com/app}]}}`)
	runBundleIn(t, plane, namespace, `
sources:
  inside: {apiVersion: v1, kind: Pod, fields: spec.hostNetwork=false, live: true}
  outside: {apiVersion: v1, kind: Pod, fields: spec.hostNetwork=true, live: true}
---
kind: Rule
name: count
watch: {apiVersion: v1, kind: ServiceAccount, name: default}
steps:
  - name: found
    apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: found}
      data:
        found: ${inside.list().size()} ${inside.get('p').hasValue()} ${outside.list().size()} ${outside.get('p').hasValue()}`)

	controlplane.Eventually(t, "what the sources have found", func() error {
		found, err := plane.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), "found", metav1.GetOptions{})
		if want := "1 true 0 false"; err == nil && found.Data["found"] != want {
			err = fmt.Errorf("it is %q, want %q", found.Data["found"], want)
		}
		return err
	})
}
