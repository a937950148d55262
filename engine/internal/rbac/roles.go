package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/operon-dev/operon/rules"
)

// The API server lets nobody grant a right that they lack, unless they may escalate or bind.
// Where the text shows which rights a step grants, operon gets those; otherwise it gets the verb.

func (d *deriver) grantedRights(r *rules.Rule, s *rules.Step, at rules.Selection) {
	if !strings.HasPrefix(at.APIVersion, rbacv1.GroupName+"/") {
		return
	}
	namespaces := d.where(at.Namespace)
	if strings.HasPrefix(at.Kind.Kind, "Cluster") {
		namespaces = []string{everywhere}
	}
	var verb string
	var needs []rbacv1.PolicyRule
	var unlimited []string
	if strings.HasSuffix(at.Kind.Kind, "Binding") {
		verb = "bind"
		needs, unlimited = bindings(r, s, at.Kind.Kind)
	} else {
		verb = "escalate"
		needs, unlimited = roles(s, at.Kind.Kind)
	}
	for _, resource := range unlimited {
		needs = append(needs, rbacv1.PolicyRule{APIGroups: []string{rbacv1.GroupName}, Resources: []string{resource}, Verbs: []string{verb}})
		d.notef("step %s/%s computes what its %s grants, so operon may %s any of the %s", r.Name, s.Name, at.Kind.Kind, verb, resource)
	}
	for _, namespace := range namespaces {
		d.grants.addRules(namespace, needs)
	}
}

// roles returns the rights in a step's roles of one kind, or else the resource to escalate.
func roles(s *rules.Step, kind string) (rights []rbacv1.PolicyRule, unlimited []string) {
	all := []string{plural(kind)}
	found := false
	for _, object := range s.Body.Outline().Maps("kind", "rules") {
		if !slices.Contains(object["kind"].Texts, kind) {
			continue
		}
		found = true
		if object["rules"].Open || object["rules"].Absent() {
			return nil, all
		}
		for _, rule := range object["rules"].Maps("apiGroups", "resources", "verbs", "resourceNames") {
			computed := rule["apiGroups"].Open || rule["resources"].Open || rule["verbs"].Open
			if computed || len(rule["resources"].Texts) == 0 {
				return nil, all
			}
			right := rbacv1.PolicyRule{APIGroups: rule["apiGroups"].Texts, Resources: rule["resources"].Texts, Verbs: rule["verbs"].Texts}
			// A computed name can be any.
			if !rule["resourceNames"].Open {
				right.ResourceNames = rule["resourceNames"].Texts
			}
			rights = append(rights, right)
		}
	}
	if !found {
		return nil, all
	}
	return rights, nil
}

// bindings returns the right to bind each role that a step's bindings of one kind name,
// and the resources of those whose names are computed.
func bindings(r *rules.Rule, s *rules.Step, kind string) (rights []rbacv1.PolicyRule, unlimited []string) {
	roleKinds := []string{"ClusterRole", "Role"}
	if kind == "ClusterRoleBinding" {
		roleKinds = []string{"ClusterRole"}
	}
	found := false
	for _, object := range s.Body.Outline().Maps("kind", "roleRef") {
		if !slices.Contains(object["kind"].Texts, kind) {
			continue
		}
		for _, ref := range object["roleRef"].Maps("kind", "name") {
			found = true
			for _, roleKind := range roleKinds {
				if !ref["kind"].Open && !slices.Contains(ref["kind"].Texts, roleKind) {
					continue
				}
				name := ref["name"]
				switch {
				case !name.Open:
					rights = append(rights, rbacv1.PolicyRule{
						APIGroups: []string{rbacv1.GroupName}, Resources: []string{plural(roleKind)}, ResourceNames: name.Texts, Verbs: []string{"bind"},
					})
				case !writesKnownRoles(r, roleKind):
					unlimited = append(unlimited, plural(roleKind))
				}
			}
		}
	}
	if !found {
		for _, roleKind := range roleKinds {
			unlimited = append(unlimited, plural(roleKind))
		}
	}
	return rights, unlimited
}

// writesKnownRoles reports whether a rule makes roles of a kind, and operon has all the rights in them.
// A binding with a computed name is taken to name one of these.
func writesKnownRoles(r *rules.Rule, kind string) (writes bool) {
	isRole := func(k rules.Kind) bool { return k.Covers(rbacv1.SchemeGroupVersion.String(), kind) }
	for _, s := range r.AllSteps {
		if s.Verb != rules.Apply || !slices.ContainsFunc(s.Kinds, isRole) {
			continue
		}
		if _, unlimited := roles(s, kind); len(unlimited) > 0 {
			return false
		}
		writes = true
	}
	return writes
}

func plural(roleKind string) string { return strings.ToLower(roleKind) + "s" }
