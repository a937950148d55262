package story

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/rules"
)

// reader checks the shape of a file, and goes on after an error to report them all.
type reader struct{ errs rules.Errors }

func (r *reader) story(n *rules.Node, shared setup) *Story {
	r.keys(n, "a story", append([]string{"name", "steps"}, setupKeys...)...)
	s := &Story{Name: r.text(n.Get("name")), Pos: n.Pos, setup: r.setup(n, shared)}
	if n.Get("name") == nil {
		r.errs.Addf(n.Pos, "a story needs a name that says what it shows")
	}
	expects := false
	for _, item := range r.list(n.Get("steps"), "steps") {
		s.steps = append(s.steps, r.step(item))
		expects = expects || len(present(item, expectations)) > 0
	}
	if !expects {
		r.errs.Addf(n.Pos, "the story expects nothing; give a step one of %s", strings.Join(expectations, ", "))
	}
	return s
}

func (r *reader) setup(n *rules.Node, s setup) setup {
	if n.Get("rules") != nil {
		s.rules = r.rules(n.Get("rules"))
	}
	s.params = append(slices.Clone(s.params), r.mapping(n.Get("params"), "params"))
	s.replies = append(slices.Clone(s.replies), r.mapping(n.Get("replies"), "replies"))
	s.namespace = cmp.Or(r.text(n.Get("namespace")), s.namespace)
	if at := n.Get("time"); at != nil {
		var err error
		if s.start, err = time.Parse(time.RFC3339, at.Text()); err != nil {
			r.errs.Addf(at.Pos, "write a time as 2030-01-01T00:00:00Z")
		}
	}
	s.given = slices.Clone(s.given)
	for _, item := range oneOrMore(n.Get("given")) {
		if item.Get("apply") == nil {
			key := &rules.Node{Pos: item.Pos, Value: "apply"}
			item = &rules.Node{Kind: rules.MapNode, Pos: item.Pos, Fields: []rules.Field{{Key: key, Value: item}}}
		}
		r.keys(item, "a step in given", "apply", "as", "cluster")
		s.given = append(s.given, r.step(item))
	}
	return s
}

func (r *reader) rules(n *rules.Node) (paths []string) {
	for _, item := range oneOrMore(n) {
		paths = append(paths, input.Beside(item, r.text(item)))
	}
	return paths
}

func present(n *rules.Node, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return n.Get(key) == nil })
}

func (r *reader) step(n *rules.Node) step {
	s := step{Node: n}
	r.keys(n, "a step", stepKeys...)
	if found := present(n, actions); len(found) > 1 {
		r.errs.Addf(n.Pos, "a step has one action, not %s; make them two steps", strings.Join(found, " and "))
	} else if len(found) == 1 {
		s.action = found[0]
	}
	for key, needs := range map[string][]string{
		"as":      {"apply", "patch", "delete"},
		"dryRun":  {"apply", "patch", "delete"},
		"cascade": {"delete"},
		"version": {"patch", "expect", "assert"},
		"result":  {"apply", "patch"},
		"sink":    {"records", "assert", "snapshot"},
	} {
		if n.Get(key) != nil && len(present(n, needs)) == 0 {
			r.errs.Addf(n.Get(key).Pos, "%s needs %s beside it", key, strings.Join(needs, " or "))
		}
	}
	for _, f := range n.Fields {
		r.stepValue(f.Name(), f.Value)
	}
	return s
}

func (r *reader) stepValue(key string, n *rules.Node) {
	switch key {
	case "name", "as", "cluster", "sink", "version":
		r.text(n)
	case "delete", "refused", "assert":
		r.notEmpty(key, n)
		fallthrough
	case "warnings":
		for _, item := range oneOrMore(n) {
			r.text(item)
		}
	case "stop", "restart", "dryRun":
		if n.Value != true {
			r.errs.Addf(n.Pos, "write %s: true, or leave it out", key)
		}
	case "cascade":
		if cascades[n.Text()] == "" {
			r.errs.Addf(n.Pos, "cascade is background, foreground or orphan")
		}
	case "advance":
		if d, err := time.ParseDuration(n.Text()); err != nil || d <= 0 {
			r.errs.Addf(n.Pos, "advance takes a duration above 0, such as 30s or 5m")
		}
	case "reload":
		r.keys(n, "reload", "rules", "params")
		r.rules(n.Get("rules"))
		r.mapping(n.Get("params"), "params")
	case "replies":
		r.mapping(n, "replies")
	case "patch", "expect", "outcomes":
		if len(n.Fields) == 0 {
			r.errs.Addf(n.Pos, "%s takes a map whose keys are names, such as Deployment/shop", key)
		}
		r.perObject(key, n)
	case "writes":
		if count, isNumber := n.Value.(int64); n.Kind == rules.ScalarNode && (!isNumber || count < 0) {
			r.errs.Addf(n.Pos, "writes takes a whole number without quotes, or a pattern")
		}
		r.pattern(n)
	case "result", "events", "records":
		if n.IsNull() {
			r.errs.Addf(n.Pos, "%s has no value; give it a pattern, or [] for none", key)
		}
		r.pattern(n)
	case "roundTrip":
		r.notEmpty(key, n)
	case "request":
		r.notEmpty(key, n)
		for _, request := range oneOrMore(n) {
			r.request(request)
		}
	case "snapshot":
		r.snapshot(n)
	}
}

func (r *reader) notEmpty(key string, n *rules.Node) {
	if len(oneOrMore(n)) == 0 {
		r.errs.Addf(n.Pos, "%s is empty", key)
	}
}

func (r *reader) snapshot(n *rules.Node) {
	if n.Kind == rules.MapNode {
		r.keys(n, "snapshot", "name", "of")
	}
	at := cmp.Or(n.Get("name"), n)
	name := r.text(at)
	if name != "" && !filepath.IsLocal(name) {
		r.errs.Addf(at.Pos, "a snapshot's name must stay inside the snapshots folder")
	}
	if isFolder(name) && n.Get("of").Text() == "records" {
		r.errs.Addf(at.Pos, "records have no names, so their snapshot is one file; leave the / out")
	}
}

func (r *reader) perObject(key string, n *rules.Node) {
	for _, f := range n.Fields {
		switch {
		case key == "expect" && f.Value.IsNull():
		case key == "expect" && len(oneOrMore(f.Value)) > 0:
			for _, check := range oneOrMore(f.Value) {
				r.pattern(r.mapping(check, "an object's pattern"), "$where", "$count")
			}
		case len(f.Value.Fields) == 0:
			r.errs.Addf(f.Value.Pos, "expected a map that is not empty")
		case key == "outcomes":
			r.pattern(f.Value)
		}
	}
}

func (r *reader) keys(n *rules.Node, what string, keys ...string) {
	for _, f := range r.mapping(n, what).Fields {
		if !slices.Contains(keys, f.Name()) && !strings.HasPrefix(f.Name(), "x-") {
			r.errs.Addf(f.Key.Pos, "%s has no key %q%s", what, f.Name(), rules.Suggest(f.Name(), keys))
		}
	}
}

func (r *reader) mapping(n *rules.Node, what string) *rules.Node {
	if n != nil && n.Kind != rules.MapNode {
		r.errs.Addf(n.Pos, "%s must be a map", what)
	}
	return n
}

func (r *reader) list(n *rules.Node, what string) []*rules.Node {
	if n == nil {
		return nil
	}
	if n.Kind != rules.ListNode {
		r.errs.Addf(n.Pos, "%s must be a list; put a dash before each entry", what)
	}
	return n.Items
}

func (r *reader) text(n *rules.Node) string {
	if n != nil && n.Text() == "" {
		r.errs.Addf(n.Pos, `expected text; put it in quotes if it holds ": "`)
	}
	return n.Text()
}
