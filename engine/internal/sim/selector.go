package sim

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// A selectable is a field that a selector may name.
type selectable struct {
	// path is where the value lies, if that is not the name in the selector.
	path string
	// absent is what a server reads in an object that lacks the field: its default, or its zero value.
	absent string
}

// builtinSelectable lists, by kind and group, what a server selects by besides name and namespace.
var builtinSelectable = map[string]map[string]selectable{
	"CertificateSigningRequest.certificates.k8s.io": {"spec.signerName": {}},
	"Event": {
		"involvedObject.apiVersion":      {},
		"involvedObject.fieldPath":       {},
		"involvedObject.kind":            {},
		"involvedObject.name":            {},
		"involvedObject.namespace":       {},
		"involvedObject.resourceVersion": {},
		"involvedObject.uid":             {},
		"reason":                         {},
		"reportingComponent":             {},
		"source":                         {path: "source.component"},
		"type":                           {},
	},
	"Event.events.k8s.io": {
		"reason":                    {},
		"regarding.apiVersion":      {},
		"regarding.fieldPath":       {},
		"regarding.kind":            {},
		"regarding.name":            {},
		"regarding.namespace":       {},
		"regarding.resourceVersion": {},
		"regarding.uid":             {},
		"reportingController":       {},
		"type":                      {},
	},
	"Job.batch": {"status.successful": {path: "status.succeeded", absent: "0"}},
	"Namespace": {"status.phase": {absent: "Active"}},
	"Node":      {"spec.unschedulable": {absent: "false"}},
	"Pod": {
		"spec.host":                {path: "spec.nodeName"},
		"spec.hostNetwork":         {absent: "false"},
		"spec.nodeName":            {},
		"spec.restartPolicy":       {absent: "Always"},
		"spec.schedulerName":       {absent: "default-scheduler"},
		"spec.serviceAccountName":  {},
		"status.nominatedNodeName": {},
		"status.phase":             {absent: "Pending"},
		"status.podIP":             {},
	},
	"ReplicationController":         {"status.replicas": {absent: "0"}},
	"ResourceSlice.resource.k8s.io": {"spec.driver": {}, "spec.nodeName": {}},
	"Secret":                        {"type": {absent: "Opaque"}},
	"Service":                       {"spec.clusterIP": {}, "spec.type": {absent: "ClusterIP"}},
}

// selects reports whether a selector may name a field.
func (k *kind) selects(name string) bool {
	_, listed := k.selectable[name]
	switch {
	case listed, name == "metadata.name":
		return true
	case name == "metadata.namespace":
		// A kind without namespaces takes it only if it has no list of its own.
		return k.is(namespaced) || (k.is(builtin) && k.selectable == nil)
	}
	return k.is(opaque)
}

// A selector is what a list or a watch asks for.
type selector struct {
	namespace  string // empty for all
	labels     labels.Selector
	fields     fields.Selector
	selectable map[string]selectable
}

func parseSelector(opts metav1.ListOptions) (selector, error) {
	byLabels, err := labels.Parse(opts.LabelSelector)
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	byFields, err := fields.ParseSelector(opts.FieldSelector)
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	return selector{labels: byLabels, fields: byFields}, nil
}

func (r *call) selector(opts metav1.ListOptions) (selector, error) {
	sel, err := parseSelector(opts)
	if err != nil {
		return selector{}, err
	}
	for _, term := range sel.fields.Requirements() {
		if !r.kind.selects(term.Field) {
			return selector{}, apierrors.NewBadRequest("field label not supported: " + term.Field)
		}
	}
	sel.namespace = r.Namespace
	sel.selectable = r.kind.selectable
	return sel, nil
}

func (s selector) matches(obj *unstructured.Unstructured) bool {
	switch {
	case obj == nil:
		return false
	case s.namespace != "" && s.namespace != obj.GetNamespace():
		return false
	case !s.labels.Empty() && !s.labels.Matches(labels.Set(obj.GetLabels())):
		return false
	}
	return s.fields.Matches(objectFields{content: obj.Object, selectable: s.selectable})
}

// objectFields lets a field selector read an object.
type objectFields struct {
	content    map[string]any
	selectable map[string]selectable
}

func (o objectFields) Has(name string) bool { return o.Get(name) != "" }

func (o objectFields) Get(name string) string {
	field := o.selectable[name]
	if field.path != "" {
		name = field.path
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.content, splitPath(name)...)
	if value == nil {
		return field.absent
	}
	return fmt.Sprint(value)
}
