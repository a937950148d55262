package controller

import (
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/admit"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/revision"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/rules"
)

// admission is the Admissions of one activation.
type admission struct {
	// on says which are on.
	on    map[string]bool
	hooks []webhook.Hook
	// serial are the caches that tell when the objects of serial admissions are stored, and unwatch ends that.
	serial  []*watch.Cache
	unwatch []func()
}

func (b *bundle) prepareAdmission(of *revision.Revision, old *activation) admission {
	a := admission{on: map[string]bool{}}
	if !of.On {
		return a
	}
	for _, spec := range of.Bundle.Admissions {
		on, err := of.Settings.Holds(spec.When)
		if err != nil {
			of.NoteProblem("admission "+spec.Name, err)
			on = old.admission.on[spec.Name] || old.stable == nil // when in doubt, guard
		}
		a.on[spec.Name] = on
		if !on {
			continue
		}
		a.hooks = append(a.hooks, b.hooksOf(of, spec)...)
		if spec.Serial != nil {
			a.serial = append(a.serial, of.Binding.Watch(spec.Watch.Selection)...)
		}
	}
	return a
}

func (b *bundle) hooksOf(of *revision.Revision, spec *rules.Admission) []webhook.Hook {
	metrics := b.config.Metrics
	reviewer := &admit.Reviewer{
		Admission: spec,
		Binding:   of.Binding,
		Clock:     b.config.Clock,
		Pending:   b.pendingWrites,
		Fault: func(message string) {
			metrics.admissionErrors.WithLabelValues(b.name, spec.Name).Inc()
			b.log.Warn(message)
		},
		Reviewed: func(mutating, allowed bool, took time.Duration) {
			metrics.reviewed(b.name, spec.Name, mutating, allowed, took)
		},
	}
	return reviewer.Hooks()
}

// serveAdmission has an activation answer the bundle's requests.
func (b *bundle) serveAdmission(a *activation) {
	for _, c := range a.admission.serial {
		a.admission.unwatch = append(a.admission.unwatch, c.Handle(b.pendingWrites.Stored))
	}
	// An installation without admission has no rights to webhook configurations, and must not ask for them.
	if len(a.stable.Bundle.Admissions) > 0 || slices.ContainsFunc(a.stable.Ledger, ledger.Webhooks.SameRule) {
		b.hasAdmission = true
	}
	if b.hasAdmission {
		b.config.Hooks.Set(b.name, a.admission.hooks)
	}
}

func (a *admission) close() {
	for _, unwatch := range a.unwatch {
		unwatch()
	}
}
