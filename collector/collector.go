// Package collector turns readings into metrics, one file a collector. It is not a
// library: it exports only what the exporter's wiring needs.
package collector

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Env is what collectors read from.
type Env struct {
	Inventory *inventory.Inventory
	Readings  inventory.Readings
	Hardware  *inventory.Hardware
	Config    *config.Live
	// MLXConfigParameters replaces the default list of the mlxconfig collector.
	MLXConfigParameters []string
}

// definition is one collector.
type definition struct {
	name string
	// summary says what it shows, and where that comes from.
	summary string
	off     bool
	metrics *metric.Group
	// start is called once, before ports are found, and only if the collector is on.
	start func(Env) collector
}

// collector is a collector that is on.
type collector struct {
	// port gives the sources of a new port. Each runs on its own, so one that can block
	// (on the RTNL lock, say) does not take the others with it.
	port func(*inventory.Port) []metric.Source
	// host, if set, writes the series that are about no one port.
	host metric.Source
}

// perPort makes a collector of functions that read a port during the scrape and keep no state.
func perPort(sources ...func(*inventory.Port, *metric.Sink) error) collector {
	return collector{port: func(port *inventory.Port) []metric.Source {
		var bound []metric.Source
		for _, source := range sources {
			bound = append(bound, func(sink *metric.Sink) error { return source(port, sink) })
		}
		return bound
	}}
}

// fromFeed makes a source of a background feed: write gets the reading while it is fresh,
// and the feed's age and failures are written beside it.
func fromFeed[T any](feed *inventory.Feed[T], write func(T, *metric.Sink)) func(*inventory.Port, *metric.Sink) error {
	return func(port *inventory.Port, sink *metric.Sink) error {
		reading := feed.Latest(port)
		if reading.Fresh {
			write(reading.Value, sink)
		}
		return writeStatus(reading.Status, sink)
	}
}

func writeStatus(status inventory.Status, sink *metric.Sink) error {
	if !status.At.IsZero() {
		sink.Put(readingAge, time.Since(status.At).Seconds(), status.Source)
	}
	for _, failures := range status.Failures {
		sink.Put(readingFailures, float64(failures.Count), status.Source, string(failures.Cause))
	}
	return status.Err
}

// failed says whether err makes a collector's success 0. A source that is not there, a few
// values lost and a privilege that the operator has not granted are no faults.
func failed(err error) bool {
	return err != nil && !errors.Is(err, nic.ErrAbsent) && !errors.Is(err, nic.ErrPartial) && nic.CauseOf(err) != nic.CausePermission
}

func definitions() []definition {
	return slices.Concat(
		[]definition{deviceCollector, ethtoolCollector, queueCollector, rdmaCollector, gidCollector, qosCollector, ecnCollector, pcieCollector},
		hardwareCollectors(),
		fabricCollectors(),
	)
}

// Info describes a collector.
type Info struct {
	Name, Summary string
	// Default says that the collector is on unless it is switched off.
	Default bool
	Metrics []*metric.Desc
}

// List describes every collector.
func List() []Info {
	var list []Info
	for _, def := range definitions() {
		list = append(list, Info{def.name, def.summary, !def.off, def.metrics.Descs()})
	}
	return list
}

// putKnown writes a value that may be unknown.
func putKnown[T int | float64](sink *metric.Sink, desc *metric.Desc, value *T, labels ...string) {
	if value != nil {
		sink.Put(desc, float64(*value), labels...)
	}
}

func putKnownBool(sink *metric.Sink, desc *metric.Desc, value *bool, labels ...string) {
	if value != nil {
		sink.PutBool(desc, *value, labels...)
	}
}

// putIndexed writes a list to a metric whose one label is the index.
func putIndexed[T int | uint64 | float64](sink *metric.Sink, desc *metric.Desc, values []T) {
	for index, value := range values {
		sink.Put(desc, float64(value), strconv.Itoa(index))
	}
}
