package decide

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Child is an object that a parent has made or marked, with the claim that says so.
type Child struct {
	Target cluster.Target
	Object *object.Object
	Claim  object.Claim
}

// Collected reports whether the garbage collector deletes the child with the parent in its claim.
func (c Child) Collected() bool { return object.HasOwner(c.Object.Object, c.Claim.UID) }

// Orphaned reports whether the child has lost its owner reference, as the garbage collector takes it off an orphan.
func (c Child) Orphaned() bool {
	return c.Claim.Owned && !c.Claim.Shared && !c.Collected() && !c.Object.Restored(c.Claim)
}

// IsLastClaim reports whether no other parent shares the child.
func (c Child) IsLastClaim() bool {
	return !slices.ContainsFunc(c.Object.Claims(c.Target.Cluster), func(other object.Claim) bool {
		return !other.Mark && other != c.Claim
	})
}

// End says what carries out the fate End.
func (c Child) End(why string) Intent {
	ref := c.Target.Ref
	intent := Intent{Verb: Delete, Target: c.Target, Step: c.Claim.Step, Why: why, Live: c.Object}
	switch {
	case c.Claim.Mark && c.Object.Applied(c.Claim.Manager(ref)) != nil:
		intent.Verb = Apply
		intent.Manager = c.Claim.Manager(ref)
		intent.Body = identity(c.Target)
		object.Set(intent.Body, string(c.Object.GetUID()), "metadata", "uid")
	case c.Claim.Mark, c.Claim.Shared && !c.IsLastClaim():
		// Only the claim is ours to take: other parents share the child, or a restore has given the mark's fields to someone else.
		intent = Annotate(c.Target, c.Object, c.Claim.Key(ref), "")
		intent.Step = c.Claim.Step
	case c.Object.Deleting():
		intent.Verb = Leave
	default:
		intent.Exact = c.Claim.Shared // another parent may be claiming it this moment
	}
	return intent
}

// Abandon says what carries out the fate Abandon.
func (c Child) Abandon() Intent {
	claim := c.Claim
	claim.Keep = true
	intent := Annotate(c.Target, c.Object, claim.Key(c.Target.Ref), claim.Encode())
	intent.Step = claim.Step
	return intent
}

// Renew says what carries out the fate Renew. step is the claim's, or nil.
func (p *Parent) Renew(c Child, step *rules.Step) Intent {
	ref := c.Target.Ref
	claim := c.Claim
	claim.Rule = p.Lineage.ID
	claim.UID = p.UID()
	isRetained := step != nil && step.Retain
	if isRetained {
		claim.Keep = true
		claim.Owned = false
	}
	patch := map[string]any{}
	object.Set(patch, map[string]any{c.Claim.Key(ref): nil}, "metadata", "annotations")
	p.stamp(patch, ref, claim)

	if isRetained && c.Collected() {
		setOwners(patch, withoutOwner(ownersOf(c.Object.Object), c.Claim.UID))
	}
	if claim.Owned && !claim.Shared && claim.UID != c.Claim.UID {
		owners := withoutOwner(ownersOf(c.Object.Object), c.Claim.UID, claim.UID)
		controller := c.Object.Controller()
		isFree := controller == nil || controller.UID == c.Claim.UID || controller.UID == claim.UID
		if !isFree {
			return Intent{Verb: Leave, Target: c.Target, Live: c.Object} // someone else has adopted the orphan
		}
		setOwners(patch, append(owners, p.ownerReference()))
	}
	return Intent{Verb: Patch, Target: c.Target, Step: claim.Step, Live: c.Object, Body: patch, Confirm: claim.UID != c.Claim.UID}
}
