package preview

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/rules/redact"
)

// shortestValue is the length from which a Secret's value is looked for within any text.
const shortestValue = 8

// Secrets is what a diff hides, since a rule may copy it anywhere. The zero value is nothing.
type Secrets struct {
	values []string
	// terms are the parts of the values, such as the password in a URL.
	terms sets.Set[string]
}

// SecretsOf returns the secret parameters of bundles, and what the Secrets among objects hold. It leaves out what
// would hide much and keep nothing secret: the names of objects, and the terms that the rules or a user's object have too.
func SecretsOf(bundles []*rules.Bundle, objects []*unstructured.Unstructured) Secrets {
	s := Secrets{terms: sets.New[string]()}
	values := sets.New[string]()
	for _, obj := range objects {
		if !isSecret(obj.Object) {
			continue
		}
		data, _, _ := unstructured.NestedStringMap(obj.Object, "data")
		for _, encoded := range data {
			decoded, _ := base64.StdEncoding.DecodeString(encoded) // the server has checked it
			if len(decoded) >= shortestValue {
				values.Insert(strings.TrimSuffix(string(decoded), "\n"), encoded)
			}
			s.addTerms(string(decoded))
		}
	}
	for _, b := range bundles {
		s.values = append(s.values, b.Secrets...)
		for _, value := range b.Secrets {
			s.addTerms(value)
		}
	}

	for _, b := range bundles {
		for _, file := range b.Folder.Files {
			s.dropTerms(string(file))
		}
	}
	for _, obj := range objects {
		values.Delete(obj.GetName(), obj.GetNamespace())
		s.dropTerms(obj.GetName(), obj.GetNamespace())
		if len(s.terms) > 0 && isUsers(obj) {
			s.dropTerms(redact.Scalars(obj.Object["spec"])...)
		}
	}
	s.values = append(s.values, sets.List(values)...)
	return s
}

func (s Secrets) addTerms(value string) {
	if utf8.ValidString(value) {
		s.terms.Insert(slices.Collect(redact.New(value).Terms())...)
	}
}

func (s Secrets) dropTerms(texts ...string) {
	for _, text := range texts {
		for term := range redact.Terms(text) {
			s.terms.Delete(term)
		}
	}
}

// isUsers reports whether an object's spec is unlikely to have anything that a rule or an admission has put there.
func isUsers(obj *unstructured.Unstructured) bool {
	if obj.GetKind() == "Pod" || len(obj.GetOwnerReferences()) > 0 || len(object.New(obj.DeepCopy()).UncheckedClaims()) > 0 {
		return false
	}
	return !slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == object.Manager && e.Subresource == ""
	})
}

// areIn reports whether a text or a number holds a secret.
func (s Secrets) areIn(value any) bool {
	switch value := value.(type) {
	case string:
		for term := range redact.Terms(value) {
			if s.terms.Has(term) {
				return true
			}
		}
		return slices.ContainsFunc(s.values, func(secret string) bool { return strings.Contains(value, secret) })
	case int64, float64:
		text := fmt.Sprint(value)
		return s.terms.Has(text) || slices.Contains(s.values, text)
	}
	return false
}
