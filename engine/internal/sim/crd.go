package sim

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A definition is what a CustomResourceDefinition asks the cluster to serve.
type definition struct {
	resource       schema.GroupResource
	storageVersion string
	kinds          []*kind // one per served version
}

// definitionSpec leaves schemas unparsed: they can run to megabytes, and a
// simulation uses few of them.
type definitionSpec struct {
	Group    string
	Scope    apiextensionsv1.ResourceScope
	Names    apiextensionsv1.CustomResourceDefinitionNames
	Versions []definitionVersion
}

type definitionVersion struct {
	Name             string
	Served, Storage  bool
	Schema           struct{ OpenAPIV3Schema json.RawMessage }
	Subresources     apiextensionsv1.CustomResourceSubresources
	SelectableFields []apiextensionsv1.SelectableField
}

// parsedDefinitions maps the hash of a name and spec to its *definition, so
// that a process compiles each schema once.
var parsedDefinitions sync.Map

func parseDefinition(crd *unstructured.Unstructured) (*definition, error) {
	data, err := json.Marshal(crd.Object["spec"])
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	hash := sha256.Sum256(append([]byte(crd.GetName()), data...))
	if d, ok := parsedDefinitions.Load(hash); ok {
		return d.(*definition), nil
	}
	var spec definitionSpec
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("spec of CustomResourceDefinition %q: %v", crd.GetName(), err))
	}
	if errs := spec.validate(crd.GetName()); len(errs) > 0 {
		return nil, apierrors.NewInvalid(crd.GroupVersionKind().GroupKind(), crd.GetName(), errs)
	}
	d := &definition{resource: schema.GroupResource{Group: spec.Group, Resource: spec.Names.Plural}}
	versions := map[string]*kind{}
	for _, v := range spec.Versions {
		versions[v.Name] = spec.kind(v)
		if v.Storage {
			d.storageVersion = v.Name
		}
		if v.Served {
			d.kinds = append(d.kinds, versions[v.Name])
		}
	}
	for _, k := range versions {
		k.versions = versions
		k.storage = versions[d.storageVersion]
	}
	parsedDefinitions.Store(hash, d)
	return d, nil
}

func (s *definitionSpec) validate(name string) field.ErrorList {
	var errs field.ErrorList
	spec := field.NewPath("spec")
	if name != s.Names.Plural+"."+s.Group {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), name, `must be spec.names.plural+"."+spec.group`))
	}
	if !strings.Contains(s.Group, ".") {
		errs = append(errs, field.Invalid(spec.Child("group"), s.Group, "should be a domain with at least one dot"))
	}
	if s.Names.Kind == "" {
		errs = append(errs, field.Required(spec.Child("names", "kind"), ""))
	}
	if scopes := []apiextensionsv1.ResourceScope{apiextensionsv1.ClusterScoped, apiextensionsv1.NamespaceScoped}; !slices.Contains(scopes, s.Scope) {
		errs = append(errs, field.NotSupported(spec.Child("scope"), s.Scope, scopes))
	}
	stored := 0
	for i, v := range s.Versions {
		if v.Name == "" {
			errs = append(errs, field.Required(spec.Child("versions").Index(i).Child("name"), ""))
		}
		if v.Storage {
			stored++
		}
	}
	if stored != 1 {
		errs = append(errs, field.Invalid(spec.Child("versions"), field.OmitValueType{}, "must have exactly one version marked as storage version"))
	}
	return errs
}

func (s *definitionSpec) kind(v definitionVersion) *kind {
	k := &kind{
		resource:   schema.GroupVersionResource{Group: s.Group, Version: v.Name, Resource: s.Names.Plural},
		name:       s.Names.Kind,
		singular:   cmp.Or(s.Names.Singular, strings.ToLower(s.Names.Kind)),
		shortNames: s.Names.ShortNames,
		traits:     custom | hasGeneration,
		selectable: map[string]selectable{},
		validName:  validation.NameIsDNSSubdomain,
	}
	if s.Scope == apiextensionsv1.NamespaceScoped {
		k.traits |= namespaced
	}
	if v.Subresources.Status != nil {
		k.traits |= hasStatus
	}
	if scale := v.Subresources.Scale; scale != nil {
		k.scale = &scalePaths{spec: splitPath(scale.SpecReplicasPath), status: splitPath(scale.StatusReplicasPath)}
		if scale.LabelSelectorPath != nil {
			k.scale.selector = splitPath(*scale.LabelSelectorPath)
		}
	}
	for _, f := range v.SelectableFields {
		k.selectable[strings.TrimPrefix(f.JSONPath, ".")] = selectable{}
	}
	return k.withModel(func() (*model, error) {
		if v.Schema.OpenAPIV3Schema == nil {
			return schemalessModel(k)
		}
		return customModel(k, v.Schema.OpenAPIV3Schema)
	})
}

func splitPath(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// establish gives crd the status that a server's own controllers would.
func (d *definition) establish(crd *unstructured.Unstructured) {
	condition := func(name, reason string) any {
		return map[string]any{
			"type": name, "status": "True", "reason": reason,
			"lastTransitionTime": crd.GetCreationTimestamp().UTC().Format(time.RFC3339),
		}
	}
	names, _, _ := unstructured.NestedFieldCopy(crd.Object, "spec", "names")
	crd.Object["status"] = map[string]any{
		"acceptedNames":  names,
		"storedVersions": []any{d.storageVersion},
		"conditions":     []any{condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")},
	}
}

// defineLocked makes d's versions the only ones served of its resource, and
// ends the watches of any other. Built-in kinds cannot be redefined.
func (c *Cluster) defineLocked(d *definition) {
	maps.DeleteFunc(c.kinds, func(r schema.GroupVersionResource, k *kind) bool {
		return r.GroupResource() == d.resource && !k.is(builtin)
	})
	for _, k := range d.kinds {
		if c.kinds[k.resource] == nil {
			c.kinds[k.resource] = k
		}
	}
	for w := range c.tableLocked(d.resource).watchers {
		if c.kinds[w.kind.resource] == nil {
			w.endLocked()
		}
	}
}

// definitionKey names the CustomResourceDefinition that r would have.
func definitionKey(r schema.GroupResource) key { return key{resource: definitions, name: r.String()} }
