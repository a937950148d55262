package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// A child is its parent's by the parent's name. So it outlasts a new UID of the parent, as after
// a restore or an orphaning deletion, a new version of its kind, and a new name of the rule or step.
// After any of those the claim is first brought up to date, and only then the content.

// readClaims finds the object's claims, and the parent's own among them.
func (c *comparison) readClaims() {
	for _, claim := range c.live.Claims(c.ref.Cluster) {
		if !claim.Mark {
			c.claims = append(c.claims, claim)
		}
	}
	for i, claim := range c.claims {
		isExact := claim.UID == c.claim.UID && claim.Rule == c.claim.Rule
		if c.isOwn(claim) && (c.own == nil || isExact) {
			c.own = &c.claims[i]
		}
	}
	if c.step.Shared {
		c.takePlace()
	}
}

// isOwn reports whether a claim is one that the parent's takes the place of.
func (c *comparison) isOwn(claim object.Claim) bool {
	if claim.Parent != c.claim.Parent {
		return false
	}
	lineage := c.parent.Lineage
	if claim.Shared && c.step.Shared {
		// Two rules may each share a child for the same parent.
		_, ours := lineage.StepOf(claim, c.ref)
		return ours || slices.Contains(lineage.Forebears, claim.Rule)
	}
	if claim.UID == c.claim.UID {
		return true
	}
	return claim.Bundle() == lineage.Bundle.Name && !slices.Contains(lineage.Strangers, claim.Rule)
}

// checkOurs reports a conflict with an object that the step may not write.
func (c *comparison) checkOurs() error {
	controller := c.live.Controller()
	if controller != nil && controller.UID == c.claim.UID {
		return nil
	}
	if c.own != nil {
		return cmp.Or(c.checkStillShared(), c.checkOwnClaim())
	}
	for _, other := range c.claims {
		if !other.Shared && c.parent.Alive(other) {
			return fmt.Errorf("%s belongs to %s (rule %s); rename one of them", c.ref, other.Parent, other.Rule)
		}
	}
	switch parent := c.parent.Object; {
	case c.step.Shared, c.step.Adopt && controller == nil:
		return nil
	case c.live.Deleting():
		return awaitDeletion(c.ref)
	case controller == nil:
		return fmt.Errorf("%s exists and is not ours; delete it, or let the step take it with adopt: true", c.ref)
	case parent != nil && controller.Kind == parent.GetKind() && controller.Name == parent.GetName():
		return awaitDeletion(c.ref) // the garbage collector is about to remove what an earlier parent of this name controlled
	}
	return fmt.Errorf("%s belongs to %s %s; rename one of them", c.ref, controller.Kind, controller.Name)
}

// checkStillShared keeps a step that is no longer shared from taking a child that other parents have a claim on.
func (c *comparison) checkStillShared() error {
	if c.step.Shared || !c.own.Shared {
		return nil
	}
	for _, other := range c.claims {
		if other.Parent != c.claim.Parent && !other.Keep && c.parent.Alive(other) {
			return fmt.Errorf("%s is shared with %s (rule %s); rename one of them, or give the step shared: true", c.ref, other.Parent, other.Rule)
		}
	}
	return nil
}

// checkOwnClaim says why the parent cannot take up a child that an earlier parent of its name made.
func (c *comparison) checkOwnClaim() error {
	if c.own.UID == c.claim.UID || c.step.Shared {
		return nil
	}
	if c.live.Deleting() || c.parent.Doomed(Child{Target: c.template.Target, Object: c.live, Claim: *c.own}) {
		return awaitDeletion(c.ref)
	}
	if controller := c.live.Controller(); c.own.Owned && controller != nil && controller.UID != c.own.UID {
		return fmt.Errorf("%s belongs to %s %s; rename one of them", c.ref, controller.Kind, controller.Name)
	}
	return nil
}

// claimIsOutdated reports whether the child's claim, or its owner reference, names the parent as it used to be.
func (c *comparison) claimIsOutdated() bool {
	if c.own == nil || c.needsNoClaim() {
		return false
	}
	if c.own.UID != c.claim.UID || c.own.Rule != c.claim.Rule {
		return true
	}
	_, differ := c.owners()
	return differ
}

// needsNoClaim reports whether nothing will ever depend on the parent's claim. One from before the step was shared and kept still could.
func (c *comparison) needsNoClaim() bool {
	return c.step.Shared && c.step.Keep && (c.own == nil || (c.own.Shared && c.own.Keep))
}

// Disown says what takes the parent's owner reference off a retained child. An apply leaves one that someone else has written.
func (t *Template) Disown(live *object.Object) (intent Intent, needed bool) {
	uid := t.parent.UID()
	if !t.Step.Retain || live == nil || live.Deleting() || live.Protected() || !object.HasOwner(live.Object, uid) {
		return intent, false
	}
	patch := map[string]any{"metadata": map[string]any{}}
	setOwners(patch, withoutOwner(ownersOf(live.Object), uid))
	return Intent{Verb: Patch, Target: t.Target, Step: t.Step.Name, Live: live, Body: patch}, true
}

// owners returns the owner references that a child with the parent's claim should have.
func (c *comparison) owners() (owners []any, differ bool) {
	current := ownersOf(c.live.Object)
	if !c.own.Owned || (c.step.Shared && c.own.Shared) {
		return current, false
	}
	has := ownerWithUID(current, c.own.UID)
	wanted := ownerWithUID(ownersOf(c.template.body), c.claim.UID)
	if has != nil && wanted != nil && has["uid"] == wanted["uid"] && has["apiVersion"] == wanted["apiVersion"] {
		return current, false
	}
	owners = withoutOwner(current, c.own.UID, c.claim.UID)
	if wanted != nil {
		owners = append(owners, wanted)
	}
	return owners, has != nil || wanted != nil
}

// reclaim brings the claim and the owner reference up to date, and changes nothing else.
func (c *comparison) reclaim() Intent {
	claim := c.claim
	if !c.step.Shared && !c.isSameButForParent() {
		claim.Hash = c.own.Hash
	}
	owners, differ := c.owners()
	claim.Owned = ownerWithUID(owners, claim.UID) != nil

	intent := c.intent(Patch)
	intent.Interim = true
	intent.Confirm = claim.Owned && !object.HasOwner(c.live.Object, claim.UID)
	intent.Body = c.restamp(claim)
	if differ {
		setOwners(intent.Body, owners)
	}
	return intent
}

func setOwners(patch map[string]any, owners []any) {
	object.Map(patch, "metadata")["ownerReferences"] = nil
	if len(owners) > 0 {
		object.Set(patch, owners, "metadata", "ownerReferences")
	}
}

// isSameButForParent reports whether the child was made from this template, but for the UID
// and the version in its owner reference. Those are part of the hash, and no reason to make it anew.
func (c *comparison) isSameButForParent() bool {
	steady := c.template.Steady
	reference := ownerWithUID(ownersOf(steady), c.claim.UID)
	if reference == nil {
		return c.own.Hash == c.claim.Hash
	}
	versions := []string{object.Text(reference, "apiVersion")}
	if former := ownerWithUID(ownersOf(c.live.Object), c.own.UID); former != nil {
		versions = append(versions, object.Text(former, "apiVersion"))
	}
	return slices.ContainsFunc(versions, func(version string) bool {
		owners := slices.Clone(ownersOf(steady))
		for i, item := range owners {
			if owner, _ := item.(map[string]any); owner["uid"] == reference["uid"] {
				owners[i] = object.Merge(owner, map[string]any{"uid": string(c.own.UID), "apiVersion": version})
			}
		}
		then := maps.Clone(steady)
		then["metadata"] = object.Merge(object.Map(steady, "metadata"), map[string]any{"ownerReferences": owners})
		return object.Hash(then) == c.own.Hash
	})
}

// HashWithoutParent identifies the template whatever the version of the parent's kind.
func (t *Template) HashWithoutParent() string {
	return object.Hash(object.Merge(t.Steady, map[string]any{"metadata": map[string]any{"ownerReferences": nil}}))
}
