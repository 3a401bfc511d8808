package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	commonMetrics metric.Group

	collectorSuccess  = commonMetrics.Add("collector_success", "0 if the collector failed or ran out of time on this port. A source that the host lacks, or that needs a privilege which was not granted, is no failure.", "collector")
	collectorDuration = commonMetrics.Add("collector_duration_seconds", "Time that the scrape waited for the collector's slowest port.", "collector")
	readingAge        = commonMetrics.Add("reading_age_seconds", "Age of a background source's last good reading. Its series are dropped after three intervals.", "source")
	readingFailures   = commonMetrics.Add("reading_failures_total", "Failed reads of a background source, by cause: permission, lockdown, timeout, bad_output or other. A cause appears when it first occurs.", "source", "cause")
	sourceInfo        = commonMetrics.Add("exporter_source_info", "Where the readings come from: live, snapshot, or demo, which is simulated.", "source")
	devices           = commonMetrics.Add("devices", "Ports that the exporter reads.")
)

// Common lists the metrics that are there whichever collectors are on.
func Common() []*metric.Desc { return commonMetrics.Descs() }

// Set is the collectors that are on.
type Set struct {
	inventory  *inventory.Inventory
	source     host.Source
	names      []string
	collectors []collector

	// mu guards the tasks and their summary sinks. Nothing blocks under it.
	mu    sync.Mutex
	host  *target
	ports map[*inventory.Port]*target
}

// target is a port, or the host itself, with its tasks by collector.
type target struct {
	port    nic.Port
	tasks   [][]*metric.Task
	summary *metric.Sink
}

// NewSet starts the named collectors. Call it before the inventory starts.
func NewSet(env Env, names []string) *Set {
	set := &Set{inventory: env.Inventory, source: env.Inventory.Host.Source, host: &target{summary: metric.NewSink()}}
	for _, def := range definitions() {
		if !slices.Contains(names, def.name) {
			continue
		}
		started := def.start(env)
		set.names, set.collectors = append(set.names, def.name), append(set.collectors, started)
		var tasks []*metric.Task
		if started.host != nil {
			tasks = append(tasks, metric.NewTask(started.host))
		}
		set.host.tasks = append(set.host.tasks, tasks)
	}
	return set
}

// Check reports a name that is not that of a collector which is on.
func (s *Set) Check(names []string) error {
	for _, name := range names {
		if !slices.Contains(s.names, name) {
			return fmt.Errorf("collector %q is unknown or off; these are on: %s", name, strings.Join(s.names, ", "))
		}
	}
	return nil
}

// targets gives the host and then the current ports.
func (s *Set) targets() []*target {
	s.mu.Lock()
	defer s.mu.Unlock()
	ports := s.inventory.Ports()
	current := make(map[*inventory.Port]*target, len(ports))
	targets := append(make([]*target, 0, 1+len(ports)), s.host)
	for _, port := range ports {
		if current[port] = s.ports[port]; current[port] == nil {
			current[port] = s.newTarget(port)
		}
		targets = append(targets, current[port])
	}
	s.ports = current
	return targets
}

func (s *Set) newTarget(port *inventory.Port) *target {
	labels := []metric.Label{{Name: "pci", Value: port.PCI}, {Name: "device", Value: port.Name()}}
	t := &target{port: port.Port, summary: metric.NewSink(labels...), tasks: make([][]*metric.Task, len(s.collectors))}
	for i, c := range s.collectors {
		for _, source := range c.port(port) {
			t.tasks[i] = append(t.tasks[i], metric.NewTask(source, labels...))
		}
	}
	return t
}

// pending is a run that a scrape waits for.
type pending struct {
	target, collector int
	run               *metric.Run
}

// Scrape runs the named collectors, or all, and gives what they have when the timeout or ctx ends.
func (s *Set) Scrape(ctx context.Context, timeout time.Duration, only []string) metric.Batch {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	targets := s.targets()

	var wanted []int
	for c, name := range s.names {
		if len(only) == 0 || slices.Contains(only, name) {
			wanted = append(wanted, c)
		}
	}
	var runs []pending
	for t, target := range targets {
		for _, c := range wanted {
			for _, task := range target.tasks[c] {
				runs = append(runs, pending{t, c, task.Start(began)})
			}
		}
	}

	batch := make(metric.Batch, 0, len(runs)+len(targets))
	durations := make([]time.Duration, len(s.names))
	failures := map[[2]int]bool{}
	for _, p := range runs {
		result := p.run.Wait(ctx, began.Add(-timeout))
		batch = append(batch, result.Samples)
		durations[p.collector] = max(durations[p.collector], result.Ended.Sub(began))
		// A scraper that hung up has not waited long enough to tell of a failure.
		if !errors.Is(ctx.Err(), context.Canceled) {
			s.inventory.Report(s.names[p.collector], targets[p.target].port, result.Err)
		}
		if failed(result.Err) {
			failures[[2]int{p.target, p.collector}] = true
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.host.summary.Put(devices, float64(len(targets)-1))
	s.host.summary.Put(sourceInfo, 1, string(s.source))
	for t, target := range targets {
		for _, c := range wanted {
			if target == s.host {
				target.summary.Put(collectorDuration, durations[c].Seconds(), s.names[c])
			} else {
				target.summary.PutBool(collectorSuccess, !failures[[2]int{t, c}], s.names[c])
			}
		}
		batch = append(batch, target.summary.Take())
	}
	return batch
}
