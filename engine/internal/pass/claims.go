package pass

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// restoreGrace is how long a child that has been restored from a backup waits for its parent.
const restoreGrace = 24 * time.Hour

// child is an object that the rule claims for a parent of this name.
type child struct {
	decide.Child
	// step is nil if the rule no longer has the one in the claim.
	step *rules.Step
}

// claimed returns the rule's children and marks, in every cluster. With an error they are incomplete.
func (p *pass) claimed() ([]child, error) {
	here, err := p.claimedIn(object.Cluster{}, p.rule.Footprint.Children)
	// The rights to a kind that no step needs may be gone. Its watch reports that, once.
	stale, _ := p.claimedIn(object.Cluster{}, p.in.Rule.StaleKinds)
	remote, remoteErr := p.claimedElsewhere(p.in.Rule.RemoteKinds)
	return append(append(here, stale...), remote...), errors.Join(err, remoteErr)
}

func (p *pass) claimedIn(in object.Cluster, kinds []rules.Kind) (children []child, err error) {
	found, err := p.reads.Children(kinds, in, p.parent.Key)
	children = slices.Grow(children, len(found))
	for _, c := range found {
		if step, ours := p.parent.Lineage.StepOf(c.Claim, c.Target.Ref); ours {
			children = append(children, child{c, step})
		}
	}
	return children, err
}

func (p *pass) claimedElsewhere(kinds []rules.Kind) (children []child, err error) {
	for _, c := range p.recordedClusters() {
		found, readErr := p.claimedIn(c, kinds)
		children = append(children, found...)
		if !errors.Is(readErr, world.ErrNoKubeconfig) {
			err = errors.Join(err, readErr)
		}
	}
	return children, err
}

// childrenOf gives steps.NAME.children.
func (p *pass) childrenOf(step *rules.Step) ([]any, error) {
	objects := []any{}
	for _, s := range step.Flatten() {
		if !s.Claims() {
			continue
		}
		found, err := p.claimedIn(object.Cluster{}, s.Kinds)
		if err == nil && s.Cluster != nil {
			var remote []child
			remote, err = p.claimedElsewhere(s.Kinds)
			found = append(found, remote...)
		}
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			if c.step == s && p.isStillChild(c) {
				data := p.reads.AsPredicted(c.Object).Object
				p.eval.Conceal(data)
				objects = append(objects, data)
			}
		}
	}
	return objects, nil
}

func (p *pass) isStillChild(c child) bool {
	if c.Claim.Mark {
		return c.Claim.UID == p.parent.UID() && c.Claim.Rule == p.parent.Lineage.ID
	}
	return !p.doomed(c.Child) && !p.isOrphan(c.Target, c.Object)
}

// formerChildren returns what a former operator left of some kinds. One that cannot be listed has none, so nothing of it is pruned.
func (p *pass) formerChildren(kinds []rules.Kind) []decide.Child {
	if p.rule.Adopt == nil {
		return nil
	}
	children, _ := p.reads.Former(kinds, p.rule.Adopt.Labels, p.parent.UID())
	return children
}

// isOrphan reports whether an object is a child that the parent's deletion is to leave behind.
func (p *pass) isOrphan(t cluster.Target, live *object.Object) bool {
	if !p.isFinalizing() || !p.isOrphaning(p.parent.UID()) {
		return false
	}
	return slices.ContainsFunc(live.Claims(t.Cluster), func(c object.Claim) bool { return !c.Mark && c.UID == p.parent.UID() })
}

// isOrphaning reports whether a parent that is going, or gone, was deleted so that its dependents stay. That shows
// on the parent for a moment only. Afterwards it shows on its children, which have lost their owner reference.
func (p *pass) isOrphaning(parent types.UID) bool {
	if known, isKnown := p.orphaning[parent]; isKnown {
		return known
	}
	self := p.parent.Object
	orphaning := parent == p.in.Orphaned || (self != nil && self.GetUID() == parent && self.Orphaning())
	if !orphaning {
		siblings, _ := p.reads.Children(p.reads.ChildKinds(), object.Cluster{}, p.parent.Key) // what can be read may be enough
		orphaning = slices.ContainsFunc(siblings, func(c decide.Child) bool { return c.Claim.UID == parent && c.Orphaned() })
	}
	put(&p.orphaning, parent, orphaning)
	return orphaning
}

// facts gathers what the fate of a claim depends on, but for the interest of the steps.
func (p *pass) facts(c child, state decide.ParentState) decide.Facts {
	claim := c.Claim
	inherited := p.parent.Object != nil && claim.UID != p.parent.UID()
	f := decide.Facts{
		Parent: state, Ordered: p.rule.OrderedTeardown,
		Mark: claim.Mark, Shared: claim.Shared, Owned: claim.Owned, Keep: claim.Keep, Collected: c.Collected(),
		Restored:  p.isRestored(c),
		Stranded:  claim.Trial != "" && claim.Trial != p.parent.Lineage.Bundle.Revision,
		Foreign:   claim.By != "" && claim.By != p.parent.Installation,
		Inherited: inherited, Outdated: inherited || claim.Rule != p.parent.Lineage.ID,
		// A parent with children in other clusters has a finalizer, so those that are left were not meant to go.
		SeenToGo: inherited && claim.UID == p.memory.predecessor && c.Target.Cluster.IsHost(),
	}
	isCurrent := state == decide.Living && !inherited
	if c.step != nil {
		f.Keep = c.step.Keep || (claim.Keep && !isCurrent)
		f.Retain = c.step.Retain
	}
	if !isCurrent && claim.UID != "" {
		f.Orphaning = p.isOrphaning(claim.UID)
	}
	return f
}

func (p *pass) isRestored(c child) bool {
	o := c.Object
	return o.Restored(c.Claim) && !p.memory.known[o.GetUID()] && p.reads.Now().Before(restoredUntil(o))
}

func restoredUntil(o *object.Object) time.Time { return o.GetCreationTimestamp().Add(restoreGrace) }

// doomed reports whether a child is to go with the earlier parent of this name that made it.
func (p *pass) doomed(c decide.Child) bool {
	return c.Claim.UID != p.parent.UID() && p.facts(child{Child: c}, decide.Living).Doomed()
}
