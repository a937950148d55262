package plan

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// source is a source in one cluster, as expressions see it: a map with the key served, and methods.
type source struct {
	*lazy
	spec *rules.Source
	e    *Evaluation
	in   object.Cluster
}

func sourceFields() []string { return []string{"served"} }

func newSource(e *Evaluation, s *rules.Source, in object.Cluster) *source {
	return &source{spec: s, e: e, in: in, lazy: lazyMap(sourceFields, func(key string) ref.Val {
		if key != "served" {
			return types.NewErr("a source has served, get(), list(), where() and on(), but no %s", key)
		}
		return celValue(e.world.Served(s, in))
	})}
}

func (s *source) Call(method string, celArgs []ref.Val) ref.Val {
	if method == "list" {
		return celValue(s.list(celArgs))
	}
	args := make([]any, len(celArgs))
	for i, arg := range celArgs {
		var err error
		if args[i], err = celfuncs.Native(arg); err != nil {
			return types.WrapErr(fmt.Errorf("%s.%s(): %w", s.spec.Name, method, err))
		}
	}
	switch method {
	case "get":
		return celValue(s.get(args))
	case "where":
		return celValue(s.where(args))
	}
	in, err := s.e.clusterRef(args[0])
	return celValue(newSource(s.e, s.spec, in), err)
}

func (s *source) get(args []any) (ref.Val, error) {
	namespace := cmp.Or(s.spec.Namespace, object.Text(s.e.self, "metadata", "namespace"))
	ok := true
	if len(args) == 2 {
		namespace, ok = args[0].(string)
	}
	name, isText := args[len(args)-1].(string)
	if !ok || !isText {
		return nil, errors.New("get() takes a name, or a namespace and a name, as text")
	}
	if name == "" {
		return types.OptionalNone, nil
	}
	found, err := s.find(Lookup{Namespace: namespace, Name: name})
	if err != nil || len(found) == 0 {
		return types.OptionalNone, err
	}
	return types.OptionalOf(celValue(found[0].Object, nil)), nil
}

func (s *source) where(args []any) ([]any, error) {
	l := Lookup{Value: fmt.Sprint(args[1])}
	if l.Field, _ = args[0].(string); l.Field == "" {
		return nil, errors.New("where() takes a path, such as 'spec.nodeName', and a value")
	}
	if len(args) == 3 {
		if l.Separator, _ = args[2].(string); l.Separator == "" {
			return nil, errors.New("the third argument of where() is a separator, such as ','")
		}
	}
	return data(s.find(l))
}

func (s *source) list(args []ref.Val) ([]any, error) {
	var l Lookup
	if len(args) > 0 {
		first, _ := celfuncs.Native(args[0]) // what does not convert is no namespace
		if namespace, ok := first.(string); ok {
			l.Namespace = namespace
			args = args[1:]
		}
	}
	switch {
	case len(args) == 0:
		return data(s.find(l))
	case len(args) > 1:
		return nil, errors.New("list() takes a namespace as text, and then a selector")
	case celfuncs.SelectsNothing(args[0]):
		return []any{}, nil
	}
	selector, err := celfuncs.Selector(args[0])
	if errors.Is(err, celfuncs.ErrInvalidLabel) {
		return []any{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("list(): %w", err)
	}
	l.Selector = selector
	return data(s.find(l))
}

func (s *source) find(l Lookup) ([]*object.Object, error) {
	l.Cluster = s.in
	if l.Selector == nil {
		l.Selector = labels.Everything()
	}
	found, err := s.e.world.Find(s.spec, l)
	s.e.found = append(s.e.found, found)
	if s.spec.Covers("v1", "Secret") {
		for _, o := range found {
			s.e.Conceal(o.Object)
		}
	}
	return found, err
}

func data(objects []*object.Object, err error) ([]any, error) {
	list := make([]any, len(objects))
	for i, o := range objects {
		list[i] = o.Object
	}
	return list, err
}

// clusterRef reads {namespace, name, key}. null is this cluster.
func (e *Evaluation) clusterRef(value any) (object.Cluster, error) {
	if value == nil {
		return object.Cluster{}, nil
	}
	m, _ := value.(map[string]any)
	c := object.Cluster{
		Namespace: cmp.Or(object.Text(m, "namespace"), object.Text(e.self, "metadata", "namespace")),
		Name:      object.Text(m, "name"), Key: object.Text(m, "key"),
	}
	if c.Namespace == "" || c.Name == "" || c.Key == "" {
		return c, errors.New("a cluster is {namespace, name, key} of the Secret that holds its kubeconfig")
	}
	return c, nil
}
