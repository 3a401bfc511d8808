package metric

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Label is a label that all series of a Sink have.
type Label struct{ Name, Value string }

// Series is one metric with its label values, prepared once and written on every scrape.
type Series struct {
	desc   *Desc
	labels []*dto.LabelPair
	// round is the last of its sink's rounds in which the series was written.
	round uint64
}

// Sample is a value of a Series.
type Sample struct {
	series *Series
	value  float64
}

type seriesKey struct {
	desc   *Desc
	values [maxLabels]string
}

// Sink takes the values of one source on one port, round after round. One goroutine may use it at a time.
//
// Whatever it is given, what comes out can be served: label values are made valid UTF-8,
// and a series that is written twice in a round keeps its first value.
type Sink struct {
	common  []*dto.LabelPair
	known   map[seriesKey]*Series
	samples []Sample
	round   uint64
}

// NewSink makes a Sink.
func NewSink(common ...Label) *Sink {
	sink := &Sink{known: map[seriesKey]*Series{}, round: 1}
	for _, label := range common {
		sink.common = append(sink.common, pair(label.Name, clean(label.Value)))
	}
	return sink
}

func pair(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }

func clean(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }

// Series gives the handle of a series, for a source that writes the same ones many times.
// There must be one value for each of the metric's labels.
func (s *Sink) Series(desc *Desc, values ...string) *Series {
	key := seriesKey{desc: desc}
	for i := range desc.Labels {
		key.values[i] = clean(values[i])
	}
	series := s.known[key]
	if series == nil {
		series = &Series{desc: desc, labels: slices.Grow(slices.Clone(s.common), len(desc.Labels))}
		for i, name := range desc.Labels {
			series.labels = append(series.labels, pair(name, key.values[i]))
		}
		slices.SortFunc(series.labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
		s.known[key] = series
	}
	return series
}

// Set writes a value to a series of this sink.
func (s *Sink) Set(series *Series, value float64) {
	if series.round != s.round {
		series.round = s.round
		s.samples = append(s.samples, Sample{series, value})
	}
}

// Put writes a value to the series with these label values.
func (s *Sink) Put(desc *Desc, value float64, labels ...string) {
	s.Set(s.Series(desc, labels...), value)
}

// PutBool writes 1 for true and 0 for false.
func (s *Sink) PutBool(desc *Desc, value bool, labels ...string) {
	if value {
		s.Put(desc, 1, labels...)
	} else {
		s.Put(desc, 0, labels...)
	}
}

// Take ends the round and gives its samples, which the sink never touches again.
func (s *Sink) Take() []Sample {
	samples := s.samples
	// Label values such as a module's serial come and go, and must not pile up.
	const slack = 64
	if len(s.known) > 2*len(samples)+slack {
		for key, series := range s.known {
			if series.round != s.round {
				delete(s.known, key)
			}
		}
	}
	s.samples = make([]Sample, 0, len(samples))
	s.round++
	return samples
}
