package collector

import (
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	temperatureMetrics metric.Group

	temperature      = temperatureMetrics.Add("temperature_celsius", "Temperature of the card's chip (asic), the same on all its ports, or of another sensor that hwmon has.", "sensor")
	temperatureLimit = temperatureMetrics.Add("temperature_limit_celsius", "The firmware's limit for the sensor. hwmon calls it critical, the MTMP register warning.", "sensor", "level")
)

var temperatureCollector = definition{
	name:    "temperature",
	summary: "The card's temperature, from hwmon, or else in the background from the MTMP register by `mlxreg` (root only).",
	metrics: &temperatureMetrics,
	start: func(env Env) collector {
		mtmp := fromFeed(env.Hardware.Feeds.MTMP(), writeTemperatures)
		return perPort(func(port *inventory.Port, sink *metric.Sink) error {
			if !env.Inventory.Driver.HasHwmon(port.Port) {
				return mtmp(port, sink)
			}
			sensors, err := env.Inventory.Driver.Temperatures(port.Port)
			writeTemperatures(sensors, sink)
			return err
		})
	},
}

func writeTemperatures(sensors []nic.Temperature, sink *metric.Sink) {
	for _, sensor := range sensors {
		sink.Put(temperature, sensor.Celsius, sensor.Sensor)
		putKnown(sink, temperatureLimit, sensor.Warning, sensor.Sensor, "warning")
		putKnown(sink, temperatureLimit, sensor.Critical, sensor.Sensor, "critical")
	}
}
