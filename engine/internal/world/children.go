package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

func childOf(c *watch.Cache, o *object.Object, in object.Cluster) decide.Child {
	return decide.Child{Target: cluster.Target{Ref: object.RefOf(o.Object, in), In: c.Cluster, Resource: c.Resource}, Object: o}
}

func (r *Reads) childCaches(kind rules.Kind, ref object.Cluster) ([]*watch.Cache, error) {
	if ref.IsHost() {
		return r.binding.children[kind], nil
	}
	in, err := r.Cluster(ref)
	if err != nil {
		return nil, err
	}
	return r.holdAll(r.binding.childKeys(in, kind)), nil
}

// Child returns a target, which is of one of the kinds, if it has the bundle's label.
func (r *Reads) Child(kinds []rules.Kind, t cluster.Target) (*object.Object, error) {
	for _, kind := range kinds {
		if !kind.Covers(t.APIVersion, t.Kind) {
			continue
		}
		caches, err := r.childCaches(kind, t.Cluster)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(caches, func(c *watch.Cache) bool { return holds(c, t) }) {
			return r.One(caches, t)
		}
	}
	if t.Cluster.IsHost() && !r.world.Covers(t.Namespace) {
		return nil, fmt.Errorf("%s lies outside the namespaces that this operon watches; add %s to --watch-namespace", t.Ref, t.Namespace)
	}
	return nil, r.notServed(rules.Kind{APIVersion: t.APIVersion, Kind: t.Kind})
}

// ChildKinds returns the kinds that any rule of the bundle makes or marks.
func (r *Reads) ChildKinds() []rules.Kind { return slices.Collect(maps.Keys(r.binding.children)) }

// Children returns the objects of these kinds that any rule of the bundle claims for a parent
// of some name, whatever its UID. With an error, they are those that could be read.
func (r *Reads) Children(kinds []rules.Kind, in object.Cluster, parent string) (children []decide.Child, err error) {
	bundle := r.binding.Bundle.Name
	claimed := watch.Claimed(bundle, parent)
	for _, kind := range kinds {
		caches, cachesErr := r.childCaches(kind, in)
		if cachesErr != nil {
			return children, cachesErr
		}
		for _, c := range caches {
			found, readErr := r.read(c, claimed)
			err = errors.Join(err, readErr)
			slices.SortFunc(found, object.Compare)
			if children == nil && len(found) > 0 {
				children = make([]decide.Child, 0, max(len(kinds), len(found))) // a Child is large
			}
			for _, o := range found {
				child := childOf(c, o, in)
				for _, claim := range o.Claims(in) {
					if claim.Parent == parent && claim.Bundle() == bundle {
						child.Claim = claim
						children = append(children, child)
					}
				}
			}
		}
	}
	return children, err
}

// Claims returns the claims on all objects of a kind in this cluster that have the
// bundle's label. With an error, they are those that could be read.
func (r *Reads) Claims(kind rules.Kind) (claims []object.Claim, err error) {
	for _, c := range r.binding.children[kind] {
		found, readErr := r.All(c)
		err = errors.Join(err, readErr)
		for _, o := range found {
			claims = append(claims, o.UncheckedClaims()...)
		}
	}
	return claims, err
}

// Former returns the objects that a parent controls and that operon has not taken over. Only their metadata is known.
func (r *Reads) Former(kinds []rules.Kind, selector string, parent types.UID) (children []decide.Child, err error) {
	for _, kind := range kinds {
		for _, c := range r.binding.former[formerKey{kind, selector}] {
			found, readErr := r.read(c, watch.Controlled(string(parent)))
			err = errors.Join(err, readErr)
			slices.SortFunc(found, object.Compare)
			for _, o := range found {
				children = append(children, childOf(c, o, object.Cluster{}))
			}
		}
	}
	return children, err
}
