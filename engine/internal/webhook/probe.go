package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func (d draft) probeEntry(k kind, proof string) entry {
	e := d.newEntry(k, "in-force.probe", probePrefix+k.verb+"/"+proof)
	e.Rules = []registration.RuleWithOperations{{
		Operations: []registration.OperationType{registration.Create},
		Rule: registration.Rule{
			APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{configMaps.Resource},
			Scope: new(registration.NamespacedScope),
		},
	}}
	e.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{namespaces(metav1.LabelSelectorOpIn, []string{d.options.Namespace})}
	e.ObjectSelector = &metav1.LabelSelector{MatchLabels: d.options.probeLabels(d.bundle)}
	return e
}

func (o Options) probeName() string { return serve.Options(o).ServiceName() + "-probe" }

func (o Options) probeLabels(bundle string) map[string]string {
	return map[string]string{serve.InstallationLabel: o.Name, probeLabel: slug(bundle)}
}

func isProbe(e entry) bool { return strings.HasPrefix(pathOf(e), probePrefix) }

// handleProbe answers anyone, since it only repeats what it is told.
func handleProbe(w http.ResponseWriter, r *http.Request) {
	c := readCall(w, r)
	if c == nil {
		return
	}
	proof := path.Base(c.path)
	if strings.HasPrefix(c.path, probePrefix+mutating.verb+"/") {
		c.reply(respond(c.raw.UID, map[string]any{}, Verdict{Object: map[string]any{"data": map[string]any{mutating.verb: proof}}}))
		return
	}
	var probe struct{ Data map[string]string }
	_ = json.Unmarshal(c.raw.Object.Raw, &probe) // anything but our ConfigMap proves no mutation
	c.reply(respond(c.raw.UID, nil, Refuse(http.StatusPreconditionFailed, "Probe", probeVerdict(probe.Data[mutating.verb], proof))))
}

// proofOf is "" for a configuration that has no probe.
func proofOf(c configuration) string {
	if i := slices.IndexFunc(c.Webhooks, isProbe); i >= 0 {
		return path.Base(pathOf(c.Webhooks[i]))
	}
	return ""
}

func probeVerdict(mutated, validated string) string {
	return fmt.Sprintf("probe answered (mutating %q, validating %q)", mutated, validated)
}

// probe returns nil if the API server calls us as these configurations say.
func (o Options) probe(ctx context.Context, bundle string, live *registered) error {
	mutated := proofOf(live.configurations[0])
	validated := proofOf(live.configurations[1])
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
