package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/rehearsal"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/rules"
)

// visit is one run of an object's task: one pass, or for a rule with operations one for each event.
type visit struct {
	ctx    context.Context
	worker *queue.Worker
	now    time.Time

	task   task
	runner *runner
	// key is the parent's, as in a claim.
	key      string
	state    *state
	orphaned types.UID
	// rule is the version that the parent is under in active.
	active *activation
	rule   *revision.Rule
	// latestDemand is the number of the sinks' latest demand before active was loaded. routing is that of the pass under way.
	latestDemand uint64
	routing      routing

	// wakeAt is when the next visit is due, and retry says that one is due after the backoff.
	wakeAt time.Time
	retry  bool
	// skipped says that no pass was made, so that what the last one read still holds.
	skipped bool
}

// Share implements queue.Task.
func (t task) Share() queue.Share {
	return queue.Share{Bundle: t.runner.bundle.name, Namespace: t.namespace}
}

func (t task) String() string { return t.runner.key.rule + " " + t.kind + " " + t.name }

// Run implements queue.Task.
func (t task) Run(ctx context.Context, w *queue.Worker) {
	if t.runner.key.serial {
		t.runner.bundle.line.join(t)
		return
	}
	work := (*visit).converge
	if t.runner.key.observes {
		work = (*visit).observe
	}
	t.runner.visit(ctx, w, t, work)
}

// visit calls work with the version of the rule that the object is under, once its caches have filled.
func (r *runner) visit(ctx context.Context, w *queue.Worker, t task, work func(*visit) (keep bool)) {
	s, orphaned := r.enter(t)
	if s == nil {
		return
	}
	keep := true
	defer func() { r.leave(t, s, orphaned, keep) }()

	latestDemand := r.bundle.demands.latest.Load()
	v := &visit{
		ctx: ctx, worker: w, now: r.bundle.config.Clock.Now(), latestDemand: latestDemand,
		task: t, runner: r, key: object.ParentKey(t.parent()), state: s, orphaned: orphaned, active: r.bundle.active.Load(),
	}
	if v.active == nil || v.active.assignment.Paused {
		return // a new assignment wakes every object
	}
	v.rule = v.active.ruleFor(r, v.key)
	if v.rule == nil {
		keep = false
		return
	}
	binding := v.rule.Revision.Binding
	for filling := binding.Filling(); filling != nil; filling = binding.Filling() {
		if s.reader.Awaits(filling) {
			return
		}
	}

	keep = v.guarded(work) || v.retry || !v.wakeAt.IsZero()
	if !v.skipped {
		s.reader.EndRound()
		v.wakeAt = earliest(v.wakeAt, s.retry.next(v.now, v.retry))
	}
	r.bundle.controller.timers.wake(r.queue, t, v.wakeAt)
}

// guarded keeps a panic in one pass from ending the process.
func (v *visit) guarded(work func(*visit) bool) (keep bool) {
	defer func() {
		if p := recover(); p != nil {
			v.runner.log.Error("pass panicked", zap.Stringer("object", v.task.parent()), zap.String("panic", fmt.Sprintf("%T", p)), zap.Stack("stack"))
			v.runner.meters.failed.Inc()
			v.retry = true
		}
	}()
	return work(v)
}

// input prepares a pass, but for its object and its gate. It gives false if the object's kind is no longer watched.
func (v *visit) input() (pass.Input, bool) {
	target, isWatched := v.rule.Target(v.task.parent())
	return pass.Input{
		Rule: &v.rule.Pass, Reads: v.rule.Revision.Binding.Reads(v.ctx, v.state.reader, v.worker, v.now), Memory: &v.state.memory, Target: target,
		Orphaned: v.orphaned, HoldFinalizersUntil: v.active.holdFinalizersUntil,
		InRollout: v.active.next != nil, OnTrial: v.rule.Revision == v.active.next,
		Explain: v.runner.bundle.config.Observe != nil,
	}, isWatched
}

func (v *visit) converge() (keep bool) {
	in, isWatched := v.input()
	if !isWatched {
		return false
	}
	if err := v.state.doubts.resolve(in.Reads); err != nil {
		if v.ctx.Err() == nil {
			v.runner.log.Warn("cannot find out whether a write was stored; the object waits", zap.Stringer("object", in.Target.Ref), zap.Error(err))
		}
		v.retry = true
		return true
	}
	in.Reads.CurrentOnly()
	if v.rule.Spec.Watch != nil {
		var err error
		if in.Self, err = in.Reads.One(v.rule.Pass.Caches, in.Target); err != nil {
			return true // the cache wakes it when it can be read
		}
		if in.Self == nil && !v.rule.Departs {
			v.retry = v.run(in, pass.Gone).Retry
			v.wakeAt = in.Reads.NextWake()
			return false
		}
	}
	if v.isBraked(in) || v.gathers(in.Self) {
		return true
	}
	v.addNeighbours(&in)
	seen := v.state.streak.listen(in.Reads)
	kind := pass.Converge
	if v.rule.Departs {
		kind = pass.Depart
	}
	report := v.run(in, kind)
	v.retry = report.Retry
	v.wakeAt = in.Reads.NextWake()
	if every := v.rule.Settings.Every; every > 0 {
		v.wakeAt = earliest(v.wakeAt, v.now.Add(every))
	}
	v.brake(in, report, seen)
	v.prepareInterval(report.Self)
	return true
}

// addNeighbours lets a pass ask about the other rules. Few do, so those are looked up only then.
func (v *visit) addNeighbours(in *pass.Input) {
	b := v.runner.bundle
	reads := in.Reads
	var neighbours *rehearsal.Neighbours
	find := func() *rehearsal.Neighbours {
		if neighbours == nil {
			neighbours = rehearsal.NeighboursOf(v.rule, b.controller.OtherRevisions(b.name), v.key, reads)
		}
		return neighbours
	}
	in.Elsewhere = func(c decide.Child) decide.Interest { return find().InterestIn(c) }
	in.StillNamed = func(c decide.Child) bool { return find().StillName(c) }
	in.StepOf = b.otherStepOf
}

// otherStepOf returns the step of another bundle that has made a claim, or nil.
func (b *bundle) otherStepOf(claim object.Claim) *rules.Step {
	return revision.StepOf(b.controller.OtherRevisions(b.name), claim)
}

// openGate returns the gate of a pass.
func (v *visit) openGate(in pass.Input) *gate.Live {
	b := v.runner.bundle
	options := gate.Options{
		Requests: in.Reads, Log: v.runner.log, Count: v.runner.countWrite,
		Parent: in.Target, Self: in.Self, Limits: b.limits.counts, Export: v.export, Superseded: v.superseded,
	}
	if !v.rule.Observes() {
		options.Latest = func() (*object.Object, error) { return in.Reads.One(v.rule.Pass.Caches, in.Target) }
	}
	return b.config.Outlet.Open(options)
}

var (
	errPaused     = errors.New("the bundle is paused")
	errSuperseded = errors.New("the object is under another revision now")
)

// superseded says why the pass under way may write no more, or is nil.
func (v *visit) superseded() error {
	b := v.runner.bundle
	assigned := b.assigned.Load()
	active := b.active.Load()
	switch {
	case assigned == nil, !assigned.Rules, active == nil:
		return errSuperseded
	case v.rule.Observes():
		return nil // the event would be lost, so its pass is let finish
	case assigned.Paused:
		return errPaused
	}
	if rule := active.ruleFor(v.runner, v.key); rule == nil || rule.Revision.Bundle != v.rule.Revision.Bundle {
		return errSuperseded
	}
	return nil
}

// run makes one pass, and tells the world of it.
func (v *visit) run(in pass.Input, kind func(pass.Input) *pass.Report) *pass.Report {
	r := v.runner
	began := time.Now()
	in.Gate = doubtingGate{Gate: v.openGate(in), visit: v}
	if r.key.serial {
		in.Gate = fencedGate{Gate: in.Gate, line: r.bundle.line}
	}
	report := kind(in)
	if v.ctx.Err() != nil {
		return report // its errors are only those of stopping
	}
	r.meters.observe(report, time.Since(began))
	if report.Shut == nil {
		r.setOutcome(v.state, v.outcomeOf(in, report))
	}
	if len(report.Overlays) > 0 && v.rule.Revision == v.active.stable && r.bundle.overlays.add(v.active.stable.Bundle.Revision, report.Overlays) {
		r.bundle.config.Changed(r.bundle.name)
	}
	for _, e := range report.Events {
		v.tell(in, e)
	}
	if entry := r.log.Check(zap.DebugLevel, "pass"); entry != nil {
		entry.Write(zap.Stringer("object", in.Target.Ref), zap.Duration("took", time.Since(began)), zap.Bool("failed", report.Failed()))
	}
	if observe := r.bundle.config.Observe; observe != nil {
		observe(report)
	}
	return report
}

// tell records an Event on the object, or on the bundle if there is no object.
func (v *visit) tell(in pass.Input, e plan.Event) {
	b := v.runner.bundle
	if e.Warning {
		v.runner.log.Warn(e.Message, zap.Stringer("object", in.Target.Ref), zap.String("reason", e.Reason))
	}
	if in.Self == nil {
		if e.Warning || v.rule.Spec.Watch == nil {
			b.controller.Tell(v.ctx, b.name, e)
		}
		return
	}
	event := gate.Event{About: in.Target.Ref, UID: in.Self.GetUID(), Warning: e.Warning, Reason: e.Reason, Message: e.Message}
	if v.runner.key.serial {
		v.runner.queue.Add(notice{of: v.task, event: event})
		return
	}
	b.controller.recorder.Record(v.ctx, event)
}

// finalize runs the finalize steps of a rule without watch, on a clean stop.
func (r *runner) finalize(ctx context.Context) {
	if r.key.kind != "" {
		return
	}
	r.visit(ctx, nil, task{runner: r}, func(v *visit) bool {
		if len(v.rule.Spec.Finalize) > 0 {
			in, _ := v.input()
			v.run(in, pass.Stop)
		}
		return true
	})
}
