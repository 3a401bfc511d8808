package metric

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestSinkOutputCanAlwaysBeServed(t *testing.T) {
	info, errs := Describe("info", "Info.", "vendor"), Describe("errors_total", "Errors.")
	sink := NewSink(Label{"device", "eth\xff"})
	sink.Put(info, 1, "a\xfe")
	sink.Put(info, 2, "a\xfd")
	sink.Put(errs, 7)
	first := Batch{sink.Take()}
	sink.Put(errs, 8)

	const want = `
# HELP mlnx_errors_total Errors.
# TYPE mlnx_errors_total counter
mlnx_errors_total{device="eth�"} 7
# HELP mlnx_info Info.
# TYPE mlnx_info gauge
mlnx_info{device="eth�",vendor="a�"} 1
`
	if err := testutil.TransactionalGatherAndCompare(first, strings.NewReader(want)); err != nil {
		t.Error(err)
	}
}

func TestSinkForgetsOldSeries(t *testing.T) {
	info, sink := Describe("info", "Info.", "serial"), NewSink()
	for serial := range 10000 {
		sink.Put(info, 1, strconv.Itoa(serial))
		sink.Take()
	}
	if len(sink.known) > 100 {
		t.Errorf("%d series are kept for one that is written", len(sink.known))
	}
}

func TestPanicCostsOneRun(t *testing.T) {
	value := Describe("value", "Value.")
	task := NewTask(func(_ time.Time, sink *Sink) error {
		sink.Put(value, 1)
		panic("bug")
	})
	for range 2 {
		if result := task.Start(time.Now()).Wait(t.Context(), time.Time{}); result.Err == nil || len(result.Samples) != 1 {
			t.Errorf("got %+v, want one sample and an error", result)
		}
	}
}
