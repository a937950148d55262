//go:build linux

// Package node runs Pods and StatefulSets as processes, in place of a kubelet, kube-proxy, the cluster's DNS and a
// network plugin. Each pod has a network namespace, and each container a throwaway root on top of the host's files.
// Services and NetworkPolicies become nftables rules in a namespace that routes between the pods and leads nowhere else.
// A Node is given its objects with Apply, or takes them from an API server after Join.
//
// It needs root, overlayfs, and the programs ip, nft and nsenter. What it cannot honour fails the test.
package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

// An Image stands in for a container image: the host's files, and these on top.
type Image struct {
	Folders    map[string]string // the host's folder for each path, mounted read-only
	Files      map[string]string // the content of each path, which anyone may read and run
	Env        []string          // NAME=value
	Entrypoint []string
	User       int64
}

// A Node holds the objects of one Kubernetes namespace, and runs its pods until the test ends.
type Node struct {
	t       testing.TB
	ctx     context.Context
	dir     string
	images  map[string]Image
	router  *netns
	running sync.WaitGroup

	// mu guards what follows, and the state of each container.
	mu       sync.Mutex
	pods     map[string]*Pod
	started  int    // how many pods there have been
	relayed  string // an address on the host's loopback that each pod has on its own too
	rules    string // what the router has been given
	services map[string]*service
	policies map[string]*networkingv1.NetworkPolicy
	data     map[dataSource]map[string][]byte
}

// A dataSource names a ConfigMap or a Secret.
type dataSource struct{ kind, name string }

// New returns a Node that knows these images, by the names that containers give. TestMain must have called Init.
func New(t testing.TB, images map[string]Image) *Node {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("running pods as processes needs root")
	}
	for _, program := range []string{"ip", "nft", "nsenter"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%v; Debian's iproute2, nftables and util-linux have ip, nft and nsenter", err)
		}
	}
	n := &Node{
		t: t, ctx: t.Context(), dir: t.TempDir(), images: images,
		pods:     map[string]*Pod{},
		services: map[string]*service{},
		policies: map[string]*networkingv1.NetworkPolicy{},
		data:     map[dataSource]map[string][]byte{},
	}
	var err error
	n.router, err = newRouter()
	n.must(err)
	t.Cleanup(n.stop)
	n.must(n.serveDNS())
	return n
}

// stop waits for the pods and for Join, which the end of the test's context has ended.
func (n *Node) stop() {
	n.running.Wait()
	for _, pod := range n.Pods() {
		pod.stop()
		if n.t.Failed() {
			n.t.Log(pod.describe())
		}
	}
	n.router.close()
}

// Apply takes objects in, and starts the pods among them that are new. It changes no running pod, and ignores the kinds
// that mean nothing to a node.
func (n *Node) Apply(objects ...*unstructured.Unstructured) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	var wanted []*corev1.Pod
	for _, object := range objects {
		typed, err := scheme.Scheme.New(object.GroupVersionKind())
		if runtime.IsNotRegisteredError(err) {
			continue
		}
		n.must(err)
		if object.GetNamespace() != "" && object.GetNamespace() != namespace {
			n.t.Fatalf("%s %s is not in the namespace %s", object.GetKind(), object.GetName(), namespace)
		}
		n.must(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true))
		wanted = append(wanted, n.storeLocked(typed)...)
	}
	n.must(n.startLocked(wanted))
}

// startLocked brings the router up to date, and starts those of the pods that are new.
func (n *Node) startLocked(wanted []*corev1.Pod) error {
	var added []*Pod
	for _, definition := range wanted {
		if n.pods[definition.Name] != nil {
			continue
		}
		pod, err := n.newPodLocked(definition)
		if err != nil {
			return fmt.Errorf("pod %s: %w", definition.Name, err)
		}
		n.pods[definition.Name] = pod
		added = append(added, pod)
	}
	if err := n.loadRulesLocked(); err != nil {
		return err
	}
	for _, pod := range added {
		pod.running.Go(pod.run)
	}
	return nil
}

// remove kills a pod, and forgets it.
func (n *Node) remove(pod *Pod) error {
	pod.stop()
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.pods, pod.Name())
	return n.loadRulesLocked()
}

// storeLocked keeps what pods can refer to, and returns the pods that an object stands for.
func (n *Node) storeLocked(object runtime.Object) []*corev1.Pod {
	switch object := object.(type) {
	case *corev1.Pod:
		return []*corev1.Pod{object}
	case *appsv1.StatefulSet:
		return podsOf(object)
	case *corev1.Service:
		n.storeServiceLocked(object)
	case *networkingv1.NetworkPolicy:
		n.policies[object.Name] = object
	case *corev1.ConfigMap:
		n.data[dataSource{"ConfigMap", object.Name}] = joinData(object.BinaryData, object.Data)
	case *corev1.Secret:
		n.data[dataSource{"Secret", object.Name}] = joinData(object.Data, object.StringData)
	}
	return nil
}

func joinData(binary map[string][]byte, text map[string]string) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, binary)
	for key, value := range text {
		data[key] = []byte(value)
	}
	return data
}

// podsOf does the StatefulSet controller's part. A claim becomes an empty folder.
func podsOf(set *appsv1.StatefulSet) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range ptr.Deref(set.Spec.Replicas, 1) {
		template := set.Spec.Template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name = fmt.Sprintf("%s-%d", set.Name, i)
		pod.Spec.Hostname = pod.Name
		pod.Spec.Subdomain = set.Spec.ServiceName
		for _, claim := range set.Spec.VolumeClaimTemplates {
			empty := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: empty})
		}
		pods = append(pods, pod)
	}
	return pods
}

// Pod returns the pod of that name, or fails the test.
func (n *Node) Pod(name string) *Pod {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pods[name] == nil {
		n.t.Fatalf("there is no pod %s, only %v", name, slices.Sorted(maps.Keys(n.pods)))
	}
	return n.pods[name]
}

// Pods returns every pod, sorted by name.
func (n *Node) Pods() []*Pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.podsLocked()
}

func (n *Node) podsLocked() []*Pod {
	return slices.SortedFunc(maps.Values(n.pods), func(a, b *Pod) int { return cmp.Compare(a.Name(), b.Name()) })
}

// nthAddress returns the address that lies n after the first.
func nthAddress(first netip.Addr, n int) netip.Addr {
	for range n {
		first = first.Next()
	}
	return first
}

func (n *Node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}
