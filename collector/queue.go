package collector

import (
	"regexp"

	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
)

var (
	queueMetrics metric.Group

	queuePackets = queueMetrics.Add("queue_packets_total", "Packets through one queue of the kernel's stack. One busy queue among idle ones points at RSS or IRQ affinity.", "direction", "queue")
	queueBytes   = queueMetrics.Add("queue_bytes_total", "Bytes through one queue of the kernel's stack.", "direction", "queue")
	queueDrops   = queueMetrics.Add("queue_drops_total", "Packets that one queue dropped.", "direction", "queue", "reason")
)

// queueCounters has the metric, and any reason, for what follows "rx3_" or "tx3_" in a counter's name.
var queueCounters = map[string]struct {
	desc   *metric.Desc
	reason string
}{
	"packets":               {desc: queuePackets},
	"bytes":                 {desc: queueBytes},
	"dropped":               {queueDrops, "queue"},
	"buff_alloc_err":        {queueDrops, "buffer_allocation"},
	"oversize_pkts_sw_drop": {queueDrops, "oversize_software"},
	"xdp_drop":              {queueDrops, "xdp"},
}

var queueCounterName = regexp.MustCompile(`^([rt]x)(\d+)_(.+)$`)

var queueCollector = definition{
	name:    "queue",
	summary: "Traffic and drops of each queue, from the same read as `ethtool`. It adds hundreds of series a port.",
	off:     true,
	metrics: &queueMetrics,
	start:   func(Env) collector { return fromStats(planQueues) },
}

func planQueues(layout *mlx5.Layout, sink *metric.Sink) []planned {
	var counters []planned
	for index := range layout.Len() {
		match := queueCounterName.FindSubmatch(layout.Name(index))
		if match == nil {
			continue
		}
		if counter, ok := queueCounters[string(match[3])]; ok {
			series := sink.Series(counter.desc, string(match[1]), string(match[2]), counter.reason)
			counters = append(counters, planned{&mlx5.Slot{Index: index}, series})
		}
	}
	return counters
}
