// Package manifests builds the objects that install operon and its bundles.
package manifests

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// Slots is the number of optional ConfigMaps that the Deployment mounts, for bundles that are added later.
const Slots = 8

// Part is a group of objects that can be printed on its own.
type Part string

// The parts.
const (
	Namespace  Part = "namespace"
	CRDs       Part = "crds"
	RBAC       Part = "rbac"
	Config     Part = "config"
	Controller Part = "controller"
)

// Parts lists the parts in the order in which they are applied.
var Parts = []Part{Namespace, CRDs, RBAC, Config, Controller}

// Install describes one installation.
type Install struct {
	Namespace, Name string
	WatchNamespaces []string
	Bundles         []*rules.Bundle
	// Params are those that the bundles were loaded with.
	Params rules.Params
	// OtherCRDs define kinds that the bundles use. They are not installed.
	OtherCRDs []map[string]any

	Image    string
	Replicas int32
	Memory   resource.Quantity
	// CertSecret names a Secret with the webhook's certificate. Without it operon makes its own.
	CertSecret string
	// Rollout and RolloutDeadline are the flags of operon run. Their zero values leave its defaults.
	Rollout         string
	RolloutDeadline time.Duration
	// Slot, unless it is 0, adds the bundles to a running installation, in the slots from this one on.
	Slot int
	// Add adds the bundles to a running installation, each as a labelled ConfigMap with its parameters.
	Add bool
}

// IsWhole reports whether the objects are those of a whole installation, rather than of bundles for a running one.
func (in Install) IsWhole() bool { return in.Slot == 0 && !in.Add }

// Build returns the objects of these parts, and notes for whoever reviews them.
func (in Install) Build(parts []Part) (objects []runtime.Object, notes []string, err error) {
	if err := in.check(); err != nil {
		return nil, nil, err
	}
	// Every part is built, so that a fault shows whichever are printed.
	roles, rbacNotes, rbacErr := in.rbac()
	config, configErr := in.config()
	crds, crdErr := in.crds()
	if err := errors.Join(rbacErr, configErr, crdErr); err != nil {
		return nil, nil, err
	}
	objectsOf := map[Part][]runtime.Object{CRDs: crds, RBAC: roles, Config: config}
	if in.IsWhole() {
		objectsOf[Namespace] = []runtime.Object{in.namespace()}
		objectsOf[Controller] = in.controller()
	}
	notesOf := map[Part][]string{RBAC: rbacNotes, Config: in.configNotes()}
	for _, part := range Parts {
		if slices.Contains(parts, part) {
			objects = append(objects, objectsOf[part]...)
			notes = append(notes, notesOf[part]...)
		}
	}
	return objects, notes, nil
}

// configNotes give each bundle's revision, by which a commit can be matched to what runs.
func (in Install) configNotes() (notes []string) {
	for _, b := range in.Bundles {
		notes = append(notes, fmt.Sprintf("%s: revision %s", b.Name, b.Revision))
		if in.Slot > 0 && len(in.Params.Given(b.Name)) > 0 {
			notes = append(notes, fmt.Sprintf("%s: a slot holds no parameters; add the values to ConfigMap/%s/%s, and secret ones to the Secret of that name", b.Name, in.Namespace, in.paramsName()))
		}
	}
	return notes
}

// maxName leaves room for "-webhook" in the name of a Service.
const maxName = validation.DNS1035LabelMaxLength - len("-webhook")

func (in Install) check() error {
	var errs []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	require(len(validation.IsDNS1035Label(in.Name)) == 0 && len(in.Name) <= maxName,
		"--name %q: use at most %d lower-case letters, digits and dashes, and start with a letter", in.Name, maxName)
	for _, namespace := range append([]string{in.Namespace}, in.WatchNamespaces...) {
		require(len(validation.IsDNS1123Label(namespace)) == 0, "%q is no namespace's name; use lower-case letters, digits and dashes", namespace)
	}
	require(in.CertSecret == "" || len(validation.IsDNS1123Subdomain(in.CertSecret)) == 0, "--cert-secret %q is no Secret's name", in.CertSecret)
	require(in.Image != "" && !strings.ContainsAny(in.Image, " \t\n"), "--image %q is no image's name", in.Image)
	require(in.Replicas >= 0, "--replicas cannot be negative")
	require(in.Memory.Cmp(memoryRequest) >= 0, "--memory must be at least %s", &memoryRequest)
	require(slices.Contains([]string{"", "guarded", "immediate"}, in.Rollout), "--rollout %q: choose guarded or immediate", in.Rollout)
	require(in.RolloutDeadline >= 0, "--rollout-deadline cannot be negative")
	if !in.IsWhole() {
		flag := "--slot"
		if in.Add {
			flag = "--add"
		}
		require(in.Rollout == "" && in.RolloutDeadline == 0, "--rollout and --rollout-deadline are the Deployment's, which %s does not print", flag)
		require(len(in.Bundles) > 0, "%s needs the bundles to add; name them with --rules", flag)
	}
	if in.Slot != 0 {
		require(in.Slot > 0 && in.Slot <= Slots-len(in.Bundles)+1,
			"--slot %d: the slots are 1 to %d, and each bundle takes one; for more, print the whole installation again without --slot", in.Slot, Slots)
	}
	return errors.Join(errs...)
}

// selector picks the installation's pods.
func (in Install) selector() map[string]string {
	return map[string]string{"app.kubernetes.io/name": "operon", "app.kubernetes.io/instance": in.Name}
}

func (in Install) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: in.selector()}
}

// namespace has no label of the installation's, since several may share it.
func (in Install) namespace() *corev1.Namespace {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: in.Namespace}}
	// A namespace that the user chose may hold other pods, which must go on being admitted.
	if in.Namespace == rules.DefaultNamespace {
		ns.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	}
	return ns
}

// crds have no label of the installation's either: deleting a CRD deletes every object of its kind.
func (in Install) crds() (objects []runtime.Object, err error) {
	owners := map[string]*rules.Bundle{}
	byName := map[string]map[string]any{}
	for _, b := range in.Bundles {
		for _, crd := range b.CRDs {
			name, _, _ := unstructured.NestedString(crd, "metadata", "name")
			if first := owners[name]; first != nil && !reflect.DeepEqual(byName[name], crd) {
				return nil, fmt.Errorf("the bundles %s and %s define the CRD %s differently; keep it in one of them", first.Name, b.Name, name)
			}
			owners[name] = b
			byName[name] = crd
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		crd, err := engine.InstalledCRD(owners[name], byName[name], engine.Options{Namespace: in.Namespace, Name: in.Name})
		if err != nil {
			return nil, err
		}
		objects = append(objects, &unstructured.Unstructured{Object: crd})
	}
	return objects, nil
}
