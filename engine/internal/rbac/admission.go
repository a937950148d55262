package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// admission grants what an Admission reads beyond its sources.
func (d *deriver) admission(a *rules.Admission) {
	watch := a.Watch.Selection
	if a.Serial != nil {
		d.allow(watch, "", "list", "watch")
		// In its turn, it reads the sources of its own kind from the server.
		for _, s := range d.bundle.Sources {
			if s.Read && (s.Covers(watch.APIVersion, watch.Kind.Kind) || watch.Covers(s.APIVersion, s.Kind.Kind)) {
				d.allow(s.Selection, "", "get")
			}
		}
	}
	// A Scale and an Eviction only name the object that they are about.
	for _, r := range d.resources(watch.Kind) {
		scaled := r.scale && slices.Contains(a.Operations, "update")
		evicted := r.group == "" && r.plural == "pods" && slices.Contains(a.Operations, "delete")
		if scaled || evicted {
			d.allowResource(r, watch, "", "get")
		}
		if scaled && strings.Contains(r.group, ".") && !d.defines(r) {
			// The CRD says which field a Scale stands for.
			crd := target{everywhere, apiextensionsv1.GroupName, "customresourcedefinitions", r.plural + "." + r.group}
			if r.plural == rbacv1.ResourceAll {
				crd.name = ""
			}
			d.grants.add(crd, "get")
		}
	}
}

// defines reports whether the bundle has the resource's CRD.
func (d *deriver) defines(r resource) bool {
	return slices.ContainsFunc(d.bundle.CRDs, func(crd map[string]any) bool {
		return object.Text(crd, "metadata", "name") == r.plural+"."+r.group
	})
}
