package cluster

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func served(plural, kind string) metav1.APIResource {
	return metav1.APIResource{Name: plural, Kind: kind, Namespaced: true, Verbs: []string{"list", "watch"}}
}

func list(groupVersion string, resources ...metav1.APIResource) *metav1.APIResourceList {
	return &metav1.APIResourceList{GroupVersion: groupVersion, APIResources: resources}
}

func show(resources ...Resource) string {
	var names []string
	for _, r := range resources {
		names = append(names, r.APIVersion()+":"+r.Resource)
	}
	return strings.Join(names, " ")
}

func sample() *Catalog {
	return NewCatalog([]*metav1.APIResourceList{
		list("v1", served("pods", "Pod"), served("pods/status", "Pod"), served("events", "Event"),
			metav1.APIResource{Name: "bindings", Kind: "Binding", Verbs: []string{"create", "list"}}),
		list("mail.io/v2", served("queues", "Queue"), served("queues/scale", "Scale")),
		list("mail.io/v1", served("queues", "Queue"), served("events", "Event")),
	})
}

func TestFindResolvesWildcards(t *testing.T) {
	c := sample()
	for q, want := range map[question]string{
		{"v1", "Pod"}:           "v1:pods",
		{"v1", "Binding"}:       "v1:bindings",
		{"v1", "*"}:             "v1:events v1:pods",
		{"v1", "pod"}:           "",
		{"mail.io/v1", "Queue"}: "mail.io/v1:queues",
		{"mail.io/v2", "Scale"}: "",
		{"mail.io/*", "Queue"}:  "mail.io/v2:queues",
		{"mail.io/*", "*"}:      "mail.io/v1:events mail.io/v2:queues",
		{"other.io/*", "*"}:     "",
	} {
		if got := show(c.Find(q.apiVersion, q.kind)...); got != want {
			t.Errorf("Find(%v) = %q, want %q", q, got, want)
		}
	}
}

func TestResourcesCarryTheirAbilities(t *testing.T) {
	c := sample()
	for kind, want := range map[string][3]bool{"Pod": {true, true, true}, "Event": {true, false, true}, "Binding": {}} {
		r := c.Find("v1", kind)[0]
		if got := [3]bool{r.Namespaced, r.Status, r.Watchable}; got != want {
			t.Errorf("%s: namespaced, status, watchable = %v, want %v", kind, got, want)
		}
	}
}

func TestLocalFollowsItsResources(t *testing.T) {
	lists := []*metav1.APIResourceList{list("v1", served("pods", "Pod"))}
	c := Local(nil, func() []*metav1.APIResourceList { return lists }, nil)
	if before := c.Catalog(); before != nil || !before.Unknown("v1") || before.Find("v1", "Pod") != nil {
		t.Error("the catalog knows something before the first refresh")
	}
	refresh(t, c, true)
	refresh(t, c, false)
	lists[0].APIResources[0] = served("nodes", "Node")
	refresh(t, c, true)
	if got := show(c.Catalog().Find("v1", "*")...); got != "v1:nodes" {
		t.Errorf("found %q, want the nodes", got)
	}
}

func refresh(t *testing.T, c *Cluster, want bool) {
	t.Helper()
	if changed, err := c.Refresh(t.Context()); err != nil || changed != want {
		t.Fatalf("Refresh() = %v, %v, want %v", changed, err, want)
	}
}
