package manifests

import (
	"cmp"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// chartValues is the part of the chart's values that follows from bundles.
type chartValues struct {
	OwnBundles      map[string]chartBundle `json:"ownBundles"`
	Params          paramValues            `json:"params,omitempty"`
	SecretParams    paramValues            `json:"secretParams,omitempty"`
	WatchNamespaces []string               `json:"watchNamespaces,omitempty"`
}

// A chartBundle has all that a template cannot work out from a bundle's files.
type chartBundle struct {
	Files       map[string]string `json:"files,omitempty"`
	BinaryFiles map[string][]byte `json:"binaryFiles,omitempty"`
	CRDs        []map[string]any  `json:"crds,omitempty"`
	// Rules are by namespace, as chartNamespace writes it.
	Rules map[string][]rbacv1.PolicyRule `json:"rules,omitempty"`
	// PrintedFor lets the chart refuse rules that were derived for another installation.
	PrintedFor chartRelease `json:"printedFor"`
}

type chartRelease struct {
	Name            string   `json:"name"`
	Namespace       string   `json:"namespace"`
	WatchNamespaces []string `json:"watchNamespaces"`
}

// chartNamespace is the key of a role's rules in the chart. That of a ClusterRole is *.
func chartNamespace(namespace string) string { return cmp.Or(namespace, "*") }

// HelmValues returns a values file that adds the bundles to the chart, and notes for whoever reviews it.
func (in Install) HelmValues() (text []byte, notes []string, err error) {
	if len(in.Bundles) == 0 {
		return nil, nil, errors.New("name the bundles to give to the chart with --rules")
	}
	_, notes, err = in.Build(Parts)
	if err != nil {
		return nil, nil, err
	}
	values := chartValues{OwnBundles: map[string]chartBundle{}, WatchNamespaces: in.WatchNamespaces}
	values.Params, values.SecretParams = in.givenParams()
	if len(values.SecretParams) > 0 {
		notes = append(notes, "secretParams holds secrets in plain text; keep these values out of version control")
	}
	for _, b := range in.Bundles {
		values.OwnBundles[b.Name], err = in.chartBundle(b)
		if err != nil {
			return nil, nil, err
		}
	}
	text, err = yaml.Marshal(values)
	return text, notes, err
}

func (in Install) chartBundle(b *rules.Bundle) (chartBundle, error) {
	configMap, err := in.bundle(in.bundleName(b), b.Folder)
	if err != nil {
		return chartBundle{}, err
	}
	byNamespace, _, err := engine.Permissions(b, in.permissionOptions())
	if err != nil {
		return chartBundle{}, err
	}
	bundle := chartBundle{
		Files:       configMap.Data,
		BinaryFiles: configMap.BinaryData,
		CRDs:        b.CRDs,
		Rules:       map[string][]rbacv1.PolicyRule{},
		// The chart compares lists, and Helm drops a null.
		PrintedFor: chartRelease{Name: in.Name, Namespace: in.Namespace, WatchNamespaces: append([]string{}, in.WatchNamespaces...)},
	}
	for namespace, policy := range byNamespace {
		bundle.Rules[chartNamespace(namespace)] = policy
	}
	return bundle, nil
}
