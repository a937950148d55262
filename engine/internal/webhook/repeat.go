package webhook

import (
	"context"
	"maps"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"

	"github.com/operon-dev/operon/engine/internal/object"
)

// A later webhook may add what a mutation should have reached, such as a container. An API server can call a
// hook again then, but does not say that it does, and not every mutation can bear being applied to its own result.
// So a mutating hook has three entries, which pass on an annotation that is never stored:
//
//   - The first is called once, and mutates. If that changes anything, it notes whether it can be repeated.
//   - The second may be called again. It is skipped if the note says no. It takes a note off, and mutates if there is none.
//   - The third is called only if a note is left, and takes it off.
const (
	noteAnnotation = "operon.dev/mutation"
	noteRepeatable = "repeatable"
	noteOnce       = "once"

	// These are the Via of the second and the third.
	viaAgain = "again"
	viaTidy  = "tidy"

	noteExpression = "object.metadata.?annotations[?'" + noteAnnotation + "'].orValue('')"
)

// repeats reports whether the hook has the second and third entry.
func (h Hook) repeats() bool { return h.Mutating && h.Via == "" }

// sequels returns the hook as its second and third entry register it.
func (h Hook) sequels() (again, tidy Hook) {
	var rules []registration.RuleWithOperations
	for _, rule := range h.Rules {
		rule.Operations = slices.DeleteFunc(slices.Clone(rule.Operations), func(o registration.OperationType) bool { return o == registration.Delete })
		if len(rule.Operations) > 0 {
			rules = append(rules, rule)
		}
	}
	h.Rules = rules

	again = h
	again.Via = viaAgain
	again.Conditions = append(slices.Clip(h.Conditions), registration.MatchCondition{
		Name: "repeatable", Expression: noteExpression + " != '" + noteOnce + "'",
	})

	tidy = h
	tidy.Via = viaTidy
	tidy.ObjectSelector = nil // the mutation may have changed the labels
	tidy.Conditions = []registration.MatchCondition{{Name: "noted", Expression: noteExpression + " != ''"}}
	tidy.FailOpen = true
	return again, tidy
}

// firstCall answers for the first entry.
func (h Hook) firstCall(ctx context.Context, request Request) Verdict {
	if request.Object == nil {
		return h.Review(ctx, &request)
	}
	request.Object = withNote(request.Object, "") // a client's own means nothing
	verdict := h.Review(ctx, &request)
	note := ""
	if verdict.Object == nil {
		verdict.Object = request.Object
	} else {
		note = noteRepeatable
	}
	if verdict.Once {
		note = noteOnce
	}
	verdict.Object = withNote(verdict.Object, note)
	return verdict
}

// laterCall answers for the second or the third entry. hooks has the hook that is to be repeated, if any is.
func laterCall(ctx context.Context, hooks []Hook, request Request) Verdict {
	if request.Object == nil {
		return Verdict{}
	}
	if len(hooks) == 0 || noteOn(request.Object) != "" {
		return Verdict{Object: withNote(request.Object, "")}
	}
	request.Repeated = true
	return hooks[0].Review(ctx, &request)
}

func noteOn(data map[string]any) string {
	return object.Text(data, "metadata", "annotations", noteAnnotation)
}

// withNote returns an object that has the note, or none for "". It shares the rest with data.
func withNote(data map[string]any, note string) map[string]any {
	if noteOn(data) == note {
		return data
	}
	annotations := map[string]any{}
	maps.Copy(annotations, object.Map(data, "metadata", "annotations"))
	annotations[noteAnnotation] = note
	if note == "" {
		delete(annotations, noteAnnotation)
	}
	metadata := map[string]any{}
	maps.Copy(metadata, object.Map(data, "metadata"))
	metadata["annotations"] = annotations
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	data = maps.Clone(data)
	data["metadata"] = metadata
	return data
}
