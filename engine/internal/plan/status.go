package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Status returns the object's status with the rule's fields and conditions
// laid over it. One that cannot be worked out keeps its value, and is in errs if that is a fault.
func (e *Evaluation) Status(stored map[string]any) (status map[string]any, errs []error) {
	status = maps.Clone(stored)
	if status == nil {
		status = map[string]any{}
	}
	report := func(what string, err error) {
		if e.Judge(err).State == Failed {
			errs = append(errs, fmt.Errorf("%s: %w", what, err))
		}
	}
	for _, field := range e.rule.Status {
		if field.Name == "" {
			fields, err := typed[map[string]any](e.frame, field.Tree, "a map of status fields")
			report("status", err)
			maps.Copy(status, fields)
			continue
		}
		value, present, err := e.Eval(field.Tree)
		report("status."+field.Name, err)
		if present {
			status[field.Name] = value
		}
	}

	list, _ := status["conditions"].([]any)
	for _, c := range e.rule.Conditions {
		e.SetValue("conditions", byType(list))
		value, present, err := e.Eval(c.Tree)
		report("condition "+c.Name, err)
		if !present {
			continue
		}
		next, err := e.withCondition(list, c, value)
		report("condition "+c.Name, err)
		if err == nil {
			list = next
			status["conditions"] = next
		}
	}
	if len(list) == 0 && stored["conditions"] == nil {
		delete(status, "conditions")
	}
	maps.DeleteFunc(status, func(_ string, value any) bool { return value == nil })
	return status, errs
}

func byType(conditions []any) map[string]any {
	m := make(map[string]any, len(conditions))
	for _, c := range conditions {
		condition, _ := c.(map[string]any)
		m[object.Text(condition, "type")] = condition
	}
	return m
}

// withCondition returns a copy of the list with one condition set or, for null, removed.
func (e *Evaluation) withCondition(list []any, c rules.Named, value any) ([]any, error) {
	isOurs := func(item any) bool {
		condition, _ := item.(map[string]any)
		return object.Text(condition, "type") == c.Name
	}
	list = slices.Clone(list)
	if value == nil {
		return slices.DeleteFunc(list, isOurs), nil
	}
	given, _ := value.(map[string]any)
	var status, reason string
	bareType := path.Base(c.Name) // without a domain
	switch given["status"] {
	case true, "True":
		status = "True"
		reason = validReason(bareType)
	case false, "False":
		status = "False"
		reason = validReason("Not" + validReason(bareType))
	case "Unknown":
		status = "Unknown"
		reason = "Unknown"
	default:
		return nil, at(c.Tree, "a condition is {status, reason, message}, and its status is true, false or Unknown")
	}
	i := slices.IndexFunc(list, isOurs)
	var old map[string]any
	if i >= 0 {
		old = list[i].(map[string]any)
	}
	message := shortened(object.Text(given, "message"), maxConditionMessage)
	if message != object.Text(old, "message") { // else it has been looked through
		message = shortened(e.withoutSecrets(message), maxConditionMessage)
	}
	condition := map[string]any{
		"type":               c.Name,
		"status":             status,
		"reason":             cmp.Or(validReason(object.Text(given, "reason")), reason, status),
		"message":            message,
		"lastTransitionTime": e.world.Now().UTC().Format(time.RFC3339),
	}
	object.Set(condition, object.At(e.self, "metadata", "generation"), "observedGeneration")
	if i < 0 {
		return append(list, condition), nil
	}
	if old["status"] == status && old["lastTransitionTime"] != nil {
		condition["lastTransitionTime"] = old["lastTransitionTime"]
	}
	// Built-in kinds store no empty message, and some have no observedGeneration. Writing
	// those again would change nothing, in every pass.
	if old["status"] == status && old["reason"] == condition["reason"] && object.Text(old, "message") == condition["message"] &&
		(old["observedGeneration"] == nil || old["observedGeneration"] == condition["observedGeneration"]) {
		return list, nil
	}
	list[i] = condition
	return list, nil
}

// What the schema of metav1.Condition allows. The server refuses the whole
// status for one condition that breaks it, which would leave a stale True.
const (
	maxConditionReason  = 1024
	maxConditionMessage = 32768
)

var (
	reasonForm = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
	reasonWord = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// validReason returns a reason that fits the schema as it is, and any other in CamelCase. It is empty if no letter is left.
func validReason(reason string) string {
	if len(reason) <= maxConditionReason && reasonForm.MatchString(reason) {
		return reason
	}
	var joined strings.Builder
	for _, word := range reasonWord.FindAllString(reason, maxConditionReason) {
		joined.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	reason = strings.TrimLeft(joined.String(), "0123456789")
	return reason[:min(len(reason), maxConditionReason)]
}

// shortened cuts text to a number of bytes, between two characters, and marks the cut.
func shortened(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
