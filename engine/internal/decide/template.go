package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Template is one child as an apply step wants it. It is not changed once it is made.
type Template struct {
	Step   *rules.Step
	Target cluster.Target
	// Steady is the body without its initial paths, and Hash identifies that.
	Steady map[string]any
	Hash   string

	parent *Parent
	body   map[string]any
}

// Want makes a step's rendered object a template. It takes body over.
func (p *Parent) Want(step *rules.Step, t cluster.Target, body map[string]any) (*Template, error) {
	p.normalize(t, body)
	p.setOwner(step, t, body)
	// A custom kind has a schema of its own, which may well allow repeats.
	if isBuiltIn := !strings.Contains(t.Group(), "."); isBuiltIn && t.Kind != "ConfigMap" && t.Kind != "Secret" {
		if err := foldRepeats(body); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Ref, err)
		}
	}
	steady := withInitial(body, step.Initial, nil)
	return &Template{Step: step, Target: t, Steady: steady, Hash: object.Hash(steady), parent: p, body: body}, nil
}

// comparison is a template beside the object of its name.
type comparison struct {
	template *Template
	parent   *Parent
	step     *rules.Step
	ref      object.Ref
	// claim is the one that the object should have.
	claim   object.Claim
	history *History
	// changed says that the template differs from that of the last pass.
	changed bool

	live *object.Object
	// claims are those on live, marks aside, and own is the parent's among them.
	claims []object.Claim
	own    *object.Claim
}

// Compare says what makes a child as it is wanted. live is the object of that name, or nil if none is known.
func (t *Template) Compare(live *object.Object) (Intent, error) {
	c := t.compare(live)
	if live == nil {
		return c.create(), nil
	}
	if c.isSettled() {
		return c.intent(Leave), nil
	}
	c.readClaims()
	if err := c.checkOurs(); err != nil {
		return Intent{}, err
	}
	switch {
	case live.Deleting() && c.step.Update == rules.UpdateRecreate:
		return c.intent(Leave), awaitDeletion(c.ref)
	case live.Deleting(), live.Protected() && !c.parent.Foreseeing, c.step.Shared && c.isCrowdedOut():
		return c.intent(Leave), nil
	case c.claimIsOutdated():
		return c.reclaim(), nil
	case c.step.Update == rules.UpdateNever, c.step.Shared && c.yields():
		return c.claimOnly(), nil
	}
	return c.update(), nil
}

// AfterRefusal says what to do when the server has refused, as invalid, to update a child that operon did not
// make. It gives false if there is nothing to do but report that.
func (t *Template) AfterRefusal(live *object.Object) (Intent, bool) {
	c := t.compare(live)
	c.readClaims()
	if t.Step.Update != rules.UpdateRecreate || c.storedHash() != "" {
		return Intent{}, false
	}
	return c.recreate("it cannot be changed to its template"), true
}

func (t *Template) compare(live *object.Object) *comparison {
	p := t.parent
	c := &comparison{template: t, parent: p, step: t.Step, ref: t.Target.Ref, live: live, claim: p.newClaim(t.Step, t.Hash)}
	c.claim.Owned = ownerWithUID(ownersOf(t.body), p.UID()) != nil
	if t.isOnTrial(live) {
		c.claim.Trial = p.Lineage.Bundle.Revision
	}
	if t.Step.Shared && p.Object != nil {
		c.claim.Born = p.Object.GetCreationTimestamp().Unix()
	}
	c.history, c.changed = p.Histories.of(t.Step.Name, c.ref, t.Hash)
	return c
}

// isSettled is the short way for a child that has not changed since it was last found as wanted.
func (c *comparison) isSettled() bool {
	if c.step.Shared || c.step.Update != rules.UpdateApply {
		return false
	}
	return c.history.isSettled(c.live) && !c.live.Deleting() && c.parent.isStamped(c.live, c.ref, c.claim)
}

func (c *comparison) intent(verb Verb) Intent {
	return Intent{Verb: verb, Target: c.template.Target, Step: c.step.Name, Live: c.live, Template: c.template}
}

// sendable returns a body with the claims on it. It copies what that changes, so that the template stays as it is.
func (c *comparison) sendable(body map[string]any) map[string]any {
	body = object.Detached(body)
	metadata := object.Map(body, "metadata")
	for _, key := range []string{"labels", "annotations"} {
		if given := object.Map(metadata, key); given != nil {
			metadata[key] = maps.Clone(given)
		}
	}
	if c.step.Shared {
		c.carryClaims(body)
	}
	c.parent.stamp(body, c.ref, c.claim)
	return body
}

func (c *comparison) create() Intent {
	intent := c.intent(Create)
	intent.Body = c.sendable(c.template.body)
	intent.History = c.history
	if c.step.Shared {
		return intent
	}
	outline, isFaithful := object.Outline(c.template.body)
	// Nobody looks for drift in a child that is never updated.
	if !isFaithful && c.step.Update != rules.UpdateNever {
		return intent
	}
	intent.Manager = object.CreateManager
	if outline != "" {
		object.Set(intent.Body, outline, "metadata", "annotations", object.OutlineAnnotation)
	}
	return intent
}

// storedHash identifies the template that the live object was made from, or is "" if operon has not written it.
func (c *comparison) storedHash() string {
	if c.step.Shared {
		return c.live.Annotation(object.HashAnnotation)
	}
	if c.own != nil {
		return c.own.Hash
	}
	if len(c.claims) > 0 {
		return c.claims[0].Hash
	}
	return ""
}

func (c *comparison) update() Intent {
	stored := c.storedHash()
	applied := c.live.Applied(object.Manager)
	isCurrent := stored == c.claim.Hash
	isCopied := c.live.Copied(c.parent.Lineage.Bundle.Name)
	isHeld := !isCopied && applied.Covers(c.template.Steady, c.live.Object)
	if isCurrent && (c.history.isSettled(c.live) || isHeld) {
		c.history.settled = c.live.GetResourceVersion()
		return c.claimOnly()
	}
	if c.step.Update == rules.UpdateRecreate && stored != "" && !isCurrent {
		return c.recreate("its template has changed")
	}

	intent := c.intent(Apply)
	intent.History = c.history
	intent.Confirm = c.claim.Owned && !object.HasOwner(c.live.Object, c.claim.UID)
	intent.Body = c.sendable(withInitial(c.template.body, c.step.Initial, c.live))
	object.Set(intent.Body, string(c.live.GetUID()), "metadata", "uid")
	if c.step.Shared || len(c.step.Initial) > 0 {
		// The body repeats values that others write.
		object.Set(intent.Body, c.live.GetResourceVersion(), "metadata", "resourceVersion")
	}
	switch {
	case len(c.claims) == 0:
		intent.Handover.Former = c.parent.Lineage.Rule.Adopt
	case applied == nil:
		intent.Handover.Sole = true
	case isCurrent:
		intent.Handover = c.repair(applied)
		intent.Handover.Sole = isCopied
	default:
		intent.Handover.Sole = isCopied
	}
	intent.Handover.Created = c.live.HeldByCreate() && applied.DroppedBy(intent.Body)
	return intent
}

// repair says how another writer's change is undone.
//
// An apply restores our fields and leaves what others have added. That is not
// enough where theirs took the place of ours: a renumbered port, or valueFrom
// in place of value. Those are first made ours, so that the apply removes them.
func (c *comparison) repair(applied object.Fields) Handover {
	h := Handover{Repairs: true}
	for _, loss := range applied.Lost(c.template.Steady, c.live.Object) {
		if loss.Path[0] == "f:metadata" {
			continue // others' finalizers and owners are never ours to remove
		}
		h.Neighbours = append(h.Neighbours, loss.Path[:max(len(loss.Path)-1, 1)])
		if loss.List {
			h.Lists = append(h.Lists, loss.Path)
		}
	}
	return h
}

func (c *comparison) recreate(why string) Intent {
	intent := c.intent(Recreate)
	intent.Why = why
	intent.Confirm = c.claim.Owned && !object.HasOwner(c.live.Object, c.claim.UID)
	intent.Body = c.sendable(c.template.body)
	return intent
}

// claimOnly leaves the child's content alone, and makes sure that it is known as the parent's.
func (c *comparison) claimOnly() Intent {
	if c.needsNoClaim() {
		return c.intent(Leave)
	}
	claim := c.claim
	claim.Owned = !c.step.Retain && object.HasOwner(c.live.Object, claim.UID)
	if stored := c.storedHash(); c.step.Update == rules.UpdateNever && stored != "" {
		claim.Hash = stored
	}
	if c.parent.isStamped(c.live, c.ref, claim) {
		return c.intent(Leave)
	}
	intent := c.intent(Patch)
	intent.Body = c.restamp(claim)
	return intent
}

// restamp returns the merge patch that puts a claim in place of those that it supersedes.
func (c *comparison) restamp(claim object.Claim) map[string]any {
	patch := map[string]any{}
	c.parent.stamp(patch, c.ref, claim)
	annotations := object.Map(patch, "metadata", "annotations")
	kept := c.otherParents()
	for _, old := range c.claims {
		if key := old.Key(c.ref); annotations[key] == nil && !slices.Contains(kept, old) {
			annotations[key] = nil
		}
	}
	if c.step.Shared && c.isFull() {
		annotations[object.CrowdedAnnotation] = "true"
	}
	return patch
}

func awaitDeletion(ref object.Ref) error {
	return &Hold{Reason: AwaitingDeletion, Message: fmt.Sprintf("waiting for the old %s to go", ref)}
}

// AwaitSuccessor is the error of a step whose child has just been deleted, to be made anew when it is gone.
func (t *Template) AwaitSuccessor() error { return awaitDeletion(t.Target.Ref) }
