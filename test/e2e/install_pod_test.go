package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

// An installation is a Deployment of operon on a Plane. It stands in for the kubelet, which lays out
// the volumes and runs the pods' command as their ServiceAccount, and for the webhook's Service.
type installation struct {
	plane           *controlplane.Plane
	namespace, name string
	account         controlplane.User
	pod             corev1.PodSpec
	root            string // the pods' file system
	service         *roundRobin
}

func printManifests(t *testing.T, flags ...string) string {
	t.Helper()
	text, err := operon.Exec(t, append([]string{"manifests"}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// installOperon applies what operon manifests prints.
func installOperon(t *testing.T, plane *controlplane.Plane, namespace, name string, flags ...string) *installation {
	t.Helper()
	text := printManifests(t, append([]string{"--namespace", namespace, "--name", name}, flags...)...)
	plane.Apply(t, text)
	awaitOwnerKinds(t, plane, text)
	return findInstallation(t, plane, namespace, name)
}

// awaitOwnerKinds waits until the kinds of the CRDs in text can be owners. The admission plugin
// that guards owner references looks for new kinds only twice a minute, and refuses them until then.
func awaitOwnerKinds(t *testing.T, plane *controlplane.Plane, text string) {
	t.Helper()
	plane.Apply(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: owner-probe}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: owner-probe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: owner-probe}
subjects: [{kind: User, name: owner-probe}]`)
	configMaps := kubernetes.NewForConfigOrDie(plane.User(t, "owner-probe").Config).CoreV1().ConfigMaps(metav1.NamespaceDefault)
	for _, obj := range controlplane.Decode(t, text) {
		if obj.GetKind() != "CustomResourceDefinition" {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd); err != nil {
			t.Fatal(err)
		}
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe", OwnerReferences: []metav1.OwnerReference{{
			APIVersion: crd.Spec.Group + "/" + crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind, Name: "any", UID: "any", BlockOwnerDeletion: new(true),
		}}}}
		controlplane.Eventually(t, "the plugin to know "+crd.Name, func() error {
			// Once it knows the kind, it finds that this user has no right to it.
			_, err := configMaps.Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err == nil || !strings.Contains(err.Error(), "can't set finalizers on") {
				return fmt.Errorf("the probe got: %w", cmp.Or(err, errors.New("no refusal")))
			}
			return nil
		})
	}
}

func findInstallation(t *testing.T, plane *controlplane.Plane, namespace, name string) *installation {
	t.Helper()
	deployment, err := plane.Client.AppsV1().Deployments(namespace).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	in := &installation{plane: plane, namespace: namespace, name: name, pod: deployment.Spec.Template.Spec, root: t.TempDir(), service: listenRoundRobin(t)}
	in.account = plane.ServiceAccount(t, namespace, in.pod.ServiceAccountName)
	in.syncVolumes(t)
	return in
}

// syncVolumes brings the volumes up to date with their ConfigMaps and Secrets.
func (in *installation) syncVolumes(t *testing.T) {
	t.Helper()
	for _, mount := range in.pod.Containers[0].VolumeMounts {
		volume := in.pod.Volumes[slices.IndexFunc(in.pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		var sources []corev1.VolumeProjection
		if c := volume.ConfigMap; c != nil {
			sources = append(sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: c.LocalObjectReference, Optional: c.Optional}})
		} else {
			sources = volume.Projected.Sources
		}
		files := map[string]string{}
		for _, source := range sources {
			if err := in.project(t.Context(), source, files); err != nil {
				t.Fatalf("volume %s: %v", volume.Name, err)
			}
		}
		operon.Mount(t, filepath.Join(in.root, mount.MountPath), files)
	}
}

func (in *installation) project(ctx context.Context, source corev1.VolumeProjection, files map[string]string) error {
	if source.Secret != nil {
		secret, err := in.plane.Client.CoreV1().Secrets(in.namespace).Get(ctx, source.Secret.Name, metav1.GetOptions{})
		for name, data := range secret.Data {
			files[name] = string(data)
		}
		return err
	}
	configMap, err := in.plane.Client.CoreV1().ConfigMaps(in.namespace).Get(ctx, source.ConfigMap.Name, metav1.GetOptions{})
	if optional := source.ConfigMap.Optional; apierrors.IsNotFound(err) && optional != nil && *optional {
		return nil
	}
	maps.Copy(files, configMap.Data)
	return err
}

// startPod runs one replica, and waits until it is ready.
func (in *installation) startPod(t *testing.T, moreFlags ...string) *operon.Instance {
	t.Helper()
	var flags []string
	for _, arg := range in.pod.Containers[0].Args[1:] {
		flags = append(flags, strings.Replace(arg, "=/", "="+in.root+"/", 1))
	}
	addr := controlplane.FreeAddr(t)
	in.service.add(addr)
	flags = append(flags, "--webhook-url=https://"+in.service.Addr().String(), "--webhook-addr="+addr, "--serve-addr="+controlplane.FreeAddr(t))
	return operon.Run(t, operon.Options{
		Kubeconfig: in.account.Kubeconfig,
		Flags:      append(flags, moreFlags...),
		Env:        []string{"POD_NAMESPACE=" + in.namespace},
	})
}

func (in *installation) tryRelease(t *testing.T, args ...string) error {
	t.Helper()
	_, err := operon.Exec(t, append([]string{"release", "--kubeconfig", in.plane.Kubeconfig, "--namespace", in.namespace, "--name", in.name}, args...)...)
	return err
}

func (in *installation) release(t *testing.T, args ...string) {
	t.Helper()
	if err := in.tryRelease(t, args...); err != nil {
		t.Fatal(err)
	}
}

func (in *installation) requests(t *testing.T) controlplane.Requests {
	t.Helper()
	return in.plane.Requests(t, in.account.Name)
}

func (in *installation) checkNothingRefused(t *testing.T) {
	t.Helper()
	requests := in.requests(t)
	if len(requests) == 0 {
		t.Errorf("%s made no request", in.account.Name)
	}
	// Another test may remove a CRD. operon then makes sure that it is gone, and takes a refusal for an answer.
	refused := requests.Refused().Where(func(r controlplane.Request) bool {
		return !strings.HasSuffix(r.Group, ".example.com") || !strings.HasSuffix(r.URI, "?limit=1")
	})
	if len(refused) > 0 {
		t.Errorf("%d requests were refused, first of all:\n%s", len(refused), refused[:min(len(refused), 20)])
	}
}

// roundRobin passes each connection to the next backend that listens.
type roundRobin struct {
	net.Listener
	mu       sync.Mutex
	backends []string
}

func listenRoundRobin(t *testing.T) *roundRobin {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &roundRobin{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.relay(client)
		}
	}()
	return r
}

// add makes addr the next backend.
func (r *roundRobin) add(addr string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backends = append([]string{addr}, r.backends...)
}

func (r *roundRobin) relay(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	backends := r.backends
	r.backends = slices.Concat(backends[1:], backends[:1])
	r.mu.Unlock()
	for _, addr := range backends {
		if server, err := net.Dial("tcp", addr); err == nil {
			go func() {
				_, _ = io.Copy(server, client) // either side may hang up
				_ = server.Close()
			}()
			_, _ = io.Copy(client, server)
			return
		}
	}
}

// A sighting is some object of a kind in a namespace, whose JSON has a piece of text.
type sighting struct{ apiVersion, kind, namespace, text string }

func (s sighting) count(t *testing.T, plane *controlplane.Plane) (n int) {
	t.Helper()
	list, err := plane.Resource(t, s.apiVersion, s.kind, s.namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range list.Items {
		obj.SetManagedFields(nil)
		if text, _ := obj.MarshalJSON(); strings.Contains(string(text), s.text) {
			n++
		}
	}
	return n
}

func (s sighting) awaitCount(t *testing.T, plane *controlplane.Plane, want int) {
	t.Helper()
	controlplane.Eventually(t, fmt.Sprintf("%d of %v", want, s), func() error {
		if got := s.count(t, plane); got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

func (s sighting) await(t *testing.T, plane *controlplane.Plane) {
	t.Helper()
	controlplane.Eventually(t, fmt.Sprint(s), func() error {
		if s.count(t, plane) == 0 {
			return errors.New("there is none")
		}
		return nil
	})
}
