package sim

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	crvalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// validate checks obj. old is nil for a new object.
func (m *model) validate(ctx context.Context, obj, old *unstructured.Unstructured) error {
	metadata := field.NewPath("metadata")
	errs := validation.ValidateObjectMetaAccessor(obj, m.kind.is(namespaced), m.kind.validName, metadata)
	if old != nil && len(errs) == 0 {
		errs = validation.ValidateObjectMetaAccessorUpdate(obj, old, metadata)
	}
	switch {
	case m.structural != nil:
		errs = append(errs, m.validateCustom(ctx, obj, old)...)
	case m.kind.is(hasStruct):
		if _, err := throughStruct(obj); err != nil {
			return err
		}
		errs = append(errs, m.validateNames(obj)...)
		errs = append(errs, validateWorkload(obj)...)
		errs = append(errs, validateImmutable(obj, old)...)
	}
	if len(errs) == 0 {
		return nil
	}
	return invalid(m.kind.gvk().GroupKind(), obj.GetName(), errs)
}

// validateCustom checks obj against its schema. What was already wrong with old does not block an update.
func (m *model) validateCustom(ctx context.Context, obj, old *unstructured.Unstructured) field.ErrorList {
	var errs field.ErrorList
	var oldContent any
	var ratcheting []cel.Option
	if old == nil {
		errs = crvalidation.ValidateCustomResource(nil, obj.Object, m.validator)
	} else {
		oldContent = old.Object
		both := common.NewCorrelatedObject(obj.Object, old.Object, &celmodel.Structural{Structural: m.structural})
		ratcheting = append(ratcheting, cel.WithRatcheting(both))
		errs = crvalidation.ValidateCustomResourceUpdate(nil, obj.Object, old.Object, m.validator, crvalidation.WithRatcheting(both))
	}
	if old == nil || len(listtype.ValidateListSetsAndMaps(nil, m.structural, old.Object)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, m.structural, obj.Object)...)
	}
	errs = append(errs, objectmeta.Validate(ctx, nil, obj.Object, m.structural, false)...)
	if m.rules == nil || slices.ContainsFunc(errs, breaksRules) {
		return errs
	}
	broken, _ := m.rules.Validate(ctx, nil, m.structural, obj.Object, oldContent, celconfig.RuntimeCELCostBudget, ratcheting...)
	return append(errs, broken...)
}

// breaksRules reports whether an error shows that x-kubernetes-validations cannot count on the schema.
func breaksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

// validateWorkload checks that a workload selects the pods that it makes.
func validateWorkload(obj *unstructured.Unstructured) field.ErrorList {
	if obj.GroupVersionKind().Group != "apps" {
		return nil
	}
	content, hasSelector, _ := unstructured.NestedMap(obj.Object, "spec", "selector")
	podLabels, hasLabels, _ := unstructured.NestedStringMap(obj.Object, "spec", "template", "metadata", "labels")
	var written metav1.LabelSelector
	if !hasSelector || !hasLabels || runtime.DefaultUnstructuredConverter.FromUnstructured(content, &written) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil || selector.Matches(labels.Set(podLabels)) {
		return nil // validateNames says what is wrong with a selector
	}
	path := field.NewPath("spec", "template", "metadata", "labels")
	return field.ErrorList{field.Invalid(path, podLabels, "`selector` does not match template `labels`")}
}

// immutableFields lists, by kind, fields that no update may change. It has only
// those without defaults, which the cluster could not tell from changes.
var immutableFields = map[string][]string{
	"ClusterRoleBinding": {"roleRef.kind", "roleRef.name"},
	"DaemonSet":          {"spec.selector"},
	"Deployment":         {"spec.selector"},
	"ReplicaSet":         {"spec.selector"},
	"RoleBinding":        {"roleRef.kind", "roleRef.name"},
	"StatefulSet":        {"spec.selector", "spec.serviceName"},
}

func validateImmutable(obj, old *unstructured.Unstructured) field.ErrorList {
	if old == nil {
		return nil
	}
	paths := immutableFields[obj.GetKind()]
	if old.Object["immutable"] == true {
		paths = []string{"immutable", "data", "binaryData"}
	}
	if len(paths) == 0 {
		return nil
	}
	old = Respell(old)
	obj = Respell(obj)
	var errs field.ErrorList
	for _, path := range paths {
		names := strings.Split(path, ".")
		was, _, _ := unstructured.NestedFieldNoCopy(old.Object, names...)
		now, _, _ := unstructured.NestedFieldNoCopy(obj.Object, names...)
		if !reflect.DeepEqual(was, now) {
			errs = append(errs, field.Invalid(field.NewPath(names[0], names[1:]...), field.OmitValueType{}, validation.FieldImmutableErrorMsg))
		}
	}
	return errs
}
