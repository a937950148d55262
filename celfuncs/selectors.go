package celfuncs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

func selectorFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		global("matchLabels", 2, cel.BoolType, matchLabels),
		global("matchNode", 2, cel.BoolType, matchNode),
		global("selectorText", 1, cel.StringType, func(args []ref.Val) (any, error) {
			if SelectsNothing(args[0]) {
				return nil, errors.New("the selector is null or absent, and so matches nothing, while empty text would match everything")
			}
			selector, err := Selector(args[0])
			if err != nil {
				return nil, err
			}
			return selector.String(), nil
		}),
		global("glob", 2, cel.BoolType, func(args []ref.Val) (any, error) {
			pattern, err := asText(args[0], "the pattern")
			if err != nil {
				return nil, err
			}
			text, err := asText(args[1], "the text")
			if err != nil {
				return nil, err
			}
			return glob(pattern, text), nil
		}),
	}
}

func matchLabels(args []ref.Val) (any, error) {
	if SelectsNothing(args[0]) {
		return false, nil
	}
	selector, err := Selector(args[0])
	if err != nil {
		return nil, err
	}
	set, err := toLabels(args[1])
	if err != nil {
		return nil, err
	}
	return selector.Matches(set), nil
}

// Emptied returns the map of a tree all of whose entries are absent. It is {}, except that it selects nothing.
func Emptied() ref.Val {
	return &emptied{types.NewStringInterfaceMap(types.DefaultTypeAdapter, map[string]any{})}
}

type emptied struct{ traits.Mapper }

// IsZeroValue implements traits.Zeroer.
func (*emptied) IsZeroValue() bool { return true }

// SelectsNothing reports whether a selector is null or absent, or is a map all
// of whose entries are absent. Dropping those would leave the empty selector,
// which matches everything.
func SelectsNothing(selector any) bool {
	if isNull(selector) {
		return true
	}
	held, _ := unwrap(selector)
	if _, isEmptied := held.(*emptied); isEmptied {
		return true
	}
	entries, _ := view(selector).(map[string]any)
	for key, value := range entries {
		value, present := unwrap(value)
		holdsOnlyAbsent := key == "matchLabels" && !isNull(value) && SelectsNothing(value)
		if present && !holdsOnlyAbsent {
			return false
		}
	}
	return len(entries) > 0
}

// ErrInvalidLabel is the error of a selector with a label that no object can have.
var ErrInvalidLabel = errors.New("has an invalid key or value")

// Selector reads a label selector: text, a map of labels or a LabelSelector.
// It refuses what it does not know, which would otherwise select too much.
func Selector(v any) (labels.Selector, error) {
	switch v := view(v).(type) {
	case string:
		selector, err := labels.Parse(v)
		if err != nil { // which quotes the text
			return nil, errors.New("the text is not a label selector such as 'app=web,tier in (a,b),!canary'")
		}
		return selector, nil
	case map[string]any:
		var selector metav1.LabelSelector
		var err error
		if isLabelSelector(v) {
			err = decode(v, &selector)
		} else {
			selector.MatchLabels, err = toLabels(v)
		}
		if err != nil {
			return nil, err
		}
		return fromLabelSelector(selector)
	}
	return nil, wrongType("the selector", "a string, a map of labels or a LabelSelector", v)
}

// fromLabelSelector sorts the labels first. Kubernetes visits them in random
// order, which would show in errors and in the text of the selector.
func fromLabelSelector(s metav1.LabelSelector) (labels.Selector, error) {
	var all []labels.Requirement
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		r, err := labels.NewRequirement(key, "=", []string{s.MatchLabels[key]})
		if err != nil {
			return nil, fmt.Errorf("the selector's label %.100q %w", key, ErrInvalidLabel)
		}
		all = append(all, *r)
	}
	expressions, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: s.MatchExpressions})
	if err != nil {
		return nil, fmt.Errorf("matchExpressions: %w", err)
	}
	return expressions.Add(all...), nil
}

// isLabelSelector tells a LabelSelector from labels, whose values are strings.
func isLabelSelector(m map[string]any) bool {
	for _, key := range []string{"matchLabels", "matchExpressions"} {
		if v, ok := m[key]; ok {
			if _, isLabel := view(v).(string); !isLabel {
				return true
			}
		}
	}
	return false
}

func toLabels(v any) (labels.Set, error) {
	m, err := asMap(v, "the labels")
	if err != nil {
		return nil, err
	}
	set := make(labels.Set, len(m))
	var bad []string
	for key, v := range m {
		if s, ok := view(v).(string); ok {
			set[key] = s
		} else if _, present := unwrap(v); present {
			bad = append(bad, key)
		}
	}
	if len(bad) > 0 {
		key := slices.Min(bad)
		return nil, wrongType(fmt.Sprintf("label %.100q", key), "a string", m[key])
	}
	return set, nil
}

// decode refuses unknown fields: a misspelt one would select too much.
func decode(m map[string]any, into any) error {
	copied, err := readable(m)
	if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(copied.(map[string]any), into, true); err != nil {
		return fmt.Errorf("read the selector: %w", err)
	}
	return nil
}

func matchNode(args []ref.Val) (any, error) {
	spelt, err := asMap(args[0], "the node selector")
	if err != nil {
		return nil, err
	}
	var terms corev1.NodeSelector
	if err := decode(spelt, &terms); err != nil {
		return nil, fmt.Errorf("%w; matchNode takes {nodeSelectorTerms: […]}, and matchLabels a map of labels", err)
	}
	selector, err := nodeaffinity.NewNodeSelector(&terms)
	if err != nil {
		return nil, err
	}
	obj, err := asMap(args[1], "the node")
	if err != nil || obj == nil {
		return false, err
	}
	var node corev1.Node
	node.Name, _ = dig(obj, "metadata", "name").(string)
	if node.Labels, err = toLabels(dig(obj, "metadata", "labels")); err != nil {
		return nil, err
	}
	return selector.Match(&node), nil
}

// glob matches * with any run of characters and ? with one. Unlike in
// path.Match, a slash is not special, as images and label keys need.
func glob(pattern, text string) bool {
	p := 0
	t := 0
	// where to go on if the last * must take more
	afterStar := -1
	starEnd := 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar = p
			starEnd = t
		case p < len(pattern) && pattern[p] == '?':
			_, width := utf8.DecodeRuneInString(text[t:])
			p = p + 1
			t = t + width
		case p < len(pattern) && pattern[p] == text[t]:
			p = p + 1
			t = t + 1
		case afterStar >= 0:
			_, width := utf8.DecodeRuneInString(text[starEnd:])
			starEnd += width
			p = afterStar
			t = starEnd
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}
