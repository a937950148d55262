// Package explain tells what rules do for one object, as a tree.
package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// Node is one line of an explanation.
type Node struct {
	// Type is object, rule, admission, step, item, overlay, read, event or error.
	Type     string `json:"type"`
	Name     string `json:"name,omitempty"`
	State    string `json:"state,omitempty"`
	Message  string `json:"message,omitempty"`
	At       string `json:"at,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// facts are what a tree is made from.
type facts engine.Explanation

// Tree covers the rules and admissions that watch the object's kind, and the steps of other objects that write it.
func Tree(e engine.Explanation) Node {
	f := facts(e)
	obj := e.Object
	root := Node{Type: "object", Name: names.Of(obj)}
	for _, b := range f.Bundles {
		for _, a := range b.Admissions {
			if a.Watch.Covers(obj.GetAPIVersion(), obj.GetKind()) {
				root.add(Node{Type: "admission", Name: b.Name + "/" + a.Name, Message: "on " + strings.Join(a.Operations, ", "), At: line(a.Pos)})
			}
		}
		for _, rule := range b.Rules {
			if rule.Watch != nil && rule.Watch.Covers(obj.GetAPIVersion(), obj.GetKind()) {
				root.add(f.rule(b, rule, root.Name))
			}
		}
	}
	root.Children = append(root.Children, f.writers(root.Name)...)
	if len(root.Children) == 0 {
		root.Message = "no rule watches its kind, and no step names it"
	}
	for _, event := range f.Events {
		text := func(key string) string { s, _ := event.Object[key].(string); return s }
		root.add(Node{Type: "event", Name: text("reason"), State: text("type"), Message: text("message")})
	}
	return root
}

// writers returns the steps that write an object for some other.
func (f facts) writers(name string) (nodes []Node) {
	namesIt := func(item engine.ItemReport) bool { return item.Object.Path() == name }
	for _, r := range f.Reports {
		message := "writes it"
		parent := r.Object.Path()
		if parent == name {
			continue
		}
		if parent != "" {
			message += " for " + parent
		}
		for _, step := range r.AllSteps() {
			if slices.ContainsFunc(step.Items, namesIt) {
				nodes = append(nodes, Node{Type: "rule", Name: r.Bundle + "/" + r.Rule, Message: message, Children: []Node{f.step(step)}})
			}
		}
	}
	return nodes
}

func (n *Node) add(child Node) { n.Children = append(n.Children, child) }

func line(at rules.Pos) string {
	at.Column = 0
	return at.String()
}

func (f facts) rule(b *rules.Bundle, rule *rules.Rule, name string) Node {
	n := Node{Type: "rule", Name: b.Name + "/" + rule.Name, At: line(rule.Pos)}
	i := slices.IndexFunc(f.Reports, func(r engine.Report) bool {
		return r.Bundle == b.Name && r.Rule == rule.Name && r.Object.Path() == name
	})
	if i < 0 {
		n.State = "idle"
		n.Message = whyIdle(b, rule)
		return n
	}
	report := f.Reports[i]
	if at := report.ExcludedBy; at != nil {
		n.State = "excluded"
		n.Message = "by " + strings.TrimLeft(at.Text(), " -")
		n.At = line(*at)
	}
	for _, step := range report.Steps {
		n.add(f.step(step))
	}
	for _, child := range slices.Sorted(maps.Keys(report.Omitted)) {
		n.add(Node{Type: "overlay", Name: report.Omitted[child], Message: "omits " + child})
	}
	for _, pruned := range report.Pruned {
		n.add(Node{Type: "item", Name: pruned.Path(), State: "pruned"})
	}
	for _, message := range report.Errors {
		n.add(Node{Type: "error", State: "failed", Message: message})
	}
	return n
}

// whyIdle lists what can keep a rule from an object of its kind.
func whyIdle(b *rules.Bundle, rule *rules.Rule) string {
	var causes []string
	for _, t := range []*rules.Tree{b.When, rule.When} {
		if t != nil {
			causes = append(causes, fmt.Sprintf("the when at %s is false", line(t.Pos)))
		}
	}
	w := rule.Watch
	for _, key := range [][2]string{{"namespace", w.Namespace}, {"name", w.Name}, {"labels", w.Labels}, {"fields", w.Fields}} {
		if t := w.Settings[key[0]]; t != nil {
			causes = append(causes, fmt.Sprintf("it does not match the %s at %s", key[0], line(t.Pos)))
		} else if key[1] != "" {
			causes = append(causes, fmt.Sprintf("it does not match the watch's %s, %s", key[0], key[1]))
		}
	}
	if len(rule.Operations) > 0 && !slices.Contains(rule.Operations, "add") {
		causes = append(causes, "the rule runs only on "+strings.Join(rule.Operations, ", "))
	}
	return strings.Join(causes, ", or ")
}

func (f facts) step(s engine.StepReport) Node {
	n := Node{Type: "step", Name: s.Name, State: s.State, Message: s.Message, At: line(s.Pos)}
	if s.Untried() {
		n.State = notTried
	}
	if len(s.Steps) > 0 {
		n.Message = "" // the step that it comes from shows it
	}
	for _, inner := range s.Steps {
		n.add(f.step(inner))
	}
	for _, item := range s.Items {
		child := Node{Type: "item", Name: item.Object.Path(), Message: item.Message}
		if item.State != "done" && s.Untried() {
			child.State = notTried
		} else if item.State != "done" {
			child.State = item.State
		} else if i := slices.IndexFunc(f.Changes, func(c engine.Change) bool { return c.Object == child.Name }); i >= 0 {
			child.State = "would be " + string(f.Changes[i].Action)
		}
		if child.Message == s.Message {
			child.Message = ""
		}
		for _, id := range item.Overlays {
			child.add(Node{Type: "overlay", Name: id})
		}
		if child.Name != "" || child.Message != "" {
			n.add(child)
		}
	}
	for _, read := range s.Reads {
		n.add(Node{Type: "read", Name: read})
	}
	return n
}

const notTried = "not tried"

var styles = map[string]console.Style{
	"done":    console.Green,
	"failed":  console.Red,
	"Warning": console.Red,
	"off":     console.Faint,
	"idle":    console.Faint,
	"Normal":  console.Faint,
	notTried:  console.Faint,
}

// Print writes the tree.
func (n Node) Print(out *console.Console) { n.print(out, "", "") }

func (n Node) print(out *console.Console, lead, indent string) {
	text := n.Name
	switch n.Type {
	case "object", "step":
		text = out.Paint(console.Bold, text)
	case "read":
		text = out.Paint(console.Faint, "read "+text)
	case "rule", "admission", "overlay", "event", "error":
		text = strings.TrimSpace(n.Type + " " + text)
	}
	style, known := styles[n.State]
	if !known {
		style = console.Yellow
	}
	for _, part := range []string{out.Paint(style, n.State), out.Paint(console.Faint, n.At), strings.Join(strings.Fields(n.Message), " ")} {
		if part != "" {
			text += "  " + part
		}
	}
	out.Printf("%s%s", lead, text)
	for i, child := range n.Children {
		if i < len(n.Children)-1 {
			child.print(out, indent+"├─ ", indent+"│  ")
		} else {
			child.print(out, indent+"└─ ", indent+"   ")
		}
	}
}
