package apply

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

func detailsOf(err error) metav1.StatusDetails {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || status.ErrStatus.Details == nil {
		return metav1.StatusDetails{}
	}
	return *status.ErrStatus.Details
}

// describe turns a refusal into ErrStale, or into an error for users. needs are the RBAC verbs of the request.
func describe(verb string, t cluster.Target, err error, subresource string, needs ...string) error {
	details := detailsOf(err)
	replaced := slices.ContainsFunc(details.Causes, func(c metav1.StatusCause) bool { return c.Field == "metadata.uid" })
	// A create into a missing namespace is NotFound too, but is about the namespace.
	gone := cluster.IsAbsent(err, t.Name) && details.Kind == t.Resource.Resource
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || replaced || gone {
		return fmt.Errorf("%s %w", t.Ref, decide.ErrStale)
	}
	if apierrors.IsInvalid(err) && len(details.Causes) > 0 {
		err = invalid{err, details.Causes}
	}
	resource := t.Resource
	resource.Resource = path.Join(resource.Resource, subresource)
	return fmt.Errorf("%s %s: %w", verb, t.Ref, cluster.Explain(err, resource, t.Namespace, needs...))
}

// invalid is a refusal without the large values that the server quotes, which bury the reason.
type invalid struct {
	refusal error
	causes  []metav1.StatusCause
}

var quotedObject = regexp.MustCompile(`(?s)^Invalid value: [^"].{100,}[}\]]: `)

func (e invalid) Unwrap() error { return e.refusal }

func (e invalid) Error() string {
	var problems []string
	for _, c := range e.causes {
		problem := quotedObject.ReplaceAllString(c.Message, "")
		if c.Field != "" {
			problem = c.Field + ": " + problem
		}
		if strings.HasSuffix(problem, "field is immutable") {
			problem += " (delete the object to have it made anew, or give the step update: recreate)"
		}
		problems = append(problems, problem)
	}
	return strings.Join(problems, "; ")
}

// isMistyped reports whether the body of an apply does not fit its schema. The server answers that with a 500, and no reason but the text.
func isMistyped(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

var allocated = regexp.MustCompile(`^Invalid value: (?:\S*[{\[])?("[^"]+"|\d+).* is already allocated`)

// isHeldBy reports whether all that a refusal objects to are ports and addresses which a live object holds itself.
func isHeldBy(err error, live *object.Object) bool {
	causes := detailsOf(err).Causes
	if !apierrors.IsInvalid(err) || len(causes) == 0 {
		return false
	}
	spec, _ := object.Encode(live.Object["spec"]) // it came from JSON
	values := strings.FieldsFunc(string(spec), func(r rune) bool { return strings.ContainsRune("{}[],", r) })
	for _, cause := range causes {
		match := allocated.FindStringSubmatch(cause.Message)
		if match == nil {
			return false
		}
		if !slices.ContainsFunc(values, func(value string) bool { return value == match[1] || strings.HasSuffix(value, `":`+match[1]) }) {
			return false
		}
	}
	return true
}
