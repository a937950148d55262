package decide

import (
	"maps"
	"slices"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Patch says what makes an object look like after.
func (p *Parent) Patch(step string, t cluster.Target, live *object.Object, after map[string]any) Intent {
	intent := Intent{Verb: Leave, Target: t, Step: step, Live: live}
	patch := object.Diff(live.Object, after)
	if patch == nil {
		return intent
	}
	// A schema may prune or default what is sent, and then the same patch would be sent in every pass.
	history, _ := p.Histories.of(step, t.Ref, object.Hash(patch))
	if history.isSettled(live) {
		return intent
	}
	intent.Verb = Patch
	intent.Body = patch
	intent.History = history
	return intent
}

// StatusStep stands for the rule's status where a step is named.
const StatusStep = "(status)"

// Status says what gives the parent, as it is in live, a status.
func (p *Parent) Status(t cluster.Target, live *object.Object, status map[string]any) Intent {
	after := maps.Clone(live.Object)
	stored := object.Map(live.Object, "status")
	// Without the subresource, each status that is written is a new generation to observe.
	onlyGeneration := !t.Resource.Status && object.Equal(withoutGenerations(stored), withoutGenerations(status))
	if (len(status) > 0 || stored != nil) && !onlyGeneration {
		after["status"] = status
	}
	intent := p.Patch(StatusStep, t, live, after)
	intent.IsStatus = true
	return intent
}

func withoutGenerations(status map[string]any) map[string]any {
	unobserved := map[string]any{"observedGeneration": nil}
	var conditions []any
	for _, condition := range mapsAt(status, "conditions") {
		conditions = append(conditions, object.Merge(condition, unobserved))
	}
	status = object.Merge(status, unobserved)
	if conditions != nil {
		status["conditions"] = conditions
	}
	return status
}

// Finalizers says what gives an object one finalizer, unless that is "", and takes others off.
func Finalizers(by object.Installation, t cluster.Target, live *object.Object, add string, remove []string) Intent {
	intent := Intent{Verb: Leave, Target: t, Step: "(finalizer)", Live: live, Manager: by.FinalizerManager()}
	before := live.GetFinalizers()
	var after []any
	for _, finalizer := range before {
		if finalizer == add || !slices.Contains(remove, finalizer) {
			after = append(after, finalizer)
		}
	}
	lacksIt := add != "" && !slices.Contains(before, add)
	if lacksIt {
		after = append(after, add)
	} else if len(after) == len(before) {
		return intent
	}
	metadata := map[string]any{"finalizers": nil}
	if len(after) > 0 {
		metadata["finalizers"] = after
	}
	intent.Verb = Patch
	intent.Body = map[string]any{"metadata": metadata}
	return intent
}

// Annotate says what sets one annotation, or removes it for "".
func Annotate(t cluster.Target, live *object.Object, key, value string) Intent {
	intent := Intent{Verb: Leave, Target: t, Live: live}
	if live.Annotation(key) == value {
		return intent
	}
	annotations := map[string]any{key: value}
	if value == "" {
		annotations[key] = nil
	}
	intent.Verb = Patch
	intent.Body = map[string]any{"metadata": map[string]any{"annotations": annotations}}
	return intent
}

// Mark says what holds fields on an object, under a field manager of the parent's and step's
// own. The server then keeps a field until its last manager lets go. It takes fields over.
func (p *Parent) Mark(step *rules.Step, t cluster.Target, live *object.Object, fields map[string]any) Intent {
	if fields == nil {
		fields = map[string]any{}
	}
	p.normalize(t, fields)
	if finalizers, isList := object.At(fields, "metadata", "finalizers").([]any); isList && live.Deleting() {
		// The server refuses a new finalizer on a dying object.
		object.Set(fields, slices.DeleteFunc(finalizers, func(item any) bool {
			finalizer, _ := item.(string)
			return !slices.Contains(live.GetFinalizers(), finalizer)
		}), "metadata", "finalizers")
	}
	claim := p.newClaim(step, object.Hash(fields))
	manager := claim.Manager(t.Ref)
	history, _ := p.Histories.of(step.Name, t.Ref, claim.Hash)
	isAnonymous := p.isStamped(live, t.Ref, claim) // a mark need not say which installation made it
	claim.By = p.Installation
	isCurrent := isAnonymous || p.isStamped(live, t.Ref, claim)

	intent := Intent{Verb: Leave, Target: t, Step: step.Name, Live: live, Manager: manager}
	applied := live.Applied(manager)
	// A mark that has no field manager has been restored, and whoever did that holds its fields.
	isCopied := slices.ContainsFunc(live.Claims(t.Cluster), func(other object.Claim) bool {
		return other.Mark && other.Parent == p.Key && live.Applied(other.Manager(t.Ref)) == nil
	})
	isHeld := !isCopied && applied.Covers(fields, live.Object)
	if isCurrent && (history.isSettled(live) || isHeld) {
		return intent
	}
	object.Set(fields, string(live.GetUID()), "metadata", "uid")
	p.stamp(fields, t.Ref, claim)
	intent.Verb = Apply
	intent.Body = fields
	intent.History = history
	intent.Handover.Repairs = isCurrent
	intent.Handover.Sole = isCopied
	return intent
}

// Deletion says what carries out a delete step for an object.
func (p *Parent) Deletion(step *rules.Step, t cluster.Target, live *object.Object) Intent {
	intent := Intent{Verb: Delete, Target: t, Step: step.Name, Why: "the step says so", Live: live, GracePeriod: step.GracePeriod}
	for _, claim := range live.Claims(t.Cluster) {
		if !claim.Mark && claim.UID == p.UID() && claim.Owned {
			// The garbage collector may be orphaning it, which shows as a change.
			intent.Exact = p.Object.Deleting()
			intent.Confirm = !p.Object.Deleting() && !object.HasOwner(live.Object, claim.UID)
		}
	}
	// A second deletion can only shorten the time that an object has left.
	left := live.GetDeletionGracePeriodSeconds()
	shortens := step.GracePeriod != nil && left != nil && *step.GracePeriod < *left
	if live.Deleting() && !shortens {
		intent.Verb = Leave
	}
	return intent
}
