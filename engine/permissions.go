package engine

import (
	"cmp"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/operon-dev/operon/engine/internal/rbac"
	"github.com/operon-dev/operon/rules"
)

// PermissionOptions describe the installation that Permissions are for.
type PermissionOptions struct {
	// Namespace, Name, WatchNamespaces and WebhookCertDir are those that the engine will run with.
	Namespace, Name string
	WatchNamespaces []string
	WebhookCertDir  string
	// CRDs define kinds that a bundle uses and does not bring. Without one, a kind's plural is guessed.
	CRDs []map[string]any
}

// Permissions returns the least RBAC under which the engine can run a bundle, as rules by namespace;
// those under "" are for a ClusterRole. The notes say what is guessed, or wider than the bundle may need.
// For a nil bundle it returns what the engine needs besides, whichever bundles it runs.
func Permissions(b *rules.Bundle, o PermissionOptions) (byNamespace map[string][]rbacv1.PolicyRule, notes []string, err error) {
	in := rbac.Installation{
		Namespace:       cmp.Or(o.Namespace, rules.DefaultNamespace),
		Name:            cmp.Or(o.Name, "operon"),
		WatchNamespaces: o.WatchNamespaces,
		CertDir:         o.WebhookCertDir,
	}
	if b == nil {
		return rbac.Base(in), nil, nil
	}
	return rbac.ForBundle(in, b, o.CRDs)
}
