package manifests

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// homeLabel, on roles and bindings, names the namespace of their installation. With the
// instance label it selects them all for an uninstall, those of bundles that were added later too.
const homeLabel = "operon.dev/installation-namespace"

// rbac gives each bundle roles of its own, so that one can be reviewed, added and removed alone.
func (in Install) rbac() (objects []runtime.Object, notes []string, err error) {
	if in.IsWhole() {
		base, _, err := engine.Permissions(nil, in.permissionOptions())
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: in.meta(in.Namespace, in.Name)})
		objects = append(objects, in.roles(in.Name, base)...)
	}
	for _, b := range in.Bundles {
		byNamespace, remarks, err := engine.Permissions(b, in.permissionOptions())
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, in.roles(in.Name+":"+b.Name, byNamespace)...)
		for _, remark := range slices.Concat(crossings(b), in.overreach(byNamespace), remarks) {
			notes = append(notes, b.Name+": "+remark)
		}
	}
	return objects, notes, nil
}

func (in Install) permissionOptions() engine.PermissionOptions {
	options := engine.PermissionOptions{Namespace: in.Namespace, Name: in.Name, WatchNamespaces: in.WatchNamespaces, CRDs: slices.Clone(in.OtherCRDs)}
	if in.CertSecret != "" {
		options.WebhookCertDir = certDir
	}
	for _, b := range in.Bundles {
		options.CRDs = append(options.CRDs, b.CRDs...)
	}
	return options
}

func (in Install) roles(name string, byNamespace map[string][]rbacv1.PolicyRule) (objects []runtime.Object) {
	// Installations of one name in two namespaces must not share a role.
	if in.Namespace != rules.DefaultNamespace {
		name += ":" + in.Namespace
	}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.Namespace, Name: in.Name}}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		meta := in.meta(namespace, name)
		meta.Labels[homeLabel] = in.Namespace
		ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name}
		if namespace == "" {
			ref.Kind = "ClusterRole"
			objects = append(objects,
				&rbacv1.ClusterRole{ObjectMeta: meta, Rules: byNamespace[namespace]},
				&rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects})
		} else {
			objects = append(objects,
				&rbacv1.Role{ObjectMeta: meta, Rules: byNamespace[namespace]},
				&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects})
		}
	}
	return objects
}

// crossings lists the steps through which an object reaches beyond its namespace.
func crossings(b *rules.Bundle) []string {
	var steps []string
	for _, r := range b.Rules {
		for _, s := range r.AllSteps {
			if s.CrossNamespace && len(s.Kinds) > 0 {
				steps = append(steps, r.Name+"/"+s.Name)
			}
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return []string{"these steps may reach other namespaces: " + strings.Join(steps, ", ")}
}

// overreach says what a confined installation is granted outside its namespaces.
func (in Install) overreach(byNamespace map[string][]rbacv1.PolicyRule) (notes []string) {
	if len(in.WatchNamespaces) == 0 {
		return nil
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		if namespace == in.Namespace || slices.Contains(in.WatchNamespaces, namespace) {
			continue
		}
		var resources []string
		for _, rule := range byNamespace[namespace] {
			resources = append(resources, rule.Resources...)
		}
		slices.Sort(resources)
		role := "a ClusterRole"
		if namespace != "" {
			role = "a Role in the namespace " + namespace
		}
		notes = append(notes, fmt.Sprintf("it needs %s, for %s", role, strings.Join(slices.Compact(resources), ", ")))
	}
	return notes
}
