//go:build guest

package guest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// A Sample is one line of a scrape.
type Sample struct {
	Name   string
	Labels map[string]string
	Value  float64
}

// NewSample makes a sample from labels given as name, value, name, value.
func NewSample(value float64, name string, labels ...string) Sample {
	s := Sample{Name: name, Labels: map[string]string{}, Value: value}
	for pair := range slices.Chunk(labels, 2) {
		s.Labels[pair[0]] = pair[1]
	}
	return s
}

// Series returns the name and the sorted labels, less those named and those that are empty: name{a="1",b="2"}.
func (s Sample) Series(without ...string) string {
	var pairs []string
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		if s.Labels[label] != "" && !slices.Contains(without, label) {
			pairs = append(pairs, label+`="`+s.Labels[label]+`"`)
		}
	}
	return s.Name + "{" + strings.Join(pairs, ",") + "}"
}

func (s Sample) String() string {
	return fmt.Sprint(s.Series(), " ", s.Value)
}

// Metrics is a scrape, or a part of one.
type Metrics []Sample

// Parse reads the text format with Prometheus's own parser. Of a summary or a histogram it keeps nothing.
func Parse(t testing.TB, text string) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	Must(t, err)
	var metrics Metrics
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for _, m := range families[name].GetMetric() {
			if m.Summary != nil || m.Histogram != nil {
				continue
			}
			s := NewSample(m.GetCounter().GetValue()+m.GetGauge().GetValue()+m.GetUntyped().GetValue(), name)
			for _, label := range m.GetLabel() {
				s.Labels[label.GetName()] = label.GetValue()
			}
			metrics = append(metrics, s)
		}
	}
	return metrics
}

// Select returns the samples with a name (any name, if it is empty) and labels given as name, value, name, value.
func (m Metrics) Select(name string, labels ...string) Metrics {
	var found Metrics
	for _, s := range m {
		matches := name == "" || s.Name == name
		for i := 0; matches && i < len(labels); i += 2 {
			matches = s.Labels[labels[i]] == labels[i+1]
		}
		if matches {
			found = append(found, s)
		}
	}
	return found
}

// One is [Metrics.Select] where exactly one sample must match.
func (m Metrics) One(t testing.TB, name string, labels ...string) Sample {
	t.Helper()
	found := m.Select(name, labels...)
	if len(found) != 1 {
		t.Fatalf("want one %s, found %v", NewSample(0, name, labels...).Series(), found)
	}
	return found[0]
}

// Values maps each [Sample.Series] to its value, for comparing with cmp.Diff.
func (m Metrics) Values(without ...string) map[string]float64 {
	values := make(map[string]float64, len(m))
	for _, s := range m {
		values[s.Series(without...)] = s.Value
	}
	return values
}
