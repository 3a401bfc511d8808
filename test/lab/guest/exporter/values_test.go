//go:build guest

package exporter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

// kernelCollectors are those that show what ethtool, dcb, rdma and sysfs do.
var kernelCollectors = []string{"device", "ethtool", "queue", "rdma", "gid", "qos", "ecn", "pcie"}

// configure leaves each port in another state, and no two of the first one's settings alike.
func configure(t *testing.T, ports []guest.Port) {
	for line := range strings.Lines(`dcb pfc set dev eth0 prio-pfc 3:on 5:on delay 30
		dcb ets set dev eth0 tc-tsa all:strict 1:ets 2:ets 7:vendor tc-bw 1:35 2:65 prio-tc 0:2 1:1 2:0 3:6 6:3
		dcb maxrate set dev eth0 tc-maxrate 1:2500000bps 4:40000000bps
		dcb buffer set dev eth0 buffer-size 1:144000 2:100800
		dcb buffer set dev eth0 prio-buffer 3:1 5:2
		dcb buffer set dev eth0 buffer-size 0:28800
		dcb app add dev eth0 dscp-prio 26:3 48:6 0:0 63:7
		ethtool --set-tunable eth0 pfc-prevention-tout 250
		ip link set eth0 mtu 9000
		ip address add 192.0.2.1/24 dev eth0
		rdma statistic set link mlx5_0/1 optional-counters cc_rx_ce_pkts,cc_tx_cnp_pkts
		ethtool -A eth1 rx on tx off
		dcb dcbx set dev eth1`) {
		guest.Do(t, line)
	}
	files, err := filepath.Glob(ccParams(ports[0]))
	guest.Must(t, err)
	for i, file := range files {
		if !strings.HasSuffix(file, "_mode") {
			guest.Must(t, os.WriteFile(file, fmt.Append(nil, 101+i), 0))
		}
	}
	ports[2].Set(t, "advance", 300) // past the ceilings of the counters of 4 and 8 bits
	ports[3].Set(t, "unplugged", 1)

	// dcb says nothing when the driver refuses.
	if qos := ports[0].QoS(t); !qos.PFC[5] || qos.Shares[2] != 65 || qos.MaxRate[4] == 0 || qos.Buffer[5] != 2 || len(qos.DSCP) != 4 {
		t.Fatalf("eth0 did not take its settings: %+v", qos)
	}
}

func TestEverySeriesEqualsTheTools(t *testing.T) {
	ports := guest.Load(t)
	configure(t, ports)
	var public []series
	for _, port := range ports {
		counters, queues := fromEthtool(port.EthtoolStats(t))
		public = append(public, union(counters, queues, fromRDMA(t, port.RDMA), fromGIDs(t, port), fromDCB(t, port), fromQEMU(port), fromLink(t, port)))
	}
	if _, ok := public[0][`mlnx_rdma_cc_tx_cnp_pkts_total{port="1",rdma_device="mlx5_0"}`]; !ok {
		t.Error("the optional counters are not on")
	}

	for name, user := range map[string]guest.User{"root": {}, "nobody": guest.Nobody()} {
		t.Run(name, func(t *testing.T) {
			exporter := user.StartExporter(t, patient, "--collector.queue", "--collector.gid")
			metrics := exporter.Scrape(t, kernelCollectors...)
			for i, port := range ports {
				want := public[i]
				if user.ID == 0 { // debugfs is root's alone
					want = union(want, fromDebugfs(t, port))
				}
				expect(t, metrics, port, want)
			}
			expectSuccess(t, exporter.Scrape(t))
		})
	}
}

func TestDefaultsStayWithin600SeriesAPort(t *testing.T) {
	port := guest.Load(t)[1] // it has the module with eight lanes
	guest.Do(t, "dcb pfc set dev eth1 prio-pfc all:on")
	entries := ""
	for dscp := range 64 {
		entries += fmt.Sprintf(" %d:%d", dscp, dscp/8)
	}
	guest.Do(t, "dcb app add dev eth1 dscp-prio"+entries)
	metrics := guest.StartExporter(t, patient).Scrape(t).Select("", "pci", port.PCI)
	if len(metrics) > 600 || len(metrics.Select("mlnx_dscp_priority")) != 64 {
		t.Errorf("%d series, %d of them for DSCP", len(metrics), len(metrics.Select("mlnx_dscp_priority")))
	}
}

func TestTwentyThousandCounters(t *testing.T) {
	port := guest.Load(t)[0]
	exporter := guest.StartExporter(t, patient, "--collector.queue")
	expect(t, exporter.Scrape(t, "ethtool"), port, portCounters(t, port))

	// The queues come before the congestion counters, which therefore move.
	port.Set(t, "channels", 63)
	port.Set(t, "tcs", 8)
	stats := port.EthtoolStats(t)
	if len(stats) < 20_000 {
		t.Fatalf("the port has only %d counters", len(stats))
	}
	expect(t, exporter.Scrape(t, "ethtool", "queue"), port, union(fromEthtool(stats)))
}

func TestEachScrapeReadsFreshValuesButNoNames(t *testing.T) {
	port := guest.Load(t)[0]
	exporter := guest.StartExporter(t, patient)
	exporter.Scrape(t)
	names, values := port.Get(t, "name_reads"), port.Get(t, "value_reads")

	port.Set(t, "advance", 5)
	metrics := exporter.Scrape(t, "ethtool", "rdma")
	if names, values = port.Get(t, "name_reads")-names, port.Get(t, "value_reads")-values; names != 0 || values != 1 {
		t.Errorf("a scrape read the names %d times and the values %d times, want 0 and 1", names, values)
	}
	expect(t, metrics, port, union(portCounters(t, port), fromRDMA(t, port.RDMA)))
}

// patient keeps a slow host from failing a test that is not about deadlines.
const patient = "--collector.timeout=60s"

func expectSuccess(t *testing.T, metrics guest.Metrics) {
	t.Helper()
	results := metrics.Select("mlnx_collector_success")
	if len(results) == 0 {
		t.Error("no mlnx_collector_success")
	}
	for _, result := range results {
		if result.Value != 1 {
			t.Error(result)
		}
	}
}
