package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/mlnx-exporter/mlnx_exporter/internal/enforce"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
)

var (
	enforcementSuspended = driftMetrics.Add("enforcement_suspended",
		"1 if this enforced section (qos or ecn) is not being restored: something keeps changing it back, restores fail, or one is not allowed. The log says which. It stays with the drift collector off.", "section")
	overrideExpiry = driftMetrics.Add("enforcement_override_expiry_timestamp_seconds",
		"When enforcement takes the section back from a write that overrode it. Absent without an override. It stays with the drift collector off.", "section")
)

// Enforcement serves the state of enforcement, which goes on whichever collectors are on.
func Enforcement(enforcer *enforce.Enforcer) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, status := range enforcer.Statuses() {
			put := func(desc *metric.Desc, value float64) {
				described := prometheus.NewDesc(desc.Name, desc.Help, append([]string{"pci", "device"}, desc.Labels...), nil)
				// The one error is an interface's name that is not UTF-8.
				if m, err := prometheus.NewConstMetric(described, prometheus.GaugeValue, value, status.Port.PCI, status.Port.Name(), status.Section); err == nil {
					out <- m
				}
			}
			suspended := 0.0
			if status.Suspended {
				suspended = 1
			}
			put(enforcementSuspended, suspended)
			if !status.OverrideUntil.IsZero() {
				put(overrideExpiry, float64(status.OverrideUntil.Unix()))
			}
		}
	})
}
