package webhook

import "github.com/prometheus/client_golang/prometheus"

var inForce = prometheus.NewDesc("operon_admission_in_force", "1 once the API server has been seen to call the bundle's webhooks.", []string{"bundle"}, nil)

// Describe implements prometheus.Collector.
func (s *Server) Describe(out chan<- *prometheus.Desc) { out <- inForce }

// Collect implements prometheus.Collector.
func (s *Server) Collect(out chan<- prometheus.Metric) {
	for _, b := range s.all() {
		if len(*b.hooks.Load()) == 0 {
			continue
		}
		value := 0.0
		if s.unproven(b) == nil {
			value = 1
		}
		out <- prometheus.MustNewConstMetric(inForce, prometheus.GaugeValue, value, b.name)
	}
}
