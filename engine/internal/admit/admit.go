// Package admit answers admission requests from a bundle's Admission documents.
package admit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Reviewer answers for one Admission of one binding.
type Reviewer struct {
	Admission *rules.Admission
	Binding   *world.Binding
	Clock     clock.PassiveClock
	// Pending is shared by all admissions and revisions of the bundle.
	Pending *Pending

	// Fault is told of an expression that fails, and Reviewed of each request that has been decided.
	Fault    func(message string)
	Reviewed func(mutating, allowed bool, took time.Duration)
}

// A review is one look at one request.
type review struct {
	reviewer *Reviewer
	request  *webhook.Request
	mutating bool
	change   change
	reads    *world.Reads
	eval     *plan.Evaluation
}

// hookFunc returns the Review of a hook that has this Via.
func (r *Reviewer) hookFunc(via string, mutating bool) func(context.Context, *webhook.Request) webhook.Verdict {
	selector, _ := labels.Parse(r.Admission.Watch.Labels) // the loader has checked it
	return func(ctx context.Context, request *webhook.Request) webhook.Verdict {
		began := time.Now()
		reader := watch.NewReader(func() {})
		defer reader.Close()
		v := &review{reviewer: r, request: request, mutating: mutating, reads: r.Binding.Reads(ctx, reader, nil, r.Clock.Now())}
		v.reads.Unrecorded()

		verdict, err := v.decide(ctx, via, selector)
		if err != nil {
			verdict = v.failed(err)
		}
		if verdict.Refusal != nil {
			r.Pending.refuse(v.change, !mutating)
		}
		if !verdict.ForLeader && !request.Repeated {
			r.Reviewed(mutating, verdict.Refusal == nil, time.Since(began))
		}
		return verdict
	}
}

func (v *review) decide(ctx context.Context, via string, selector labels.Selector) (webhook.Verdict, error) {
	var err error
	v.change, err = v.changeOf(via)
	v.eval = v.evaluation(v.change.self)
	v.reads.ShareInReview(v.eval)
	defer v.eval.Close()
	if err != nil || !v.change.concerns(v.reviewer.Admission.Watch.Name, selector) {
		return webhook.Verdict{Once: true}, err
	}
	filter, err := v.eval.Excluded()
	if err != nil || filter != nil {
		return webhook.Verdict{}, err
	}
	if condition := v.reviewer.Admission.Serial; condition != nil {
		serial, err := v.eval.Holds(condition)
		if err != nil {
			return webhook.Verdict{}, err
		}
		if serial {
			return v.decideInTurn(ctx)
		}
	}
	if !v.mutating {
		return v.validate()
	}
	after, err := v.mutate()
	if err != nil || after == nil {
		return webhook.Verdict{}, err
	}
	return webhook.Verdict{Object: v.change.asRequested(after), Once: v.mayBeRepeated(via) && !v.isStable(after)}, nil
}

// evaluation begins one in which the request's object is self.
func (v *review) evaluation(self map[string]any) *plan.Evaluation {
	eval := plan.New(v.reviewer.Binding.Bundle, v.reads, &v.reviewer.Admission.Subject, self)
	if v.eval != nil {
		eval.CountWith(v.eval)
	}
	if v.change.asCreation {
		eval.Set("oldObject", nil)
		eval.SetValue("operation", "create")
	} else {
		eval.Set("oldObject", v.change.old)
		eval.SetValue("operation", strings.ToLower(string(v.change.operation)))
	}
	user := v.request.User
	eval.SetValue("request", map[string]any{
		"namespace": v.request.Namespace,
		"name":      v.change.name,
		"dryRun":    v.change.dryRun,
		"userInfo":  map[string]any{"username": user.Username, "uid": user.UID, "groups": user.Groups},
	})
	return eval
}

// mutate returns the object after the edits, or nil if it stays as it is.
func (v *review) mutate() (map[string]any, error) {
	after, err := v.eval.Mutate(v.reviewer.Admission)
	// A deletion stores nothing, and a patch would fail it. Its edits can only refuse.
	if err != nil || v.change.operation == admissionv1.Delete || object.Equal(v.change.self, after) {
		return nil, err
	}
	return after, nil
}

func (v *review) mayBeRepeated(via string) bool { return via == "" && !v.request.Repeated }

// isStable reports whether the edits leave their own result alone, and do not refuse it.
func (v *review) isStable(after map[string]any) bool {
	again, err := v.evaluation(after).Mutate(v.reviewer.Admission)
	return err == nil && object.Equal(after, again)
}

func (v *review) validate() (webhook.Verdict, error) {
	problems, err := v.problems(v.reviewer.Admission.Validate)
	if err != nil {
		return webhook.Verdict{}, err
	}
	var verdict webhook.Verdict
	if len(problems) > 0 {
		verdict = v.invalid(problems)
	}
	warnings, err := v.problems(v.reviewer.Admission.Warn)
	if err != nil {
		warnings = []plan.Problem{{Message: v.fault(err)}} // a broken warning refuses nothing
	}
	for _, w := range warnings {
		verdict.Warnings = append(verdict.Warnings, w.String())
	}
	return verdict, nil
}

// problems evaluates validate or warn, with no secret in the result.
func (v *review) problems(tree *rules.Tree) ([]plan.Problem, error) {
	problems, err := v.eval.Problems(tree)
	if err != nil {
		return nil, err
	}
	if v.change.asCreation && len(problems) > 0 {
		// The admission has not asked for updates, so only what this one adds can be held against it.
		earlier, _ := v.evaluation(v.change.old).Problems(tree) // if that fails, nothing is excused
		for _, p := range earlier {
			if i := slices.Index(problems, p); i >= 0 {
				problems = slices.Delete(problems, i, i+1)
			}
		}
	}
	for i, p := range problems {
		problems[i] = plan.Problem{Field: v.eval.Redact(p.Field), Message: v.eval.Redact(strings.TrimSpace(p.Message))}
	}
	return problems, nil
}

func (v *review) invalid(problems []plan.Problem) webhook.Verdict {
	ref := object.RefOf(v.change.self, object.Cluster{})
	details := &metav1.StatusDetails{Group: ref.Group(), Kind: ref.Kind, Name: ref.Name}
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.String())
		details.Causes = append(details.Causes, metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: p.Field, Message: p.Message})
	}
	verdict := webhook.Refuse(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, strings.Join(lines, "; "))
	verdict.Refusal.Details = details
	return verdict
}

func (v *review) failed(err error) webhook.Verdict {
	if _, deliberate := errors.AsType[*rules.Refusal](err); deliberate {
		return webhook.Refuse(http.StatusForbidden, metav1.StatusReasonForbidden, v.eval.Message(err))
	}
	message := v.fault(err)
	if v.reviewer.Admission.FailOpen {
		return webhook.Verdict{Warnings: []string{message}, Once: true}
	}
	return webhook.Refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError, message)
}

func (v *review) fault(err error) string {
	r := v.reviewer
	message := fmt.Sprintf("admission %q of bundle %q: %s", r.Admission.Name, r.Binding.Bundle.Name, v.eval.Message(err))
	r.Fault(message)
	return message
}
