package rehearsal

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/revision"
)

// maxNesting is how far a change is followed through children that are parents themselves.
const maxNesting = 4

// contrast is what the rules do for a parent without a change, and with it.
type contrast struct{ old, next *performance }

// nested plays each child that gets another template, and is a parent itself, as it is and as it would be.
func (r *Rehearsal) nested(outer contrast, depth int) (contrasts []contrast) {
	if depth == maxNesting {
		return nil
	}
	was := effectsOf(outer.old)
	for _, intent := range outer.next.intents {
		formerly := was[intent.Target.Unversioned()]
		isUpdate := intent.Verb == decide.Apply && intent.Template != nil && intent.Target.Cluster.IsHost()
		if !isUpdate || formerly == nil || formerly.template == nil {
			continue
		}
		for _, of := range r.watchersOf(intent.Target.Ref) {
			change := object.Diff(formerly.template.Steady, intent.Template.Steady)
			if change == nil {
				break
			}
			key := object.ParentKey(intent.Target.Ref)
			changed := object.New(&unstructured.Unstructured{Object: object.Merge(intent.Live.Object, change)})
			inner := contrast{r.play(of, scene{parent: key}), r.play(of, scene{parent: key, self: changed})}
			contrasts = append(append(contrasts, inner), r.nested(inner, depth+1)...)
		}
		delete(was, intent.Target.Unversioned()) // a later round may repeat the intent
	}
	return contrasts
}

// watchersOf returns those of the new revision and of other bundles' that have a rule for an object's kind.
func (r *Rehearsal) watchersOf(ref object.Ref) (watchers []*revision.Revision) {
	watches := func(rule *revision.Rule) bool {
		target, isWatched := rule.Target(ref)
		return isWatched && target.Group() == ref.Group()
	}
	for _, of := range append([]*revision.Revision{r.new}, r.options.Others...) {
		if slices.ContainsFunc(of.Rules, watches) {
			watchers = append(watchers, of)
		}
	}
	return watchers
}
