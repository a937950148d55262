package decide

import (
	"cmp"
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// A shared child has the template of one parent, named by its hash annotation.
// Each parent's claim has the hash that it wants, and says how new the parent is.

// claimRoom is how many bytes the claims on one object may take: half of what the
// server allows for annotations. When it is used up, only the newest parents have a claim.
const claimRoom = 128 << 10

// takePlace places the parent among those that share the child.
func (c *comparison) takePlace() {
	if c.own != nil && c.own.UID == c.claim.UID {
		c.claim.Arrival = c.own.Arrival
		c.changed = c.changed || c.own.Hash != c.claim.Hash
		return
	}
	for _, other := range c.claims {
		c.claim.Arrival = max(c.claim.Arrival, other.Arrival+1)
	}
}

func byAge(a, b object.Claim) int {
	return cmp.Or(cmp.Compare(a.Born, b.Born), cmp.Compare(a.Arrival, b.Arrival))
}

// yields reports whether the child rightly has another parent's template. A parent whose
// template has just changed writes it once, since a newer one may be excluded; if that one is
// not, it has the last word. In a rollout the parents change one by one, and only the newest counts.
func (c *comparison) yields() bool {
	stored := c.storedHash()
	if stored == c.claim.Hash || (c.changed && !c.parent.InRollout) {
		return false
	}
	return slices.ContainsFunc(c.claims, func(other object.Claim) bool {
		return byAge(other, c.claim) > 0 && other.Hash == stored && c.parent.Alive(other)
	})
}

// isFull reports whether the claims leave no room for one more.
func (c *comparison) isFull() bool {
	size := 2 * len(c.claim.Encode()) // ours, and the next parent's
	for key, value := range object.Map(c.live.Data(), "metadata", "annotations") {
		if text, _ := value.(string); object.IsClaimKey(key) {
			size += len(key) + len(text)
		}
	}
	return size > claimRoom
}

// isCrowdedOut reports whether the parent has to do without a claim. It is woken when one is taken off.
func (c *comparison) isCrowdedOut() bool {
	return c.needsRoom() && c.claim.Born <= slices.MinFunc(c.claims, byAge).Born
}

func (c *comparison) needsRoom() bool {
	return c.own == nil && len(c.claims) > 0 && c.live.Annotation(object.CrowdedAnnotation) != "" && c.isFull()
}

// otherParents returns the claims that stay beside the parent's own.
func (c *comparison) otherParents() []object.Claim {
	if !c.step.Shared {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(c.claims), c.isOwn)
	if c.needsRoom() {
		slices.SortFunc(others, byAge)
		others = others[1:]
	}
	return others
}

// carryClaims keeps the other parents' claims in a body, since an apply removes what it leaves out.
func (c *comparison) carryClaims(body map[string]any) {
	object.Set(body, c.claim.Hash, "metadata", "annotations", object.HashAnnotation)
	if c.live == nil {
		return
	}
	if c.isFull() || c.live.Annotation(object.CrowdedAnnotation) != "" {
		object.Set(body, "true", "metadata", "annotations", object.CrowdedAnnotation)
	}
	for _, other := range c.otherParents() {
		if other.Keep && !c.parent.Alive(other) {
			continue
		}
		key := other.Key(c.ref)
		object.Set(body, c.live.Annotation(key), "metadata", "annotations", key)
		object.Set(body, "", "metadata", "labels", object.BundleLabel(other.Bundle()))
	}
}
