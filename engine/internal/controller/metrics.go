package controller

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/revision"
)

// Metrics are the controller's Prometheus metrics. Their labels come from
// bundles and never from objects, so they are bounded.
type Metrics struct {
	// Reloads and LoadErrors are for whoever loads the bundles.
	Reloads    *prometheus.CounterVec
	LoadErrors *prometheus.GaugeVec

	passes, writes, admissionErrors *prometheus.CounterVec
	passTime, admissionTime         *prometheus.HistogramVec
	controller                      atomic.Pointer[Controller]
}

// NewMetrics returns metrics that are registered with r, unless that is nil.
func NewMetrics(r prometheus.Registerer) *Metrics {
	factory := promauto.With(r)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9)}, labels)
	}
	m := &Metrics{
		Reloads: counter("operon_reloads_total", "Loads of a changed bundle, by result: success or error.", "bundle", "result"),
		LoadErrors: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "operon_bundle_load_error", Help: "1 while the bundle's files or parameters do not load.",
		}, []string{"bundle"}),
		passes:          counter("operon_passes_total", "Passes, by result: success, error or excluded.", "bundle", "rule", "result"),
		writes:          counter("operon_writes_total", "Write requests to API servers.", "bundle", "rule", "verb"),
		admissionErrors: counter("operon_admission_errors_total", "Admission requests in which an expression failed.", "bundle", "admission"),
		passTime:        histogram("operon_pass_duration_seconds", "Time of a pass, its requests included.", "bundle", "rule"),
		admissionTime:   histogram("operon_admission_duration_seconds", "Time to answer an admission request.", "bundle", "admission", "phase", "result"),
	}
	if r != nil {
		r.MustRegister(states{m})
	}
	return m
}

type passMeters struct {
	succeeded, failed, excluded prometheus.Counter
	time                        prometheus.Observer
}

func (m *Metrics) passMeters(bundle, rule string) passMeters {
	result := func(name string) prometheus.Counter { return m.passes.WithLabelValues(bundle, rule, name) }
	return passMeters{result("success"), result("error"), result("excluded"), m.passTime.WithLabelValues(bundle, rule)}
}

func (m passMeters) observe(report *pass.Report, took time.Duration) {
	m.time.Observe(took.Seconds())
	switch {
	case report.Failed():
		m.failed.Inc()
	case report.ExcludedBy != nil, report.Paused:
		m.excluded.Inc()
	default:
		m.succeeded.Inc()
	}
}

func (m *Metrics) countWrites(bundle, rule string) func(verb string) {
	return func(verb string) { m.writes.WithLabelValues(bundle, rule, verb).Inc() }
}

func (m *Metrics) reviewed(bundle, admission string, mutating, allowed bool, took time.Duration) {
	phase, result := "validate", "refused"
	if mutating {
		phase = "mutate"
	}
	if allowed {
		result = "allowed"
	}
	m.admissionTime.WithLabelValues(bundle, admission, phase, result).Observe(took.Seconds())
}

// states collects what is read off the controller at the time of a scrape.
type states struct{ metrics *Metrics }

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	leaderDesc         = describe("operon_leader", "1 while this replica runs the rules.")
	queueDesc          = describe("operon_queue_depth", "Objects that wait for a pass, by queue: converge or observe.", "queue")
	watchesDesc        = describe("operon_watches", "Running watches, by state: synced or unsynced.", "state")
	bundleDesc         = describe("operon_bundle_info", "The running version of a bundle.", "bundle", "revision")
	bundleErrorDesc    = describe("operon_bundle_run_error", "1 while a loaded bundle's settings or ledger have an error.", "bundle")
	waitingDesc        = describe("operon_rule_waiting", "1 while the kind that the rule watches is not served.", "bundle", "rule")
	failingDesc        = describe("operon_failing_objects", "Objects whose last pass failed.", "bundle", "rule")
	waitingObjectsDesc = describe("operon_waiting_objects", "Objects whose last pass had a step that waits.", "bundle", "rule")
	notSettlingDesc    = describe("operon_not_settling_objects", "Objects that are slowed down because their passes keep writing.", "bundle", "rule")
	sinkRecordsDesc    = describe("operon_sink_records_total", "Records, by result: delivered or dropped.", "bundle", "sink", "result")
	sinkBufferedDesc   = describe("operon_sink_buffered_records", "Records that wait to be delivered.", "bundle", "sink")
	sinkFailingDesc    = describe("operon_sink_failing", "1 while the sink's destination refuses or does not answer.", "bundle", "sink")
)

// Describe implements prometheus.Collector.
func (states) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{
		leaderDesc, queueDesc, watchesDesc, bundleDesc, bundleErrorDesc, waitingDesc,
		failingDesc, waitingObjectsDesc, notSettlingDesc, sinkRecordsDesc, sinkBufferedDesc, sinkFailingDesc,
	} {
		out <- d
	}
}

// Collect implements prometheus.Collector.
func (s states) Collect(out chan<- prometheus.Metric) {
	c := s.metrics.controller.Load()
	if c == nil {
		return
	}
	gauge := func(d *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(leaderDesc, one(c.config.Outlet.Lease()))
	gauge(queueDesc, c.converging.Len(), "converge")
	gauge(queueDesc, c.observing.Len(), "observe")
	caches := c.config.World.Pool.Caches()
	synced := 0
	for _, cache := range caches {
		synced += one(cache.Err() == nil)
	}
	gauge(watchesDesc, synced, "synced")
	gauge(watchesDesc, len(caches)-synced, "unsynced")

	for _, b := range c.all() {
		if tried := b.tried.Load(); tried != nil {
			gauge(bundleErrorDesc, one(tried.err != nil), b.name)
		}
		active := b.active.Load()
		if active == nil {
			continue
		}
		gauge(bundleDesc, 1, b.name, active.stable.Bundle.Revision)
		for name, counts := range active.countByRule() {
			gauge(waitingDesc, one(counts.awaitsKind), b.name, name)
			gauge(failingDesc, counts.failing, b.name, name)
			gauge(waitingObjectsDesc, counts.waiting, b.name, name)
			gauge(notSettlingDesc, counts.unsettled, b.name, name)
		}
		for name, s := range active.sinks {
			stats := s.stats()
			out <- prometheus.MustNewConstMetric(sinkRecordsDesc, prometheus.CounterValue, float64(stats.Delivered), b.name, name, "delivered")
			out <- prometheus.MustNewConstMetric(sinkRecordsDesc, prometheus.CounterValue, float64(stats.Dropped), b.name, name, "dropped")
			gauge(sinkBufferedDesc, stats.Buffered, b.name, name)
			gauge(sinkFailingDesc, one(stats.Failing), b.name, name)
		}
	}
}

type ruleCounts struct {
	awaitsKind                  bool
	failing, waiting, unsettled int
}

// countByRule counts by name, which two runners can share during a rollout.
func (a *activation) countByRule() map[string]ruleCounts {
	byName := map[string]ruleCounts{}
	for key, r := range a.runners {
		counts := byName[key.rule]
		counts.awaitsKind = counts.awaitsKind || slices.ContainsFunc(a.versions[key].all(), (*revision.Rule).AwaitsKind)
		r.eachOutcome(func(_ task, o *outcome) {
			counts.failing += one(len(o.failures) > 0)
			counts.waiting += one(o.waiting != "")
			counts.unsettled += one(o.unsettled != "")
		})
		byName[key.rule] = counts
	}
	return byName
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
