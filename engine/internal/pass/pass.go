// Package pass runs one rule for one object. For each step it has plan evaluate what is
// wanted, has decide compare that with what exists, and submits the intents to its gate.
// It goes step by step, since a later one may use what an earlier one got back.
package pass

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Gate is a pass's only way to change anything.
type Gate interface {
	// Submit carries an intent out, or says why not.
	Submit(decide.Intent) (decide.Result, error)
	// Call does the same for the calls of one step, side by side.
	Call([]decide.Intent) ([]decide.Result, []error)
}

// Rule is a rule of one revision, with what its passes need at run time.
type Rule struct {
	Lineage decide.Lineage
	// Caches hold its objects.
	Caches []*watch.Cache
	// StaleKinds are the kinds that only its earlier versions made or marked.
	StaleKinds []rules.Kind
	// RemoteKinds are those that any version of it may have in other clusters.
	RemoteKinds []rules.Kind
	// Finalizers are all that it answers for: its own, its earlier ones and a former operator's.
	Finalizers []string
}

// Input is what one pass works on.
type Input struct {
	Rule   *Rule
	Reads  *world.Reads
	Gate   Gate
	Memory *Memory
	// Target names the object. It and Self are zero in a rule without watch.
	Target cluster.Target
	Self   *object.Object

	// Orphaned is the UID of an object of that name that was seen to be deleted so that its dependents stay.
	Orphaned types.UID
	// Elsewhere, if set, says whether another rule wants a child for the same object.
	Elsewhere func(decide.Child) decide.Interest
	// StillNamed, if set, says whether the rule in a child's claim, which is another, still names it for the same object.
	StillNamed func(decide.Child) bool
	// StepOf, if set, returns the step of another running bundle that has made a claim, or nil.
	StepOf func(object.Claim) *rules.Step
	// HoldFinalizersUntil keeps the finalizers that the rule no longer needs on, in case the revision was caught half written.
	HoldFinalizersUntil time.Time

	// Rehearsing says that the gate only predicts. The pass then takes what steps wait for as given, to see what follows.
	Rehearsing bool
	// Foresee asks for the report's Prospects, and needs Elsewhere.
	Foresee bool
	// CreatedIsReady has a rehearsal show what follows once the children that it creates are ready.
	CreatedIsReady bool
	// InRollout says that the bundle's objects are under two revisions, and asks for the report's Troubles.
	InRollout bool
	// OnTrial says that the object is under the newer of the two, which may be taken back.
	OnTrial bool
	// Explain asks for each step's reads in the report.
	Explain bool
}

type pass struct {
	in     Input
	rule   *rules.Rule
	reads  *world.Reads
	memory *Memory
	eval   *plan.Evaluation
	report *Report
	// parent.Object is the newest state of the object. Expressions see in.Self throughout.
	parent *decide.Parent
	// wishHash identifies in.Self for the steps with rules.InputSpec.
	wishHash string

	// latest has the newest state of the objects that this pass has written.
	latest map[types.UID]*object.Object
	// named has what the steps want.
	named map[naming]bool
	// orphaning has the answers of isOrphaning.
	orphaning map[types.UID]bool
	// clusters are the other clusters that the steps have used.
	clusters []object.Cluster
	// standing are the Events that hold for as long as their cause does.
	standing []plan.Event
	// refusals counts the writes of the current step that the server has refused.
	refusals refusalCount
	// unrepeatable says that the pass has created or called something, which its status and its memory may have to record.
	unrepeatable bool
	// assumed are the steps whose wait a rehearsal has skipped, and guessed says that it has made up some outcome.
	assumed []*rules.Step
	guessed bool
}

// naming is a child, or with a step's name a mark.
type naming struct {
	ref  object.Ref
	mark string
}

// begin starts a pass. Its evaluation has to be closed.
func begin(in Input) *pass {
	lineage := in.Rule.Lineage
	if in.Self != nil {
		in.Memory.meet(in.Self.GetUID())
	}
	if !in.OnTrial {
		in.Memory.unmarked = nil
	}
	p := &pass{
		in: in, rule: lineage.Rule, reads: in.Reads, memory: in.Memory,
		eval:   plan.ForRule(lineage.Bundle, in.Reads, lineage.Rule, in.Self.Data()),
		report: &Report{Bundle: lineage.Bundle.Name, Rule: lineage.Rule.Name, Object: in.Target.Ref},
		latest: map[types.UID]*object.Object{}, named: map[naming]bool{},
	}
	in.Reads.RedactWith(p.eval.Redact)
	p.parent = &decide.Parent{
		Lineage: lineage, Installation: in.Reads.Installation(), Key: object.ParentKey(in.Target.Ref), Object: in.Self,
		Histories: &in.Memory.writes, InRollout: in.InRollout, OnTrial: in.OnTrial, Foreseeing: in.Foresee,
		Alive: p.alive, Doomed: p.doomed,
	}
	if in.Foresee {
		in.Reads.Predicted = p.latest
	}
	p.eval.Children = p.childrenOf
	p.eval.CreatedIsReady = in.CreatedIsReady
	if !in.Rehearsing { // which may be inside another pass, and would wait for that one's memory
		in.Reads.Share(p.eval)
	}
	if p.rule.Remember != nil {
		p.eval.SetOptional("last", in.Memory.last)
		for _, text := range in.Memory.lastSecrets {
			p.eval.ConcealText(text)
		}
	}
	return p
}

// Converge brings the cluster in line with a rule for an object, or for none if the rule has no watch.
func Converge(in Input) *Report {
	p := begin(in)
	defer p.eval.Close()
	switch {
	case in.Self != nil && in.Self.Paused() && !in.Rehearsing: // a rehearsal shows what follows the pause
		p.report.Paused = true
		return p.end()
	case p.turningOff(), p.excluded():
		return p.end()
	case in.Self != nil && in.Self.Deleting():
		p.finalize()
	case p.holdFinalizer():
		p.runAll(p.rule.Steps)
		p.prune()
		p.writeStatus()
	default:
		return p.end()
	}
	p.remember()
	p.noteWait()
	if in.InRollout {
		p.assess()
	}
	return p.end()
}

// Event is one event of a rule with operations.
type Event struct {
	Operation string
	Old       *object.Object
}

// Observe runs a rule with operations. included is asked what has happened once the
// object is known not to be excluded. If that is none of the rule's operations, no step runs.
func Observe(in Input, event Event, included func(Event) Event) *Report {
	p := begin(in)
	defer p.eval.Close()
	p.setEvent(event)
	if p.excluded() {
		return p.end()
	}
	p.report.Included = true
	event = included(event)
	if !slices.Contains(p.rule.Operations, event.Operation) {
		return p.endUntold()
	}
	p.setEvent(event)
	p.memory.forgetEventsButFailures()
	p.reads.Unrecorded()
	p.runAll(p.rule.Steps)
	p.remember()
	return p.end()
}

func (p *pass) setEvent(e Event) {
	p.eval.SetValue("operation", e.Operation)
	p.eval.Set("oldObject", e.Old.Data())
}

// Stop runs the finalize steps of a rule without watch.
func Stop(in Input) *Report {
	p := begin(in)
	defer p.eval.Close()
	p.report.Steps, _ = p.runStage(p.rule.Finalize)
	return p.end()
}

// turningOff reports whether a when has become false. What made it so may wake the object before it stops the rule.
func (p *pass) turningOff() bool {
	return slices.ContainsFunc([]*rules.Tree{p.parent.Lineage.Bundle.When, p.rule.When}, func(when *rules.Tree) bool {
		on, err := p.eval.Holds(when)
		return !on && err == nil
	})
}

func (p *pass) excluded() bool {
	filter, err := p.eval.Excluded()
	if filter != nil {
		p.report.ExcludedBy = &filter.Pos
	}
	p.fault("exclude", err)
	return filter != nil
}

// submit hands an intent to the gate, and notes what came of it for the rest of the pass.
func (p *pass) submit(intent decide.Intent) (decide.Result, error) {
	if p.report.Shut != nil && !intent.IsStatus {
		return intent.Untouched(), p.report.Shut
	}
	result, err := p.in.Gate.Submit(intent)
	p.noteHold(err)
	if result.Changed() {
		p.noteWrite(intent, result)
	}
	return result, err
}

func (p *pass) noteHold(err error) {
	if errors.Is(err, decide.ErrShut) {
		p.report.Shut = err
	}
	hold, isHold := errors.AsType[*decide.Hold](err)
	if isHold && !hold.Until.IsZero() && len(p.rule.Operations) == 0 {
		p.reads.WakeAt(hold.Until)
	}
}

// noteWrite remembers the newest state of an object, since lets and self still hold the older one.
func (p *pass) noteWrite(intent decide.Intent, result decide.Result) {
	p.report.Writes = append(p.report.Writes, Write{Step: intent.Step, Ref: intent.Target.Ref, Action: result.Action, Before: intent.Live, After: result.Object})
	if result.Action == decide.Created {
		p.unrepeatable = true
		p.guessed = p.in.Rehearsing
	}
	if result.Action == decide.Deleted {
		return
	}
	uid := result.Object.GetUID()
	p.latest[uid] = result.Object
	if uid == p.parent.UID() {
		p.parent.Object = result.Object
	}
}

func (p *pass) writeStatus() {
	if len(p.rule.Status)+len(p.rule.Conditions) == 0 || (p.report.Shut != nil && !p.unrepeatable) {
		return
	}
	self := p.parent.Object
	status, errs := p.eval.Status(object.Map(self.Object, "status"))
	if !p.guessed {
		for _, err := range errs {
			p.fault("", err)
		}
	}
	_, err := p.submit(p.parent.Status(p.in.Target, self, status))
	if errors.Is(err, decide.ErrStale) {
		// The status may record what cannot be done twice. So if only something else of the parent has changed, it is tried once more.
		fresh, fetchErr := p.reads.Fetch(p.in.Target)
		if fetchErr == nil && fresh != nil && fresh.GetUID() == self.GetUID() && object.Equal(fresh.Object["status"], self.Object["status"]) {
			_, err = p.submit(p.parent.Status(p.in.Target, fresh, status))
		}
	}
	p.fault("status", err)
}

func (p *pass) remember() {
	if p.report.Shut != nil && !p.unrepeatable {
		return
	}
	value, present, err := p.eval.Eval(p.rule.Remember)
	if !p.guessed {
		p.fault("remember", err)
	}
	if present {
		p.memory.last = value
		p.memory.lastSecrets = p.eval.SecretsIn(value)
	}
}

// reasonRetrying is the reason of a step that has lost a race, or whose pass was ended.
const reasonRetrying = "Retrying"

// judge is the evaluation's verdict on an error, except that a lost race only calls for another pass.
func (p *pass) judge(err error) plan.Verdict {
	if errors.Is(err, decide.ErrStale) || errors.Is(err, decide.ErrShut) {
		p.report.Retry = true
		return plan.Verdict{State: plan.Waiting, Reason: reasonRetrying, Message: err.Error() + "; trying again"}
	}
	hold, isHold := errors.AsType[*decide.Hold](err)
	if !isHold {
		return p.eval.Judge(err)
	}
	if hold.Reason == decide.Contested {
		p.standing = append(p.standing, plan.Event{Warning: true, Reason: hold.Reason, Message: hold.Message})
	}
	return plan.Verdict{State: plan.Waiting, Reason: hold.Reason, Message: hold.Message}
}

// fault reports an error outside the steps.
func (p *pass) fault(doing string, err error) {
	v := p.judge(err)
	if v.State != plan.Failed {
		return
	}
	if doing != "" {
		v.Message = doing + ": " + v.Message
	}
	p.report.Errors = append(p.report.Errors, v.Message)
	p.fail(doing, fmt.Sprintf("rule %q (%s): %s", p.rule.Name, line(p.rule.Pos), v.Message))
}

// fail reports the failure of a step, or of something else that a pass does.
func (p *pass) fail(what, message string) {
	p.report.Retry = true
	p.report.Failures = append(p.report.Failures, Failure{What: what, Message: message})
	p.standing = append(p.standing, plan.Event{Warning: true, Reason: ReasonFailed, Message: message})
}

func line(at rules.Pos) rules.Pos {
	at.Column = 0
	return at
}

// end closes the pass, and reports those of its standing Events that are news.
func (p *pass) end() *Report {
	if p.report.Shut == nil {
		p.tellStanding()
	}
	return p.endUntold()
}

func (p *pass) endUntold() *Report {
	p.memory.writes.EndPass(p.reads.Now())
	p.report.Self = p.parent.Object
	if p.eval != nil {
		p.report.Overlays = p.eval.Overlays.Picked
		p.report.Omitted = p.eval.Overlays.Omitted
	}
	if p.in.Rehearsing {
		p.report.Guessed = p.guessed
		p.report.Redact = p.eval.Redact
	}
	return p.report
}

// alive reports whether the parent of a claim exists, under whatever UID. Of another rule's, that is taken for granted.
func (p *pass) alive(c object.Claim) bool {
	lineage := p.parent.Lineage
	if c.Parent == "" || (c.Rule != lineage.ID && !slices.Contains(lineage.Forebears, c.Rule)) {
		return true
	}
	ref := object.ParseParentKey(c.Parent)
	watches := func(c *watch.Cache) bool { return c.Namespace == "" || c.Namespace == ref.Namespace }
	if ref.Kind != p.in.Target.Kind || !slices.ContainsFunc(p.in.Rule.Caches, watches) {
		return true
	}
	t := p.in.Target
	t.Namespace = ref.Namespace
	t.Name = ref.Name
	parent, err := p.reads.One(p.in.Rule.Caches, t)
	return err != nil || parent != nil
}
