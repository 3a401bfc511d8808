package metric

import (
	"slices"
	"time"
)

// Sink takes the values of one source on one port, round after round. One goroutine may use it at a time.
//
// Whatever it is given, what comes out can be served: label values are made valid UTF-8,
// and a series that is written twice in a round keeps its first value.
type Sink struct {
	common []Label
	// known has the series by their line.
	known         map[string]*Series
	samples, last []Sample
	round         uint64
	since         time.Time
}

// NewSink makes a Sink whose series all have the common labels.
func NewSink(common ...Label) *Sink {
	return &Sink{common: common, known: map[string]*Series{}, round: 1}
}

// Since is when the scrape began that this round is for. A reading made after it is fresh.
func (s *Sink) Since() time.Time { return s.since }

// Series gives the handle of a series, for a source that writes the same ones many times.
// There must be one value for each of the metric's labels.
func (s *Sink) Series(desc *Desc, values ...string) *Series {
	values = values[:len(desc.Labels)]
	// A source nearly always writes what it wrote last time, in the same order.
	if next := len(s.samples); next < len(s.last) {
		if series := s.last[next].series; series.desc == desc && slices.Equal(series.values, values) {
			return series
		}
	}
	series := newSeries(desc, s.common, values)
	if known := s.known[series.line]; known != nil {
		return known
	}
	s.known[series.line] = series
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

// Take ends the round and gives its samples, which nobody may change.
func (s *Sink) Take() []Sample {
	// Label values such as a module's serial come and go, and must not pile up.
	const slack = 64
	if len(s.known) > 2*len(s.samples)+slack {
		for line, series := range s.known {
			if series.round != s.round {
				delete(s.known, line)
			}
		}
	}
	s.last, s.samples = s.samples, make([]Sample, 0, len(s.samples))
	s.round++
	return s.last
}
