package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

const installChart = "examples/install/chart"

// renderChart runs helm template with a values file for each text.
func renderChart(t *testing.T, name, namespace string, values ...string) (string, error) {
	t.Helper()
	args := []string{"template", name, installChart, "--namespace", namespace}
	for _, text := range values {
		file := filepath.Join(t.TempDir(), "values.yaml")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--values", file)
	}
	return tryInstaller(t, os.DevNull, "helm", args...)
}

// objectsByName leaves out the annotation by which Helm keeps a CRD.
func objectsByName(t *testing.T, text string) map[string]map[string]any {
	t.Helper()
	objects := map[string]map[string]any{}
	for _, obj := range controlplane.Decode(t, text) {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "helm.sh/resource-policy")
		if len(obj.GetAnnotations()) == 0 {
			obj.SetAnnotations(nil)
		}
		objects[obj.GetKind()+"/"+obj.GetNamespace()+"/"+obj.GetName()] = obj.Object
	}
	return objects
}

// chartBundles are those that the chart runs by default.
var chartBundles = []string{"distributed-compute", "dpu", "gpu-sharing", "inference", "inventory"}

func TestInstallChartHasWhatManifestsPrints(t *testing.T) {
	for title, c := range map[string]struct {
		name, namespace string
		values          string
		flags           string // those of manifests that say what values does
		own             string // those of manifests for bundles of one's own
	}{
		"defaults": {name: "operon", namespace: "operon-system", values: "{}", flags: "--rules builtin:" + strings.Join(chartBundles, " --rules builtin:")},
		"confined elsewhere": {
			name: "east", namespace: "platform",
			values: "{bundles: [distributed-compute, dpu, gpu-sharing, inference, inventory, kuberay], watchNamespaces: [a, b], " +
				"params: {inference: {natsAddress: 'nats:4222'}}, rollout: immediate, rolloutDeadline: 1m30s}",
			flags: "--rules rules/bundles --watch-namespace a,b --set inference.natsAddress=nats:4222 --rollout immediate --rollout-deadline 90s",
		},
		"own bundles": {
			name: "east", namespace: "platform",
			values: "bundles: []",
			own:    "--rules builtin:inventory --rules " + ticketRules + " --watch-namespace a --set tickets.desk=back --set inventory.sinkToken=swordfish",
		},
	} {
		t.Run(title, func(t *testing.T) {
			own := append(strings.Fields(c.own), "--name", c.name, "--namespace", c.namespace)
			values := []string{c.values}
			if c.own != "" {
				values = append(values, printManifests(t, append(own, "-o", "helm-values")...))
			}
			chart, err := renderChart(t, c.name, c.namespace, values...)
			if err != nil {
				t.Fatal(err)
			}
			printed := printManifests(t, slices.Concat(strings.Fields(c.flags), own, []string{"--image", "operon:devel", "--skip", "namespace"})...)
			if diff := cmp.Diff(objectsByName(t, printed), objectsByName(t, chart)); diff != "" {
				t.Errorf("(-manifests +chart):\n%s", diff)
			}
		})
	}
}

func TestInstallChartRefusesBadValues(t *testing.T) {
	for want, values := range map[string]string{
		"print it again with the release's --name": printManifests(t, "--rules", ticketRules, "--name", "other", "-o", "helm-values"),
		`the chart has no bundle "infrence"`:       "bundles: [infrence]",
		"rolloutDeadline":                          "rolloutDeadline: 10 minutes",
	} {
		if _, err := renderChart(t, "operon", "operon-system", values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestInstallChartShapesThePod(t *testing.T) {
	text, err := renderChart(t, "operon", "operon-system", `
bundles: []
serviceAccount: {annotations: {example.com/role: reader}}
podLabels: {team: ml, app.kubernetes.io/name: other}
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
podSecurityContext: {fsGroup: 2000}
hostNetwork: true
ports: {webhook: 10260}
extraEnv: [{name: TZ, value: Europe/Oslo}]
extraVolumes: [{name: records, emptyDir: {}}]
extraVolumeMounts: [{name: records, mountPath: /records}]`)
	if err != nil {
		t.Fatal(err)
	}
	objects := objectsByName(t, text)
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects["Deployment/operon-system/operon"], &deployment, true); err != nil {
		t.Fatal(err)
	}
	account := unstructured.Unstructured{Object: objects["ServiceAccount/operon-system/operon"]}
	pod := deployment.Spec.Template
	container := pod.Spec.Containers[0]
	for what, c := range map[string]struct{ got, want any }{
		"the account's annotation": {account.GetAnnotations()["example.com/role"], "reader"},
		"the added label":          {pod.Labels["team"], "ml"},
		"the selector's label":     {pod.Labels["app.kubernetes.io/name"], "operon"},
		"the affinity":             {pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey, "zone"},
		"fsGroup":                  {*pod.Spec.SecurityContext.FSGroup, int64(2000)},
		"runAsNonRoot":             {*pod.Spec.SecurityContext.RunAsNonRoot, true},
		"hostNetwork":              {pod.Spec.HostNetwork, true},
		"dnsPolicy":                {pod.Spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet},
		"maxSurge":                 {deployment.Spec.Strategy.RollingUpdate.MaxSurge.IntValue(), 0},
		"the webhook's port":       {lastOf(container.Ports).ContainerPort, int32(10260)},
		"the webhook's flag":       {lastOf(container.Args), "--webhook-addr=:10260"},
		"the variable":             {lastOf(container.Env).Value, "Europe/Oslo"},
		"the volume":               {lastOf(pod.Spec.Volumes).Name, "records"},
		"the mount":                {lastOf(container.VolumeMounts).MountPath, "/records"},
	} {
		if c.got != c.want {
			t.Errorf("%s is %v, want %v", what, c.got, c.want)
		}
	}
}

func lastOf[T any](list []T) T { return list[len(list)-1] }
