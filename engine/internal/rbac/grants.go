package rbac

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// everywhere is the namespace of what a ClusterRole grants.
const everywhere = ""

// target is what verbs are granted on. An empty name is every name.
type target struct{ namespace, group, resource, name string }

// grants are verbs by target.
type grants map[target]sets.Set[string]

func (g grants) add(t target, verbs ...string) {
	g[t] = g[t].Union(sets.New(verbs...))
}

func (g grants) addRules(namespace string, rules []rbacv1.PolicyRule) {
	for _, r := range rules {
		names := r.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range r.APIGroups {
			for _, resource := range r.Resources {
				for _, name := range names {
					g.add(target{namespace, group, resource, name}, r.Verbs...)
				}
			}
		}
	}
}

// covers reports whether a grant on t holds for other too.
func (t target) covers(other target) bool {
	_, subresource, _ := strings.Cut(other.resource, "/")
	namespace := t.namespace == everywhere || t.namespace == other.namespace
	group := t.group == rbacv1.APIGroupAll || t.group == other.group
	resource := t.resource == other.resource || t.resource == rbacv1.ResourceAll || t.resource == "*/"+subresource
	name := t.name == "" || t.name == other.name
	return namespace && group && resource && name
}

// ownVerbs returns those on t that no wider grant implies.
func (g grants) ownVerbs(t target) sets.Set[string] {
	verbs := g[t]
	for wider, implied := range g {
		if wider != t && wider.covers(t) {
			verbs = verbs.Difference(implied)
		}
	}
	return verbs
}

// rules returns the grants by namespace, sorted, and without those that a wider one implies.
// Resources of one group that have the same verbs and name share a rule.
func (g grants) rules() map[string][]rbacv1.PolicyRule {
	byNamespace := map[string][]rbacv1.PolicyRule{}
	for _, t := range slices.SortedFunc(maps.Keys(g), compareTargets) {
		verbs := g.ownVerbs(t)
		if len(verbs) == 0 {
			continue
		}
		rule := rbacv1.PolicyRule{APIGroups: []string{t.group}, Resources: []string{t.resource}, Verbs: sets.List(verbs)}
		if t.name != "" {
			rule.ResourceNames = []string{t.name}
		}
		list := byNamespace[t.namespace]
		i := slices.IndexFunc(list, func(r rbacv1.PolicyRule) bool {
			return r.APIGroups[0] == t.group && slices.Equal(r.Verbs, rule.Verbs) && slices.Equal(r.ResourceNames, rule.ResourceNames)
		})
		if i >= 0 {
			list[i].Resources = append(list[i].Resources, t.resource)
		} else {
			byNamespace[t.namespace] = append(list, rule)
		}
	}
	return byNamespace
}

func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.resource, b.resource), cmp.Compare(a.name, b.name))
}
