package metric

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Batch is the samples of one scrape. It is a prometheus.TransactionalGatherer.
type Batch [][]Sample

// Gather groups the samples by metric. The labels are shared with every other scrape;
// only the values are new, and they lie in a few slabs.
func (b Batch) Gather() ([]*dto.MetricFamily, func(), error) {
	counts := map[*Desc]int{}
	var counters, gauges int
	for _, samples := range b {
		for _, sample := range samples {
			counts[sample.series.desc]++
		}
	}
	byDesc := make(map[*Desc]*dto.MetricFamily, len(counts))
	families := make([]*dto.MetricFamily, 0, len(counts))
	for desc, count := range counts {
		family := &dto.MetricFamily{Name: &desc.Name, Help: &desc.Help, Type: &desc.Type, Metric: make([]*dto.Metric, 0, count)}
		byDesc[desc], families = family, append(families, family)
		if desc.Type == dto.MetricType_COUNTER {
			counters += count
		} else {
			gauges += count
		}
	}

	metrics := make([]dto.Metric, counters+gauges)
	counterSlab, gaugeSlab := make([]dto.Counter, counters), make([]dto.Gauge, gauges)
	for _, samples := range b {
		for i := range samples {
			sample, metric := &samples[i], &metrics[0]
			metrics = metrics[1:]
			metric.Label = sample.series.labels
			if sample.series.desc.Type == dto.MetricType_COUNTER {
				metric.Counter, counterSlab = &counterSlab[0], counterSlab[1:]
				metric.Counter.Value = &sample.value
			} else {
				metric.Gauge, gaugeSlab = &gaugeSlab[0], gaugeSlab[1:]
				metric.Gauge.Value = &sample.value
			}
			family := byDesc[sample.series.desc]
			family.Metric = append(family.Metric, metric)
		}
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
	return families, func() {}, nil
}
