package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// Explanation is what bundles do around one object.
type Explanation struct {
	Object  *unstructured.Unstructured
	Bundles []*rules.Bundle
	// Reports are the last passes, those of other objects too.
	Reports []Report
	// Changes are those that the passes would make to the cluster, and Events the cluster's own about the object.
	Changes []Change
	Events  []*unstructured.Unstructured
}

// Explain runs bundles on a copy of a cluster, or on objects, to tell what they do for the object of a name such as deploy/shop.
func Explain(ctx context.Context, o PreviewOptions, bundles []*rules.Bundle, name string) (Explanation, error) {
	t, err := newTrial(o)
	if err != nil {
		return Explanation{}, err
	}
	defer t.sandbox.Close()
	e := Explanation{Bundles: bundles}
	if t.source == nil {
		err = t.explainObjects(ctx, &e, name)
	} else {
		err = t.explainCluster(ctx, &e, name)
	}
	e.Reports = t.sandbox.Reports()
	return e, err
}

func (t *trial) explainObjects(ctx context.Context, e *Explanation, name string) error {
	if err := t.submit(ctx, e.Bundles); err != nil {
		return err
	}
	selector, found, err := t.host.Find(name)
	if err != nil {
		return err
	}
	if len(found) == 0 && t.options.DefaultNamespace == "" && strings.Count(name, "/") == 1 {
		found = t.host.Select(names.Selector{Kind: selector.Kind, Namespace: "*", Name: selector.Name})
	}
	switch len(found) {
	case 0:
		return fmt.Errorf("there is no %s", selector)
	case 1:
		e.Object = found[0]
		return nil
	}
	var choices []string
	for _, obj := range found {
		choices = append(choices, names.Of(obj))
	}
	return fmt.Errorf("name one of %s", strings.Join(choices, ", "))
}

func (t *trial) explainCluster(ctx context.Context, e *Explanation, name string) error {
	selector, err := names.Served(t.source.Resources).Select(name, t.host.namespace)
	if err != nil {
		return err
	}
	if selector.Several() {
		return fmt.Errorf("name one object, as %s/NAME", selector.Kind.Kind)
	}
	e.Object, err = t.host.Client(kubectl).Resource(selector.Kind.Resource()).Namespace(selector.Namespace).Get(ctx, selector.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("there is no %s", selector)
	}
	if err := t.explained(err); err != nil {
		return err
	}
	e.Bundles = slices.DeleteFunc(slices.Clone(e.Bundles), func(b *rules.Bundle) bool { return !concerns(b, selector.Kind) })
	t.confine(e.Bundles, selector.Namespace)
	if e.Changes, err = t.changesOf(nil, e.Bundles); err != nil {
		return err
	}
	e.Events, err = t.source.Events(ctx, e.Object)
	return err
}

// concerns reports whether a bundle watches a kind, or acts on it.
func concerns(b *rules.Bundle, kind names.Kind) bool {
	watches := func(s rules.Subject) bool { return s.Watch != nil && isOneOf(kind, s.Watch.Kind) }
	for _, rule := range b.Rules {
		if watches(rule.Subject) || slices.ContainsFunc(rule.AllSteps, func(s *rules.Step) bool { return isOneOf(kind, s.Kinds...) }) {
			return true
		}
	}
	return slices.ContainsFunc(b.Admissions, func(a *rules.Admission) bool { return watches(a.Subject) })
}

// isOneOf ignores versions.
func isOneOf(kind names.Kind, kinds ...rules.Kind) bool {
	return slices.ContainsFunc(kinds, func(k rules.Kind) bool { return k.Group() == kind.Group && (k.Kind == kind.Kind || k.Kind == "*") })
}

// confine has only one namespace copied of the kinds in which its passes cannot see any other.
func (t *trial) confine(bundles []*rules.Bundle, namespace string) {
	var everywhere []rules.Kind
	for _, b := range bundles {
		for _, source := range b.Sources {
			everywhere = append(everywhere, source.Kind)
		}
		for _, rule := range b.Rules {
			for _, step := range rule.AllSteps {
				if !step.CrossNamespace {
					continue
				}
				everywhere = append(everywhere, step.Kinds...)
				if rule.Watch != nil { // the object may be the child of a parent elsewhere
					everywhere = append(everywhere, rule.Watch.Kind)
				}
			}
		}
	}
	for _, kind := range names.Served(t.source.Resources) {
		if kind.Namespaced && !isOneOf(kind, everywhere...) {
			t.confined[kind.Resource().GroupResource()] = namespace
		}
	}
}
