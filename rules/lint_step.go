package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// target returns the shape of a step's objects, if they are of one kind.
func (l *linter) target(s *Step) *shape.Shape {
	if len(s.Kinds) != 1 || s.Verb == Call {
		return nil
	}
	return l.shapeOf(s.Kinds[0])
}

var stateShape = shape.OneOf("done", "off", "waiting", "failed", "blocked")

// outcome returns the shape of steps.NAME. The loader has checked its keys.
func (l *linter) outcome(s *Step) *shape.Shape {
	object := l.target(s)
	item := shape.Struct("an item", map[string]*shape.Shape{
		"state": stateShape, "message": textShape, "each": nil, "object": object, "code": nil, "body": textShape,
		"action": shape.OneOf("created", "updated", "deleted", "unchanged"),
	})
	return &shape.Shape{Type: shape.Map, Fields: map[string]*shape.Shape{
		"state": stateShape, "reason": textShape, "message": textShape, "ready": boolShape,
		"object": object, "objects": shape.ListOf(object), "children": shape.ListOf(object), "items": shape.ListOf(item),
	}}
}

func (l *linter) step(r *Rule, s *Step) {
	if s.scope == nil {
		return
	}
	if s.CrossNamespace {
		l.add(s.Pos, SeverityNote, "step %q of rule %q may reach other namespaces", s.Name, r.Name)
	}
	for _, k := range s.Kinds {
		l.checkKind(s.Body.Pos, k)
	}
	l.Scopes[s.scope] = true
	l.Loop(s.loop)
	l.Tree(cmp.Or(s.When, s.Filter), boolShape)
	l.Tree(s.Cluster, clusterShape)
	l.Tree(s.Reason, textShape)
	l.Tree(s.Message, textShape)
	if s.Limit != nil {
		l.Tree(s.Limit.Key, nil)
		l.Tree(s.Limit.Count, integerShape)
		l.Tree(s.Limit.Per, textShape)
	}
	if s.Call != nil {
		l.call(s)
	}
	body := l.Tree(s.Body, map[Verb]*shape.Shape{Require: boolShape, Event: shape.Join(eventShape, shape.ListOf(eventShape))}[s.Verb])
	if s.Verb == Apply && s.Body != nil {
		l.children(r, s, body)
		l.initial(s)
	}
	if s.Verb == Patch {
		l.Edits(s.With, l.target(s))
	} else {
		l.Tree(s.With, l.target(s))
	}
}

func (l *linter) call(s *Step) {
	l.Tree(s.Call.URL, textShape)
	l.Tree(s.Call.Body, nil)
	l.Tree(s.Call.Headers, nil)
	l.Tree(s.Call.Every, textShape)
	l.Tree(s.Call.Timeout, textShape)
	l.Tree(s.Call.Concurrency, integerShape)
	if _, _, err := ParseAllow(s.Call.Allow); err != nil {
		l.add(s.Pos, SeverityError, "%v", err)
	}
}

// initial finds a path that names no field, and so leaves the one that was meant to be overwritten.
func (l *linter) initial(s *Step) {
	for _, keys := range s.Initial {
		if _, deadEnd, key := (shape.Path{Keys: keys}).Follow(l.target(s)); deadEnd != nil {
			l.add(s.Pos, SeverityWarning, "initial: %s has no field %q%s", deadEnd.Name, key, syntax.Suggest(key, deadEnd.Keys()))
		}
	}
}

// children checks what an apply step gives: objects, or lists of them.
func (l *linter) children(r *Rule, s *Step, body *shape.Shape) {
	for _, child := range body.Cases() {
		switch {
		case child.Is(shape.List):
			l.children(r, s, child.Elem.Present())
		case child.Is(shape.Map):
			l.child(r, s, child)
		default:
			l.Check(child, shape.MapOf(nil), s.Body.Pos, false)
		}
	}
}

func (l *linter) child(r *Rule, s *Step, child *shape.Shape) {
	kind := kindOf(child)
	want := l.shapeOf(kind)
	if kind.APIVersion == "" || kind.Kind == "" {
		want = l.target(s)
	}
	// An object that may exist, or that an admission completes, need not be written whole.
	completed := slices.ContainsFunc(l.bundle.Admissions, func(a *Admission) bool {
		return a.Mutate != nil && a.Watch.Covers(kind.APIVersion, kind.Kind)
	})
	l.Check(child, want, s.Body.Pos, !s.Shared && !s.Adopt && !completed)

	metadata, hasMetadata := child.Field("metadata")
	name, hasName := metadata.Field("name")
	at := cmp.Or(child.At, s.Body.Pos)
	switch {
	case !hasMetadata && child.HasKeyBeyond(want): // which is most likely metadata, and has been reported
	case !hasMetadata || !hasName:
		l.add(at, SeverityError, "a child needs metadata.name, by which it is found again; generateName will not do")
	case name.IsRandom() && !s.Keep:
		l.add(at, SeverityWarning, "a child with a random name is pruned in the next pass; give the step keep: true, or the child a steady name")
	case name.IsRandom() && s.When == nil && s.loop == nil && template.IsPlainMap(s.Body):
		l.add(at, SeverityWarning, "each pass makes one more child with a random name; add when: ${steps.%s.children.size() == 0}", s.Name)
	case !name.IsRandom() && seemsMeantToOutlive(r, s, kind, metadata):
		l.add(s.Pos, SeverityWarning, "keep only stops operon from deleting this %s: it still goes with its parent; "+
			"write retain: true to have it outlive that, or retain: false if that is meant", kind.Kind)
	}
}

func kindOf(object *shape.Shape) (k Kind) {
	apiVersion, _ := object.Field("apiVersion")
	kind, _ := object.Field("kind")
	k.APIVersion, _ = apiVersion.Text()
	k.Kind, _ = kind.Text()
	return k
}

// seemsMeantToOutlive reports whether a kept child holds what cannot be made
// again, and yet has an owner reference by which the garbage collector takes it.
func seemsMeantToOutlive(r *Rule, s *Step, kind Kind, metadata *shape.Shape) bool {
	isOwned := r.Watch != nil && !s.Shared && s.Cluster == nil && !slices.Contains(metadata.Keys(), "ownerReferences")
	if !s.Keep || s.saysRetain || !isOwned || kind.APIVersion != "v1" {
		return false
	}
	_, isGenerated := template.UsesOf(s.Body).Host("random")
	holdsData := kind.Kind == "PersistentVolumeClaim" || kind.Kind == "PersistentVolume" || (kind.Kind == "Secret" && (isGenerated || s.MakesKeys))
	// With a step that deletes them, keep only leaves the order of deletion to the rule.
	ruleDeletes := slices.ContainsFunc(r.AllSteps, func(other *Step) bool { return other.Verb == Delete && slices.Contains(other.Kinds, kind) })
	return holdsData && !ruleDeletes
}

// status checks a rule's status against its kind's.
func (l *linter) status(r *Rule, self *shape.Shape) {
	status, hasStatus := self.Field("status")
	if !hasStatus && len(r.Status)+len(r.Conditions) > 0 {
		l.add(r.Pos, SeverityWarning, "%s has no status, so the server drops what this rule writes there", self.Name)
	}
	if !hasStatus {
		status = nil
	}
	for _, field := range r.Status {
		if field.Name == "" {
			l.swallowedNulls(l.Tree(field.Tree, status))
			continue
		}
		want, ok := status.Field(field.Name)
		l.Tree(field.Tree, want)
		if !ok && status.Is(shape.Map) {
			l.add(field.Tree.Pos, SeverityError, "%s has no field %q%s", status.Name, field.Name, syntax.Suggest(field.Name, status.Keys()))
		}
	}
	for _, condition := range r.Conditions {
		l.Check(l.Tree(condition.Tree, nil), conditionShape, condition.Tree.Pos, true)
	}
}

// swallowedNulls finds a null that was to clear a field of the status, and that a merge has used up.
func (l *linter) swallowedNulls(status *shape.Shape) {
	for _, c := range status.Cases() {
		if c == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.Removed)) {
			l.add(c.Removed[name].At, SeverityWarning,
				"a merge drops this null with its key, so the stored %s stays; to clear it, use overlay(), or put it in the first layer", name)
		}
	}
}
