package webhook

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/operon-dev/operon/engine/internal/serve"
)

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

// Permissions returns the least RBAC that a Server needs for these bundles:
// rules for a ClusterRole, and rules for a Role in operon's own namespace.
func Permissions(o Options, bundles []string) (cluster, own []rbacv1.PolicyRule) {
	if len(bundles) == 0 {
		return nil, nil
	}
	o = o.withDefaults()
	var names []string
	for _, bundle := range bundles {
		names = append(names, o.configurationName(bundle))
	}
	slices.Sort(names)
	cluster = []rbacv1.PolicyRule{{
		APIGroups: []string{mutating.resource.Group}, Resources: []string{mutating.resource.Resource, validating.resource.Resource},
		ResourceNames: slices.Compact(names), Verbs: []string{"create", "delete", "get", "list", "patch", "update", "watch"},
	}}
	own = []rbacv1.PolicyRule{{
		APIGroups: []string{""}, Resources: []string{configMaps.Resource},
		ResourceNames: []string{o.probeName()}, Verbs: []string{"create", "patch"},
	}}
	return cluster, append(own, serve.Permissions(serve.Options(o))...)
}

// Remove deletes a bundle's configurations, if there are any. A leader that still has the bundle's hooks restores them.
func Remove(ctx context.Context, o Options, bundle string) error {
	o = o.withDefaults()
	var errs []error
	for _, k := range kinds {
		if err := o.configuration(k, bundle).Delete(ctx, ""); err != nil {
			errs = append(errs, o.about(k, bundle, err))
		}
	}
	return errors.Join(errs...)
}
