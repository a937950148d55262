package watch

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Only the server knows what a field selector selects. A Pod without
// spec.hostNetwork has the value "false", a custom resource without a field has
// "", and a Job's status.successful is no path at all. An object can be judged
// here only by the fields that it has.

const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// Match is what can be told of an object and a selector without asking the server.
type Match int

// The matches, from the worst to the best.
const (
	No Match = iota
	// Unlikely and Likely are guesses, which take a missing field for a zero value.
	Unlikely
	Likely
	Yes
)

// Certain reports whether the server is bound to agree.
func (m Match) Certain() bool { return m == No || m == Yes }

// FitFields judges an unstructured object by a field selector.
func FitFields(selector fields.Selector, data map[string]any) Match {
	match := Yes
	for _, r := range selector.Requirements() {
		match = min(match, fitField(r, data))
	}
	return match
}

func fitField(r fields.Requirement, data map[string]any) Match {
	wantsEqual := r.Operator != selection.NotEquals
	text, known := scalarAt(data, r.Field)
	if known || r.Field == nameField || r.Field == namespaceField {
		if (text == r.Value) == wantsEqual {
			return Yes
		}
		return No
	}
	isZero := r.Value == "" || r.Value == "false" || r.Value == "0"
	if isZero == wantsEqual {
		return Likely
	}
	return Unlikely
}

// scalarAt returns the text of the field at a dotted path, if that is a number, a bool or text that is not empty.
func scalarAt(data map[string]any, path string) (string, bool) {
	switch value := object.At(data, strings.Split(path, ".")...).(type) {
	case string:
		return value, value != ""
	case int64, bool:
		return fmt.Sprint(value), true
	}
	return "", false
}

// fit judges an object of the cache's resource by the cache's selection.
func (c *Cache) fit(o *object.Object) Match {
	if c.Namespace != "" && c.Namespace != o.GetNamespace() {
		return No
	}
	if !c.labels.Matches(object.LabelsOf(o.Object)) {
		return No
	}
	return FitFields(c.fields, o.Object)
}

// Belongs reports whether an object of the cache's resource belongs in it,
// whether or not its event has come. It asks the server if only that can tell.
func (c *Cache) Belongs(ctx context.Context, o *object.Object) (bool, error) {
	if match := c.fit(o); match.Certain() {
		return match == Yes, nil
	}
	if stored := c.stored(keyOf(o)); stored != nil && stored.GetUID() == o.GetUID() && stored.Version == o.Version {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	selector := fields.AndSelectors(c.fields, fields.OneTermEqualSelector(nameField, o.GetName()))
	list, err := c.collection(o.GetNamespace()).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return false, fmt.Errorf("list %s: %w", c.Resource.GroupResource(), cluster.Explain(err, c.Resource, c.Namespace, "list"))
	}
	return len(list.Items) > 0, nil
}
