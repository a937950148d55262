package director

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/operon-dev/operon/engine/internal/store"
)

var stateDesc = prometheus.NewDesc("operon_bundle_state", "1 for the state that the bundle is in, as operon status shows it, and 0 for the others.", []string{"bundle", "state"}, nil)

// Describe implements prometheus.Collector.
func (d *Director) Describe(out chan<- *prometheus.Desc) { out <- stateDesc }

// Collect implements prometheus.Collector.
func (d *Director) Collect(out chan<- prometheus.Metric) {
	for _, b := range d.all() {
		v := b.view.Load()
		if v == nil || v.summary == "" {
			continue
		}
		for _, state := range store.States {
			value := 0.0
			if state == v.summary {
				value = 1
			}
			out <- prometheus.MustNewConstMetric(stateDesc, prometheus.GaugeValue, value, b.name, state)
		}
	}
}
