package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// engineRig is one operon, confined to a namespace of its own, whose rules are a ConfigMap-style mount.
type engineRig struct {
	*testing.T
	*operon.Instance
	plane     *controlplane.Plane
	namespace string
	mount     string
	user      string
	options   operon.Options
}

// settleTime is how long a rig watches to see that something does not happen.
const settleTime = 1500 * time.Millisecond

// restTime is how long operon has to be silent to be at rest. It stores its counts of failing and waiting objects over a second late.
const restTime = 3 * time.Second

func newEngineRig(t *testing.T, plane *controlplane.Plane, files map[string]string, flags ...string) *engineRig {
	t.Helper()
	r := &engineRig{T: t, plane: plane, namespace: plane.Namespace(t), mount: t.TempDir()}
	r.user = "operon-" + r.namespace
	r.swap(files)
	r.options = operon.Options{
		Kubeconfig: plane.User(t, r.user, controlplane.Masters).Kubeconfig, Rules: []string{r.mount},
		Flags: append([]string{"--name", r.user, "--watch-namespace", r.namespace}, flags...),
	}
	r.Instance = operon.Run(t, r.options)
	return r
}

// webAppFiles installs the WebApp CRD, and returns the teaching bundle.
func webAppFiles(t *testing.T, plane *controlplane.Plane) map[string]string {
	t.Helper()
	dir := filepath.Join(controlplane.Root(t), "examples", "webapp")
	plane.InstallCRDs(t, filepath.Join(dir, "crd.yaml"))
	return operon.ReadFiles(t, dir)
}

func webAppNamed(name, image string) string {
	return fmt.Sprintf("{apiVersion: examples.operon.dev/v1, kind: WebApp, metadata: {name: %s}, spec: {image: %q}}", name, image)
}

func (r *engineRig) swap(files map[string]string) { operon.Mount(r.T, r.mount, files) }

func (r *engineRig) apply(text string) { r.plane.ApplyIn(r.T, r.namespace, text) }

// get takes a kind as "apiVersion Kind".
func (r *engineRig) get(kind, name string) (*unstructured.Unstructured, error) {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return r.plane.Resource(r.T, apiVersion, kind, r.namespace).Get(r.Context(), name, metav1.GetOptions{})
}

func (r *engineRig) list(kind string) []unstructured.Unstructured {
	r.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	list, err := r.plane.Resource(r.T, apiVersion, kind, r.namespace).List(r.Context(), metav1.ListOptions{})
	if err != nil {
		r.Fatal(err)
	}
	return list.Items
}

func (r *engineRig) edit(kind, name, patch string) {
	r.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	client := r.plane.Resource(r.T, apiVersion, kind, r.namespace)
	if _, err := client.Patch(r.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubectl-edit"}); err != nil {
		r.Fatal(err)
	}
}

func (r *engineRig) remove(kind, name string) {
	r.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	if err := r.plane.Resource(r.T, apiVersion, kind, r.namespace).Delete(r.Context(), name, metav1.DeleteOptions{}); err != nil {
		r.Fatal(err)
	}
}

// await waits until the field at a dotted path, printed, contains a text.
func (r *engineRig) await(kind, name, path, want string) (found *unstructured.Unstructured) {
	r.Helper()
	controlplane.Eventually(r.T, fmt.Sprintf("%s of %s %s", path, kind, name), func() (err error) {
		if found, err = r.get(kind, name); err != nil {
			return err
		}
		value, _, _ := unstructured.NestedFieldNoCopy(found.Object, strings.Split(path, ".")...)
		if got := fmt.Sprint(value); !strings.Contains(got, want) {
			return fmt.Errorf("got %s, want %s", got, want)
		}
		return nil
	})
	return found
}

func (r *engineRig) awaitGone(kind, name string) {
	r.Helper()
	controlplane.Eventually(r.T, kind+" "+name+" to go", func() error {
		if _, err := r.get(kind, name); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is there, or: %w", err)
		}
		return nil
	})
}

// awaitEvent waits for a Warning whose message has all of the texts.
func (r *engineRig) awaitEvent(namespace, reason string, texts ...string) {
	r.Helper()
	controlplane.Eventually(r.T, "a "+reason+" Event", func() error {
		events, err := r.plane.Client.CoreV1().Events(namespace).List(r.Context(), metav1.ListOptions{FieldSelector: "type=Warning,reason=" + reason})
		if err != nil {
			return err
		}
		var messages []string
		for _, e := range events.Items {
			matches := true
			for _, text := range texts {
				matches = matches && strings.Contains(e.Message, text)
			}
			if messages = append(messages, e.Message); matches {
				return nil
			}
		}
		return fmt.Errorf("none of %q has %q", messages, texts)
	})
}

func (r *engineRig) awaitMetric(want float64, name string, labels ...string) {
	r.Helper()
	controlplane.Eventually(r.T, name, func() error {
		if got := r.Metric(r.T, name, labels...); got != want {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

// command runs one of operon's commands on the installation, and returns its output.
func (r *engineRig) command(args ...string) string {
	r.Helper()
	out, err := operon.Exec(r.T, append(args, "--name", r.user, "--kubeconfig", r.plane.Kubeconfig)...)
	if err != nil {
		r.Fatalf("operon %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// writesDuring returns operon's writes, but those to its own state, from when it is at rest, through change, until it is at rest again.
func (r *engineRig) writesDuring(change func()) controlplane.Requests {
	r.Helper()
	r.plane.Quiet(r.T, r.user, settleTime)
	began := time.Now()
	change()
	time.Sleep(settleTime)
	r.plane.Quiet(r.T, r.user, settleTime)
	return r.plane.Requests(r.T, r.user).Since(began).Writes().Where(func(request controlplane.Request) bool {
		return request.Namespace != controlplane.SystemNamespace || strings.Contains(request.URI, "-ledger")
	})
}
