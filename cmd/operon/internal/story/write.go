package story

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// author is the user who writes unless a step names another.
const author = "author"

// maxRepeat bounds $repeat.
const maxRepeat = 10_000

// enter makes a step's cluster the current one.
func (p *player) enter(s step) {
	server := s.Get("cluster").Text()
	if p.worlds[server] == nil {
		p.worlds[server] = p.sim.Open(server, p.namespace)
	}
	p.world = p.worlds[server]
	p.version = s.Get("version").Text()
	if p.version != "" {
		p.checkVersion(s.Get("version"))
	}
}

// find returns the objects of a name, which is written at n.
func (p *player) find(n *rules.Node, name string) (names.Selector, []*unstructured.Unstructured, bool) {
	selector, found, err := p.world.Find(name)
	p.fail(n, err)
	return selector, p.inVersion(n, found), err == nil
}

// existing is find for a name that must match something.
func (p *player) existing(n *rules.Node, name string) []*unstructured.Unstructured {
	selector, found, ok := p.find(n, name)
	if ok && len(found) == 0 {
		p.errs.Addf(n.Pos, "there is no %s%s", selector, p.neighbours(selector))
	}
	return found
}

// neighbours ends a message about a missing object with those of its kind.
func (p *player) neighbours(s names.Selector) string {
	const most = 8
	var others []string
	for _, obj := range p.world.Select(names.Selector{Kind: s.Kind, Namespace: "*", Name: "*"}) {
		others = append(others, names.Of(obj))
	}
	if len(others) == 0 {
		return ""
	}
	if len(others) > most {
		others = append(others[:most], "…")
	}
	return "; there is " + strings.Join(others, ", ")
}

func (p *player) apply(s step) error {
	var refusals []error
	for _, n := range flatten(s.Get("apply")) {
		for _, obj := range p.objects(n) {
			if len(p.errs) > 0 {
				return nil
			}
			// References are filled in late, so that an object may name the one before it.
			obj.Object = p.withUIDs(n, obj.Object).(map[string]any)
			refusals = append(refusals, p.write(s, n, obj))
		}
	}
	return errors.Join(refusals...)
}

func flatten(n *rules.Node) (leaves []*rules.Node) {
	if n.Kind != rules.ListNode {
		return []*rules.Node{n}
	}
	for _, item := range n.Items {
		leaves = append(leaves, flatten(item)...)
	}
	return leaves
}

func (p *player) patch(s step) error {
	var refusals []error
	for _, f := range s.Get("patch").Fields {
		for _, target := range p.existing(f.Key, f.Name()) {
			obj := &unstructured.Unstructured{Object: p.expand(f.Value).(map[string]any)}
			obj.SetGroupVersionKind(target.GroupVersionKind())
			obj.SetNamespace(target.GetNamespace())
			obj.SetName(target.GetName())
			refusals = append(refusals, p.write(s, f.Value, input.Object{Unstructured: obj, Pos: f.Value.Pos}))
		}
	}
	return errors.Join(refusals...)
}

// write returns the cluster's refusal.
func (p *player) write(s step, n *rules.Node, given input.Object) error {
	obj := given.Unstructured
	if err := p.world.Prepare(obj); err != nil {
		p.fail(n, err)
		return nil
	}
	for _, field := range p.world.UnknownFields(obj) {
		put(&p.dropped, field.Name, true)
		p.suite.warnf(given.Pos, "%s: %s%s", obj.GetKind(), field, rules.Suggest(field.Name, field.Known))
	}
	if p.world.Get(obj) == nil {
		// In a new object too, a null label is none; a server would keep it as an empty one.
		obj.Object["metadata"] = celfuncs.Merge(map[string]any{}, obj.Object["metadata"])
	}
	p.fillOwners(n, obj)
	if len(p.errs) > 0 {
		return nil
	}
	stored, warnings, err := p.world.Apply(obj, engine.ApplyOptions{User: cmp.Or(s.Get("as").Text(), author), DryRun: s.Get("dryRun") != nil})
	for _, warning := range warnings {
		p.seen.warnings = append(p.seen.warnings, warning)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", names.Of(obj), err)
	}
	p.seen.results = append(p.seen.results, stored.Object)
	return nil
}

func (p *player) fillOwners(n *rules.Node, obj *unstructured.Unstructured) {
	owners, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "ownerReferences")
	list, _ := owners.([]any)
	for _, item := range list {
		if reference, ok := item.(map[string]any); ok && reference["uid"] == nil {
			owner := p.world.Owner(obj, reference)
			if owner == nil {
				p.errs.Addf(n.Pos, "the owner %v/%v of %s does not exist; apply it first, or write a uid", reference["kind"], reference["name"], names.Of(obj))
				continue
			}
			reference["uid"] = string(owner.GetUID())
		}
	}
}

// cascades has the values of kubectl's --cascade.
var cascades = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

func (p *player) delete(s step) error {
	var refusals []error
	var options metav1.DeleteOptions
	if s.Get("dryRun") != nil {
		options.DryRun = []string{metav1.DryRunAll}
	}
	if policy, given := cascades[s.Get("cascade").Text()]; given {
		options.PropagationPolicy = &policy
	}
	client := p.world.Client(cmp.Or(s.Get("as").Text(), author))
	for _, n := range oneOrMore(s.Get("delete")) {
		for _, obj := range p.existing(n, n.Text()) {
			kind, err := p.world.Kinds().Of(obj)
			if err == nil {
				err = client.Resource(kind.Resource()).Namespace(obj.GetNamespace()).Delete(context.Background(), obj.GetName(), options)
			}
			if err != nil {
				refusals = append(refusals, fmt.Errorf("%s: %w", names.Of(obj), err))
			}
		}
	}
	return errors.Join(refusals...)
}

// objects returns what a path, an object, or a $file with a patch stands for.
// Each has the place to warn of: its own file if that has unknown fields, and otherwise n.
func (p *player) objects(n *rules.Node) (objects []input.Object) {
	over, isMap := n.Data().(map[string]any)
	file := n.Get("$file")
	repeat := n.Get("$repeat")
	if !isMap {
		file = n
	}
	delete(over, "$file")
	delete(over, "$repeat")
	bases := []input.Object{{Unstructured: &unstructured.Unstructured{}}}
	if file != nil {
		if file.Text() == "" {
			p.errs.Addf(file.Pos, "expected an object, or the name of a file")
			return nil
		}
		var err error
		bases, err = input.Objects(nil, input.Beside(file, file.Text()))
		p.fail(file, err)
	}
	copies := int64(1)
	if repeat != nil {
		copies, _ = repeat.Value.(int64)
		if copies < 1 || copies > maxRepeat {
			p.errs.Addf(repeat.Pos, "$repeat takes a whole number from 1 to %d", maxRepeat)
			return nil
		}
	}
	for i := range int(copies) {
		for _, base := range bases {
			engine.Unexport(base.Unstructured)
			obj := &unstructured.Unstructured{Object: mapText(overlay(base.Object, over), func(text string) string {
				if repeat == nil {
					return text
				}
				return strings.ReplaceAll(text, "$(i)", strconv.Itoa(i))
			}).(map[string]any)}
			p.fail(n, input.Check(obj))
			at := n.Pos
			if file != nil && len(p.world.UnknownFields(base.Unstructured)) > 0 {
				at = base.Pos
			}
			objects = append(objects, input.Object{Unstructured: obj, Pos: at})
		}
	}
	return objects
}

// overlay is a merge patch that keeps its nulls, which the cluster then acts on.
func overlay(base, over map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, base)
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if under, ok := base[key].(map[string]any); ok && isMap {
			value = overlay(under, inner)
		}
		out[key] = value
	}
	return out
}

// mapText returns a deep copy of value, with each text and key passed through f.
func mapText(value any, f func(string) string) any {
	switch v := value.(type) {
	case string:
		return f(v)
	case []any:
		items := slices.Clone(v)
		for i, item := range items {
			items[i] = mapText(item, f)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, entry := range v {
			entries[f(key)] = mapText(entry, f)
		}
		return entries
	}
	return value
}

var uidReference = regexp.MustCompile(`\$\(uid ([^)\s]+)\)`)

func (p *player) expand(n *rules.Node) any { return p.withUIDs(n, n.Data()) }

func (p *player) withUIDs(n *rules.Node, value any) any {
	return mapText(value, func(text string) string {
		return uidReference.ReplaceAllStringFunc(text, func(reference string) string {
			found := p.existing(n, uidReference.FindStringSubmatch(reference)[1])
			if len(found) > 1 {
				p.errs.Addf(n.Pos, "%s names %d objects, not one", reference, len(found))
			} else if len(found) == 1 {
				return string(found[0].GetUID())
			}
			return reference
		})
	})
}
