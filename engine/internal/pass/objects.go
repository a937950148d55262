package pass

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// deletionPoll is how often a step that waits for a deletion looks again, should no event tell it.
const deletionPoll = 30 * time.Second

var nothing = decide.Result{Action: decide.Unchanged}

// actOnObjects runs apply, patch, mark or delete for the objects of one item.
func (p *pass) actOnObjects(w *work) (results []plan.Result) {
	bodies, err := w.item.Templates(nil)
	if err != nil {
		return p.only(err)
	}
	for _, body := range bodies {
		written := nothing
		t, err := p.locate(w.step, w.item, body)
		switch {
		case err != nil:
		case w.step.Verb == rules.Apply:
			written, err = p.applyChild(w, t, body)
		default:
			written, err = p.change(w, t, body)
		}
		result := plan.Result{Verdict: p.judge(err), Ref: t.Ref, Action: written.Action}
		if w.step.Verb == rules.Apply {
			result.Overlays = p.eval.Overlays.Of(t.Ref)
		}
		if written.Object != nil {
			result.Object = written.Object.Object
		}
		p.announce(t.Ref, written)
		results = append(results, result)
		if p.report.Shut != nil {
			break
		}
	}
	return results
}

// locate finds where an object of a step lies, and refuses a place that the step may not reach.
func (p *pass) locate(s *rules.Step, item plan.Item, body map[string]any) (cluster.Target, error) {
	const outside = "%s lies outside the namespace %s; if that is meant, give the step crossNamespace: true"
	ref := object.RefOf(body, item.Cluster)
	home := p.in.Target.Namespace
	if problems := slices.Concat(content.IsPathSegmentName(ref.Name), content.IsPathSegmentName(ref.Namespace)); len(problems) > 0 {
		return cluster.Target{Ref: ref}, fmt.Errorf("%s: a name %s", ref, strings.Join(problems, " and "))
	}
	confined := home != "" && !s.CrossNamespace
	if confined && !item.Cluster.IsHost() && item.Cluster.Namespace != home {
		return cluster.Target{Ref: ref}, fmt.Errorf(outside, item.Cluster, home)
	}
	t, err := p.reads.Resolve(ref, home)
	if err != nil {
		return cluster.Target{Ref: ref}, err
	}
	if confined && t.Namespace != home {
		return t, fmt.Errorf(outside, t.Ref, home)
	}
	return t, nil
}

// change patches, marks or deletes an object. One that does not exist is left so.
func (p *pass) change(w *work, t cluster.Target, given map[string]any) (decide.Result, error) {
	live, err := p.existing(t, given)
	if err != nil || live == nil {
		return nothing, err
	}
	switch w.step.Verb {
	case rules.Patch:
		after, err := w.item.Patched(live.Object)
		if err != nil {
			return nothing, err
		}
		return p.submitChange(w, p.parent.Patch(w.step.Name, t, live, after))
	case rules.Mark:
		return p.mark(w, t, live)
	}
	return p.delete(w, t, live)
}

// existing returns the newest known state of an object that a step has read or merely named.
func (p *pass) existing(t cluster.Target, given map[string]any) (*object.Object, error) {
	uid := types.UID(object.Text(given, "metadata", "uid"))
	if uid == "" || object.Text(given, "metadata", "resourceVersion") == "" {
		return p.reads.Pinned(t.Ref)
	}
	live := object.New(&unstructured.Unstructured{Object: object.Detached(given)})
	if known := p.latest[uid]; known != nil && known.Version > live.Version {
		return known, nil
	}
	if self := p.parent.Object; uid == p.parent.UID() && self.Version == live.Version {
		return self, nil // it knows its last writer
	}
	return live, nil
}

func (p *pass) mark(w *work, t cluster.Target, live *object.Object) (decide.Result, error) {
	p.named[naming{t.Unversioned(), w.step.Name}] = true
	if err := p.useCluster(w.step, t.Cluster); err != nil {
		return nothing, err
	}
	// Only the cached copy knows which fields the mark holds.
	marked, err := p.reads.Child(w.step.Kinds, t)
	if err != nil {
		return nothing, err
	}
	if marked != nil && marked.GetUID() == live.GetUID() {
		live = marked
	}
	fields, err := w.item.Mark(live.Object)
	if err != nil {
		return nothing, err
	}
	return p.submitChange(w, p.parent.Mark(w.step, t, live, fields))
}

func (p *pass) delete(w *work, t cluster.Target, live *object.Object) (decide.Result, error) {
	if p.isOrphan(t, live) {
		return nothing, nil
	}
	result, err := p.submitFor(w, p.parent.Deletion(w.step, t, live))
	if err != nil || !w.step.Wait || result.Object == nil || p.assume(w.step) {
		return result, err
	}
	if len(p.rule.Operations) == 0 {
		p.reads.WakeAt(p.reads.Now().Add(deletionPoll)) // one from a live source wakes nothing
	}
	return result, &decide.Hold{Reason: decide.AwaitingDeletion, Message: fmt.Sprintf("waiting for %s to go", t.Ref)}
}
