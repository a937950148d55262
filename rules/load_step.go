package rules

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// verbKeys are the keys that each verb takes, besides name, description, when and after.
var verbKeys = map[Verb][]string{
	Apply:   {"forEach", "let", "crossNamespace", "cluster", "update", "initial", "keep", "retain", "shared", "adopt"},
	Patch:   {"forEach", "let", "crossNamespace", "cluster", "limit", "with"},
	Mark:    {"forEach", "let", "crossNamespace", "cluster", "with"},
	Delete:  {"forEach", "let", "crossNamespace", "cluster", "limit", "wait", "gracePeriod"},
	Call:    {"forEach", "let", "crossNamespace", "cluster", "limit"},
	Require: {"forEach", "let", "reason", "message"},
	Event:   {"forEach", "let", "limit"},
	Export:  {"forEach", "let", "limit", "sink"},
	Stage:   {},
}

var (
	stepName      = regexp.MustCompile(`^[a-zA-Z][-_a-zA-Z0-9]{0,62}$`)
	outcomeFields = []string{"state", "reason", "message", "ready", "objects", "object", "items", "children"}
)

// stepLoader reads the steps of one rule.
type stepLoader struct {
	l          *loader
	rule       *Rule
	finalizing bool
	finished   []*Step // those that have an outcome when the next one starts
	reads      []stepReads
}

type stepReads struct {
	uses   template.Uses
	before []*Step
}

// list reads a list of steps. In a dead one, the parameters rule out every step.
func (sl *stepLoader) list(d section, key string, dead bool) (steps []*Step) {
	for _, n := range d.items(key) {
		if s := sl.step(n, d.scope, dead); s != nil {
			steps = append(steps, s)
			sl.finished = append(sl.finished, s)
		}
	}
	return steps
}

func (sl *stepLoader) step(n *syntax.Node, scope *template.Scope, dead bool) *Step {
	s := &Step{Pos: n.Pos, Name: n.Get("name").Text(), Verb: sl.verb(n)}
	if !stepName.MatchString(s.Name) {
		sl.l.errs.Addf(n.Pos, "a step needs a name of letters, digits, - and _, such as headService")
	} else if first := find(sl.rule.AllSteps, s.Name); first != nil {
		sl.l.errs.Addf(n.Pos, "the rule already has a step %q at %s", s.Name, first.Pos)
	}
	sl.rule.AllSteps = append(sl.rule.AllSteps, s)
	if s.Verb == "" {
		return s
	}
	d := sl.l.section(n, "a step with "+string(s.Verb), slices.Concat(verbKeys[s.Verb], []string{"name", "description", "when", "after", string(s.Verb)})...).in(scope)
	for _, name := range d.texts("after") {
		if earlier := find(sl.finished, name); earlier != nil {
			s.After = append(s.After, earlier)
		} else {
			d.errorf("after", "no step above this one is named %q%s", name, syntax.Suggest(name, stepNames(sl.finished)))
		}
	}

	uses := sl.l.reading(func() bool {
		s.loop = scope.CompileLoop(d.Get("forEach"))
		if s.loop != nil {
			sl.l.uses.Add(s.loop.Uses)
			scope = s.loop.Scope
		}
		s.scope = scope.Child()
		s.scope.Let(d.Get("let"))
		d = d.in(s.scope)
		s.When = d.condition("when")
		s.dead = dead || template.Never(s.When)
		if s.When != nil && s.loop != nil && s.loop.Binds(template.UsesOf(s.When)) {
			s.Filter = s.When
			s.When = nil
		}
		sl.options(d, s)
		s.scope.Finish()
		return !s.dead
	})
	_, s.ReadsSteps = uses.Host("steps")
	sl.reads = append(sl.reads, stepReads{uses, slices.Clone(sl.finished)})
	if s.Verb == Apply && s.loop == nil && s.Cluster == nil && !s.Shared {
		s.Input = inputOf(template.UsesOf(s.Body))
	}
	_, s.MakesKeys = uses.Host("keyPair")
	if s.Update != UpdateNever {
		sl.l.forbidRandom(uses)
	}
	if s.Verb == Stage {
		s.Steps = sl.list(d, "steps", s.dead)
	}
	return s
}

func inputOf(uses template.Uses) Input {
	input := InputSpec
	for use := range uses {
		switch role := use.Binding.Role; {
		case role == template.HostVariable && use.Binding.Name == "self":
			readsBookkeeping := use.Field == "metadata" && slices.Contains([]string{"", "finalizers", "resourceVersion"}, use.Sub)
			if use.Field == "" || use.Field == "status" || readsBookkeeping {
				input = InputSelf
			}
		case role == template.HostVariable, role == template.HostFunction, role == template.HostSource:
			return InputWorld
		}
	}
	return input
}

// verb returns the step's one verb, or reports why there is none.
func (sl *stepLoader) verb(n *syntax.Node) Verb {
	var all, found []string
	for _, verb := range slices.Sorted(maps.Keys(verbKeys)) {
		all = append(all, string(verb))
		if n.Get(string(verb)) != nil {
			found = append(found, string(verb))
		}
	}
	if len(found) == 1 {
		return Verb(found[0])
	}
	if len(found) > 1 {
		sl.l.errs.Addf(n.Pos, "a step has one verb, not %s; make them two steps", strings.Join(found, " and "))
		return ""
	}
	hint := syntax.Suggest("", all)
	for _, key := range names(n) {
		if near := syntax.Suggest(key, all); key != "name" && key != "when" && key != "after" && strings.Contains(near, "?") {
			hint = ", and has no key \"" + key + "\"" + near
		}
	}
	sl.l.errs.Addf(n.Pos, "the step needs a verb%s", hint)
	return ""
}

func (sl *stepLoader) options(d section, s *Step) {
	s.CrossNamespace = d.flag("crossNamespace")
	s.Cluster = d.tree("cluster")
	if d.has("limit") {
		limit := d.sub("limit", "key", "count", "per")
		limit.need("count", "per")
		s.Limit = &Limit{Key: limit.tree("key"), Count: limit.tree("count"), Per: limit.duration("per", limit.tree("per"))}
	}
	if s.Verb == Apply || s.Verb == Mark {
		sl.checkKeepsState(d, s)
	}
	withCurrent := d.in(d.scope.Child().Host("current"))
	switch s.Verb {
	case Apply:
		s.Body = withCurrent.tree("apply")
		_, s.ReadsCurrent = template.UsesOf(s.Body).Host("current")
		s.Keep = d.flag("keep")
		s.Shared = d.flag("shared")
		s.Adopt = d.flag("adopt")
		s.Initial = d.paths("initial")
		s.Update = Update(d.choice("update", "apply", "never", "recreate"))
		if s.Update == "" {
			s.Update = UpdateApply
		}
		s.Retain = d.flag("retain")
		s.saysRetain = d.has("retain")
		s.Keep = s.Keep || s.Retain
		if s.Retain && s.Update == UpdateRecreate {
			d.errorf("retain", "a child that is retained is never deleted, so it cannot have update: recreate")
		}
	case Patch:
		d.need("with")
		s.Body = d.tree("patch")
		s.With = withCurrent.edits("with")
	case Mark:
		d.need("with")
		s.Body = d.tree("mark")
		s.With = withCurrent.tree("with")
	case Delete:
		s.Body = d.tree("delete")
		s.Wait = d.flag("wait")
		s.GracePeriod = d.seconds("gracePeriod")
	case Call:
		sl.call(d.sub("call", "object", "subresource", "body", "url", "method", "headers", "allow", "timeout", "within", "every", "optional", "concurrency"), s)
	case Require:
		d.need("message")
		s.Body = d.condition("require")
		s.Reason = d.tree("reason")
		s.Message = d.tree("message")
	case Event:
		s.Body = d.tree("event")
	case Export:
		s.Body = d.tree("export")
		s.Sink = d.text("sink")
		sl.checkSink(d, s.Sink)
	}
}

func (sl *stepLoader) checkKeepsState(d section, s *Step) {
	switch {
	case len(sl.rule.Operations) > 0:
		d.errorf(string(s.Verb), "a rule with operations cannot %s; use a second rule without them", s.Verb)
	case sl.finalizing && s.Verb == Mark:
		d.errorf(string(s.Verb), "a mark would come off again as the object goes; use patch")
	case sl.rule.Watch == nil:
		d.forbid("needs a watch, as the parent records its clusters", "cluster")
	}
}

func (sl *stepLoader) checkSink(d section, name string) {
	var sinks []string
	for _, sink := range sl.l.bundle.Sinks {
		sinks = append(sinks, sink.Name)
	}
	if name != "" && !slices.Contains(sinks, name) {
		d.errorf("sink", "the bundle has no Sink %q%s", name, syntax.Suggest(name, sinks))
	} else if len(sinks) == 0 {
		d.errorf("export", "the bundle has no Sink to export to; add a document such as {kind: Sink, name: out, file: \"-\"}")
	}
}

func (sl *stepLoader) call(d section, s *Step) {
	s.Body = d.tree("object")
	s.Call = &CallOptions{
		Subresource: d.text("subresource"), Body: d.tree("body"), URL: d.tree("url"), Allow: d.texts("allow"),
		Timeout: d.duration("timeout", d.tree("timeout")), Concurrency: d.tree("concurrency"), Optional: d.flag("optional"),
	}
	s.Call.Within = d.duration("within", d.tree("within"))
	s.Call.Every = d.duration("every", d.tree("every"))
	s.Call.Headers = d.tree("headers")
	if d.has("url") {
		d.need("allow")
		d.forbid("is not for a call with url", "object", "subresource")
		s.Call.Method = d.httpMethod()
	} else {
		d.need("object", "subresource")
		d.forbid("is only for a call with url", "allow", "method", "headers")
	}
}

// httpMethod reads the method of a call with a url.
func (s section) httpMethod() string {
	method := s.choice("method", http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete)
	if method == "" || method == http.MethodGet {
		s.forbid("needs a method that sends one, such as method: POST", "body")
		return http.MethodGet
	}
	return method
}

// seconds reads a constant duration, or 0, as whole seconds. It gives nil if the key is not there.
func (s section) seconds(key string) *int64 {
	value := s.constant(key)
	if value == nil {
		return nil
	}
	d, err := time.ParseDuration(fmt.Sprint(value))
	if err != nil || d < 0 || d%time.Second != 0 {
		s.errorf(key, "%s must be 0 or a duration of whole seconds, such as 30s", key)
	}
	return new(int64(d / time.Second))
}

var pathKey = regexp.MustCompile(`^(?:\.?([^.\["']+)|\["([^"]+)"\]|\['([^']+)'\])`)

func (s section) paths(key string) (paths [][]string) {
	for _, text := range s.texts(key) {
		var path []string
		rest := text
		for m := pathKey.FindStringSubmatch(rest); m != nil; m = pathKey.FindStringSubmatch(rest) {
			path = append(path, m[1]+m[2]+m[3])
			rest = rest[len(m[0]):]
		}
		if rest != "" || len(path) == 0 {
			s.errorf(key, `%q is no path; write spec.replicas or metadata.labels["a.b/c"]`, text)
		}
		paths = append(paths, path)
	}
	return paths
}

// finish checks what the steps, and then the status, read of other steps, and works out the kinds.
func (sl *stepLoader) finish(status template.Uses) {
	for _, r := range append(sl.reads, stepReads{status, sl.rule.AllSteps}) {
		for use, at := range r.uses {
			if use.Binding.Name != "steps" || use.Field == "" {
				continue
			}
			switch {
			case find(sl.rule.AllSteps, use.Field) == nil:
				sl.l.errs.Addf(at, "the rule has no step %q%s", use.Field, syntax.Suggest(use.Field, stepNames(sl.rule.AllSteps)))
			case use.Sub != "" && !slices.Contains(outcomeFields, use.Sub):
				sl.l.errs.Addf(at, "a step has no %q%s", use.Sub, syntax.Suggest(use.Sub, outcomeFields))
			case use.Sub != "children" && find(r.before, use.Field) == nil:
				sl.l.errs.Addf(at, "step %q has not run when this is read; move it above the step that reads it", use.Field)
			}
		}
	}
	for _, s := range sl.rule.AllSteps {
		sl.inferKinds(s)
		for _, earlier := range s.After {
			for _, inner := range s.Flatten() {
				inner.need(earlier)
			}
		}
	}
}

// orderStages makes each step of a stage need those before it. That orders pruning, and calls for no finalizer.
func orderStages(steps []*Step) {
	for _, stage := range steps {
		for i := 1; i < len(stage.Steps); i++ {
			for _, inner := range stage.Steps[i].Flatten() {
				inner.need(stage.Steps[i-1])
			}
		}
	}
}

func (s *Step) need(earlier *Step) {
	for _, inner := range earlier.Flatten() {
		for _, needed := range append([]*Step{inner}, inner.Needs...) {
			if !slices.Contains(s.Needs, needed) {
				s.Needs = append(s.Needs, needed)
			}
		}
	}
}

func find(steps []*Step, name string) *Step {
	if i := slices.IndexFunc(steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return steps[i]
	}
	return nil
}

func stepNames(steps []*Step) (names []string) {
	for _, s := range steps {
		names = append(names, s.Name)
	}
	return names
}
