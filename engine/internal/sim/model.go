package sim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	crvalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// A model is what a kind's schema says: how its objects are pruned, defaulted,
// validated and merged.
type model struct {
	kind      *kind
	mergeType typed.ParseableType
	managers  map[string]*managedfields.FieldManager // by subresource

	// schema is made from mergeType when it is first asked for.
	schema   *Schema
	describe sync.Once

	// Set only for a custom resource with a schema.
	structural *structural.Structural
	validator  crvalidation.SchemaValidator
	rules      *cel.Validator // nil without x-kubernetes-validations
}

func builtinModel(k *kind) (*model, error) {
	value, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(k.empty())
	if err != nil {
		return nil, err
	}
	return newModel(k, typed.ParseableType{Schema: value.Schema(), TypeRef: value.TypeRef()})
}

func schemalessModel(k *kind) (*model, error) {
	open := &spec.Schema{}
	open.Typed("object", "").AddExtension("x-kubernetes-preserve-unknown-fields", true)
	t, err := mergeTypeOf(open)
	if err != nil {
		return nil, err
	}
	return newModel(k, t)
}

func customModel(k *kind, openAPI []byte) (*model, error) {
	var external apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(openAPI, &external); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	s, err := structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	if errs := structural.ValidateStructural(field.NewPath("openAPIV3Schema"), s); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if err := defaulting.PruneDefaults(s); err != nil {
		return nil, err
	}
	t, err := mergeTypeOf(s.ToKubeOpenAPI())
	if err != nil {
		return nil, err
	}
	m, err := newModel(k, t)
	if err != nil {
		return nil, err
	}
	m.structural = s
	m.rules = cel.NewValidator(s, true, celconfig.PerCallLimit)
	m.validator, _, err = crvalidation.NewSchemaValidator(&props)
	return m, err
}

// normalize does to obj what decoding does on a server: it drops unknown
// fields and nulls, and fills in the schema's defaults.
func (m *model) normalize(obj *unstructured.Unstructured) error {
	if err := normalizeMetadata(obj); err != nil {
		return err
	}
	switch {
	case m.structural != nil:
		pruning.Prune(obj.Object, m.structural, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, m.structural)
		m.setDefaults(obj)
	case m.kind.is(hasStruct):
		pruneUndeclared(obj.Object, m.mergeType.Schema, m.mergeType.TypeRef)
	}
	if m.kind.resource.GroupResource() == secrets {
		return foldStringData(obj)
	}
	return nil
}

func (m *model) setDefaults(obj *unstructured.Unstructured) {
	if m.structural != nil {
		defaulting.Default(obj.Object, m.structural)
	}
}

func normalizeMetadata(obj *unstructured.Unstructured) error {
	meta, found, err := objectmeta.GetObjectMeta(obj.Object, false)
	if err == nil && found {
		err = objectmeta.SetObjectMeta(obj.Object, meta)
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("metadata of %s %q: %v", obj.GetKind(), obj.GetName(), err))
	}
	return nil
}

// pruneUndeclared drops what a Go struct of that type could not hold.
func pruneUndeclared(value any, s *smdschema.Schema, ref smdschema.TypeRef) {
	atom, _ := s.Resolve(ref)
	switch value := value.(type) {
	case []any:
		if atom.List == nil {
			return
		}
		for _, item := range value {
			pruneUndeclared(item, s, atom.List.ElementType)
		}
	case map[string]any:
		if atom.Map == nil {
			return
		}
		for name, item := range value {
			f, declared := atom.FindField(name)
			switch {
			case declared && item != nil:
				pruneUndeclared(item, s, f.Type)
			case declared || atom.Map.ElementType == (smdschema.TypeRef{}):
				delete(value, name)
			default:
				pruneUndeclared(item, s, atom.Map.ElementType)
			}
		}
	}
}

func foldStringData(secret *unstructured.Unstructured) error {
	// These errors leave out the library's own, which would quote a value.
	plain, _, err := unstructured.NestedStringMap(secret.Object, "stringData")
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("stringData of Secret %q must be a map of strings", secret.GetName()))
	}
	delete(secret.Object, "stringData")
	for name, value := range plain {
		if unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", name) != nil {
			return apierrors.NewBadRequest(fmt.Sprintf("data of Secret %q must be a map of strings", secret.GetName()))
		}
	}
	return nil
}
