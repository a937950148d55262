package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/named"
	"github.com/operon-dev/operon/engine/internal/serve"
)

// The API server acts on a configuration some time after it has stored it. To learn when,
// each configuration ends with an entry that matches only a labelled ConfigMap in operon's
// namespace, and whose path ends in a digest of the other entries. We create that ConfigMap
// in a dry run. The mutating entry writes its digest into the ConfigMap; the validating one,
// which can speak only by refusing, refuses with both digests in its message. So the outcome
// tells which content is in force, whichever replica answered.
const (
	probePrefix = "/probe/"
	probeLabel  = "operon.dev/probe"
)

func (o Options) probeEntry(k kind, bundle, proof string, endpoint serve.Endpoint) entry {
	e := o.newEntry(k, "in-force.probe."+slug(bundle), probePrefix+k.verb+"/"+proof, endpoint)
	e.FailurePolicy = ptr.To(registration.Fail) // so that the probe learns why a call failed
	e.Rules = []registration.RuleWithOperations{{
		Operations: []registration.OperationType{registration.Create},
		Rule: registration.Rule{
			APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{configMaps.Resource},
			Scope: ptr.To(registration.NamespacedScope),
		},
	}}
	e.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{namespaces(metav1.LabelSelectorOpIn, []string{o.Namespace})}
	e.ObjectSelector = &metav1.LabelSelector{MatchLabels: o.probeLabels(bundle)}
	return e
}

func (o Options) probeName() string { return serve.Options(o).ServiceName() + "-probe" }

func (o Options) probeLabels(bundle string) map[string]string {
	return map[string]string{serve.InstallationLabel: o.Name, probeLabel: slug(bundle)}
}

func answerProbe(urlPath string, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	proof := path.Base(urlPath)
	if strings.HasPrefix(urlPath, probePrefix+mutating.verb+"/") {
		patch := fmt.Sprintf(`[{"op":"add","path":"/data","value":{%q:%q}}]`, mutating.verb, proof)
		return &admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(patch)}
	}
	var probe struct{ Data map[string]string }
	_ = json.Unmarshal(request.Object.Raw, &probe) // anything but our ConfigMap proves no mutation
	return refusal(http.StatusPreconditionFailed, "Probe", probeVerdict(probe.Data[mutating.verb], proof))
}

func probeVerdict(mutated, validated string) string {
	return fmt.Sprintf("probe answered (mutating %q, validating %q)", mutated, validated)
}

// probe returns nil if the API server calls us with the contents that have these proofs.
// A proof is empty if the bundle has no such configuration.
func (o Options) probe(ctx context.Context, bundle, mutated, validated string) error {
	probe := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Labels: o.probeLabels(bundle)},
	}
	err := named.Object{Client: o.Client, Resource: configMaps, Namespace: o.Namespace, Name: o.probeName()}.Write(ctx, probe, metav1.DryRunAll)
	if err != nil {
		if validated != "" && strings.Contains(err.Error(), probeVerdict(mutated, validated)) {
			return nil
		}
		return fmt.Errorf("probe with a dry run of ConfigMap/%s/%s: %w", o.Namespace, o.probeName(), err)
	}
	if probe.Data[mutating.verb] != mutated || validated != "" {
		return errors.New("the API server does not act on its webhook configurations yet")
	}
	return nil
}
