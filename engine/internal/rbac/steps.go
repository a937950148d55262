package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/operon-dev/operon/rules"
)

// step grants what a step needs. One with cluster needs it here too, since its tree may be absent.
func (d *deriver) step(r *rules.Rule, s *rules.Step) {
	for _, kind := range s.Kinds {
		if s.Cluster != nil {
			d.allowKubeconfigs()
		}
		if s.Cluster != nil && !s.Keep && leavesClaims(s) {
			d.allow(r.Watch.Selection, "", "patch") // the parent records its clusters
		}
		places, named := d.places(r, s, kind)
		for _, at := range places {
			if named || leavesClaims(s) {
				d.allow(at, "", "list", "watch")
			}
			if r.Serial {
				d.allow(at, "", "get") // to learn whether a write that failed was stored
			}
			d.verb(r, s, at)
		}
	}
}

// places returns where a step's objects of one kind can lie, and whether the step
// writes some out by name, in which case the engine has to look them up.
func (d *deriver) places(r *rules.Rule, s *rules.Step, kind rules.Kind) (places []rules.Selection, named bool) {
	anywhere := rules.Selection{Kind: kind}
	for _, o := range s.Body.Origins() {
		switch {
		case o.Name == "":
			if o.APIVersion == kind.APIVersion && o.Kind == kind.Kind {
				places = append(places, anywhere)
				named = true
			}
		case len(o.Path) > 0:
			if o.Name == "steps" || o.Name == "sources" {
				places = append(places, anywhere)
			}
		default:
			if from, ok := d.selection(r, o.Name); ok && from.Kind == kind {
				places = append(places, from)
			}
		}
	}
	// A template may rename what it copies, and children are watched wherever operon watches.
	if len(places) == 0 || leavesClaims(s) {
		places = []rules.Selection{anywhere}
	}
	return places, named
}

// selection returns the objects that a variable or a source stands for.
func (d *deriver) selection(r *rules.Rule, name string) (rules.Selection, bool) {
	if (name == "self" || name == "oldObject") && r.Watch != nil {
		return r.Watch.Selection, true
	}
	if i := slices.IndexFunc(d.bundle.Sources, func(s *rules.Source) bool { return s.Name == name }); i >= 0 {
		return d.bundle.Sources[i].Selection, true
	}
	return rules.Selection{}, false
}

func (d *deriver) verb(r *rules.Rule, s *rules.Step, at rules.Selection) {
	switch s.Verb {
	case rules.Apply:
		d.allow(at, "", "get", "create", "patch")
		if !s.Keep || s.Update == rules.UpdateRecreate {
			d.allow(at, "", "delete")
		}
		d.parentAsOwner(r, s, at)
		d.writtenOwners(r, s.Body, at, s.Update != rules.UpdateNever)
		d.grantedRights(r, s, at)
	case rules.Patch, rules.Mark:
		d.allow(at, "", "patch")
		for _, edit := range s.With.Outline().Maps("status") {
			if s.Verb == rules.Patch && !edit["status"].Absent() {
				d.allowStatus(at)
			}
		}
		d.writtenOwners(r, s.With, at, true)
	case rules.Delete:
		d.allow(at, "", "delete")
	case rules.Call:
		subresource, _, _ := strings.Cut(s.Call.Subresource, "/")
		if subresource == "proxy" {
			d.notef("it may use the proxy of any %s, for every path and not only %s", at.Kind.Kind, s.Call.Subresource)
		}
		switch {
		case s.Call.Body == nil:
			d.allow(at, subresource, "get")
		case subresource == "scale":
			d.allow(at, subresource, "patch")
		default:
			d.allow(at, subresource, "create")
		}
	}
}

// With OwnerReferencesPermissionEnforcement, a reference that blocks its owner's deletion takes
// update on the owner's finalizers, and changing an object's references takes delete on that object.

func (d *deriver) parentAsOwner(r *rules.Rule, s *rules.Step, child rules.Selection) {
	if r.Watch == nil || s.Shared {
		return
	}
	d.allow(r.Watch.Selection, "finalizers", "update")
	if s.Adopt && s.Update != rules.UpdateNever {
		d.allow(child, "", "delete")
	}
}

func (d *deriver) writtenOwners(r *rules.Rule, t *rules.Tree, child rules.Selection, updates bool) {
	for _, metadata := range t.Outline("metadata").Maps("ownerReferences") {
		references := metadata["ownerReferences"]
		if references.Absent() {
			continue
		}
		if updates {
			d.allow(child, "", "delete")
		}
		for _, o := range references.Origins {
			if o.Name == "" {
				d.allow(rules.Selection{Kind: rules.Kind{APIVersion: o.APIVersion, Kind: o.Kind}}, "finalizers", "update")
			} else if owner, ok := d.selection(r, o.Name); ok && !slices.ContainsFunc(o.Path, isField) {
				d.allow(owner, "finalizers", "update")
			} else {
				// The owner can be of any kind. No API serves this subresource; only that admission plugin asks about it.
				d.allowResource(resource{group: rbacv1.APIGroupAll, plural: "*", namespaced: true}, rules.Selection{}, "finalizers", "update")
			}
		}
	}
}

// isField is false for the computed key that stands for an item of a list.
func isField(key string) bool { return key != "*" }
