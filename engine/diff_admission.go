package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/preview"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// RequestChange is a request that admission would answer differently: to create
// an object anew, to update it as it is, or to delete it.
type RequestChange struct {
	Object    string `json:"object"`
	Operation string `json:"operation"`
	// Refused says that the new rules refuse it, and the old ones do not.
	Refused bool `json:"refused,omitempty"`
	// Diff compares the answers, in the unified format.
	Diff string `json:"diff"`
}

// admissionWatch holds what admission answers under the old rules, until the new ones run.
type admissionWatch struct {
	trial *trial
	// old and next are the bundles whose revision changes.
	old, next []*rules.Bundle
	asked     []askedRequest
}

type askedRequest struct {
	kind      names.Kind
	object    *unstructured.Unstructured
	operation string
	answer    admissionAnswer
}

// admissionAnswer has the object as admitted, or else why it was refused.
type admissionAnswer struct {
	object   map[string]any
	refusal  string
	warnings []string
}

// watchAdmissions puts to the running rules every request that the admissions of a changing bundle may see.
func (t *trial) watchAdmissions(ctx context.Context, old, next []*rules.Bundle) (*admissionWatch, error) {
	w := &admissionWatch{trial: t, old: changing(old, next)}
	for _, b := range changing(next, old) {
		known, err := t.knowsFormerAdmissions(ctx, b, old)
		if err != nil {
			return nil, err
		}
		if known {
			w.next = append(w.next, b)
		} else if len(b.Admissions) > 0 {
			t.options.Note(fmt.Sprintf("the admissions of %s are not compared, as the old ones are not known; name them with --old-rules", b.Name))
		}
	}
	done := sets.New[string]()
	for _, kind := range t.host.Kinds() {
		operations := operationsOn(kind, slices.Concat(w.old, w.next))
		if len(operations) == 0 || done.Has(kind.GroupKind().String()) {
			continue
		}
		done.Insert(kind.GroupKind().String())
		list, err := t.host.Client(kubectl).Resource(kind.Resource()).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			for _, operation := range operations {
				request := askedRequest{kind: kind, object: &list.Items[i], operation: operation}
				if request.answer, err = w.ask(ctx, request); err != nil {
					return nil, err
				}
				w.asked = append(w.asked, request)
			}
		}
	}
	return w, nil
}

// knowsFormerAdmissions reports whether a bundle's old revision is at hand, or it is sure to have had no admission.
func (t *trial) knowsFormerAdmissions(ctx context.Context, b *rules.Bundle, old []*rules.Bundle) (bool, error) {
	switch {
	case bundleNamed(old, b.Name) != nil:
		return true, nil
	case t.source == nil:
		return len(old) > 0, nil
	}
	page, err := t.sandbox.engineOptions().ledger(t.host.Client(kubectl)).Read(ctx, b.Name)
	return !slices.ContainsFunc(page, ledger.Webhooks.SameRule), t.explained(err)
}

// changing returns the bundles that others do not have in the same revision.
func changing(bundles, others []*rules.Bundle) []*rules.Bundle {
	return slices.DeleteFunc(slices.Clone(bundles), func(b *rules.Bundle) bool { return sameRevision(b, bundleNamed(others, b.Name)) })
}

func operationsOn(kind names.Kind, bundles []*rules.Bundle) []string {
	operations := sets.New[string]()
	for _, b := range bundles {
		for _, a := range b.Admissions {
			if a.Watch.Covers(kind.GroupVersion().String(), kind.Kind) {
				operations.Insert(a.Operations...)
			}
		}
	}
	return sets.List(operations.Intersection(sets.New("create", "update", "delete")))
}

// ask takes a request through both phases of admission.
func (w *admissionWatch) ask(ctx context.Context, r askedRequest) (admissionAnswer, error) {
	request, err := r.review()
	if err != nil {
		return admissionAnswer{}, err
	}
	w.trial.sandbox.random.Store(0) // so that both revisions draw the same text
	var answer admissionAnswer
	for _, mutating := range []bool{true, false} {
		response := w.trial.sandbox.Review(ctx, request, mutating)
		answer.warnings = append(answer.warnings, response.Warnings...)
		if !response.Allowed {
			answer.refusal = cmp.Or(cmp.Or(response.Result, &metav1.Status{}).Message, "no reason is given")
			return answer, ctx.Err()
		}
		if len(response.Patch) == 0 {
			continue
		}
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err != nil {
			return answer, err
		}
		if request.Object.Raw, err = patch.Apply(request.Object.Raw); err != nil {
			return answer, fmt.Errorf("admit %s: %w", names.Of(r.object), err)
		}
		admitted := &unstructured.Unstructured{}
		if err := admitted.UnmarshalJSON(request.Object.Raw); err != nil {
			return answer, err
		}
		answer.object = Clean(admitted).Object
	}
	return answer, ctx.Err()
}

func (r askedRequest) review() (*admissionv1.AdmissionRequest, error) {
	raw, err := json.Marshal(r.object)
	request := &admissionv1.AdmissionRequest{
		UID:       r.object.GetUID(),
		Kind:      metav1.GroupVersionKind(r.kind.GroupVersionKind),
		Resource:  metav1.GroupVersionResource(r.kind.Resource()),
		Namespace: r.object.GetNamespace(),
		Name:      r.object.GetName(),
		Operation: admissionv1.Operation(strings.ToUpper(r.operation)),
		UserInfo:  authenticationv1.UserInfo{Username: kubectl, Groups: []string{"system:authenticated"}},
		DryRun:    new(true),
	}
	if request.Operation != admissionv1.Delete {
		request.Object.Raw = raw
	}
	if request.Operation != admissionv1.Create {
		request.OldObject.Raw = raw
	}
	return request, err
}

// shown returns the answer as a document to compare. Where it is one of two that differ in a refusal, the object is beside the point.
func (a admissionAnswer) shown(asked *unstructured.Unstructured, withObject bool) map[string]any {
	document := map[string]any{}
	if withObject {
		document = a.object
		if document == nil {
			document = Clean(asked).Object
		}
	}
	if a.refusal != "" {
		document["(refused)"] = a.refusal
	} else if !withObject {
		document["(allowed)"] = true
	}
	for i, warning := range a.warnings {
		document[fmt.Sprintf("(warning %d)", i+1)] = warning
	}
	return document
}

// compare asks again, now that the new rules run.
func (w *admissionWatch) compare(ctx context.Context, bundles []*rules.Bundle) (admissions []Change, requests []RequestChange, err error) {
	answers := make([]admissionAnswer, len(w.asked))
	for i, r := range w.asked {
		if answers[i], err = w.ask(ctx, r); err != nil {
			return nil, nil, err
		}
	}
	// Only now has every Secret that a mutation reads been copied.
	secrets := sync.OnceValue(func() preview.Secrets { return preview.SecretsOf(bundles, w.trial.host.Objects()) })
	for i, r := range w.asked {
		answer := answers[i]
		if answer.object == nil && r.answer.object == nil && answer.refusal == r.answer.refusal && slices.Equal(answer.warnings, r.answer.warnings) {
			continue
		}
		allowed := r.answer.refusal == "" && answer.refusal == ""
		change := RequestChange{Object: names.Of(r.object), Operation: r.operation, Refused: r.answer.refusal == "" && answer.refusal != ""}
		change.Diff, err = preview.Unified(change.Object, r.answer.shown(r.object, allowed), answer.shown(r.object, allowed), secrets())
		if err != nil {
			return nil, nil, err
		}
		if change.Diff != "" {
			requests = append(requests, change)
		}
	}
	admissions, err = compareDocuments(documentsOf(w.old), documentsOf(w.next))
	return admissions, requests, err
}

// documentsOf returns each admission as it is written, by bundle/name.
func documentsOf(bundles []*rules.Bundle) map[string]map[string]any {
	documents := map[string]map[string]any{}
	for _, b := range bundles {
		for _, a := range b.Admissions {
			docs, _ := rules.Parse(a.Pos.File, b.Folder.Files[filepath.Base(a.Pos.File)]) // the bundle has loaded
			for _, doc := range docs {
				if doc.Pos.Line <= a.Pos.Line { // the last such is its own
					documents[b.Name+"/"+a.Name], _ = doc.Data().(map[string]any)
				}
			}
		}
	}
	return documents
}

func compareDocuments(old, next map[string]map[string]any) (changes []Change, err error) {
	for _, name := range sets.List(sets.KeySet(old).Union(sets.KeySet(next))) {
		change := Change{Object: name, Action: Changed}
		if old[name] == nil {
			change.Action = Created
		} else if next[name] == nil {
			change.Action = Deleted
		}
		if change.Diff, err = preview.Unified("Admission/"+name, old[name], next[name], preview.Secrets{}); err != nil {
			return nil, err
		}
		if change.Diff != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}
