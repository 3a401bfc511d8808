package collector

import (
	"cmp"

	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	driftMetrics metric.Group

	drift        = driftMetrics.Add("drift", "1 if the port differs from `desired` in this setting. There is a series for each declared setting that can be read.", "setting")
	driftUnknown = driftMetrics.Add("drift_unknown", "1, in place of mlnx_drift, for a declared setting that cannot be read: the port lacks it, or a privilege or a tool is missing.", "setting")
	desiredPorts = driftMetrics.Add("desired_ports", "Ports that an entry of `desired` expects. The entry is its name, or its index from 0.", "entry")
	matchedPorts = driftMetrics.Add("matched_ports", "Ports that an entry of `desired` matches.", "entry")
)

var driftCollector = definition{
	name:    "drift",
	summary: "How the ports differ from `desired` in the configuration file.",
	metrics: &driftMetrics,
	start:   startDrift,
}

func startDrift(env Env) collector {
	driver, feeds := env.Inventory.Driver, env.Hardware.Feeds
	devlink := inventory.DevlinkFirmware(env.Inventory)
	// A feed runs once it is asked for. Asking now lets /-/ready wait for it.
	for _, entry := range env.Config.Current().Desired {
		if entry.ECN != nil {
			env.Readings.ECN()
		}
		if entry.Mlxconfig != nil {
			feeds.Mlxconfig()
		}
		if entry.Firmware != nil {
			devlink()
			feeds.Firmware()
		}
	}
	// The kernel is asked for link and QoS apart from the feeds, whose verdicts a stuck call must not hold up.
	c := perPort(func(port *inventory.Port, sink *metric.Sink) (err error) {
		var actual nic.Actual
		target := nic.Target{Link: env.Config.Current().Desired.For(port.Port).Link}
		if target.Link != nil {
			actual.Link, err = driver.Link(port.Port)
		}
		writeDrift(target.Drift(actual), sink)
		return err
	}, func(port *inventory.Port, sink *metric.Sink) (err error) {
		var qos nic.PortQoS
		target := nic.Target{QoS: env.Config.Current().Desired.For(port.Port).QoS}
		if target.QoS != nil {
			qos, err = port.QoS(sink.Since())
		}
		writeDrift(target.Drift(nic.Actual{QoS: qos.QoS}), sink)
		return err
	}, func(port *inventory.Port, sink *metric.Sink) error {
		target := env.Config.Current().Desired.For(port.Port)
		target.Link, target.QoS = nil, nil
		writeDrift(target.Drift(nic.Actual{
			ECN:       freshIf(target.ECN != nil, env.Readings.ECN, port),
			Mlxconfig: freshIf(target.Mlxconfig != nil, feeds.Mlxconfig, port),
			Firmware:  cmp.Or(freshIf(target.Firmware != nil, devlink, port), freshIf(target.Firmware != nil, feeds.Firmware, port)),
		}), sink)
		return nil
	})
	c.host = func(sink *metric.Sink) error {
		for _, count := range env.Inventory.Count(env.Config.Current().Desired) {
			sink.Put(matchedPorts, float64(count.Matched), count.Entry)
			putKnown(sink, desiredPorts, count.Expected, count.Entry)
		}
		return nil
	}
	return c
}

// freshIf gives a feed's reading of a section that is declared. Without a fresh one it gives the zero value, which is unknown.
func freshIf[T any](declared bool, feed func() *inventory.Feed[T], port *inventory.Port) (value T) {
	if !declared {
		return value
	}
	if reading := feed().Latest(port); reading.Fresh {
		return reading.Value
	}
	return value
}

func writeDrift(settings []nic.Comparison, sink *metric.Sink) {
	for _, setting := range settings {
		if setting.Match == nic.Unknown {
			sink.Put(driftUnknown, 1, setting.Setting)
		} else {
			sink.PutBool(drift, setting.Match == nic.Differs, setting.Setting)
		}
	}
}
