//go:build linux

package node

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// variables are a container's own, without those of its image.
type variables map[string]string

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand works as a kubelet does: $(NAME) becomes a known variable's value, and $$ becomes $.
func (v variables) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := v[match[2:len(match)-1]]; known {
			return value
		}
		return match
	})
}

func (v variables) expandAll(texts []string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, v.expand(text))
	}
	return expanded
}

func (p *Pod) variablesLocked(c corev1.Container) (variables, error) {
	if len(c.EnvFrom) > 0 {
		return nil, errors.New("envFrom is not supported")
	}
	known := variables{}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			known[variable.Name] = known.expand(variable.Value)
			continue
		}
		value, err := p.valueLocked(c, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		known[variable.Name] = value
	}
	return known, nil
}

func (p *Pod) valueLocked(c corev1.Container, from *corev1.EnvVarSource) (string, error) {
	switch {
	case from.FieldRef != nil:
		return p.field(from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		return resourceField(c.Resources, from.ResourceFieldRef)
	case from.ConfigMapKeyRef != nil:
		return p.node.keyLocked(dataSource{"ConfigMap", from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key)
	case from.SecretKeyRef != nil:
		return p.node.keyLocked(dataSource{"Secret", from.SecretKeyRef.Name}, from.SecretKeyRef.Key)
	}
	return "", errors.New("this valueFrom is not supported")
}

func (n *Node) keyLocked(source dataSource, key string) (string, error) {
	value, found := n.data[source][key]
	if !found {
		return "", fmt.Errorf("there is no %s %s with the key %s", source.kind, source.name, key)
	}
	return string(value), nil
}

func (p *Pod) field(path string) (string, error) {
	field, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch field {
	case "metadata.name":
		return p.Name(), nil
	case "metadata.namespace":
		return namespace, nil
	case "metadata.labels":
		return p.definition.Labels[key], nil
	case "metadata.annotations":
		return p.definition.Annotations[key], nil
	case "status.podIP":
		return p.address.String(), nil
	}
	return "", fmt.Errorf("the field %s is not supported", path)
}

// resourceField returns a request or a limit in units of the divisor, rounded up.
func resourceField(resources corev1.ResourceRequirements, selector *corev1.ResourceFieldSelector) (string, error) {
	list, name, _ := strings.Cut(selector.Resource, ".")
	amount, found := resources.Limits[corev1.ResourceName(name)]
	if request, requested := resources.Requests[corev1.ResourceName(name)]; requested && list == "requests" {
		amount = request
	} else if !found && list == "limits" {
		return "", fmt.Errorf("%s is not set, and a Node has no capacity to fall back on", selector.Resource)
	}
	divisor := selector.Divisor
	if divisor.IsZero() {
		divisor = resource.MustParse("1")
	}
	return strconv.FormatInt((amount.MilliValue()+divisor.MilliValue()-1)/divisor.MilliValue(), 10), nil
}
