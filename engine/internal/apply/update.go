package apply

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

// update applies a body to an object that exists, and moves fields between managers as the intent says.
func (a *Applier) update(intent decide.Intent) (decide.Result, error) {
	handover := intent.Handover
	live := intent.Live
	if handover.Former != nil {
		var err error
		if live, err = a.inherit(intent); err != nil {
			return intent.Untouched(), err
		}
	}
	reply, err := a.takeAndApply(intent, live, handover.Lists)
	if apierrors.IsInvalid(err) && len(handover.Neighbours) > 0 {
		reply, err = a.takeAndApply(intent, live, handover.Neighbours)
	}
	if err == nil && handover.Sole {
		reply, err = a.holdAlone(intent.Target, reply, intent.Manager)
	}
	result, err := updated(intent, reply, err)
	if handover.Repairs && result.Changed() && live.LastWriter != object.Manager {
		result.Undid = decide.OtherWriter(live)
	}
	return result, err
}

// tryUpdate is the dry run of an update. That cannot move fields between managers
// first, so where a plain create holds what is to go, a merge patch stands in for the apply.
func (a *Applier) tryUpdate(intent decide.Intent) error {
	if !intent.Handover.Created {
		_, err := a.applyOverLeftovers(intent, intent.Live)
		return err
	}
	t := intent.Target
	text, err := object.Encode(intent.Live.Applied(object.Manager).AsMergePatch(intent.Body))
	if err == nil {
		_, err = a.send(t, "patch", types.MergePatchType, text, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	if err == nil || (apierrors.IsInvalid(err) && withoutLeftovers(err, intent.Body, intent.Live.Object) != nil) {
		return nil
	}
	return describe("apply", t, err, "", "patch")
}

// takeAndApply first makes ours what a plain create holds, and what other managers hold beneath some paths, so that the apply removes it.
func (a *Applier) takeAndApply(intent decide.Intent, live *object.Object, paths [][]string) (*object.Object, error) {
	if len(paths) == 0 && !intent.Handover.Created {
		return a.applyOverLeftovers(intent, live)
	}
	fresh, err := a.fetch(intent.Target, live)
	if err != nil {
		return nil, err
	}
	if isGuarded(intent.Body) && fresh.GetResourceVersion() != live.GetResourceVersion() {
		return nil, fmt.Errorf("%s %w", intent.Target.Ref, decide.ErrStale)
	}
	entries, err := succeedCreate(fresh)
	if err != nil {
		return nil, err
	}
	entries, moved, err := takeBeneath(entries, paths)
	if err == nil && (moved || fresh.HeldByCreate()) {
		live, err = a.setManagedFields(intent.Target, fresh, entries)
	}
	if err != nil {
		return nil, err
	}
	return a.applyOverLeftovers(intent, live)
}

func isGuarded(body map[string]any) bool {
	return object.At(body, "metadata", "resourceVersion") != nil
}

// applyOverLeftovers applies the body, also where the server has filled in a default that the body rules out.
// An apply cannot remove that, as it is nobody's: a Deployment's rollingUpdate, when its strategy becomes Recreate.
func (a *Applier) applyOverLeftovers(intent decide.Intent, live *object.Object) (*object.Object, error) {
	reply, refusal := a.reapply(intent, live)
	if intent.Template == nil || !apierrors.IsInvalid(refusal) {
		return reply, refusal
	}
	patch := withoutLeftovers(refusal, intent.Body, live.Object)
	if patch == nil {
		return nil, refusal
	}
	live, err := a.mergePatch(intent.Target, live, patch, object.Manager)
	if errors.Is(err, decide.ErrStale) {
		return nil, err
	}
	if err != nil {
		return nil, refusal
	}
	if a.dryRun != nil {
		return live, nil
	}
	if reply, err = a.reapply(intent, live); err != nil {
		return nil, err
	}
	return a.holdAlone(intent.Target, reply, intent.Manager)
}

// withoutLeftovers returns a merge patch that removes the fields that a refusal names and the body lacks,
// and that sets the plain values beside them, which rule them out. It is nil if the refusal has any other cause.
func withoutLeftovers(refusal error, body, live map[string]any) map[string]any {
	var patch map[string]any
	for _, cause := range detailsOf(refusal).Causes {
		path := strings.Split(cause.Field, ".")
		if len(path) < 2 || path[0] == "metadata" || object.At(body, path...) != nil || object.At(live, path...) == nil {
			return nil
		}
		around, leftover := path[:len(path)-1], path[len(path)-1]
		changes := map[string]any{}
		for key, value := range object.Diff(object.Map(live, around...), object.Map(body, around...)) {
			switch value.(type) {
			case string, bool, int64:
				changes[key] = value
			}
		}
		if len(changes) == 0 {
			return nil // nothing that the body changes is at odds with it
		}
		if patch == nil {
			patch = map[string]any{}
		}
		for key, value := range changes {
			object.Set(patch, value, append(around[:len(around):len(around)], key)...)
		}
		object.Map(patch, around...)[leftover] = nil
	}
	return patch
}

// reapply applies the body to the object as it is in live.
func (a *Applier) reapply(intent decide.Intent, live *object.Object) (*object.Object, error) {
	body := intent.Body
	if isGuarded(body) {
		body = withVersion(body, live.GetResourceVersion())
	}
	reply, err := a.apply(intent.Target, body, intent.Manager)
	if err == nil && a.dryRun == nil && dropsEmptiedMap(body, live.Object, reply.Object) {
		return a.reapply(intent, reply)
	}
	return reply, err
}

// dropsEmptiedMap reports whether an apply has removed a map that it was to leave
// empty. The server does that when the map loses its last field; a second apply adds it again.
func dropsEmptiedMap(sent, before, after map[string]any) bool {
	for key := range sent {
		inner := object.Map(sent, key)
		if inner == nil || key == "metadata" || len(object.Map(before, key)) == 0 {
			continue
		}
		if len(inner) == 0 && after[key] == nil {
			return true
		}
		if dropsEmptiedMap(inner, object.Map(before, key), object.Map(after, key)) {
			return true
		}
	}
	return false
}
