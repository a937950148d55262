// Package rbac works out, from the text of a bundle, which requests the engine can make for it.
package rbac

import (
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine/internal/convert"
	"github.com/operon-dev/operon/engine/internal/serve"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/rules"
)

// Installation is one operon, as its flags describe it.
type Installation struct {
	Namespace, Name string
	WatchNamespaces []string
	CertDir         string
}

// Base returns what an installation needs whichever bundles it runs, by namespace.
func Base(in Installation) map[string][]rbacv1.PolicyRule {
	g := grants{}
	// The names of what operon stores are made at run time, and RBAC cannot select by label.
	for _, resource := range []string{"configmaps", "secrets"} {
		g.add(target{in.Namespace, "", resource, ""}, "get", "list", "watch", "create", "update", "patch", "delete")
	}
	// RBAC cannot confine a POST to one name.
	g.add(target{in.Namespace, coordinationv1.GroupName, "leases", ""}, "create")
	g.add(target{in.Namespace, coordinationv1.GroupName, "leases", in.Name}, "get", "update")
	g.add(target{in.Namespace, "", "events", ""}, "create", "patch")
	return g.rules()
}

// ForBundle returns what a bundle needs beyond Base, by namespace, and what a reviewer should know of it.
func ForBundle(in Installation, b *rules.Bundle, crds []map[string]any) (map[string][]rbacv1.PolicyRule, []string, error) {
	custom, err := customResources(slices.Concat(crds, b.CRDs))
	if err != nil {
		return nil, nil, err
	}
	d := &deriver{installation: in, bundle: b, custom: custom, grants: grants{}, guessed: sets.New[string]()}
	for _, s := range b.Sources {
		d.source(s)
	}
	if b.ReadsOtherClusters {
		d.allowKubeconfigs()
	}
	for _, r := range b.Rules {
		d.rule(r)
	}
	d.admissions()
	d.conversions()
	if len(b.Endpoints) > 0 {
		d.grants.add(target{everywhere, authenticationv1.GroupName, "tokenreviews", ""}, "create")
	}
	if len(d.guessed) > 0 {
		d.notef("with no CRD at hand, these names are guessed and taken to be namespaced: %s", strings.Join(sets.List(d.guessed), ", "))
	}
	return d.grants.rules(), d.notes, nil
}

// A deriver collects the grants of one bundle.
type deriver struct {
	installation Installation
	bundle       *rules.Bundle
	custom       map[schema.GroupKind]resource

	grants  grants
	guessed sets.Set[string]
	notes   []string
}

func (d *deriver) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// where returns the namespaces of the roles that cover a namespace, or for "" all that operon watches.
// An installation that is not confined gets no Role in another namespace, which need not exist yet.
func (d *deriver) where(namespace string) []string {
	watched := d.installation.WatchNamespaces
	confined := len(watched) > 0
	switch {
	case namespace == d.installation.Namespace, confined && namespace != "":
		return []string{namespace}
	case confined:
		return watched
	}
	return []string{everywhere}
}

// allow grants verbs on a selection's resources, or on one of their subresources.
func (d *deriver) allow(s rules.Selection, subresource string, verbs ...string) {
	for _, r := range d.resources(s.Kind) {
		d.allowResource(r, s, subresource, verbs...)
	}
}

func (d *deriver) allowResource(r resource, s rules.Selection, subresource string, verbs ...string) {
	namespaces := []string{everywhere}
	if r.namespaced {
		namespaces = d.where(s.Namespace)
	}
	if subresource != "" {
		r.plural += "/" + subresource
	}
	for _, namespace := range namespaces {
		d.grants.add(target{namespace, r.group, r.plural, s.Name}, verbs...)
	}
}

// allowStatus grants the writing of a status, which is part of the object where it has no subresource.
func (d *deriver) allowStatus(s rules.Selection) {
	for _, r := range d.resources(s.Kind) {
		if r.status {
			d.allowResource(r, s, "status", "patch")
		} else {
			d.allowResource(r, s, "", "patch")
		}
	}
}

func (d *deriver) allowKubeconfigs() {
	d.allow(rules.Selection{Kind: rules.Kind{APIVersion: "v1", Kind: "Secret"}}, "", "list", "watch")
}

func (d *deriver) source(s *rules.Source) {
	switch {
	case !s.Read:
	case s.Live:
		// A get names whatever object the expression asks for.
		d.allow(rules.Selection{Kind: s.Kind, Namespace: s.Namespace}, "", "get", "list")
	default:
		d.allow(s.Selection, "", "list", "watch")
	}
}

func (d *deriver) rule(r *rules.Rule) {
	for _, s := range r.AllSteps {
		d.step(r, s)
	}
	if r.Watch == nil {
		return
	}
	watch := r.Watch.Selection
	d.allow(watch, "", "list", "watch")
	hasStatus := len(r.Status)+len(r.Conditions) > 0
	hasFinalizers := r.Finalizer != "" || (r.Adopt != nil && len(r.Adopt.Finalizers) > 0)
	if hasStatus {
		d.allowStatus(watch)
	}
	if hasFinalizers {
		// Once the rule is removed, every object of its kind is searched for the finalizer.
		d.allow(rules.Selection{Kind: watch.Kind}, "", "list", "patch")
		d.allow(watch, "", "patch")
	}
	// The server is asked whether a parent is really gone, and what it is after a conflict.
	if hasStatus || hasFinalizers || r.Serial || slices.ContainsFunc(r.AllSteps, leavesClaims) {
		d.allow(watch, "", "get")
	}
	for _, subject := range d.resources(watch.Kind) {
		home := watch.Namespace
		if !subject.namespaced {
			home = metav1.NamespaceDefault
		}
		d.allow(rules.Selection{Kind: rules.Kind{APIVersion: "v1", Kind: "Event"}, Namespace: home}, "", "create", "patch")
	}
}

// leavesClaims reports whether a step leaves objects or marks that name their parent.
func leavesClaims(s *rules.Step) bool {
	return len(s.Kinds) > 0 && (s.Verb == rules.Apply || s.Verb == rules.Mark)
}

func (d *deriver) conversions() {
	if len(d.bundle.Conversions) == 0 {
		return
	}
	in := d.installation
	d.grants.addRules(everywhere, convert.Permissions(d.bundle))
	d.grants.addRules(in.Namespace, serve.Permissions(serve.Options{Namespace: in.Namespace, Name: in.Name, CertDir: in.CertDir}))
}

func (d *deriver) admissions() {
	for _, a := range d.bundle.Admissions {
		d.admission(a)
	}
	cluster, own := webhook.Permissions(webhook.Options{Namespace: d.installation.Namespace, Name: d.installation.Name, CertDir: d.installation.CertDir}, []string{d.bundle.Name})
	switch {
	case len(d.bundle.Admissions) > 0:
		d.grants.addRules(everywhere, cluster)
		d.grants.addRules(d.installation.Namespace, own)
	case len(d.installation.WatchNamespaces) == 0:
		// An earlier version may have had admissions, whose webhooks would go on refusing requests.
		for i := range cluster {
			cluster[i].Verbs = []string{"get", "delete"}
		}
		d.grants.addRules(everywhere, cluster)
	}
}
