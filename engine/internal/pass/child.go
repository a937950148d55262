package pass

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// applyChild keeps one child in being. It takes body over.
func (p *pass) applyChild(w *work, t cluster.Target, body map[string]any) (decide.Result, error) {
	name := naming{ref: t.Unversioned()}
	if p.named[name] && !w.step.Shared {
		return nothing, fmt.Errorf("%s is named twice in one pass; give each child a name of its own", t.Ref)
	}
	p.named[name] = true
	if err := p.useCluster(w.step, t.Cluster); err != nil {
		return nothing, err
	}
	live, isCached, err := p.findChild(w.step, t)
	if err != nil {
		return nothing, err
	}
	result, err := p.applyOver(w, t, body, live)
	if live == nil && errors.Is(err, decide.ErrStale) {
		// The name is taken, by an object that no cache of the bundle has.
		if live, err = p.reads.Fetch(t); err != nil {
			return nothing, err
		}
		result, err = p.applyOver(w, t, nil, live)
	}
	if live != nil && !isCached && !result.Changed() {
		// It is left without our label, so only a watch of its own tells when it changes or goes.
		_, _ = p.reads.Pinned(t.Ref) // without that watch, the next pass fetches it again
	}
	return result, err
}

// applyOver makes the object of a child's name, which may be nil, as the step wants it. If body is nil it is rendered.
func (p *pass) applyOver(w *work, t cluster.Target, body map[string]any, live *object.Object) (decide.Result, error) {
	if live == nil && w.item.IsSketch() && !p.in.Rehearsing {
		return nothing, fmt.Errorf("%s has just gone: %w", t.Ref, decide.ErrStale) // the next pass makes its keys
	}
	if body == nil || (w.step.ReadsCurrent && live != nil) {
		var err error
		if body, err = render(w.item, t, live); err != nil {
			return nothing, err
		}
	}
	if body == nil { // given current, the template names nothing
		delete(p.named, naming{ref: t.Unversioned()})
		return nothing, nil
	}
	template, err := p.parent.Want(w.step, t, body)
	if err != nil {
		return nothing, err
	}
	intent, err := template.Compare(live)
	if err != nil {
		return intent.Untouched(), err
	}
	if !intent.Interim {
		return p.carryOut(w, intent)
	}

	if err := p.checkRival(w.step, t, live); err != nil {
		return nothing, err
	}
	reclaimed, err := p.submitFor(w, intent)
	if err != nil {
		return reclaimed, err
	}
	if intent, err = template.Compare(reclaimed.Object); err != nil {
		return reclaimed, err
	}
	intent.Handover.Repairs = false // what is missing from our apply is what we have just patched
	result, err := p.carryOut(w, intent)
	if !result.Changed() {
		result.Action = reclaimed.Action
	}
	return result, err
}

func (p *pass) carryOut(w *work, intent decide.Intent) (decide.Result, error) {
	result, err := p.submitFor(w, intent)
	if intent.Verb == decide.Apply && apierrors.IsInvalid(err) {
		if next, found := intent.Template.AfterRefusal(intent.Live); found {
			result, err = p.submit(next)
		}
	}
	if err == nil && result.Action == decide.Deleted {
		err = intent.Template.AwaitSuccessor()
	}
	if err != nil {
		return result, err
	}
	if disown, needed := intent.Template.Disown(result.Object); needed {
		return p.submit(disown)
	}
	return result, err
}

// findChild returns the object of a child's name, if there is reason to think that one exists.
func (p *pass) findChild(s *rules.Step, t cluster.Target) (live *object.Object, isCached bool, err error) {
	if live, err = p.reads.Child(s.Kinds, t); err != nil {
		return nil, false, err
	}
	isCached = live != nil
	if !isCached && p.reads.IsPinned(t) {
		pinned, err := p.reads.Pinned(t.Ref)
		if err == nil && pinned == nil {
			return nil, false, nil
		}
		live = pinned
	}
	if live != nil && !p.takesFieldsOver(s, live) {
		return live, isCached, nil
	}
	if live != nil || s.Shared || s.Adopt || p.isFormerChild(t) {
		live, err = p.reads.Fetch(t)
	}
	return live, false, err
}

// takesFieldsOver reports whether applying to an object may inherit a former operator's fields. That needs all of its
// managedFields, which no cache keeps.
func (p *pass) takesFieldsOver(s *rules.Step, live *object.Object) bool {
	isClaimed := slices.ContainsFunc(live.UncheckedClaims(), func(c object.Claim) bool { return !c.Mark })
	return p.rule.Adopt != nil && s.Update != rules.UpdateNever && !isClaimed
}

func (p *pass) isFormerChild(t cluster.Target) bool {
	kinds := slices.DeleteFunc(slices.Clone(p.rule.Footprint.Adopted), func(k rules.Kind) bool { return !k.Covers(t.APIVersion, t.Kind) })
	return slices.ContainsFunc(p.formerChildren(kinds), func(c decide.Child) bool { return c.Target.Ref == t.Ref })
}

// render evaluates an item again, now that its live object is known. It gives nil if the item then names nothing.
func render(item plan.Item, t cluster.Target, live *object.Object) (map[string]any, error) {
	bodies, err := item.Templates(live.Data())
	for _, body := range bodies {
		ref := object.RefOf(body, t.Cluster)
		sameNamespace := ref.Namespace == t.Namespace || ref.Namespace == "" || t.Namespace == ""
		if ref.Kind == t.Kind && ref.Name == t.Name && sameNamespace {
			return body, nil
		}
	}
	if err == nil && len(bodies) > 0 {
		err = fmt.Errorf("the name of %s depends on current, or on random()", t.Ref)
	}
	return nil, err
}

// childrenExist reports whether a step has nothing to create, without making its keys to find out.
func (p *pass) childrenExist(s *rules.Step) bool {
	items, err := p.eval.Sketch().Items(s)
	if err != nil {
		return false
	}
	for _, item := range items {
		if item.Err != nil || !p.itemExists(s, item) {
			return false
		}
	}
	return true
}

func (p *pass) itemExists(s *rules.Step, item plan.Item) bool {
	bodies, err := item.Templates(nil)
	if err != nil {
		return false
	}
	for _, body := range bodies {
		t, err := p.locate(s, item, body)
		if err != nil {
			return false
		}
		if live, _, err := p.findChild(s, t); err != nil || live == nil {
			return false
		}
	}
	return true
}
