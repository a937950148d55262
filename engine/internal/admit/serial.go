package admit

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// decideInTurn decides on the leader, after all earlier requests, and with what they are about to store in view.
func (v *review) decideInTurn(ctx context.Context) (webhook.Verdict, error) {
	forLeader := webhook.Verdict{ForLeader: true}
	pending := v.reviewer.Pending
	own := writeOf(v.change, !v.mutating)
	mayDecide := func() bool { return v.request.MayDecide(pending.hasBegun(own, v.reviewer.Clock.Now())) }
	if !mayDecide() {
		return forLeader, nil
	}
	burst, entered := pending.enter(ctx, v.reviewer.Clock.Now)
	if !entered {
		return forLeader, nil
	}
	defer pending.leave()

	v.reads.Serial = &world.Serial{
		Kind:  rules.Kind{APIVersion: object.Text(v.change.self, "apiVersion"), Kind: object.Text(v.change.self, "kind")},
		Lists: burst.lists,
		Amend: func(listed []*object.Object, wanted func(*object.Object) bool) []*object.Object {
			return burst.amend(own, listed, wanted)
		},
	}
	v.eval = v.evaluation(v.change.self) // the lets that were read so far have not waited for the turn
	decide := v.validateInTurn
	if v.mutating {
		decide = v.mutateInTurn
	}
	verdict, stored, err := decide()
	if !mayDecide() {
		return forLeader, nil
	}
	// An update that changes nothing is never stored.
	idle := v.change.operation == admissionv1.Update && object.Equal(stored, v.change.old)
	if stored != nil && !idle && !v.change.dryRun {
		pending.add(own, stored, v.reviewer.Clock.Now())
	}
	return verdict, err
}

// validateInTurn also returns the object that others must count from now on, or nil.
func (v *review) validateInTurn() (webhook.Verdict, map[string]any, error) {
	verdict, err := v.validate()
	if err != nil || verdict.Refusal != nil {
		return verdict, nil, err
	}
	return verdict, v.change.self, nil
}

// mutateInTurn also returns the object that others must count from now on, or nil.
func (v *review) mutateInTurn() (webhook.Verdict, map[string]any, error) {
	// Others have been decided since, so a second look could take what one of them has been given.
	verdict := webhook.Verdict{Once: true}
	after, err := v.mutate()
	creates := v.change.operation == admissionv1.Create
	switch {
	case err != nil:
		return verdict, nil, err
	case after == nil && !creates:
		return verdict, v.change.self, nil
	case after == nil && !v.isListed(v.change.self):
		return verdict, nil, nil
	case after == nil:
		after = v.change.self
	}
	// A new object has no UID yet, and perhaps no name. It is known by this once it is stored.
	after = with(after, v.request.UID, "metadata", "annotations", object.AdmissionAnnotation)
	verdict.Object = v.change.asRequested(after)
	return verdict, after, nil
}

// isListed reports whether one of the bundle's sources could have an object.
func (v *review) isListed(data map[string]any) bool {
	return slices.ContainsFunc(v.reviewer.Binding.Bundle.Sources, func(s *rules.Source) bool {
		selector, _ := labels.Parse(s.Labels) // the loader has checked it
		return s.Read && s.Covers(object.Text(data, "apiVersion"), object.Text(data, "kind")) && selector.Matches(object.LabelsOf(data))
	})
}

// objectOf leaves data as it is.
func objectOf(data map[string]any) *object.Object {
	return object.New(&unstructured.Unstructured{Object: object.Detached(data)})
}
