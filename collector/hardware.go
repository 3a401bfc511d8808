package collector

import (
	"strconv"

	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
)

// hardwareCollectors are those of the cable and the firmware.
func hardwareCollectors() []definition {
	return []definition{phyCollector, moduleCollector, temperatureCollector, firmwareCollector, mlxconfigCollector, healthCollector}
}

// putLanes writes a value for each lane.
func putLanes[T uint64 | float64](sink *metric.Sink, desc *metric.Desc, values []T) {
	for lane, value := range values {
		sink.Put(desc, float64(value), strconv.Itoa(lane))
	}
}
