package story

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// check tests a step's expectations.
func (p *player) check(s step) {
	if s.Get("outcomes") != nil || s.Get("events") != nil {
		p.seen.failures = nil
	}
	if s.Get("refused") != nil {
		p.refused(s.Get("refused"))
	} else if p.seen.refusal != nil && (s.action != "" || s.Get("expect") != nil) {
		p.unexpected()
		return
	}
	records := p.records(s.Get("sink"))
	m := matcher{
		expand:  p.expand,
		holds:   func(assertion *rules.Node, self any) bool { return p.holds(assertion, self, records) },
		dropped: p.dropped,
	}
	for _, f := range s.Fields {
		found := p.expectation(m, f.Name(), f.Value, records)
		p.errs = append(p.errs, found...)
	}
	if len(p.errs) > 0 {
		p.hint()
	}
}

func (p *player) expectation(m matcher, key string, n *rules.Node, records []any) (found rules.Errors) {
	switch key {
	case "expect":
		for _, f := range n.Fields {
			found = append(found, p.expect(m, f)...)
		}
	case "outcomes":
		for _, f := range n.Fields {
			found = append(found, p.outcomes(m, f)...)
		}
	case "result":
		if len(p.seen.results) == 1 && n.Kind != rules.ListNode {
			return m.matchAs(p.resultSchemas(), n, p.seen.results[0], "result")
		}
		return m.matchAs(listOf(p.resultSchemas()...), n, list(p.seen.results), "result")
	case "warnings":
		return p.warnings(n)
	case "events":
		wantsNone := n.Kind == rules.ListNode && len(n.Items) == 0
		hasOperator := slices.ContainsFunc(n.Fields, func(f rules.Field) bool { return !isPlain(f) })
		if wantsNone || hasOperator {
			return m.matchAs(listOf(eventSchema), n, list(p.seen.events), "events")
		}
		if found = m.listOperator("$has", n, list(p.seen.events), "events"); len(found) > 0 {
			return found
		}
		for _, event := range oneOrMore(n) {
			found = append(found, m.vet(event, schemas{eventSchema}, "events[]")...)
		}
	case "records":
		return m.match(n, records, "records")
	case "writes":
		if n.Kind == rules.ScalarNode {
			return m.operator("$size", n, list(p.seen.writes), "writes")
		}
		return m.matchAs(listOf(p.writeSchema()), n, list(p.seen.writes), "writes")
	case "assert":
		for _, assertion := range oneOrMore(n) {
			if !m.holds(assertion, nil) {
				found = append(found, mismatch(assertion, "this is false")...)
			}
		}
	case "request":
		for _, request := range oneOrMore(n) {
			found = append(found, p.request(m, request)...)
		}
	case "roundTrip":
		return p.roundTrip(n)
	case "snapshot":
		p.snapshot(n, records)
	}
	return found
}

// list keeps an empty list from looking absent.
func list(items []any) []any { return append([]any{}, items...) }

// hint adds to a failure the steps that are held up, which are often its cause.
func (p *player) hint() {
	const most = 5
	last := p.errs[len(p.errs)-1]
	for i, problem := range p.sim.Problems() {
		if i == most {
			break
		}
		last.Err = fmt.Errorf("%w\n        note: %s", last.Err, problem)
	}
	p.seen.failures = nil
}

func (p *player) refused(n *rules.Node) {
	refusal := p.seen.refusal
	p.seen.refusal = nil
	if refusal == nil {
		p.errs.Addf(n.Pos, "the action was not refused")
		return
	}
	for _, want := range oneOrMore(n) {
		if !strings.Contains(refusal.Error(), want.Text()) {
			p.errs.Addf(want.Pos, "the refusal lacks this text%s", indented(refusal.Error()))
		}
	}
}

func (p *player) warnings(n *rules.Node) (found rules.Errors) {
	got := list(p.seen.warnings)
	if len(got) != len(oneOrMore(n)) {
		return mismatch(n, "admission gave %s, want %d%s", console.Count(len(got), "warning"), len(oneOrMore(n)), indented(got))
	}
	for _, want := range oneOrMore(n) {
		if !slices.ContainsFunc(got, func(warning any) bool { return strings.Contains(warning.(string), want.Text()) }) {
			found = append(found, mismatch(want, "no warning holds this text%s", indented(got))...)
		}
	}
	return found
}

func (p *player) records(sink *rules.Node) []any {
	var sinks []string
	for _, b := range p.bundles {
		for _, s := range b.Sinks {
			sinks = append(sinks, s.Name)
		}
	}
	if sink != nil && !slices.Contains(sinks, sink.Text()) {
		p.errs.Addf(sink.Pos, "there is no Sink %q%s", sink.Text(), rules.Suggest(sink.Text(), sinks))
	}
	records := []any{}
	for _, r := range p.seen.records {
		if sink == nil || r.Sink == sink.Text() {
			records = append(records, r.Data)
		}
	}
	return records
}

// expect checks one entry of expect.
func (p *player) expect(m matcher, f rules.Field) (found rules.Errors) {
	if kind, _, _ := strings.Cut(f.Name(), "/"); f.Value.IsNull() && p.world.Lacks(kind, p.bundles) {
		return nil
	}
	selector, objects, ok := p.find(f.Key, f.Name())
	if !ok {
		return nil
	}
	if f.Value.IsNull() {
		if len(objects) > 0 {
			return mismatch(f.Key, "want none, but there is %s", nameList(objects))
		}
		return nil
	}
	for _, check := range oneOrMore(f.Value) {
		where := check.Get("$where")
		count := check.Get("$count")
		chosen := slices.DeleteFunc(slices.Clone(objects), func(obj *unstructured.Unstructured) bool {
			return where != nil && len(m.match(where, obj.Object, "")) > 0
		})
		switch {
		case count != nil && count.Value != int64(len(chosen)):
			found = append(found, mismatch(count, "found %d, want %d: %s", len(chosen), count.Value, nameList(chosen))...)
		case count == nil && len(objects) == 0:
			found = append(found, mismatch(f.Key, "there is no %s%s", selector, p.neighbours(selector))...)
		case count == nil && len(chosen) == 0:
			found = append(found, mismatch(where, "this matches none of %s", nameList(objects))...)
		}
		for _, obj := range chosen {
			found = append(found, m.match(check, obj.Object, names.Of(obj)+":")...)
		}
	}
	if len(found) > 0 {
		return found
	}
	for _, check := range oneOrMore(f.Value) {
		found = append(found, m.vet(check, p.kindSchemas(selector.Kind.GroupKind()), selector.Kind.Kind+":")...)
	}
	return found
}

func nameList(objects []*unstructured.Unstructured) string {
	if len(objects) == 0 {
		return "nothing"
	}
	all := make([]string, len(objects))
	for i, obj := range objects {
		all[i] = names.Of(obj)
	}
	return strings.Join(all, ", ")
}

// outcomes checks one entry of outcomes.
func (p *player) outcomes(m matcher, f rules.Field) (found rules.Errors) {
	reports, err := p.sim.ReportsOf(f.Name(), p.namespace)
	if err != nil {
		return mismatch(f.Key, "%w", err)
	}
	steps := map[string][]map[string]any{}
	for _, report := range reports {
		for _, s := range report.AllSteps() {
			outcome := map[string]any{"state": s.State, "reason": s.Reason, "message": s.Message}
			for _, name := range []string{s.Name, report.Rule + "." + s.Name} {
				steps[name] = append(steps[name], outcome)
			}
		}
	}
	for _, want := range f.Value.Fields {
		if steps[want.Name()] == nil {
			known := slices.Collect(maps.Keys(steps))
			found = append(found, mismatch(want.Key, "no pass of %s has a step %q%s", f.Name(), want.Name(), rules.Suggest(want.Name(), known))...)
		}
		for _, got := range steps[want.Name()] {
			if want.Value.Kind == rules.MapNode {
				found = append(found, m.matchAs(schemas{outcomeSchema}, want.Value, got, f.Name()+": "+want.Name())...)
			} else if got["state"] != want.Value.Value {
				message := strings.TrimSuffix(fmt.Sprintf("%s: step %s is %s, want %v: %s", f.Name(), want.Name(), got["state"], want.Value.Value, got["message"]), ": ")
				found = append(found, mismatch(want.Value, "%s", message)...)
			}
		}
	}
	return found
}
