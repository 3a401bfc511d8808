//go:build guest

// Package driver checks the stand-in itself: other tests prove something only if its knobs work.
package driver

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

func TestEveryCounterHasItsOwnValue(t *testing.T) {
	port := guest.Load(t)[1]
	port.Set(t, "channels", 44)
	stats := port.EthtoolStats(t)
	if distinct := slices.Compact(slices.Sorted(maps.Values(stats))); len(stats) < 4900 || len(distinct) != len(stats) {
		t.Errorf("%d counters have %d values", len(stats), len(distinct))
	}
	for _, name := range []string{"rx_packets", "tx_global_pause", "tx43_cqe_err", "rx_prio7_marked"} {
		if stats[name] != port.Counter(name) {
			t.Errorf("%s = %d, want %d", name, stats[name], port.Counter(name))
		}
	}
}

func TestFaultsHitTheChosenStep(t *testing.T) {
	port := guest.Load(t)[0]
	want := port.QoS(t)
	port.RefuseStep(t, 2)
	port.IgnoreStep(t, 3)
	for _, line := range []string{
		"maxrate set dev eth0 tc-maxrate 1:10000000bps",
		"pfc set dev eth0 prio-pfc 3:on",
		"ets set dev eth0 prio-tc 7:0",
		"app add dev eth0 dscp-prio 26:3",
	} {
		guest.Run(t, "sh", "-c", "dcb "+line+" || true")
	}
	want.MaxRate[1], want.DSCP = 10_000_000, [][2]int{{26, 3}}
	if diff := cmp.Diff(want, port.QoS(t)); diff != "" {
		t.Errorf("only the first and the last write should hold (-want +got):\n%s", diff)
	}
	if writes := port.Get(t, "dcb_writes"); writes != 4 {
		t.Errorf("dcb_writes = %d, want 4", writes)
	}
}
