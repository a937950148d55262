package sim

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// builtinNameRule returns what a server asks of the name of a built-in kind's objects.
func builtinNameRule(kind string) apivalidation.ValidateNameFunc {
	switch kind {
	case "Namespace", "StatefulSet":
		return apivalidation.NameIsDNSLabel
	case "Service":
		return apivalidation.NameIsDNS1035Label
	case "Job":
		return nameIsSubdomainOfAtMost(63) // it becomes a label of the pods
	case "CronJob":
		return nameIsSubdomainOfAtMost(52) // it leaves room for the suffix of its Jobs
	case "APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
		"Event", "IPAddress", "PodDisruptionBudget", "Role", "RoleBinding":
		return nameIsPathSegment
	}
	return apivalidation.NameIsDNSSubdomain
}

func nameIsSubdomainOfAtMost(length int) apivalidation.ValidateNameFunc {
	return func(name string, prefix bool) []string {
		faults := apivalidation.NameIsDNSSubdomain(name, prefix)
		if !prefix && len(name) > length {
			faults = append(faults, fmt.Sprintf("must be no more than %d characters", length))
		}
		return faults
	}
}

// nameIsPathSegment is the least that a server asks of any name.
func nameIsPathSegment(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

// A check returns what is wrong with the value of a field.
type check func(value any, path *field.Path) field.ErrorList

var (
	dnsLabel     = text(content.IsDNS1123Label)
	dnsSubdomain = text(content.IsDNS1123Subdomain)
	labelKey     = text(content.IsLabelKey)
	dataKey      = text(validation.IsConfigMapKey)
)

// nameChecks has the names, labels and annotations inside built-in objects, by Go type and field.
var nameChecks = map[string]map[string]check{
	"ConfigMap":                {"data": keys(dataKey), "binaryData": keys(dataKey)},
	"ConfigMapKeySelector":     {"name": dnsSubdomain, "key": dataKey},
	"Container":                {"name": dnsLabel},
	"ContainerPort":            {"name": text(validation.IsValidPortName)},
	"EnvVar":                   {"name": text(validation.IsRelaxedEnvVarName)},
	"EphemeralContainer":       {"name": dnsLabel},
	"IngressServiceBackend":    {"name": text(validation.IsDNS1035Label)},
	"LabelSelector":            {"matchLabels": labelMap},
	"LabelSelectorRequirement": {"key": labelKey, "values": items(text(content.IsLabelValue))},
	"NodeSelectorRequirement":  {"key": labelKey},
	"PodSpec": {
		"hostname":           dnsLabel,
		"nodeName":           dnsSubdomain,
		"nodeSelector":       labelMap,
		"priorityClassName":  dnsSubdomain,
		"runtimeClassName":   dnsSubdomain,
		"serviceAccountName": dnsSubdomain,
		"subdomain":          dnsLabel,
	},
	"PodTemplateSpec":   {"metadata": labelsAndAnnotations},
	"Secret":            {"data": keys(dataKey)},
	"SecretKeySelector": {"name": dnsSubdomain, "key": dataKey},
	"ServicePort":       {"name": dnsLabel},
	"ServiceSpec":       {"selector": labelMap},
	"StatefulSetSpec":   {"serviceName": dnsLabel},
	"Taint":             {"key": labelKey, "value": text(content.IsLabelValue)},
	"Toleration":        {"key": labelKey},
	"Volume":            {"name": dnsLabel},
}

// validateNames checks the names, labels and annotations of a built-in object, beyond what every kind's metadata must meet.
func (m *model) validateNames(obj *unstructured.Unstructured) field.ErrorList {
	errs := checkNames(obj.Object, nil, m.mergeType.Schema, m.mergeType.TypeRef)
	for i, name := range obj.GetFinalizers() {
		standard := name == string(corev1.FinalizerKubernetes) || name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
		if !standard && !strings.Contains(name, "/") {
			path := field.NewPath("metadata", "finalizers").Index(i)
			errs = append(errs, field.Invalid(path, name, "name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	return errs
}

func checkNames(value any, path *field.Path, s *smdschema.Schema, ref smdschema.TypeRef) (errs field.ErrorList) {
	atom, _ := s.Resolve(ref)
	if list, ok := value.([]any); ok && atom.List != nil {
		for i, item := range list {
			errs = append(errs, checkNames(item, path.Index(i), s, atom.List.ElementType)...)
		}
	}
	fields, ok := value.(map[string]any)
	if !ok || atom.Map == nil || ref.NamedType == nil {
		return errs
	}
	goType := (*ref.NamedType)[strings.LastIndex(*ref.NamedType, ".")+1:]
	for name, item := range fields {
		if check := nameChecks[goType][name]; check != nil {
			errs = append(errs, check(item, path.Child(name))...)
		} else if declared, ok := atom.FindField(name); ok {
			errs = append(errs, checkNames(item, path.Child(name), s, declared.Type)...)
		}
	}
	return errs
}

// text checks a string, unless it is empty.
func text(faults func(string) []string) check {
	return func(value any, path *field.Path) (errs field.ErrorList) {
		if s, _ := value.(string); s != "" {
			for _, fault := range faults(s) {
				errs = append(errs, field.Invalid(path, s, fault))
			}
		}
		return errs
	}
}

func keys(each check) check {
	return func(value any, path *field.Path) (errs field.ErrorList) {
		entries, _ := value.(map[string]any)
		for key := range entries {
			errs = append(errs, each(key, path.Key(key))...)
		}
		return errs
	}
}

func items(each check) check {
	return func(value any, path *field.Path) (errs field.ErrorList) {
		list, _ := value.([]any)
		for i, item := range list {
			errs = append(errs, each(item, path.Index(i))...)
		}
		return errs
	}
}

func labelMap(value any, path *field.Path) field.ErrorList {
	set, _, _ := unstructured.NestedStringMap(map[string]any{"labels": value}, "labels")
	return metavalidation.ValidateLabels(set, path)
}

func labelsAndAnnotations(metadata any, path *field.Path) field.ErrorList {
	holder := unstructured.Unstructured{Object: map[string]any{"metadata": metadata}}
	errs := metavalidation.ValidateLabels(holder.GetLabels(), path.Child("labels"))
	return append(errs, apivalidation.ValidateAnnotations(holder.GetAnnotations(), path.Child("annotations"))...)
}
