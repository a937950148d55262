// Package names reads and writes the names that people give kinds and objects, as kubectl does.
package names

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/rules"
)

// Of returns Kind/namespace/name, or Kind/name.
func Of(obj *unstructured.Unstructured) string {
	return path.Join(obj.GetKind(), obj.GetNamespace(), cmp.Or(obj.GetName(), obj.GetGenerateName()))
}

// Kind is a kind that a cluster serves.
type Kind struct {
	schema.GroupVersionKind
	Plural     string
	ShortNames []string
	Namespaced bool
}

// Kinds is what a cluster serves, with the preferred version of each group first.
type Kinds []Kind

// Served returns the kinds in the answer of discovery, less subresources.
func Served(lists []*metav1.APIResourceList) (kinds Kinds) {
	for _, list := range lists {
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") {
				continue
			}
			kinds = append(kinds, Kind{
				GroupVersionKind: schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind),
				Plural:           r.Name,
				ShortNames:       r.ShortNames,
				Namespaced:       r.Namespaced,
			})
		}
	}
	return kinds
}

// Resource returns the name that requests use.
func (k Kind) Resource() schema.GroupVersionResource { return k.GroupVersion().WithResource(k.Plural) }

// Of returns the kind of an object.
func (kinds Kinds) Of(obj *unstructured.Unstructured) (Kind, error) {
	var known, versions []string
	for _, k := range kinds {
		if k.GroupVersionKind == obj.GroupVersionKind() {
			return k, nil
		}
		if k.Kind == obj.GetKind() {
			versions = append(versions, k.GroupVersion().String())
		} else if k.GroupVersion().String() == obj.GetAPIVersion() {
			known = append(known, k.Kind)
		}
	}
	hint := "; add its CustomResourceDefinition"
	if len(versions) > 0 {
		hint = "; it is served as " + strings.Join(versions, " and ")
	} else if near := rules.Suggest(obj.GetKind(), known); strings.HasSuffix(near, "?") {
		hint = near
	}
	return Kind{}, fmt.Errorf("there is no kind %s in %s%s", obj.GetKind(), obj.GetAPIVersion(), hint)
}

// Find returns the kind that kubectl would take a word for: Deployment, deployments.apps or deploy.
func (kinds Kinds) Find(word string) (Kind, error) {
	name, group, hasGroup := strings.Cut(strings.ToLower(word), ".")
	var found []Kind
	var known, groups []string
	for _, k := range kinds {
		gk := k.GroupKind()
		known = append(known, gk.Kind)
		named := name == strings.ToLower(gk.Kind) || name == k.Plural || slices.Contains(k.ShortNames, name)
		if named && (!hasGroup || group == gk.Group) && !slices.Contains(groups, gk.String()) {
			found = append(found, k)
			groups = append(groups, gk.String())
		}
	}
	if len(found) == 0 {
		return Kind{}, fmt.Errorf("there is no kind %q%s", word, rules.Suggest(word, known))
	}
	if core := slices.IndexFunc(found, func(k Kind) bool { return k.Group == "" }); core >= 0 {
		return found[core], nil
	}
	if len(found) > 1 {
		return Kind{}, fmt.Errorf("several groups have a kind %s; write %s", word, strings.Join(groups, " or "))
	}
	return found[0], nil
}

// Selector is a parsed KIND, KIND/NAME or KIND/NAMESPACE/NAME. Its namespace and name are globs.
type Selector struct {
	Kind            Kind
	Namespace, Name string
}

// Select parses a name. KIND/NAME lies in namespace if the kind has namespaces.
func (kinds Kinds) Select(text, namespace string) (Selector, error) {
	parts := strings.Split(text, "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return Selector{}, fmt.Errorf("%q is no name; write KIND/NAME or KIND/NAMESPACE/NAME", text)
	}
	kind, err := kinds.Find(parts[0])
	switch {
	case err != nil:
		return Selector{}, err
	case len(parts) == 1:
		return Selector{Kind: kind, Namespace: "*", Name: "*"}, nil
	case len(parts) == 2 && kind.Namespaced:
		return Selector{Kind: kind, Namespace: namespace, Name: parts[1]}, nil
	case len(parts) == 2:
		return Selector{Kind: kind, Name: parts[1]}, nil
	case kind.Namespaced:
		return Selector{Kind: kind, Namespace: parts[1], Name: parts[2]}, nil
	}
	return Selector{}, fmt.Errorf("a %s has no namespace; write %s/%s", kind.Kind, parts[0], parts[2])
}

func (s Selector) String() string {
	return strings.TrimSuffix(path.Join(s.Kind.Kind, s.Namespace, s.Name), "/*/*")
}

// Several reports whether more than one object can match.
func (s Selector) Several() bool { return strings.Contains(s.Namespace+s.Name, "*") }

// Matches reports whether obj is selected.
func (s Selector) Matches(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind().GroupKind() == s.Kind.GroupKind() && Glob(s.Namespace, obj.GetNamespace()) && Glob(s.Name, obj.GetName())
}

// Glob reports whether text matches a pattern in which * is any text, slashes included.
func Glob(pattern, text string) bool {
	head, rest, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for i := 0; ok && i <= len(text); i++ {
		if Glob(rest, text[i:]) {
			return true
		}
	}
	return false
}
