package collector

import (
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	mlxconfigMetrics metric.Group

	mlxconfigValue   = mlxconfigMetrics.Add("mlxconfig_value", "A non-volatile setting as it is now (current) and as the next reset makes it (next_boot). Names have their numbers: False is 0 and True 1; a LINK_TYPE of IB is 1 and ETH 2.", "parameter", "state")
	mlxconfigPending = mlxconfigMetrics.Add("mlxconfig_pending_changes", "Non-volatile settings that wait for a reset, of all that the card has.")
)

var mlxconfigCollector = definition{
	name:    "mlxconfig",
	summary: "Non-volatile settings and how many wait for a reset, from `mlxconfig` (root only), read in the background.",
	metrics: &mlxconfigMetrics,
	start: func(env Env) collector {
		list := nic.CommonParameters
		if len(env.MLXConfigParameters) > 0 {
			list = env.MLXConfigParameters
		}
		feed := env.Hardware.Feeds.Mlxconfig()
		return collector{port: func(port *inventory.Port) []metric.Source {
			// A card has hundreds of parameters and is read seldom, so its series are worked out once for each reading.
			var series mlxconfigSeries
			var readAt time.Time
			return []metric.Source{func(sink *metric.Sink) error {
				reading := feed.Latest(port)
				if reading.Fresh {
					if !reading.At.Equal(readAt) {
						series, readAt = newMlxconfigSeries(reading.Value, list, sink), reading.At
					}
					for handle, value := range series {
						sink.Set(handle, value)
					}
				}
				return writeStatus(reading.Status, sink)
			}}
		}}
	},
}

type mlxconfigSeries map[*metric.Series]float64

func newMlxconfigSeries(config nic.Mlxconfig, list nic.ParameterList, sink *metric.Sink) mlxconfigSeries {
	series := mlxconfigSeries{}
	for name, parameter := range config.Only(list) {
		for state, value := range map[string]nic.ConfigValue{"current": parameter.Current, "next_boot": parameter.NextBoot} {
			if number, isNumber := value.Number(); isNumber {
				series[sink.Series(mlxconfigValue, name, state)] = float64(number)
			}
		}
	}
	if pending, known := config.Pending(); known {
		series[sink.Series(mlxconfigPending)] = float64(len(pending))
	}
	return series
}
