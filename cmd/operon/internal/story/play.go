package story

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// player is one story in progress.
type player struct {
	setup
	suite   *Suite
	sim     *engine.Sandbox
	bundles []*rules.Bundle
	worlds  map[string]*engine.SandboxCluster
	world   *engine.SandboxCluster // of the current step
	version string                 // in which the current step sees objects; empty for the stored one
	seen    effects
	// eventCounts is how often each Event had happened by the end of the last action.
	eventCounts map[string]int64
	// failing holds the failures that had begun by then.
	failing map[string]bool
	// dropped has the names of the unknown fields that the story has written.
	dropped map[string]bool
	errs    rules.Errors

	answers input.Replies
}

// effects is what came of the last action.
type effects struct {
	at                                *rules.Node
	results, events, writes, warnings []any
	records                           []engine.Record
	// refusal and failures fail the story unless a step expects them.
	refusal  error
	failures []engine.Problem
}

// Play plays a story up to its first step that fails, and returns what went wrong there.
func (s *Suite) Play(story *Story) error {
	p := &player{setup: story.setup, suite: s, worlds: map[string]*engine.SandboxCluster{}}
	p.sim = engine.NewSandbox(engine.SimulationOptions{Get: p.answers.Answer, Observe: func(r engine.Report) { s.reach(r.Bundle, r.Steps) }})
	defer p.sim.Close()
	if err := p.begin(story); err != nil {
		return err
	}
	for _, step := range story.steps {
		if len(p.errs) > 0 {
			break
		}
		p.play(step)
		if name := step.Get("name").Text(); name != "" {
			for _, e := range p.errs {
				e.Err = fmt.Errorf("%s: %w", name, e.Err)
			}
		}
	}
	p.unexpected()
	return errors.Join(p.errs.Err(), p.seen.refusal)
}

// begin builds the world and starts operon. Its error is that of rules which do not load.
func (p *player) begin(story *Story) (err error) {
	if !p.start.IsZero() {
		p.sim.SetTime(p.start)
	}
	if p.bundles, err = p.suite.load(p.rules, p.params); err != nil {
		return err
	}
	p.suite.track(p.bundles)
	if err := p.sim.Define(p.bundles...); err != nil {
		return err
	}
	for _, given := range p.given {
		p.enter(given)
		if err := p.apply(given); err != nil {
			p.errs.Addf(given.Pos, "%w", err)
		}
	}
	p.enter(step{})
	for _, replies := range p.replies {
		p.addReplies(replies)
	}
	p.seen = effects{at: &rules.Node{Pos: story.Pos}}
	if len(p.errs) == 0 {
		p.seen.refusal = p.sim.Load(p.bundles...)
		p.collect()
	}
	return nil
}

func (p *player) play(s step) {
	p.enter(s)
	p.addReplies(s.Get("replies"))
	if s.action != "" {
		p.unexpected()
		if len(p.errs) > 0 {
			return
		}
		p.seen = effects{at: s.Get(s.action)}
		p.seen.refusal = p.act(s)
		p.fail(s.Node, p.sim.Settle())
		p.collect()
		if len(p.errs) > 0 {
			return
		}
	}
	p.check(s)
}

// act returns the action's refusal. Faults of the story go to p.errs.
func (p *player) act(s step) error {
	n := s.Get(s.action)
	switch s.action {
	case "apply":
		return p.apply(s)
	case "patch":
		return p.patch(s)
	case "delete":
		return p.delete(s)
	case "reload":
		return p.reload(n)
	case "advance":
		d, _ := time.ParseDuration(n.Text()) // checked when the file was read
		p.fail(n, p.sim.Advance(d))
	case "stop":
		p.sim.Stop()
	case "restart":
		return p.sim.Restart()
	}
	return nil
}

func (p *player) reload(n *rules.Node) error {
	paths := p.rules
	params := append(slices.Clone(p.params), n.Get("params"))
	if n.Get("rules") != nil {
		paths = (&reader{}).rules(n.Get("rules"))
	}
	bundles, err := p.suite.load(paths, params)
	if err != nil {
		return err
	}
	p.rules = paths
	p.params = params
	p.bundles = bundles
	return p.sim.Load(bundles...)
}

func (p *player) addReplies(n *rules.Node) {
	if n != nil {
		p.errs = append(p.errs, p.answers.Add(n, p.withUIDs)...)
	}
}

func (p *player) fail(at *rules.Node, err error) {
	if err != nil {
		p.errs.Addf(at.Pos, "%w", err)
	}
}

// collect gathers what operon did since the last action.
func (p *player) collect() {
	p.seen.records = p.sim.Records()
	for _, w := range p.sim.Writes() {
		if w.Resource != "events" {
			request := map[string]any{"verb": w.Verb, "resource": w.Resource, "subresource": w.Subresource, "namespace": w.Namespace, "name": w.Name}
			maps.DeleteFunc(request, func(_ string, value any) bool { return value == "" })
			p.seen.writes = append(p.seen.writes, request)
		}
	}
	p.collectEvents()
	before := p.failing
	p.failing = map[string]bool{}
	for _, problem := range p.sim.Problems() {
		if !problem.Failed {
			continue
		}
		key := fmt.Sprint(problem.Object, problem.Rule, problem.Step)
		p.failing[key] = true
		if !before[key] {
			p.seen.failures = append(p.seen.failures, problem)
		}
	}
}

func (p *player) collectEvents() {
	for _, obj := range p.sim.Cluster("").Objects() {
		if obj.GetKind() != "Event" {
			continue
		}
		count, _ := obj.Object["count"].(int64)
		if id := string(obj.GetUID()); max(count, 1) > p.eventCounts[id] {
			put(&p.eventCounts, id, max(count, 1))
			about, _ := obj.Object["involvedObject"].(map[string]any)
			text := func(key string) string { s, _ := about[key].(string); return s }
			namespace := text("namespace")
			if namespace == p.namespace {
				namespace = ""
			}
			p.seen.events = append(p.seen.events, map[string]any{
				"object": path.Join(text("kind"), namespace, text("name")),
				"type":   obj.Object["type"], "reason": obj.Object["reason"], "message": obj.Object["message"],
			})
		}
	}
	slices.SortStableFunc(p.seen.events, func(a, b any) int { return cmp.Compare(asJSON(a), asJSON(b)) })
}

// unexpected reports the refusal and the failures that no step has expected.
func (p *player) unexpected() {
	if _, ownPlace := errors.AsType[rules.Errors](p.seen.refusal); ownPlace {
		p.errs.Addf(p.seen.at.Pos, "the rules do not load")
	} else if p.seen.refusal != nil {
		p.errs.Addf(p.seen.at.Pos, "refused: %w", p.seen.refusal)
		p.seen.refusal = nil
	}
	for _, failure := range p.seen.failures {
		p.errs.Addf(p.seen.at.Pos, "%s\n        if that is meant, expect it with outcomes or events", failure)
	}
	p.seen.failures = nil
}
