package rules

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	kubetypes "github.com/operon-dev/operon/celfuncs/builtin"
	"github.com/operon-dev/operon/rules/internal/syntax"
)

// knownKind is a kind, in one version, that is built in or that a CRD serves.
type knownKind struct {
	schema.GroupVersionKind
	custom, namespaced bool
}

func (k knownKind) apiVersion() string { return k.GroupVersion().String() }

// knownKinds has the most stable versions first.
type knownKinds []knownKind

func newKnownKinds(crds []map[string]any) knownKinds {
	known := knownKinds{
		// Every cluster has these two, although their types are not at hand.
		{GroupVersionKind: schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition")},
		{GroupVersionKind: schema.FromAPIVersionAndKind("apiregistration.k8s.io/v1", "APIService")},
	}
	for gvk := range kubetypes.Kinds() {
		known = append(known, knownKind{GroupVersionKind: gvk, namespaced: !kubetypes.IsClusterScoped(gvk.Kind)})
	}
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
		scope, _, _ := unstructured.NestedString(crd, "spec", "scope")
		for name, entry := range versionsOf(crd) {
			if entry["served"] != false {
				gvk := schema.GroupVersionKind{Group: group, Version: name, Kind: kind}
				known = append(known, knownKind{GroupVersionKind: gvk, custom: true, namespaced: scope == "Namespaced"})
			}
		}
	}
	slices.SortFunc(known, func(a, b knownKind) int {
		return cmp.Or(version.CompareKubeAwareVersionStrings(b.Version, a.Version), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	return known
}

func (known knownKinds) where(holds func(knownKind) bool) (found knownKinds) {
	for _, k := range known {
		if holds(k) {
			found = append(found, k)
		}
	}
	return found
}

func (known knownKinds) named(kind string) knownKinds {
	return known.where(func(k knownKind) bool { return k.Kind == kind })
}

func (known knownKinds) inGroup(group string) knownKinds {
	return known.where(func(k knownKind) bool { return k.Group == group })
}

// isNamespaced is false for a kind that is not known.
func (known knownKinds) isNamespaced(kind Kind) bool {
	versions := known.inGroup(kind.Group()).named(kind.Kind)
	return len(versions) > 0 && versions[0].namespaced
}

// checkKind finds a slip in an apiVersion or a kind. A cluster has kinds that lint does
// not know, so in a group that a CRD can have, it reports only what is very near a known one.
func (l *linter) checkKind(at Pos, k Kind) {
	if !apiVersionForm.MatchString(k.APIVersion) || !kindForm.MatchString(k.Kind) {
		return // computed, or reported by the loader
	}
	group := l.known.inGroup(k.Group())
	switch versions := group.named(k.Kind); {
	case len(group) == 0:
		l.unknownGroup(at, k)
	case len(versions) > 0:
		l.checkVersion(at, k, versions)
	case k.Kind != "*":
		l.unknownKind(at, k, group)
	}
}

// isCustomizable reports whether a CRD can have a group.
func isCustomizable(group string) bool { return strings.Contains(group, ".") }

// checkVersion leaves built-in kinds alone, since each release of Kubernetes has other versions of them.
func (l *linter) checkVersion(at Pos, k Kind, versions knownKinds) {
	isServed := slices.ContainsFunc(versions, func(v knownKind) bool { return k.Covers(v.apiVersion(), v.Kind) })
	if !isServed && versions[0].custom {
		l.add(at, SeverityWarning, "the CRD of %s does not serve %s; did you mean %q?", k.Kind, k.APIVersion, versions[0].apiVersion())
	}
}

func (l *linter) unknownGroup(at Pos, k Kind) {
	group := k.Group()
	namesakes := l.known
	if k.Kind != "*" {
		namesakes = l.known.named(k.Kind)
	}
	if isCustomizable(group) {
		if near := namesakes.where(func(n knownKind) bool { return isSlip(group, n.Group) }); len(near) > 0 {
			l.add(at, SeverityWarning, "the group %s is not known; did you mean %q?", group, near[0].apiVersion())
		}
		return
	}
	const noGroup = "the group %s is not built in, and that of a CRD has a dot"
	near := namesakes.where(func(n knownKind) bool { return isSlip(group, n.Group) || strings.HasPrefix(n.Group, group+".") })
	if len(near) == 0 && k.Kind != "*" {
		near = namesakes
	}
	if len(near) > 0 {
		l.add(at, SeverityError, noGroup+"; did you mean %q?", group, near[0].apiVersion())
	} else {
		l.add(at, SeverityWarning, noGroup, group) // an aggregated API may have it
	}
}

func (l *linter) unknownKind(at Pos, k Kind, group knownKinds) {
	namesakes := l.known.named(k.Kind)
	severity := SeverityError
	if !slices.ContainsFunc(group, func(g knownKind) bool { return !g.custom }) {
		// Many a CRD is called Service or Job.
		namesakes = namesakes.where(func(n knownKind) bool { return n.custom })
		severity = SeverityWarning
	}
	switch {
	case len(namesakes) > 0:
		l.add(at, severity, "%s has no kind %s; its apiVersion is %s", k.APIVersion, k.Kind, namesakes[0].apiVersion())
	case isCustomizable(k.Group()):
		if near := group.where(func(g knownKind) bool { return isSlip(k.Kind, g.Kind) }); len(near) > 0 {
			l.add(at, SeverityWarning, "%s has no known kind %s; did you mean %q?", k.APIVersion, k.Kind, near[0].Kind)
		}
	default:
		var kinds []string
		for _, g := range group {
			kinds = append(kinds, g.Kind)
		}
		if near := syntax.Suggest(k.Kind, kinds); strings.HasSuffix(near, "?") {
			l.add(at, SeverityError, "%s has no kind %s%s", k.APIVersion, k.Kind, near)
		}
	}
}
