package manifests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/rules"
)

const notes = `
kind: Bundle
name: notes
params:
  prefix: {type: string, default: note}
  copies: {type: integer, default: 1}
  token: {type: string, default: "", secret: true}
  pin: {type: integer, default: 0, secret: true}
---
kind: Rule
name: note
watch: {apiVersion: example.com/v1, kind: Note}
steps:
  - name: text
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${params.prefix}"}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Note, plural: notes}}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install has the command's defaults, and a bundle for each text.
func install(t *testing.T, bundles ...string) Install {
	t.Helper()
	in := Install{Namespace: rules.DefaultNamespace, Name: "operon", Image: "operon:devel", Replicas: 2, Memory: resource.MustParse("1Gi")}
	for _, text := range bundles {
		in.Bundles = append(in.Bundles, load(t, text, rules.Params{}))
	}
	return in
}

func load(t *testing.T, text string, params rules.Params) *rules.Bundle {
	t.Helper()
	b, err := rules.Folder{Path: "mine", Files: map[string][]byte{"bundle.yaml": []byte(text)}}.Load(rules.Options{Params: params})
	must(t, err)
	return b
}

func build(t *testing.T, in Install, parts ...Part) []runtime.Object {
	t.Helper()
	objects, _, err := in.Build(parts)
	must(t, err)
	return objects
}

// printed returns the objects as kubectl would read them.
func printed(t *testing.T, objects []runtime.Object) []input.Object {
	t.Helper()
	text, err := Encode(objects)
	must(t, err)
	parsed, err := input.Parse("manifests", text)
	must(t, err)
	return parsed
}

func checkNames(t *testing.T, objects []runtime.Object, want ...string) {
	t.Helper()
	var got []string
	for _, obj := range printed(t, objects) {
		got = append(got, fmt.Sprintf("%s %s/%s", obj.GetKind(), obj.GetNamespace(), obj.GetName()))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("objects (-want +got):\n%s", diff)
	}
}

func TestObjectsComeAfterWhatTheyNeed(t *testing.T) {
	checkNames(t, build(t, install(t, notes), Parts...),
		"Namespace /operon-system",
		"CustomResourceDefinition /notes.example.com",
		"ServiceAccount operon-system/operon",
		"Role operon-system/operon", "RoleBinding operon-system/operon",
		"ClusterRole /operon:notes", "ClusterRoleBinding /operon:notes",
		"ConfigMap operon-system/operon-rules-notes", "ConfigMap operon-system/operon-params", "Secret operon-system/operon-params",
		"Service operon-system/operon-webhook", "Deployment operon-system/operon", "PodDisruptionBudget operon-system/operon")
}

func TestConfinedInstallationHasRolesOnly(t *testing.T) {
	in := install(t, notes)
	in.Namespace = "ops"
	in.Name = "east"
	in.WatchNamespaces = []string{"b", "a"}
	checkNames(t, build(t, in, RBAC),
		"ServiceAccount ops/east", "Role ops/east:ops", "RoleBinding ops/east:ops",
		"Role a/east:notes:ops", "RoleBinding a/east:notes:ops", "Role b/east:notes:ops", "RoleBinding b/east:notes:ops")
}

func TestConfinedInstallationIsToldOfClusterRoles(t *testing.T) {
	in := install(t, strings.Replace(notes, "scope: Namespaced", "scope: Cluster", 1))
	in.WatchNamespaces = []string{"a"}
	_, got, err := in.Build([]Part{RBAC})
	must(t, err)
	want := []string{"notes: it needs a ClusterRole, for notes, notes/finalizers", "notes: it needs a Role in the namespace default, for events"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("notes (-want +got):\n%s", diff)
	}
}

func TestSlotAddsABundleThatTheDeploymentAlreadyMounts(t *testing.T) {
	in := install(t, notes)
	in.Slot = Slots
	checkNames(t, build(t, in, Parts...),
		"CustomResourceDefinition /notes.example.com", "ClusterRole /operon:notes", "ClusterRoleBinding /operon:notes",
		"ConfigMap operon-system/operon-slot-8")

	volumes := build(t, install(t), Controller)[1].(*appsv1.Deployment).Spec.Template.Spec.Volumes
	if !slices.ContainsFunc(volumes, func(v corev1.Volume) bool {
		return v.ConfigMap != nil && v.ConfigMap.Name == "operon-slot-8" && *v.ConfigMap.Optional
	}) {
		t.Errorf("no optional volume has the last slot: %v", volumes)
	}
}

func TestOnlyGivenParametersAreWrittenAndSecretOnesGoToTheSecret(t *testing.T) {
	in := install(t)
	must(t, in.Params.Set("notes.prefix=007"))
	must(t, in.Params.Set("notes.token=swordfish"))
	must(t, in.Params.Set("notes.pin=4711"))
	in.Bundles = []*rules.Bundle{load(t, notes, in.Params)}
	objects := build(t, in, Config)
	if got, want := objects[1].(*corev1.ConfigMap).Data[paramsFile], "notes:\n  prefix: \"007\"\n"; got != want {
		t.Errorf("the ConfigMap has %q, want %q", got, want)
	}
	if got, want := string(objects[2].(*corev1.Secret).Data[secretParamsFile]), "notes:\n  pin: 4711\n  token: swordfish\n"; got != want {
		t.Errorf("the Secret has %q, want %q", got, want)
	}
}

func TestBundlesReachTheirConfigMapsByteForByte(t *testing.T) {
	in := install(t, "kind: Bundle\r\nname: odd\r\n# tab\t and trailing space \n\n\n")
	for _, path := range rules.Builtin() {
		b, err := rules.Read(path)[0].Load(rules.Options{})
		must(t, err)
		in.Bundles = append(in.Bundles, b)
	}
	for i, obj := range printed(t, build(t, in, Config))[:len(in.Bundles)] {
		data, _, err := unstructured.NestedStringMap(obj.Object, "data")
		must(t, err)
		mounted := rules.Folder{Files: map[string][]byte{}}
		for name, text := range data {
			mounted.Files[name] = []byte(text)
		}
		if mounted.Hash() != in.Bundles[i].Folder.Hash() {
			t.Errorf("%s differs from %s", obj.GetName(), in.Bundles[i].Folder.Path)
		}
	}
}

func TestNotesGiveTheRevisionOfWhatIsPrinted(t *testing.T) {
	in := install(t, notes)
	_, got, err := in.Build([]Part{Config})
	must(t, err)
	if want := []string{"notes: revision " + in.Bundles[0].Revision}; !slices.Equal(got, want) {
		t.Errorf("the notes are %q, want %q", got, want)
	}
}

func TestRolloutSettingsReachThePod(t *testing.T) {
	in := install(t)
	in.Rollout = "immediate"
	in.RolloutDeadline = 90 * time.Second
	args := in.container().Args
	if got, want := args[len(args)-2:], []string{"--rollout=immediate", "--rollout-deadline=1m30s"}; !slices.Equal(got, want) {
		t.Errorf("the arguments end in %q, want %q", got, want)
	}
}

// OpenShift admits only a user from the namespace's own range.
func TestPodNamesNoUserAndIsNotRoot(t *testing.T) {
	pod := install(t).pod()
	context := pod.SecurityContext
	if context.RunAsUser != nil || context.RunAsGroup != nil || !*context.RunAsNonRoot {
		t.Errorf("the pod's security context is %v", context)
	}
}

func TestCRDOfTwoBundlesIsPrintedOnce(t *testing.T) {
	in := install(t, notes, strings.Replace(notes, "name: notes\n", "name: more\n", 1))
	checkNames(t, build(t, in, CRDs), "CustomResourceDefinition /notes.example.com")
}

func TestBadInstallationsAreRefused(t *testing.T) {
	other := strings.NewReplacer("name: notes\n", "name: more\n", "Namespaced", "Cluster").Replace(notes)
	for want, change := range map[string]func(*Install){
		"a ConfigMap holds 1048576 (1 MiB); its largest file is big.yaml": func(in *Install) {
			in.Bundles[0].Folder.Files["big.yaml"] = make([]byte, corev1.MaxSecretSize)
		},
		`"my rules.yaml" cannot be a key`:               func(in *Install) { in.Bundles[0].Folder.Files["my rules.yaml"] = nil },
		"define the CRD notes.example.com differently":  func(in *Install) { in.Bundles = append(in.Bundles, load(t, other, rules.Params{})) },
		`--name "Operon"`:                               func(in *Install) { in.Name = "Operon" },
		`"a b" is no namespace's name`:                  func(in *Install) { in.WatchNamespaces = []string{"a b"} },
		`"" is no namespace's name`:                     func(in *Install) { in.WatchNamespaces = []string{""} },
		"--memory must be at least 128Mi":               func(in *Install) { in.Memory = resource.MustParse("512m") },
		`--rollout "fast": choose guarded or immediate`: func(in *Install) { in.Rollout = "fast" },
		"--rollout-deadline cannot be negative":         func(in *Install) { in.RolloutDeadline = -time.Second },
		"--replicas cannot be negative":                 func(in *Install) { in.Replicas = -1 },
		"--slot 9: the slots are 1 to 8":                func(in *Install) { in.Slot = 9 },
		"--slot needs the bundles":                      func(in *Install) { in.Slot, in.Bundles = 1, nil },
	} {
		in := install(t, notes)
		change(&in)
		if _, _, err := in.Build(Parts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestAGivenCertificateIsMountedWhereOperonLooksForIt(t *testing.T) {
	in := install(t, notes+"---\n{kind: Admission, name: note, watch: {apiVersion: example.com/v1, kind: Note}, mutate: {spec: {}}}")
	in.CertSecret = "issued"
	pod := build(t, in, Controller)[1].(*appsv1.Deployment).Spec.Template.Spec
	if !slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool {
		isIssued := func(v corev1.Volume) bool {
			return v.Name == m.Name && v.Secret != nil && v.Secret.SecretName == "issued"
		}
		return slices.ContainsFunc(pod.Volumes, isIssued) && slices.Contains(pod.Containers[0].Args, "--webhook-cert-dir="+m.MountPath)
	}) {
		t.Errorf("the Secret is not mounted where operon looks for it: %+v", pod)
	}
}
