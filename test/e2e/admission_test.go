package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const guards = `
kind: Bundle
name: guards
sources:
  seats: {apiVersion: v1, kind: ConfigMap, labels: seat}
let:
  table: ${self.label('seat').value()}
  taken: "${seats.list(self.metadata.namespace, {'seat': table}).size()}"
---
kind: Admission
name: replicas
watch: {apiVersion: apps/v1, kind: Deployment, labels: capped}
validate: [{$if: "${self.spec.replicas > 5}", message: too many replicas}]
---
kind: Admission
name: mirror
watch: {apiVersion: v1, kind: Pod}
mutate:
  - $for: {c: "${self.spec.?initContainers}"}
    spec: {initContainers: [{name: "${c.name}", image: "mirror.example.com/${image(c.image).repository}"}]}
validate:
  - $for: {c: "${self.spec.containers + self.spec.?ephemeralContainers.orValue([])}"}
    $if: ${c.image == 'bad' || c.?resources.limits.cpu.orValue('') == '8'}
    message: ${c.name} is not allowed
---
kind: Admission
name: prefix
watch: {apiVersion: v1, kind: Pod}
mutate: {metadata: {labels: {path: "x${self.label('path').orValue('')}"}}}
---
kind: Admission
name: sidecar
watch: {apiVersion: v1, kind: Pod}
mutate:
  $if: ${!has(self.spec.initContainers)}
  spec: {initContainers: [{name: setup, image: example.com/setup}]}
---
kind: Admission
name: keep
watch: {apiVersion: v1, kind: Pod, name: precious}
operations: [delete]
validate: [{message: it must stay}]
---
kind: Admission
name: seats
watch: {apiVersion: v1, kind: ConfigMap, labels: seat}
operations: [create]
serial: true
mutate:
  data: {number: "${string(taken)}"}
---
kind: Admission
name: tables
watch: {apiVersion: v1, kind: ConfigMap, labels: seat}
operations: [create]
serial: true
validate:
  - $if: ${table != 'any' && taken >= 2}
    message: no seat left
`

// An admissionRig is an installation with the rights that operon manifests derives, confined to one namespace.
type admissionRig struct {
	*installation
	tenant string
	client kubernetes.Interface
}

func newAdmissionRig(t *testing.T, bundle string) *admissionRig {
	t.Helper()
	plane := controlplane.Shared(t)
	tenant := plane.Namespace(t)
	in := installOperon(t, plane, tenant+"-operon", "operon", "--rules", writeAdmissionBundle(t, bundle), "--watch-namespace", tenant)
	return &admissionRig{installation: in, tenant: tenant, client: plane.Client}
}

func writeAdmissionBundle(t *testing.T, text string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bundle.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (r *admissionRig) seat(ctx context.Context, table string) (*corev1.ConfigMap, error) {
	seat := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "seat-", Labels: map[string]string{"seat": table}}}
	// Unlike the typed client, this does not hide a refusal by trying again.
	return seat, r.client.CoreV1().RESTClient().Post().MaxRetries(0).Namespace(r.tenant).Resource("configmaps").Body(seat).Do(ctx).Into(seat)
}

// keepAsking sends a request from several clients at once, again and again, until the function is called. None may fail.
func keepAsking(t *testing.T, ask func() error) (stop func()) {
	var stopped atomic.Bool
	var asked atomic.Int64
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for !stopped.Load() {
				if err := ask(); err != nil {
					t.Errorf("request %d: %v", asked.Load(), err)
					return
				}
				asked.Add(1)
				time.Sleep(150 * time.Millisecond)
			}
		})
	}
	stop = sync.OnceFunc(func() {
		stopped.Store(true)
		clients.Wait()
		t.Logf("%d requests passed", asked.Load())
	})
	t.Cleanup(stop)
	return stop
}

func wantRefused(t *testing.T, what string, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("%s gives %v, want a refusal with %q", what, err, message)
	}
}

// It runs alone, since the leader must change within a webhook's timeout.
func TestAdmissionWithTwoReplicas(t *testing.T) {
	r := newAdmissionRig(t, guards)
	replicas := []*operon.Instance{r.startPod(t), r.startPod(t)}

	t.Run("no subresource passes", r.checkSubresources)
	t.Run("a stranger gets no answer", r.checkStranger)
	t.Run("a cap is exact", func(t *testing.T) { r.checkCap(t, "first") })

	// In a rolling restart each request passes, and no number is given twice.
	var numbers sync.Map
	stop := keepAsking(t, func() error {
		seat, err := r.seat(context.Background(), "any")
		if err != nil {
			return err
		}
		if _, given := numbers.LoadOrStore(seat.Data["number"], true); given {
			return fmt.Errorf("the number %q is given again", seat.Data["number"])
		}
		return nil
	})
	for _, old := range replicas {
		r.startPod(t)
		old.Stop(t)
	}
	stop()
	t.Run("a cap is exact under a new leader", func(t *testing.T) { r.checkCap(t, "second") })
	r.checkNothingRefused(t)
}

func (r *admissionRig) checkCap(t *testing.T, table string) {
	var admitted atomic.Int64
	var clients sync.WaitGroup
	for range 12 {
		clients.Go(func() {
			if _, err := r.seat(t.Context(), table); err == nil {
				admitted.Add(1)
			} else {
				wantRefused(t, "a seat", err, "no seat left")
			}
		})
	}
	clients.Wait()
	if admitted.Load() != 2 {
		t.Errorf("%d of 12 were admitted, for 2 seats", admitted.Load())
	}
}

func (r *admissionRig) checkSubresources(t *testing.T) {
	ctx := t.Context()
	r.plane.ApplyIn(t, r.tenant, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {capped: ""}}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: good}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: precious}, spec: {containers: [{name: app, image: good, resources: {limits: {cpu: 1}}}]}}`)
	scale := func(replicas int) error {
		patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
		return r.client.AppsV1().RESTClient().Patch(types.MergePatchType).
			Namespace(r.tenant).Resource("deployments").Name("web").SubResource("scale").Body(patch).Do(ctx).Error()
	}
	wantRefused(t, "/scale", scale(50), "too many replicas")

	pods := r.client.CoreV1().Pods(r.tenant)
	edit := func(spec string, subresource ...string) error {
		_, err := pods.Patch(ctx, "precious", types.StrategicMergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{}, subresource...)
		return err
	}
	debug := func(image string) error {
		return edit(`{"ephemeralContainers":[{"name":"debug","image":"`+image+`"}]}`, "ephemeralcontainers")
	}
	wantRefused(t, "/ephemeralcontainers", debug("bad"), "debug is not allowed")
	wantRefused(t, "a new image", edit(`{"containers":[{"name":"app","image":"bad"}]}`), "app is not allowed")
	if err := edit(`{"containers":[{"name":"app","resources":{"limits":{"cpu":"8"}}}]}`, "resize"); !apierrors.IsNotFound(err) { // before 1.33
		wantRefused(t, "/resize", err, "app is not allowed")
	}
	wantRefused(t, "an eviction", pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "precious"}}), "it must stay")
	wantRefused(t, "the deletion of all", pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}), "it must stay")
	if err := errors.Join(scale(5), scale(0), debug("good")); err != nil {
		t.Errorf("a valid request gives %v", err)
	}

	pod, err := pods.Get(ctx, "precious", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(pod.Spec.InitContainers[0].Image, pod.Labels, pod.Annotations)
	if want := "mirror.example.com/setup map[path:x] map[]\n"; got != want {
		t.Errorf("the later container's image, the labels and the annotations are %swant %s", got, want)
	}
}

func (r *admissionRig) checkStranger(t *testing.T) {
	name := "operon-guards." + r.namespace
	config, err := r.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.Webhooks[0].ClientConfig.CABundle)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	registered := *config.Webhooks[0].ClientConfig.URL
	bare, _ := path.Split(registered)
	for url, want := range map[string]int{registered: http.StatusOK, strings.TrimSuffix(bare, "/"): http.StatusForbidden, bare + "guess": http.StatusForbidden} {
		for range 2 { // once to each replica
			reply, err := client.Post(url, "application/json", strings.NewReader(`{"request":{"uid":"1","object":{}}}`))
			if err != nil {
				t.Fatal(err)
			}
			_ = reply.Body.Close()
			if reply.StatusCode != want {
				t.Errorf("%s answers %s, want %d", url, reply.Status, want)
			}
		}
	}
}

func TestNoRequestIsRefusedWhileABundleComesAndGoes(t *testing.T) {
	t.Parallel()
	plane := controlplane.Shared(t)
	tenant := plane.Namespace(t)
	leader := installOperon(t, plane, tenant+"-operon", "operon", "--watch-namespace", tenant)
	// The follower has volumes of its own, which its kubelet fills much later.
	follower := findInstallation(t, plane, leader.namespace, leader.name)
	follower.service = leader.service
	first := leader.startPod(t)
	controlplane.Eventually(t, "a leader", func() error { return wantMetric(t, first, "operon_leader") })
	second := follower.startPod(t)

	isSeen := func() (bool, error) {
		asked := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "asked"}}
		reply, err := plane.Client.CoreV1().ConfigMaps(tenant).Create(context.Background(), asked, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && reply.Labels["seen"] != "", err
	}
	awaitSeen := func(want bool) {
		t.Helper()
		controlplane.Eventually(t, fmt.Sprint("the mutation to be in force: ", want), func() error {
			if seen, err := isSeen(); err != nil || seen != want {
				return fmt.Errorf("it is %t: %w", seen, err)
			}
			return nil
		})
	}
	stop := keepAsking(t, func() error {
		_, err := isSeen()
		return err
	})

	dir := writeAdmissionBundle(t, `{kind: Bundle, name: late}
---
{kind: Admission, name: label, watch: {apiVersion: v1, kind: ConfigMap}, mutate: {metadata: {labels: {seen: "1"}}}}`)
	plane.Apply(t, printManifests(t, "--namespace", leader.namespace, "--watch-namespace", tenant, "--rules", dir, "--slot", "1"))
	leader.syncVolumes(t)
	awaitSeen(true)
	controlplane.Eventually(t, "the follower to know", func() error { return wantMetric(t, second, "operon_admission_in_force") })
	follower.syncVolumes(t)

	if err := plane.Client.CoreV1().ConfigMaps(leader.namespace).Delete(t.Context(), "operon-slot-1", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	leader.syncVolumes(t)
	controlplane.Eventually(t, "the bundle to be missing", func() error {
		status, _ := operon.Exec(t, "status", "--kubeconfig", plane.Kubeconfig, "--namespace", leader.namespace)
		if !strings.Contains(status, "Missing") {
			return errors.New(status)
		}
		return nil
	})
	awaitSeen(true)
	leader.release(t, "late")
	awaitSeen(false)
	controlplane.Consistently(t, "no configuration", settleTime, func() error {
		_, err := plane.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "operon-late."+leader.namespace, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is back: %w", err)
		}
		return nil
	})
	stop()
}

func wantMetric(t *testing.T, in *operon.Instance, name string) error {
	t.Helper()
	if in.Metric(t, name) != 1 {
		return errors.New(name + " is not 1")
	}
	return nil
}
